//! Gives a part the fields that say what limits it.

use super::nest::FUNCTION;
use super::observed::{Finding, MIN_VALUES, Observer, Pace, Snapshot};
use super::parts::{Code, Cost, Part};
use super::trace::Trace;
use super::{branches, cycles, skid};
use crate::profile::{Metric, SiteKind};

impl Code {
    /// What the code and the places of its samples show of a loop's limits.
    pub(super) fn add_bounds(&self, part: &mut Part, trace: &Trace, observer: Option<&Observer>) {
        let (function, metrics) = (&self.function, &mut part.metrics);
        if let Some(cycles) = cycles::cycles(function, part.id, trace) {
            metrics.set(Metric::ChainCycles, cycles.chain);
            metrics.set(Metric::PointerChains, f64::from(cycles.chases_pointers));
            metrics.set(Metric::DividerCycles, cycles.divider);
            metrics.set(Metric::IssueCycles, cycles.issue);
        }
        metrics.set(Metric::IndirectCalls, trace.pointers.len() as f64);
        let branches = branches::on_data(function, part.id, trace);
        metrics.set(Metric::DataBranches, branches.len() as f64);
        let with_samples = |index: usize| (index, function.samples[index]);
        let branches = branches.into_iter().map(with_samples);
        let are_mixed = |indices| observer?.are_mixed(indices);
        let mispredicted = branches::mispredicted(function, part.id, Some(trace), are_mixed);
        let arithmetic = skid::on_fp_arithmetic(function, part.id);
        part.costs.extend([
            self.cost(Some(Metric::FpShare), None, arithmetic),
            self.cost(
                None,
                mispredicted.is_empty().then_some(SiteKind::Branch),
                branches,
            ),
            self.cost(
                Some(Metric::BranchShare),
                Some(SiteKind::Branch),
                mispredicted,
            ),
        ]);
    }

    /// A function that a loop elsewhere calls for each element waits as that loop would.
    pub(super) fn add_outside_loops(&self, part: &mut Part, snapshots: &[&Snapshot]) {
        let function = &self.function;
        let mispredicted = branches::mispredicted(function, FUNCTION, None, |_| None);
        let entry = branches::entry_samples(function).map(|samples| [(0, samples)]);
        part.costs.push(self.cost(
            Some(Metric::BranchShare),
            Some(SiteKind::Branch),
            mispredicted,
        ));
        part.costs
            .extend(entry.map(|entry| self.cost(Some(Metric::EntryShare), None, entry)));
        // Most functions have no instruction that is worth a trace.
        let mut own = function.warm_indices(FUNCTION);
        if snapshots.len() >= MIN_VALUES
            && own.any(|index| function.samples[index] >= MIN_VALUES as f64)
            && let Some(trace) = Trace::of(function, FUNCTION)
            && let Some(observer) = Observer::new(function, FUNCTION, &trace, snapshots)
        {
            let memory = observer.memory(None);
            add_random(part, memory.random);
            part.accesses = memory.accesses;
        }
    }
}

pub fn add_observed(part: &mut Part, observer: &Observer, pace: Pace) {
    let memory = observer.memory(pace.iteration_seconds);
    for (metric, value) in [
        (Metric::TripCount, pace.trip_count),
        (Metric::TargetChanges, observer.target_changes()),
        (
            Metric::IterationNanoseconds,
            pace.iteration_seconds.map(|seconds| seconds * 1e9),
        ),
        (
            Metric::FootprintBytes,
            memory.footprint_bytes.map(f64::round),
        ),
        (
            Metric::ThreadBandwidth,
            memory.bytes_per_second.map(|bytes| bytes / 1e9),
        ),
        (Metric::RuntimeStrideBytes, memory.runtime_stride_bytes),
        (Metric::LinesPerSet, memory.crowded.figure.map(f64::round)),
    ] {
        part.metrics.set(metric, value);
    }
    add_random(part, memory.random);
    part.costs.push(Cost {
        metric: Some(Metric::CrowdedShare),
        site: Some(SiteKind::CrowdedAccess),
        samples: memory.crowded.samples,
    });
    part.costs.push(Cost {
        metric: Some(Metric::UnseenShare),
        site: Some(SiteKind::RandomAccess),
        samples: memory.unseen,
    });
    part.accesses = memory.accesses;
}

fn add_random(part: &mut Part, random: Finding) {
    let bytes = random.figure.map(f64::round);
    part.metrics.set(Metric::RandomBytes, bytes);
    part.costs.push(Cost {
        metric: Some(Metric::RandomShare),
        site: Some(SiteKind::RandomAccess),
        samples: random.samples,
    });
}
