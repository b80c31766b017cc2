//! Parts of the rows' time, picked by where the samples came from.

use super::table::Table;
use super::value::{Known, Missing, Row};
use crate::expr::{Pattern, Portion};
use crate::profile::{Lines, SiteKind};
use crate::source::Span;

impl Table<'_> {
    pub fn part_of_share(&self, rows: &[Row], portion: Portion, pattern: &Pattern) -> Known<f64> {
        match portion {
            Portion::Caller => self.share_under(rows, |name| pattern.is_match(name)),
            Portion::SourceLine => self.share_at(rows, |span| span.matches(pattern.regex())),
            Portion::InlinedFile => rows
                .iter()
                .map(|row| self.share_inlined(row, pattern))
                .sum(),
        }
    }

    fn share_inlined(&self, row: &Row, pattern: &Pattern) -> Known<f64> {
        let mut sampled = self.sites(row, SiteKind::Sampled).peekable();
        sampled.peek().ok_or(Missing("share_at"))?;
        let inlined = sampled.filter(|site| {
            site.lines
                .iter()
                .any(|line| pattern.is_match(line.file_name()))
        });
        Ok(inlined.map(|site| site.share).sum())
    }

    pub fn share_under(&self, rows: &[Row], is_caller: impl Fn(&str) -> bool) -> Known<f64> {
        self.with_stacks(rows)?;
        let mut is_wanted = rustc_hash::FxHashMap::default();
        let stacks = rows
            .iter()
            .flat_map(|row| &self.node(row).callers)
            .filter(|stack| {
                let mut frames = stack.frames.iter();
                frames.any(|&frame| {
                    *is_wanted
                        .entry(frame)
                        .or_insert_with(|| is_caller(&self.run.frames[frame as usize].function))
                })
            });
        Ok(stacks.map(|stack| stack.share).sum())
    }

    pub fn share_at(&self, rows: &[Row], pick: impl Fn(&Span) -> Vec<Span>) -> Known<f64> {
        rows.iter().map(|row| self.row_share_at(row, &pick)).sum()
    }

    fn row_share_at(&self, row: &Row, pick: impl Fn(&Span) -> Vec<Span>) -> Known<f64> {
        let sampled = self.own_sites(row, SiteKind::Sampled);
        if sampled.is_empty() {
            return Err(Missing("share_at"));
        }
        let matches = pick(self.place(row).span().ok_or(Missing("source"))?);
        let is_on = |line: &Lines, span: &Span| {
            span.file.path().ends_with(line.file_name())
                && (span.start_line..=span.end_line).contains(&line.start_line)
        };
        Ok(sampled
            .iter()
            .filter(|(line, _)| matches.iter().any(|span| is_on(line, span)))
            .map(|(_, share)| share)
            .sum())
    }

    pub fn with_stacks(&self, rows: &[Row]) -> Known<()> {
        let has_stacks =
            rows.is_empty() || rows.iter().any(|row| !self.node(row).callers.is_empty());
        has_stacks.then_some(()).ok_or(Missing("callers"))
    }
}
