//! Finds the cache lines that one thread writes while another uses them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::loops::{sample_share, sites};
use crate::binary::Binary;
use crate::binary::code::{Access, CACHE_LINE};
use crate::profile::{Metric, NodeId, Run, SiteKind};

/// Threads that were seen on one line this close in time were using it together.
const WINDOW_SECONDS: f64 = 0.004;
/// How many sightings on each side are searched for another thread's.
const NEIGHBOURS: usize = 32;
/// Had threads no fixed places within their lines, this many of their stores would have met.
const MIN_EXPECTED_MEETINGS: f64 = 16.0;

/// The addresses that a loop or a function was seen to use.
pub struct Sightings<'a> {
    pub(super) node: NodeId,
    pub(super) binary: &'a Binary,
    pub(super) accesses: Vec<Access>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Sharing {
    /// The threads use different bytes of the line.
    False,
    True,
}

/// Over all loops together, since the threads that share a line can run different code.
pub fn add_sharing(run: &mut Run, sightings: &[Sightings]) {
    let accesses: Vec<_> = sightings.iter().flat_map(|seen| &seen.accesses).collect();
    let mut kinds = classify(&accesses).into_iter();
    let sample_share = sample_share(run);
    for seen in sightings {
        let kinds: Vec<_> = kinds.by_ref().take(seen.accesses.len()).collect();
        let shares = |wanted, is_counted: fn(&Access) -> bool| {
            let all = seen.accesses.iter().zip(&kinds);
            let shared =
                all.filter(move |(access, kind)| **kind == Some(wanted) && is_counted(access));
            shared.map(|(access, _)| (access.instruction, access.samples * sample_share))
        };
        let node = &mut run.nodes[seen.node];
        for (metric, shares) in [
            (Metric::FalseSharingShare, shares(Sharing::False, |_| true)),
            (Metric::TrueSharingShare, shares(Sharing::True, |_| true)),
            (
                Metric::SharedVariableShare,
                shares(Sharing::True, |it| it.is_store && it.is_fixed),
            ),
        ] {
            node.metrics
                .set(metric, shares.fold(0.0, |sum, (_, share)| sum + share));
        }
        node.sites.extend(sites(
            seen.binary,
            SiteKind::FalseSharing,
            shares(Sharing::False, |_| true),
        ));
    }
}

/// For each access, how its line is shared, if it is.
fn classify(accesses: &[&Access]) -> Vec<Option<Sharing>> {
    let mut sharing = vec![None; accesses.len()];
    if accesses
        .iter()
        .all(|access| access.thread == accesses[0].thread)
    {
        return sharing;
    }
    let line = |id: usize| {
        (
            accesses[id].process,
            accesses[id].address.div_euclid(CACHE_LINE as i64),
        )
    };
    // Most lines are never written, or are one thread's, and need no sorting.
    let mut writers = FxHashMap::default();
    for (id, access) in accesses.iter().enumerate().filter(|(_, it)| it.is_store) {
        writers.insert(line(id), (access.thread, false));
    }
    for (id, access) in accesses.iter().enumerate() {
        if let Some((writer, is_shared)) = writers.get_mut(&line(id)) {
            *is_shared |= *writer != access.thread;
        }
    }
    let is_shared = |&id: &usize| writers.get(&line(id)).is_some_and(|line| line.1);
    let mut order: Vec<_> = (0..accesses.len()).filter(is_shared).collect();
    order.sort_unstable_by(|&a, &b| {
        line(a)
            .cmp(&line(b))
            .then(accesses[a].seconds.total_cmp(&accesses[b].seconds))
    });
    let moment = |thread, seconds: f64| (thread, (seconds / WINDOW_SECONDS) as u64);
    let active: FxHashSet<_> = accesses
        .iter()
        .map(|access| moment(access.thread, access.seconds))
        .collect();

    let mut interleaved = Interleaved::default();
    for on_line in order.chunk_by(|&a, &b| line(a) == line(b)) {
        for (position, &id) in on_line.iter().enumerate() {
            let access = accesses[id];
            let near = &on_line
                [position.saturating_sub(NEIGHBOURS)..on_line.len().min(position + NEIGHBOURS)];
            let rivals = near.iter().map(|&other| accesses[other]);
            let rivals = rivals.filter(|other| {
                other.thread != access.thread && (other.is_store || access.is_store)
            });
            if rivals
                .clone()
                .any(|other| (other.seconds - access.seconds).abs() <= WINDOW_SECONDS)
            {
                let is_true = rivals.clone().any(|other| overlap(access, other));
                sharing[id] = Some(if is_true {
                    Sharing::True
                } else {
                    Sharing::False
                });
            }
            let writers = rivals.filter(|other| other.is_store && access.is_store);
            let running =
                writers.filter(|other| active.contains(&moment(other.thread, access.seconds)));
            running.for_each(|other| interleaved.add(id, access, other));
        }
    }
    for id in interleaved.members() {
        sharing[id] = Some(Sharing::False);
    }
    sharing
}

