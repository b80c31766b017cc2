//! Parts of the rows' time, picked by where the samples came from.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::table::Table;
use super::value::{Known, Missing, Row};
use crate::expr::{Pattern, Portion};
use crate::platform::symbol::bare_name;
use crate::profile::{FrameId, Lines, Metric, SiteKind};
use crate::source::Span;

impl Table<'_> {
    pub fn part_of_share(&self, rows: &[Row], portion: Portion, pattern: &Pattern) -> Known<f64> {
        let is_caller = |name: &Arc<str>| self.is_called(name, pattern);
        match portion {
            Portion::Caller => self.share_under(rows, self.frame_test(is_caller)),
            Portion::CallerOfAny => self.inclusive_share_under(rows, &is_caller),
            Portion::OutsideCaller => {
                let share = self.metric(rows, Metric::Share).ok_or(Missing("share"))?;
                let under = self.share_under(rows, self.frame_test(is_caller));
                Ok(under.map_or(share, |under| share - under))
            }
            Portion::CallersPath => self.share_from(rows, pattern),
            Portion::SourceLine => self.share_at(rows, |span| span.matches(pattern)),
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

    /// Only some reports give parameters, so they count only for a pattern that spells them out.
    fn is_called(&self, function: &Arc<str>, pattern: &Pattern) -> bool {
        pattern.is_match(bare_name(function))
            || pattern.is_match(&self.short_name(function))
            || pattern.source().contains(r"\(") && pattern.is_match(function)
    }

    /// Tests each frame's function once, however many stacks hold it.
    pub fn frame_test(&self, test: impl Fn(&Arc<str>) -> bool) -> impl Fn(FrameId) -> bool {
        let answers = RefCell::new(FxHashMap::default());
        move |frame| {
            let answer = || test(&self.run.frames[frame as usize].function);
            *answers.borrow_mut().entry(frame).or_insert_with(answer)
        }
    }

    pub fn share_under(&self, rows: &[Row], is_caller: impl Fn(FrameId) -> bool) -> Known<f64> {
        self.with_stacks(rows)?;
        let stacks = rows
            .iter()
            .flat_map(|row| &self.node(row).callers)
            .filter(|stack| stack.frames.iter().any(|&frame| is_caller(frame)));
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
