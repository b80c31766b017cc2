//! Where a loop's streams are in memory: how far they spread, how fast they move, and in what order.

use rustc_hash::{FxHashMap, FxHashSet};

use super::order::of_one_thread;
use super::statistics::{covered, stretches};
use super::{MIN_VALUES, Observer, Series, distance};
use crate::binary::code::skid;
use crate::binary::code::streams::{CACHE_LINE, Stream, Stride, streams};
use crate::binary::code::value::Value;

const LINE: i64 = CACHE_LINE as i64;
/// The first-level caches of today's x86-64 and most AArch64 cores have this many sets.
const SETS: i64 = 64;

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
    /// Absent if there are streams, and none was seen.
    pub accesses: Option<Vec<Access>>,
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
    /// Whether the instruction always uses this one address.
    pub is_fixed: bool,
    /// The address of the instruction, and this sighting's part of the samples that wait for it.
    pub instruction: u64,
    pub samples: f64,
}

pub(super) struct Seen<'a> {
    pub stream: Stream<'a>,
    pub addresses: Series<'a>,
    /// What it advances in an iteration, if that is steady.
    pub step: Option<f64>,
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
        let strides = run_time.clone().map(|it| stride_of(it, run_time.clone()));
        Memory {
            footprint_bytes: (unseen.is_empty() && !seen.is_empty()).then(|| footprint(&seen)),
            bytes_per_second: self.sweep_rate(&seen, iteration_seconds),
            runtime_stride_bytes: strides.reduce(|a, b| Some(a?.max(b?))).flatten(),
            random: self.finding(&seen, |it| {
                self.is_random(it, &seen)
                    .then(|| footprint(std::slice::from_ref(it)))
            }),
            crowded: self.finding(&seen, |it| {
                let can_crowd =
                    !matches!(it.stream.stride, Stride::Unit) && it.stream.bytes < 2 * CACHE_LINE;
                can_crowd.then(|| lines_per_set(&it.addresses))?
            }),
            unseen: indirect
                .flat_map(|it| self.claim(it, &mut claimed))
                .collect(),
            accesses: (unseen.is_empty() || !seen.is_empty()).then(|| self.accesses(&seen)),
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
            let own = of_one_thread(&seen.addresses);
            let is_fixed = own.iter().all(|(_, address)| *address == own[0].1);
            accesses.extend(seen.addresses.iter().map(|&(at, address)| Access {
                process: at.process,
                thread: at.thread,
                seconds: at.seconds,
                address: address.wrapping_add(offset),
                bytes: touch.bytes,
                is_store: touch.stored.is_some(),
                is_fixed,
                instruction: self.function.instructions[touch.index].address,
                samples: waiting / seen.addresses.len() as f64,
            }));
        }
        accesses
    }
}

/// From one element to the next. An unrolled loop makes several streams of one, which divide its step evenly.
fn stride_of<'s>(seen: &Seen, all: impl Iterator<Item = &'s Seen<'s>>) -> Option<f64> {
    let step = seen.step?.abs();
    let peers = all.filter(|other| other.step == seen.step);
    let distances = peers.filter_map(|other| distance(&seen.addresses, &other.addresses));
    let near: Vec<_> = distances.filter(|distance| *distance < step).collect();
    let part = step / near.len().max(1) as f64;
    let is_even = near.iter().all(|distance| distance % part == 0.0);
    Some(if is_even { part } else { step })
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

/// If a thread keeps coming back to lines that fall into an eighth of the sets or less.
fn lines_per_set(series: &Series) -> Option<f64> {
    let own = of_one_thread(series);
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
