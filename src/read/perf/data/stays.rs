//! Whether threads stay long in a module or visit it briefly, which totals alone do not tell.

use rustc_hash::FxHashMap;

use super::stacks::Spot;
use crate::samples::{ModuleId, ThreadKey};

/// Fewer samples give no percentage worth stating.
const MIN_SAMPLES: u64 = 50;

#[derive(Default)]
pub struct Stays {
    last_module: FxHashMap<ThreadKey, ModuleId>,
    counts: FxHashMap<ModuleId, Count>,
    last_times: FxHashMap<ThreadKey, u64>,
}

#[derive(Default)]
struct Count {
    samples: u64,
    stayed: u64,
}

impl Stays {
    /// A sample in the kernel ends no stay, since the module may have made the call.
    pub fn add(&mut self, thread: ThreadKey, spot: Spot) {
        if let Some(module) = spot.module() {
            let last = self.last_module.insert(thread, module);
            if last.is_some() || !self.last_times.contains_key(&thread) {
                let count = self.counts.entry(module).or_default();
                count.samples += 1;
                count.stayed += u64::from(last == Some(module));
            }
        }
    }

    /// Comes before `add` for a thinned sample. The first after those that were dropped tells nothing.
    pub fn mind_gap(&mut self, thread: ThreadKey, time: u64, period: u64) {
        let last = self.last_times.insert(thread, time);
        if last.is_none_or(|last| last.abs_diff(time) / 2 > period) {
            self.last_module.remove(&thread);
        }
    }

    pub fn percent(&self, spot: Spot) -> Option<f64> {
        let count = self.counts.get(&spot.module()?)?;
        (count.samples >= MIN_SAMPLES).then(|| 100.0 * count.stayed as f64 / count.samples as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two threads, which are never in the same module at once, swap modules every `stay` samples.
    fn percent(samples: u32, stay: u32) -> Option<f64> {
        let mut stays = Stays::default();
        for sample in 0..samples {
            for thread in 0..2 {
                stays.add((0, thread), Spot::Somewhere((sample / stay + thread) % 2));
                stays.add((0, thread), Spot::Kernel(None));
            }
        }
        stays.percent(Spot::Somewhere(0))
    }

    #[test]
    fn thinning_ends_no_stay() {
        let mut stays = Stays::default();
        for time in (0..4000).filter(|time| time % 100 < 4) {
            stays.mind_gap((0, 1), time, 1);
            stays.add((0, 1), Spot::Somewhere(time as u32 / 100 % 2));
        }
        assert_eq!(stays.percent(Spot::Somewhere(0)), Some(100.0));
    }

    #[test]
    fn equal_totals_differ_by_the_length_of_each_stay() {
        assert_eq!(percent(100, 1), Some(0.0));
        assert_eq!(percent(100, 10), Some(90.0));
        assert_eq!(percent(20, 10), None);
    }
}
