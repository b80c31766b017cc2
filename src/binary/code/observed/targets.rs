//! Whether a call through a pointer keeps its target from one iteration to the next.

use super::{MIN_VALUES, Observer, joined};
use crate::binary::code::value::Value;

impl Observer<'_> {
    /// Puts the samples in the order of the loop's counter, and gives the percentage of neighbours
    /// that have different targets. Data that is sorted by its kind has nearly none.
    pub fn target_changes(&self) -> Option<f64> {
        let trace = self.trace;
        let terms = (0..trace.terms.len()).filter(|&id| trace.handed_on(id).is_some());
        let mut counters = terms
            .map(Value::of)
            .filter(|value| trace.step(value).is_some_and(|step| !step.is_zero()));
        let positions = self.series(&[&counters.next()?]);
        let changes = trace.pointers.iter().filter_map(|pointer| {
            let mut seen = joined(&positions, &self.series(&[pointer]));
            seen.sort_by_key(|&(at, position, _)| (at.process, position));
            // A loop over a few objects comes back to the same ones, in an order that the core learns.
            seen.dedup_by_key(|&mut (_, position, _)| position);
            let changes = seen
                .windows(2)
                .filter(|pair| pair[0].2 != pair[1].2)
                .count();
            let mut targets: Vec<_> = seen.iter().map(|(_, _, target)| *target).collect();
            targets.sort_unstable();
            targets.dedup();
            // Where each differs, they are the places of pointers, and say nothing of the targets.
            let is_telling = seen.len() >= 4 * MIN_VALUES && 2 * targets.len() <= seen.len();
            is_telling.then(|| 100.0 * changes as f64 / seen.len() as f64)
        });
        changes.reduce(f64::max)
    }
}
