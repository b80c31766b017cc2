//! Where a loop's streams are in memory: how far they spread, how fast they move, and in what order.

use rustc_hash::{FxHashMap, FxHashSet};

use super::statistics::{consensus, covered, median, rank_correlation, stretches};
use super::{MIN_VALUES, Observer, Series, joined};
use crate::binary::code::skid;
use crate::binary::code::streams::{CACHE_LINE, Stream, Stride, streams};
use crate::binary::code::value::Value;

const LINE: i64 = CACHE_LINE as i64;
/// The first-level caches of today's x86-64 and most AArch64 cores have this many sets.
const SETS: i64 = 64;
/// A stream that follows another this closely finds its data in the cache.
const REUSE_BYTES: f64 = 4e6;
/// Addresses that follow a counter, or their own past, less than this are random.
const MIN_RANDOMNESS: f64 = 0.6;

#[derive(Debug, Default)]
pub struct Memory {
    /// Of one process. Absent unless the address of every stream could be seen.
    pub footprint_bytes: Option<f64>,
    /// Of one thread, in streams that sweep through memory slowly enough to be followed.
    pub bytes_per_second: Option<f64>,
    pub runtime_stride_bytes: Option<f64>,
    /// The streams at random addresses. The figure is the bytes that they spread over.
    pub random: Finding,
    /// The streams that crowd into few cache sets. The figure is their lines for each set.
    pub crowded: Finding,
    /// The indirect accesses whose address the samples no longer hold, with the samples that wait for each.
    pub unseen: Vec<(u64, f64)>,
    pub accesses: Vec<Access>,
}

#[derive(Debug, Default)]
pub struct Finding {
    /// Of the stream with the most samples.
    pub figure: Option<f64>,
    /// The address of each instruction, and the samples that wait for it.
    pub samples: Vec<(u64, f64)>,
}

/// An address that a thread was seen to use.
#[derive(Debug, Clone)]
pub struct Access {
    pub process: u64,
    pub thread: u64,
    pub seconds: f64,
    pub address: i64,
    pub bytes: u16,
    pub is_store: bool,
    /// The address of the instruction, and this sighting's part of the samples that wait for it.
    pub instruction: u64,
    pub samples: f64,
}

struct Seen<'a> {
    stream: Stream<'a>,
    addresses: Series<'a>,
    /// What it advances in an iteration, if that is steady.
    step: Option<f64>,
    /// The instructions whose samples wait for it, each with the access that they follow.
    shadow: Vec<(usize, usize)>,
}

impl<'a> Observer<'a> {
    pub fn memory(&self, iteration_seconds: Option<f64>) -> Memory {
        let all = streams(self.trace, |touch| touch.is_own);
        let (seen, unseen): (Vec<_>, Vec<_>) = all
            .into_iter()
            .map(|stream| self.see(stream))
            .partition(|seen| seen.addresses.len() >= MIN_VALUES);
        let mut claimed = FxHashSet::default();
        let indirect = unseen
            .iter()
            .filter(|it| it.stream.stride == Stride::Indirect);
        let run_time = seen
            .iter()
            .filter(|seen| seen.stream.stride == Stride::RunTime);
        let strides = run_time.map(|seen| seen.step.map(f64::abs));
        Memory {
            footprint_bytes: (unseen.is_empty() && !seen.is_empty()).then(|| footprint(&seen)),
            bytes_per_second: self.sweep_rate(&seen, iteration_seconds),
            runtime_stride_bytes: strides.reduce(|a, b| Some(a?.max(b?))).flatten(),
            random: self.finding(&seen, |it| {
                is_random(it, &seen).then(|| footprint(std::slice::from_ref(it)))
            }),
            crowded: self.finding(&seen, |it| {
                let can_crowd =
                    !matches!(it.stream.stride, Stride::Unit) && it.stream.bytes < 2 * CACHE_LINE;
                can_crowd.then(|| lines_per_set(&it.addresses))?
            }),
            unseen: indirect
                .flat_map(|it| self.claim(it, &mut claimed))
                .collect(),
            accesses: self.accesses(&seen),
        }
    }

