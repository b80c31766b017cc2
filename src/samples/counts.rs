//! Events other than time, such as cache misses: where they fell, and how many.

use super::intern::Map;
use super::point::PointId;
use super::shares::Facts;
use super::tally::Tally;
use crate::profile::{Metric, Node};

/// Some events of one kind.
pub type Count = (Metric, f64);

pub struct Counts {
    pub at: Map<(PointId, Metric), f64>,
    /// Each event that was counted, with its total.
    pub totals: Map<Metric, f64>,
    user_metrics: Vec<Metric>,
}

impl Counts {
    pub(super) fn of(tally: &Tally, counted: &[bool], facts: &Facts) -> Self {
        let of_weights = facts.weight_metric.into_iter().flat_map(|metric| {
            let weights = tally.weights.iter();
            weights.map(move |(&(task, stack), weight)| {
                ((metric, task, tally.stacks[stack as usize][0]), *weight)
            })
        });
        let others = tally.counts.iter().map(|(key, events)| (*key, *events));
        let (mut at, mut totals) = (Map::default(), Map::default());
        for ((metric, task, point), events) in of_weights.chain(others) {
            if counted[task as usize] {
                *at.entry((point, metric)).or_default() += events;
                *totals.entry(metric).or_default() += events;
            }
        }
        Self {
            at,
            totals,
            user_metrics: facts.user_metrics.clone(),
        }
    }

    /// Gives a function its `events`, and 0 of each other kind that could have fallen on it.
    pub(super) fn set(&self, function: &mut Node, events: impl Iterator<Item = Count> + Clone) {
        let is_kernel = &*function.module == Node::KERNEL;
        for &metric in self.totals.keys() {
            if !(is_kernel && self.user_metrics.contains(&metric)) {
                let own = events.clone().filter(|count| count.0 == metric);
                function
                    .metrics
                    .set(metric, own.fold(0.0, |sum, count| sum + count.1));
            }
        }
    }
}
