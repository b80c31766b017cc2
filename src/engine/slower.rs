//! The lines that take longer than in the baseline.

use super::against::Baseline;
use super::classify::Class;
use super::locate::Located;
use super::summary::time_spent;
use super::table::Table;
use super::value::{Known, Row, Rows};
use crate::advice::{Basis, LineShare, Location};
use crate::profile::{Metric, Node};

/// A line that the change touched is the suspect, unless another grew this many times as much.
const CHANGED_LINE_WEIGHT: f64 = 4.0;
const MOST_SLOWER_LINES: usize = 5;

impl Table<'_> {
    /// For each function or family that got slower, the line that grew most. Its time is what the code added.
    pub fn slower_lines(&self) -> Known<Rows> {
        let (baseline, entries) = (self.baseline()?, time_spent(self));
        let grown = baseline.against.grown.iter().filter_map(|(name, added)| {
            let (_, rows) = entries.iter().find(|(spent, _)| spent.name == *name)?;
            let line = self.most_grown_line(name, rows, baseline);
            let own = rows.iter().find(|row| self.is_own(row));
            let shown = self.node(line.as_ref().or(own)?);
            let mut node = Node::function(shown.name.clone(), shown.module.clone());
            node.lines.clone_from(&shown.lines);
            let whole = self.seconds(100.0).or(self.run.wall_seconds());
            node.metrics
                .set(Metric::Share, whole.map(|whole| 100.0 * added / whole));
            node.metrics.set(Metric::Seconds, *added);
            Some(Row::made(node, Class::OWN, line.is_none()))
        });
        Ok(self.sorted(grown.take(MOST_SLOWER_LINES)))
    }

    fn most_grown_line(&self, name: &str, rows: &[Row], baseline: &Baseline) -> Option<Row> {
        let now = self.hot_lines(rows);
        let before = baseline
            .against
            .lines
            .get(name)
            .map_or(&[][..], Vec::as_slice);
        let has_text_of = |a: &LineShare, b: &LineShare| a.digest.is_some() && a.digest == b.digest;
        let growth = |(row, line): &(Row, LineShare)| {
            // A line that was edited where it stands is known by its number.
            let is_edited = |old: &LineShare| {
                old.label == line.label && !now.iter().any(|(_, new)| has_text_of(old, new))
            };
            let old = before
                .iter()
                .filter(|old| has_text_of(old, line) || is_edited(old));
            let alike = now.iter().filter(|(_, new)| has_text_of(new, line));
            let alike: f64 = alike.map(|(_, new)| new.share_percent).sum();
            // Lines with the same text share what such lines took before.
            let part = line.share_percent / alike.max(line.share_percent);
            let old_share = part * old.map(|old| old.share_percent).sum::<f64>();
            let seconds = |table: &Table, share| table.seconds(share).unwrap_or(share);
            let growth = seconds(self, line.share_percent) - seconds(&baseline.table, old_share);
            growth * self.suspicion(row, baseline)
        };
        let scored = now.iter().rev().map(|line| (growth(line), &line.0));
        let (_, row) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(row.clone())
    }

    fn suspicion(&self, row: &Row, baseline: &Baseline) -> f64 {
        let place = self.place(row);
        let is_changed = place.span().is_some_and(|span| {
            let lines = span.start_line..=span.end_line;
            baseline.against.diff.touches(span.file.path(), lines)
        });
        if is_changed { CHANGED_LINE_WEIGHT } else { 1.0 }
    }

    /// The line whose time grew most.
    pub fn start(&self) -> Option<Location> {
        let (lines, baseline) = (self.slower_lines().ok()?, self.baseline().ok()?);
        let weight = |row: &Row| self.share(row) * self.suspicion(row, baseline);
        let lines = lines.iter().rev();
        let own = lines.filter(|row| !self.is_excluded_place(row, &self.place(row)));
        let row = own.max_by(|a, b| weight(a).total_cmp(&weight(b)))?;
        Located::single(self.place(row), Basis::Measured).0
    }
}
