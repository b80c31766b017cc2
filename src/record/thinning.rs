//! Keeps ever fewer samples as a recording grows, each standing for more.
//!
//! Whenever the file has grown by another step, only half as many are kept. So twice the run time
//! adds one step to the size. It never thins faster than the run grows, or late phases would get no samples.

use rustc_hash::FxHashMap;

/// A step is whichever of these comes first. They are for all ranks together.
const STEP_BYTES: u64 = 32 << 20;
const STEP_SAMPLES: u64 = 200_000;
/// However many ranks there are, each has at least this part of a step.
const MIN_STEP_PART: u64 = 800;
/// However large the file is, a kept sample stands for at most one part in this many of the time so far...
const MIN_PARTS_OF_TIME: u64 = 24;
/// ...and in this many of the work so far, or of the time if that is more.
const MIN_PARTS_OF_WORK: u64 = 128;
/// Neighbours are kept together, since the change between two samples tells how fast a loop runs.
const NEIGHBOURS: u64 = 4;

pub struct Thinning {
    ranks: u64,
    halvings: u64,
    /// The nanoseconds between two samples of the clock.
    period: u64,
    first_time: Option<u64>,
    clock_samples: u64,
    /// For each CPU and event, so that threads that are bound to CPUs all keep the same part.
    cycles: FxHashMap<(u64, usize), Cycle>,
}

/// Samples that are dropped, around the few that stand for them all. So the last, unfinished one is right on average.
#[derive(Default)]
struct Cycle {
    factor: u64,
    left: u64,
}

impl Thinning {
    pub fn new(ranks: u32, period: u64) -> Self {
        Self {
            ranks: u64::from(ranks).min(MIN_STEP_PART),
            halvings: 0,
            period,
            first_time: None,
            clock_samples: 0,
            cycles: FxHashMap::default(),
        }
    }

    /// The file has this size after a sample from `time`.
    pub fn follow(&mut self, bytes: u64, samples: u64, time: u64) {
        let ticks = time.saturating_sub(*self.first_time.get_or_insert(time)) / self.period;
        let work = self.clock_samples.max(ticks);
        let largest = (ticks / MIN_PARTS_OF_TIME).min(work / MIN_PARTS_OF_WORK);
        let steps = (bytes * self.ranks / STEP_BYTES).max(samples * self.ranks / STEP_SAMPLES);
        self.halvings = steps.min(largest.max(1).ilog2().into()).max(self.halvings);
    }

    pub fn factor(&self) -> u64 {
        1 << self.halvings
    }

    /// For how many samples this one stands, unless it is dropped.
    pub fn weigh(&mut self, cpu: u64, event: usize) -> Option<u64> {
        self.clock_samples += u64::from(event == 0);
        let factor = self.factor();
        let cycle = self.cycles.entry((cpu, event)).or_default();
        if cycle.left == 0 {
            (cycle.factor, cycle.left) = (factor, factor * NEIGHBOURS);
        }
        cycle.left -= 1;
        (cycle.left / NEIGHBOURS == cycle.factor / 2).then_some(cycle.factor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn early_and_late_phases_keep_their_weights() {
        let mut thinning = Thinning::new(100, 1);
        let (mut kept, mut weights) = (0, [0; 4]);
        for sample in 0..400_000 {
            if let Some(weight) = thinning.weigh(sample % 2, 0) {
                kept += 1;
                weights[sample as usize / 100_000] += weight;
                thinning.follow(0, kept, sample / 2);
            }
        }
        assert!(kept < 16_000 && thinning.factor() == 128, "{kept}");
        let is_right = |weight: &u64| weight.abs_diff(100_000) < 1000;
        assert!(weights.iter().all(is_right), "{weights:?}");
    }

    #[test]
    fn so_they_do_in_a_large_job_whose_files_grow_fast() {
        for (cpus, tolerance) in [(1, 0.04), (16, 0.17)] {
            for ticks in [800, 6000, 50_000] {
                let mut thinning = Thinning::new(1024, 1);
                let (mut kept, mut halves) = (0, [0.0; 2]);
                for (tick, cpu) in (0..ticks * cpus).map(|sample| (sample / cpus, sample % cpus)) {
                    if let Some(weight) = thinning.weigh(cpu, 0) {
                        kept += 1;
                        halves[(2 * tick / ticks) as usize] += weight as f64;
                        thinning.follow(kept * 8192, kept, tick);
                    }
                }
                let is_right =
                    |sum: &f64| (2.0 * sum / (ticks * cpus) as f64 - 1.0).abs() < tolerance;
                assert!(halves.iter().all(is_right), "{cpus}, {ticks}: {halves:?}");
                assert!(kept < 1500 + 300 * cpus, "{kept}");
            }
        }
    }
}