/// In a large array two threads are seldom seen on one line at once. But if they are running, and each
/// only ever writes its own elements of the lines, the array is dealt out element by element.
#[derive(Default)]
struct Interleaved {
    by_instruction: FxHashMap<u64, Pairs>,
}

#[derive(Default)]
struct Pairs {
    accesses: Vec<usize>,
    expected_meetings: f64,
    have_met: bool,
}

impl Interleaved {
    fn add(&mut self, id: usize, access: &Access, other: &Access) {
        let pairs = self.by_instruction.entry(access.instruction).or_default();
        pairs
            .accesses
            .extend(Some(id).filter(|id| pairs.accesses.last() != Some(id)));
        pairs.expected_meetings += f64::from(access.bytes) / CACHE_LINE as f64;
        pairs.have_met |= overlap(access, other);
    }

    fn members(self) -> impl Iterator<Item = usize> {
        let all = self.by_instruction.into_values();
        all.filter(|pairs| !pairs.have_met && pairs.expected_meetings >= MIN_EXPECTED_MEETINGS)
            .flat_map(|pairs| pairs.accesses)
    }
}

fn overlap(a: &Access, b: &Access) -> bool {
    let end = |access: &Access| access.address.saturating_add(access.bytes.into());
    a.address < end(b) && b.address < end(a)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two threads store 8 bytes every millisecond. `place` gives the address and the delay in seconds.
    fn part_shared(kind: Sharing, place: impl Fn(i64, i64) -> (i64, f64)) -> f64 {
        let stores = (0..2000).map(|n| {
            let (address, delay) = place(n % 2, n / 2);
            Access {
                process: 1,
                thread: (n % 2) as u64,
                seconds: (n / 2) as f64 / 1e3 + delay,
                address,
                bytes: 8,
                is_store: true,
                is_fixed: false,
                instruction: 0,
                samples: 1.0,
            }
        });
        let stores: Vec<_> = stores.collect();
        let kinds = classify(&stores.iter().collect::<Vec<_>>());
        kinds.iter().filter(|found| **found == Some(kind)).count() as f64 / 2000.0
    }

    fn anywhere(thread: i64, sample: i64, count: i64) -> i64 {
        (sample * sample + 77 * thread) * 7919 % 100_003 % count
    }

    #[test]
    fn neighbouring_counters_differ_from_one_counter_and_from_padded_ones() {
        assert_eq!(
            part_shared(Sharing::False, |thread, _| (8 * thread, 0.0)),
            1.0
        );
        assert_eq!(part_shared(Sharing::True, |_, _| (8, 0.0)), 1.0);
        assert_eq!(
            part_shared(Sharing::False, |thread, _| (64 * thread, 0.0)),
            0.0
        );
    }

    #[test]
    fn threads_that_take_turns_share_nothing() {
        assert_eq!(
            part_shared(Sharing::False, |thread, _| (
                8 * thread,
                2.0 * thread as f64
            )),
            0.0
        );
    }

    #[test]
    fn an_array_dealt_out_by_element_differs_from_one_dealt_out_anew_in_each_step() {
        let cyclic = |thread, sample| (16 * anywhere(thread, sample, 2048) + 8 * thread, 0.0);
        assert!(part_shared(Sharing::False, cyclic) > 0.7);
        let dynamic = |thread, sample| (8 * anywhere(thread, sample, 4096), 0.0);
        assert!(part_shared(Sharing::False, dynamic) < 0.05);
    }
}
