//! The baseline, as rules see it.

use std::collections::{BTreeMap, BTreeSet};

use super::eval::Evaluator;
use super::figures::Restored;
use super::table::Table;
use super::value::{Known, Missing, Row, Rows};
use crate::advice::LineShare;
use crate::baseline::Diff;
use crate::expr::Expr;
use crate::profile::{Kind, Lines};
use crate::rule::RuleSet;

/// The baseline's run under today's names, and what the comparison has found.
pub struct Against {
    pub baseline: Restored,
    /// As in `Figures`.
    pub lines: BTreeMap<String, Vec<LineShare>>,
    pub noise_percent: Option<f64>,
    pub pairs: u32,
    pub grew_alike: bool,
    /// The entries of `RunSummary::time` that grew by more than the noise, with the seconds that they added.
    pub grown: Vec<(String, f64)>,
    pub diff: Diff,
}

pub struct Baseline<'a> {
    pub table: Table<'a>,
    pub against: &'a Against,
}

impl Evaluator<'_> {
    pub(super) fn in_baseline(&self, expr: &Expr, subject: &[Row]) -> Known {
        const LACKING: Missing = Missing("baseline_figure");
        let Baseline {
            table: old,
            against,
        } = self.table.baseline()?;
        // Code that a whole baseline lacks took no time then.
        let there = |rows: &[Row], is_needed: bool| {
            let found = self
                .table
                .counterparts_in(old, if is_needed { rows } else { &[] });
            let is_line = |row: &Row| row.id().is_none() && !self.table.is_function(row);
            let is_unknown =
                found.is_empty() && against.baseline.is_partial || rows.iter().any(is_line);
            if is_needed && is_unknown {
                Err(LACKING)
            } else {
                Ok(found)
            }
        };
        let rows = there(&self.rows, expr.varies.with_finding)?;
        let evaluator = Evaluator::new(std::slice::from_ref(old)).about(rows);
        let value = evaluator.value(expr, &there(subject, expr.varies.with_subject)?);
        value.map_err(|_| LACKING)
    }
}

impl<'a> Table<'a> {
    pub fn set_baseline(&mut self, against: &'a Against, set: &'a RuleSet) {
        let mut table = Table::new(&against.baseline.run, set, self.sources);
        for (id, name) in &against.baseline.families {
            let mut families = set.catalogue.ids.iter().zip(&set.catalogue.families);
            let family = families.position(|(id, family)| id == name || family.title == *name);
            family.inspect(|&family| table.enrol(*id, family));
        }
        self.baseline = Some(Box::new(Baseline { table, against }));
    }

    pub fn baseline(&self) -> Known<&Baseline<'a>> {
        self.baseline.as_deref().ok_or(Missing("baseline"))
    }

    /// The rows of the baseline's table `old` that stand for `rows`.
    fn counterparts_in(&self, old: &Table, rows: &[Row]) -> Rows {
        let mut by_name = BTreeMap::<_, Vec<Row>>::new();
        for row in rows {
            let key = (self.name(row), self.node(row).kind == Kind::Loop);
            by_name.entry(key).or_default().push(row.clone());
        }
        let counts_excluded = rows.iter().any(|row| self.serves_excluded_code(row));
        let counts = |table: &Table, row: &Row| counts_excluded || !table.serves_excluded_code(row);
        let found = by_name.into_iter().flat_map(|((name, are_loops), rows)| {
            let [mut ours, theirs] = [self, old].map(|table| table.namesakes(&name, are_loops));
            ours.retain(|row| counts(self, row));
            // Clones come and go, and lines move, but all that has one name stays the same code.
            if rows.len() >= ours.len() {
                theirs
            } else if are_loops && let Some(loops) = self.in_order(&rows, &ours, old, &theirs) {
                loops
            } else {
                old.counterparts(self, &rows).to_vec()
            }
        });
        old.sorted(found.filter(|row| counts(old, row)))
    }

    fn namesakes(&self, name: &str, are_loops: bool) -> Vec<Row> {
        let functions = self.functions_named(name).iter().copied();
        if are_loops {
            let loops = functions.flat_map(|id| self.nest(id).split_off(1));
            loops.map(Row::Node).collect()
        } else if functions.len() != 0 {
            functions.map(Row::Node).collect()
        } else {
            let all = self.all_functions();
            let callers = all[self.functions.len()..].iter();
            callers
                .filter(|row| *self.name(row) == *name)
                .cloned()
                .collect()
        }
    }

    /// In a function that has as many loops as before, the second is still the second.
    fn in_order(
        &self,
        rows: &[Row],
        ours: &[Row],
        old: &Table,
        theirs: &[Row],
    ) -> Option<Vec<Row>> {
        let key = |table: &Table, row: &Row| {
            let lines: Lines = table.lines(row)?;
            Some((lines.start_line, lines.end_line))
        };
        let [our_order, their_order] = [(self, ours), (old, theirs)]
            .map(|(table, loops)| BTreeSet::from_iter(loops.iter().map(|row| key(table, row))));
        (our_order.len() == their_order.len()).then_some(())?;
        let pairs = our_order.into_iter().zip(their_order);
        let wanted = pairs.filter(|(ours, _)| rows.iter().any(|row| key(self, row) == *ours));
        let wanted = Vec::from_iter(wanted.map(|(_, theirs)| theirs));
        let found = theirs.iter().filter(|row| wanted.contains(&key(old, row)));
        Some(found.cloned().collect())
    }
}
