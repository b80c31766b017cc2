//! Keeps ever fewer samples as a recording grows, each standing for more.
//!
//! Whenever the file has grown by another step, only half as many are kept. So twice the run time
//! adds one step to the size.

use rustc_hash::FxHashMap;

/// A step is whichever of these comes first. They are for all ranks together.
const STEP_BYTES: u64 = 32 << 20;
const STEP_SAMPLES: u64 = 200_000;
/// However many ranks there are, each has at least this part of a step.
const MIN_STEP_PART: u64 = 800;
const MAX_HALVINGS: u64 = 24;
/// Neighbours are kept together, since the change between two samples tells how fast a loop runs.
const NEIGHBOURS: u64 = 4;

pub struct Thinning {
    ranks: u64,
    halvings: u64,
    /// For each CPU and event, so that threads that are bound to CPUs all keep the same part.
    cycles: FxHashMap<(u64, usize), Cycle>,
}

/// Samples that are dropped, and then the few that stand for them all.
#[derive(Default)]
struct Cycle {
    factor: u64,
    left: u64,
}

impl Thinning {
    pub fn new(ranks: u32) -> Self {
        Self {
            ranks: u64::from(ranks).min(MIN_STEP_PART),
            halvings: 0,
            cycles: FxHashMap::default(),
        }
    }

    pub fn follow(&mut self, bytes: u64, samples: u64) {
        let steps = (bytes * self.ranks / STEP_BYTES).max(samples * self.ranks / STEP_SAMPLES);
        self.halvings = steps.min(MAX_HALVINGS);
    }

    pub fn factor(&self) -> u64 {
        1 << self.halvings
    }

    /// For how many samples this one stands, unless it is dropped.
    pub fn weigh(&mut self, cpu: u64, event: usize) -> Option<u64> {
        let factor = self.factor();
        let cycle = self.cycles.entry((cpu, event)).or_default();
        if cycle.left == 0 {
            (cycle.factor, cycle.left) = (factor, factor * NEIGHBOURS);
        }
        cycle.left -= 1;
        (cycle.left < NEIGHBOURS).then_some(cycle.factor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn early_and_late_phases_keep_their_weights() {
        let mut thinning = Thinning::new(100);
        let (mut kept, mut weights) = (0, [0; 4]);
        for sample in 0..400_000 {
            if let Some(weight) = thinning.weigh(sample % 2, 0) {
                kept += 1;
                weights[sample as usize / 100_000] += weight;
                thinning.follow(0, kept);
            }
        }
        assert!(kept < 16_000 && thinning.factor() == 128, "{kept}");
        let is_right = |weight: &u64| weight.abs_diff(100_000) < 1000;
        assert!(weights.iter().all(is_right), "{weights:?}");
    }
}
