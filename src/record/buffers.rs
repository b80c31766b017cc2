//! Shares out locked memory, so that a user's other recordings and ranks find some too.
//!
//! The kernel charges buffers to a pool for each user, and beyond that to the process's `ulimit -l`.

use super::system::{self, Resource};
use crate::platform::machine::setting;

/// All ranks on a node together take no more than this...
const NODE_BYTES: usize = 256 << 20;
/// ...unless that leaves each less than this.
const RANK_BYTES: usize = 8 << 20;
const SMALLEST_BYTES: usize = 16 << 10;
/// Recordings that can use the pool at once without any being cut short.
const SHARERS: usize = 4;

/// What the buffers of one of `ranks` may take.
pub fn budget(ranks: usize) -> usize {
    let [_, cpus] = system::configured_and_online_cpus().map(|count| count as usize);
    let neighbours = ranks.min(cpus);
    let pool_kb: Option<usize> = setting("/proc/sys/kernel/perf_event_mlock_kb");
    let of_pool = (pool_kb.unwrap_or(0) << 10) * cpus / SHARERS.max(2 * neighbours);
    let own = match system::effective_user() {
        0 => usize::MAX,
        _ => Resource::LockedMemory.limit().rlim_cur as usize,
    };
    own.max(of_pool)
        .min(RANK_BYTES.max(NODE_BYTES / neighbours))
}

/// The size of each CPU's buffer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sizes {
    /// Where the program starts out.
    pub home: usize,
    /// Where it could move. Absent if that cannot be afforded, as for many ranks on one node.
    pub away: Option<usize>,
}

impl Sizes {
    pub fn new(budget: usize, wanted: usize, home_cpus: usize, away_cpus: usize) -> Self {
        let smallest = SMALLEST_BYTES.max(system::page_bytes());
        let each = |budget: usize, cpus| {
            let bytes = budget.checked_div(cpus)?.min(wanted);
            (bytes >= smallest).then(|| 1 << bytes.ilog2())
        };
        let away = each(budget / 2, away_cpus);
        let rest = budget - away.unwrap_or(0) * away_cpus;
        Self {
            home: each(rest, home_cpus).unwrap_or(smallest),
            away,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cpus_where_the_program_starts_come_first() {
        let kb = |budget: usize, home, away| {
            let sizes = Sizes::new(budget << 10, 2 << 20, home, away);
            (sizes.home >> 10, sizes.away.map(|bytes| bytes >> 10))
        };
        assert_eq!(kb(65536, 2, 0), (2048, None));
        assert_eq!(kb(65536, 1, 1), (2048, Some(2048)));
        assert_eq!(kb(16384, 1, 127), (2048, Some(64)));
        assert_eq!(kb(258, 1, 127), (256, None));
        assert_eq!(kb(258, 2, 0), (128, None));
    }
}