    fn see(&self, stream: Stream<'a>) -> Seen<'a> {
        // A load that overwrites its own address, as in `p = p->next`, leaves the next one behind.
        let address = &stream.first.address;
        let next =
            address.substituted(|id| self.trace.handed_on(id).cloned().unwrap_or(Value::of(id)));
        let addresses = self.series(&[address, &next]);
        let shadows = stream.indices.iter().flat_map(|&index| {
            let shadow = skid::after_access(self.function, index).into_iter();
            shadow.map(move |waiting| (waiting, index))
        });
        let shadow = shadows.collect();
        Seen {
            shadow,
            step: self.step_of(&stream.first.address),
            addresses,
            stream,
        }
    }

    fn finding(&self, seen: &[Seen], figure: impl Fn(&Seen) -> Option<f64>) -> Finding {
        let (mut finding, mut most) = (Finding::default(), 0.0);
        let mut claimed = FxHashSet::default();
        for (seen, figure) in seen.iter().filter_map(|seen| Some((seen, figure(seen)?))) {
            let waiting = self.claim(seen, &mut claimed);
            let samples = waiting.iter().map(|(_, samples)| samples).sum();
            if samples > most {
                (finding.figure, most) = (Some(figure), samples);
            }
            finding.samples.extend(waiting);
        }
        finding
    }

    /// The samples in the stream's shadow that no other stream has claimed.
    fn claim(&self, seen: &Seen, claimed: &mut FxHashSet<usize>) -> Vec<(u64, f64)> {
        let function = self.function;
        let shadow = seen.shadow.iter();
        shadow
            .filter(|(waiting, _)| {
                function.body_of(*waiting) == self.body && claimed.insert(*waiting)
            })
            .map(|&(waiting, access)| {
                (
                    function.instructions[access].address,
                    function.samples[waiting],
                )
            })
            .collect()
    }

    fn accesses(&self, seen: &[Seen]) -> Vec<Access> {
        let mut claimed = FxHashSet::default();
        let (written, read): (Vec<_>, Vec<_>) =
            seen.iter().partition(|seen| seen.stream.store.is_some());
        let mut accesses = Vec::with_capacity(seen.iter().map(|it| it.addresses.len()).sum());
        for seen in written.into_iter().chain(read) {
            let (first, touch) = (
                seen.stream.first,
                seen.stream.store.unwrap_or(seen.stream.first),
            );
            let offset = touch.address.constant.wrapping_sub(first.address.constant);
            let waiting: f64 = self
                .claim(seen, &mut claimed)
                .iter()
                .map(|(_, samples)| samples)
                .sum();
            accesses.extend(seen.addresses.iter().map(|&(at, address)| Access {
                process: at.process,
                thread: at.thread,
                seconds: at.seconds,
                address: address.wrapping_add(offset),
                bytes: touch.bytes,
                is_store: touch.stored.is_some(),
                instruction: self.function.instructions[touch.index].address,
                samples: waiting / seen.addresses.len() as f64,
            }));
        }
        accesses
    }

    /// Counted as STREAM does: once for reading, and once for writing.
    fn sweep_rate(&self, all: &[Seen], iteration_seconds: Option<f64>) -> Option<f64> {
        let mut sweeps: Vec<(&Seen, f64, [bool; 2])> = Vec::new();
        for seen in all {
            let direction = match (seen.stream.stride, seen.step) {
                (Stride::Indirect, _) => {
                    Some(1.0).filter(|_| iteration_seconds.is_some() && !is_random(seen, all))
                }
                (stride, step) => step
                    .filter(|step| {
                        *step != 0.0 && (stride == Stride::Unit || step.abs() <= LINE as f64)
                    })
                    .map(f64::signum),
            };
            let Some(speed) = direction.and_then(|direction| speed(&seen.addresses, direction))
            else {
                continue;
            };
            // A stream that skips memory, as from one row of a block to the next, moves faster than it reads.
            let passed = seen.step.map_or(seen.stream.bytes as f64, f64::abs);
            let speed = iteration_seconds.map_or(speed, |seconds| speed.min(passed / seconds));
            let uses = [seen.stream.is_read, seen.stream.store.is_some()];
            match sweeps
                .iter_mut()
                .find(|(other, ..)| are_close(&other.addresses, &seen.addresses))
            {
                Some((_, _, known)) => *known = [known[0] || uses[0], known[1] || uses[1]],
                None => sweeps.push((seen, speed, uses)),
            }
        }
        let rates = sweeps
            .iter()
            .map(|(_, speed, uses)| speed * uses.iter().filter(|is_used| **is_used).count() as f64);
        rates.reduce(|sum, rate| sum + rate)
    }
}

/// That of the process with the most samples.
fn footprint(seen: &[Seen]) -> f64 {
    let mut samples = FxHashMap::<u64, usize>::default();
    for (at, _) in &seen[0].addresses {
        *samples.entry(at.process).or_default() += 1;
    }
    let process = samples
        .into_iter()
        .max_by_key(|&(process, count)| (count, process));
    let stretches = seen.iter().flat_map(|seen| {
        let own = seen
            .addresses
            .iter()
            .filter(|(at, _)| Some(at.process) == process.map(|most| most.0));
        let addresses: Vec<_> = own.map(|(_, address)| *address).collect();
        let lines: FxHashSet<_> = addresses
            .iter()
            .map(|address| address.div_euclid(LINE))
            .collect();
        // When the same lines come up again and again, all have been seen.
        if lines.len() * 4 <= addresses.len() {
            let passed = seen.step.filter(|_| seen.stream.stride == Stride::Unit);
            let length = passed.map_or(0.0, f64::abs).max(LINE as f64);
            let line = |line: i64| {
                (
                    line as f64 * LINE as f64,
                    line as f64 * LINE as f64 + length,
                )
            };
            lines.into_iter().map(line).collect()
        } else {
            stretches(addresses)
        }
    });
    covered(stretches.collect())
}

/// The pairs of one thread's successive samples.
fn successive<'s>(series: &'s Series) -> impl Iterator<Item = (f64, f64)> + 's {
    let pairs = series
        .windows(2)
        .filter(|pair| pair[0].0.is_followed_by(pair[1].0));
    pairs.map(|pair| {
        (
            pair[1].1 as f64 - pair[0].1 as f64,
            pair[1].0.seconds - pair[0].0.seconds,
        )
    })
}

