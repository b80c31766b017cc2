//! The rows that the project wants no findings about.

use super::place::Place;
use super::table::Table;
use super::value::Row;
use crate::rule::{Rule, RuleKind};
use crate::source::Lookup;

/// Each smaller row would cost a search of the sources, and is too small for a built-in rule to fire on.
const LEAST_SHARE: f64 = 0.1;
/// A library function that the project's other code calls for more than the rest of its time still counts.
const EXCLUDED_CALLS: f64 = 0.9;

impl Table<'_> {
    /// Rules on the run as a whole, such as those of the verdict, must see all of it.
    pub fn is_excluded_from(&self, rule: &Rule, row: &Row) -> bool {
        self.sources.has_exclusions()
            && rule.verdict.is_none()
            && rule.kind != RuleKind::Measurement
            && (rule.origin.folder.is_some() || self.share(row) >= LEAST_SHARE)
            && self.is_excluded(row, rule.is_policy)
    }

    /// Whether it is excluded code, or library code that only such code calls. Policy minds even one other call.
    fn is_excluded(&self, row: &Row, is_policy: bool) -> bool {
        if self.is_own(row) {
            return self.is_excluded_place(row, &self.place(row));
        }
        let callers = self.callers(&self.functions_of(row));
        let (excluded, others): (Vec<_>, Vec<_>) =
            (callers.iter()).partition(|call| self.is_excluded(call, is_policy));
        let total = |calls: &[&Row]| calls.iter().map(|call| self.share(call)).sum::<f64>();
        (!is_policy || others.is_empty())
            && total(&excluded) > EXCLUDED_CALLS * (total(&excluded) + total(&others))
    }

    /// The share of library functions that excluded code called for, if it is more than a trace of theirs.
    pub fn excluded_share(&self, rows: &[Row]) -> Option<f64> {
        self.sources.has_exclusions().then_some(())?;
        let library = Vec::from_iter(rows.iter().filter(|row| !self.is_own(row)).cloned());
        let callers = self.callers(&library);
        let excluded = callers.iter().filter(|call| self.is_excluded(call, false));
        let share: f64 = excluded.map(|call| self.share(call)).sum();
        let whole: f64 = rows.iter().map(|row| self.share(row)).sum();
        (share > (1.0 - EXCLUDED_CALLS) * whole).then_some(share)
    }

    pub fn is_excluded_place(&self, row: &Row, place: &Place) -> bool {
        // A place has no lines if all of the row's are foreign.
        let lines = place.lines.as_ref().or(self.node(row).lines.first());
        let is_guess = matches!(place.lookup, Lookup::Missing) && place.lines.is_some();
        (self.sources).excludes(&place.lookup, lines.map(|lines| &*lines.path))
            && !(is_guess && self.lies_in_excluded_folder())
    }

    /// A glob that fits every path of the report has met a folder above the project, as `build/**` does in `/srv/build/app`.
    fn lies_in_excluded_folder(&self) -> bool {
        *self.lies_in_excluded_folder.get_or_init(|| {
            let rows = self.functions.iter().chain(self.loops.iter());
            let own = rows.filter(|row| self.is_own(row));
            let mut files = own.filter_map(|row| self.lines(row)).peekable();
            files.peek().is_some()
                && files.all(|lines| {
                    lines.path.starts_with('/')
                        && self.sources.excludes(&Lookup::Missing, Some(&lines.path))
                })
        })
    }
}
