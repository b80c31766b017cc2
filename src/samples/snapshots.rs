//! Keeps the registers of samples, in bounded memory.

use rustc_hash::FxHashMap;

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
    ordinals: FxHashMap<u64, u32>,
}

impl Snapshots {
    /// Called for every sample, in each thread's order. `take` is given the sample's ordinal, if it is to be kept.
    pub fn offer(
        &mut self,
        thread: u64,
        seconds: f64,
        take: impl FnOnce(u32) -> Option<(PointId, Snapshot)>,
    ) {
        let ordinal = self.ordinals.entry(thread).or_default();
        *ordinal = ordinal.wrapping_add(1);
        if is_kept(seconds, self.thinning) && self.kept.len() < MAX_KEPT {
            self.kept.extend(take(*ordinal));
        }
        if self.kept.len() == MAX_KEPT && self.thinning < u32::BITS {
            self.thinning += 1;
            let thinning = self.thinning;
            self.kept
                .retain(|(_, snapshot)| is_kept(snapshot.seconds, thinning));
        }
    }

    pub fn by_point(&self) -> FxHashMap<PointId, Vec<&Snapshot>> {
        let mut points = FxHashMap::<_, Vec<_>>::default();
        for (point, snapshot) in &self.kept {
            points.entry(*point).or_default().push(snapshot);
        }
        points
    }
}

/// By a hash, since every other spell could be the same phase of a program's time step.
fn is_kept(seconds: f64, thinning: u32) -> bool {
    let spell = (seconds / SPELL_SECONDS) as u64;
    spell.wrapping_mul(0x9e37_79b9_7f4a_7c15).leading_zeros() >= thinning
}
