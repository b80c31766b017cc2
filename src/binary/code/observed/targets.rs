//! Whether a branch or a call through a pointer keeps its target from one iteration to the next.

use super::{MIN_VALUES, Observer, Series, joined};
use crate::binary::code::value::Value;

/// The part of the changes that chance would give, below which the data is in order.
const MIN_MIXING: f64 = 0.6;

impl Observer<'_> {
    /// Puts the samples in the order of the loop's counter, and gives the percentage of neighbours
    /// that have different targets. Data that is sorted by its kind has nearly none.
    pub fn target_changes(&self) -> Option<f64> {
        let positions = self.positions()?;
        let changes = self.trace.pointers.iter().filter_map(|pointer| {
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
            let is_telling = seen.len() >= 2 * MIN_VALUES && 2 * targets.len() <= seen.len();
            is_telling.then(|| 100.0 * changes as f64 / seen.len() as f64)
        });
        changes.reduce(f64::max)
    }

    /// Whether the samples of the two instructions alternate along the loop's counter about as often as by chance.
    pub fn are_mixed(&self, indices: [usize; 2]) -> Option<bool> {
        let addresses = indices.map(|index| self.function.instructions[index].address);
        let mut seen = self.positions()?;
        seen.retain(|(at, _)| addresses.contains(&at.address));
        seen.sort_by_key(|&(at, position)| (at.process, position));
        let count = |address| seen.iter().filter(|(at, _)| at.address == address).count() as f64;
        let [a, b] = addresses.map(count);
        let pairs = seen.windows(2);
        let changes = pairs.filter(|pair| pair[0].0.address != pair[1].0.address);
        let by_chance = 2.0 * a * b / (a + b);
        (a > 0.0 && b > 0.0).then(|| changes.count() as f64 >= MIN_MIXING * by_chance)
    }

    /// The first of the loop's counters that the samples show.
    fn positions(&self) -> Option<Series<'_>> {
        let trace = self.trace;
        let terms = (0..trace.terms.len()).filter(|&id| trace.handed_on(id).is_some());
        let counters = terms
            .map(Value::of)
            .filter(|value| trace.step(value).is_some_and(|step| !step.is_zero()));
        let mut seen = counters.map(|counter| self.series(&[&counter]));
        seen.find(|positions| positions.len() >= MIN_VALUES)
    }
}
