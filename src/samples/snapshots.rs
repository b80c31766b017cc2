//! Keeps the registers of samples, in bounded memory.

use rustc_hash::{FxHashMap, FxHashSet};

use super::PointId;
use crate::binary::code::Snapshot;

/// About 20 MB.
const MAX_KEPT: usize = 1 << 15;
/// Whole spells are kept or dropped, so that successive samples and those of other threads stay together.
const SPELL_SECONDS: f64 = 0.025;

#[derive(Default)]
pub struct Snapshots {
    kept: Vec<(PointId, Snapshot)>,
    /// One spell in two to this power is kept.
    thinning: u32,
    /// The threads whose last sample gave no snapshot, as in the kernel.
    elsewhere: FxHashSet<u32>,
}

impl Snapshots {
    /// `take` is called if the sample is to be kept.
    pub fn offer(
        &mut self,
        tid: u32,
        seconds: f64,
        take: impl FnOnce() -> Option<(PointId, Snapshot)>,
    ) {
        if is_kept(seconds, self.thinning) && self.kept.len() < MAX_KEPT {
            if let Some((point, mut snapshot)) = take() {
                // `by_point` withdraws this where there is no gap.
                snapshot.follows_pause = !self.elsewhere.remove(&tid);
                self.kept.push((point, snapshot));
            } else if !self.kept.is_empty() {
                self.elsewhere.insert(tid);
            }
        }
        if self.kept.len() == MAX_KEPT && self.thinning < u32::BITS {
            self.thinning += 1;
            let thinning = self.thinning;
            self.kept
                .retain(|(_, snapshot)| is_kept(snapshot.seconds, thinning));
        }
    }

    /// Numbers them so that one follows another only if no sample of its thread can lie between the two.
    /// A longer gap comes from thinning, from a sample in the kernel, or from time off the CPU.
    pub fn by_point(&mut self) -> FxHashMap<PointId, Vec<&Snapshot>> {
        let mut all: Vec<_> = self.kept.iter_mut().collect();
        all.sort_unstable_by(|(_, a), (_, b)| {
            a.thread
                .cmp(&b.thread)
                .then(a.seconds.total_cmp(&b.seconds))
        });
        let neighbours = all
            .windows(2)
            .filter(|pair| pair[0].1.thread == pair[1].1.thread);
        let mut gaps: Vec<_> = neighbours
            .map(|pair| pair[1].1.seconds - pair[0].1.seconds)
            .collect();
        gaps.sort_unstable_by(f64::total_cmp);
        let interval = gaps.get(gaps.len() / 5).copied().unwrap_or_default();

        let mut points = FxHashMap::<_, Vec<_>>::default();
        let (mut ordinal, mut last_seconds) = (0, 0.0);
        for (point, snapshot) in all {
            let gap = snapshot.seconds - std::mem::replace(&mut last_seconds, snapshot.seconds);
            let is_next = (0.5 * interval..=1.5 * interval).contains(&gap);
            ordinal += if is_next { 1 } else { 2 };
            snapshot.follows_pause &= !is_next;
            snapshot.ordinal = ordinal;
            points.entry(*point).or_default().push(&*snapshot);
        }
        points
    }
}

/// By a hash, since every other spell could be the same phase of a program's time step.
fn is_kept(seconds: f64, thinning: u32) -> bool {
    let spell = (seconds / SPELL_SECONDS) as u64;
    spell.wrapping_mul(0x9e37_79b9_7f4a_7c15).leading_zeros() >= thinning
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_is_a_pause_unless_the_thread_was_sampled_in_it() {
        let mut snapshots = Snapshots::default();
        let (in_kernel, off_cpu) = (5, 10);
        for tick in (1..20).filter(|tick| *tick != off_cpu) {
            let seconds = f64::from(tick);
            let snapshot = Snapshot {
                seconds,
                ..Snapshot::default()
            };
            snapshots.offer(1, seconds, || (tick != in_kernel).then_some((0, snapshot)));
        }
        let kept = &snapshots.by_point()[&0];
        let paused = kept.iter().filter(|snapshot| snapshot.follows_pause);
        assert_eq!(Vec::from_iter(paused.map(|at| at.seconds)), [11.0]);
    }

    #[test]
    fn a_long_and_thinned_run_keeps_few_and_joins_only_true_neighbours() {
        let mut snapshots = Snapshots::default();
        // The recorder kept four samples of every sixteen.
        for seconds in (0..800_000)
            .filter(|tick| tick % 16 < 4)
            .map(|tick| f64::from(tick) / 1e3)
        {
            snapshots.offer(1, seconds, || {
                Some((
                    0,
                    Snapshot {
                        seconds,
                        ..Snapshot::default()
                    },
                ))
            });
        }
        let kept = &snapshots.by_point()[&0];
        assert!((MAX_KEPT / 4..MAX_KEPT).contains(&kept.len()));
        assert!(kept[0].seconds < 5.0 && kept[kept.len() - 1].seconds > 795.0);
        let joined = kept
            .windows(2)
            .filter(|pair| pair[0].ordinal + 1 == pair[1].ordinal);
        assert!(joined.clone().count() > kept.len() / 2);
        assert!(
            joined
                .into_iter()
                .all(|pair| pair[1].seconds - pair[0].seconds < 0.0011)
        );
    }
}