/// The bytes that a stream passes in a second, if they are the same from sample to sample.
fn speed(series: &Series, direction: f64) -> Option<f64> {
    let speeds = successive(series).map(|(bytes, seconds)| direction * bytes / seconds);
    let speeds: Vec<_> = speeds.collect();
    // The others span the start of the next sweep. Were they as many, the order would be chance.
    let forward: Vec<_> = speeds
        .iter()
        .copied()
        .filter(|speed| *speed > 0.0)
        .collect();
    let is_telling = forward.len() >= MIN_VALUES && forward.len() * 2 >= speeds.len();
    consensus(&forward, 0.3, 0.7).filter(|_| is_telling)
}

fn are_close(a: &Series, b: &Series) -> bool {
    let distances = joined(a, b)
        .into_iter()
        .map(|(_, a, b)| a.abs_diff(b) as f64);
    median(distances).is_none_or(|distance| distance <= REUSE_BYTES)
}

/// Judged on one thread, since threads with data of their own would look like order.
fn is_random(seen: &Seen, all: &[Seen]) -> bool {
    if seen.stream.stride != Stride::Indirect {
        return false;
    }
    let threads = seen.addresses.chunk_by(|a, b| a.0.thread == b.0.thread);
    let own: Series = threads
        .max_by_key(|series| series.len())
        .unwrap_or_default()
        .to_vec();
    let is_sweep = || {
        [1.0, -1.0]
            .iter()
            .any(|&direction| speed(&own, direction).is_some())
    };
    if own.len() < MIN_VALUES || is_sweep() {
        return false;
    }
    let regular = all
        .iter()
        .filter(|other| !matches!(other.stream.stride, Stride::Indirect | Stride::Zero));
    let by_counter = regular.map(|other| {
        let both = joined(&own, &other.addresses).into_iter();
        both.map(|(_, ours, theirs)| (ours, theirs)).collect()
    });
    let by_past = own.windows(2).map(|pair| (pair[0].1, pair[1].1)).collect();
    let mut orders = by_counter
        .chain([by_past])
        .filter(|pairs: &Vec<_>| pairs.len() >= MIN_VALUES);
    orders.all(|pairs| 1.0 - rank_correlation(&pairs).abs() >= MIN_RANDOMNESS)
}

/// If a thread keeps coming back to lines that fall into an eighth of the sets or less.
fn lines_per_set(series: &Series) -> Option<f64> {
    let own = series
        .chunk_by(|a, b| a.0.thread == b.0.thread)
        .max_by_key(|series| series.len())?;
    let lines: FxHashSet<_> = own
        .iter()
        .map(|(_, address)| address.div_euclid(LINE))
        .collect();
    let sets: FxHashSet<_> = lines.iter().map(|line| line.rem_euclid(SETS)).collect();
    let is_crowded = sets.len() as i64 * 8 <= SETS
        && lines.len() > 2 * sets.len()
        && lines.len() * 2 <= own.len();
    is_crowded.then(|| lines.len() as f64 / sets.len() as f64)
}
