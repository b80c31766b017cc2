//! How often a loop repeats, and how long an iteration takes. Both abstain when in doubt.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::statistics::MAX_SURGE;
use super::{MIN_VALUES, Observer, Series, Snapshot};
use crate::binary::code::instruction::Operator;
use crate::binary::code::value::{Term, Value};
use crate::quantile::{median, quantile};

/// Within one run of a loop its counter never goes back. If it does more often, runs were mixed up.
const MAX_SETBACKS: f64 = 0.02;
/// A loop has to fill this part of the time between its samples to be timed by the loop around it.
const MIN_OCCUPANCY: f64 = 0.8;
/// In shorter loops, entering and leaving weigh too much for that.
const MIN_TIMED_TRIPS: f64 = 16.0;

/// In runs of the loop. With a word that is not its counter the spread is about 0.3.
const MAX_SPREAD: f64 = 0.12;

/// The part of a loop's restarts at which a caller's counter may seem to stand still.
const MAX_MISSED_RESTARTS: f64 = 0.1;
/// Runs that span this many samples are seen whatever their pace.
const LONG_RUN_SAMPLES: f64 = 8.0;
/// How much faster than the pairs of samples within one run all pairs may be.
const MAX_HIDDEN_GAIN: f64 = 1.1;

/// A compiler can count with a multiple of a hash constant, which wraps around all the time.
const MAX_STEP: f64 = (1 << 26) as f64;

#[derive(Debug, Clone, Copy, Default)]
pub struct Pace {
    /// The most iterations in one run of the loop.
    pub trip_count: Option<f64>,
    /// With inner loops and callees.
    pub iteration_seconds: Option<f64>,
    /// Without callees.
    own_seconds: Option<f64>,
    samples: f64,
    /// The part of its samples whose thread was in the loop at the one before too. Pauses do not count.
    occupancy: f64,
}

struct Trips<'a> {
    count: f64,
    /// Whether the count is the same in every run of the loop.
    is_steady: bool,
    /// At each sample, the iteration, counted from anywhere.
    positions: Vec<(&'a Snapshot, f64)>,
}

impl Observer<'_> {
    /// `outer` is the pace of the loop around this one.
    pub fn pace(&self, outer: Option<Pace>) -> Pace {
        let samples = self.snapshots.len() as f64;
        let neighbours = self.snapshots.windows(2);
        let stays = neighbours.filter(|pair| pair[0].1.is_followed_by(pair[1].1));
        let unbroken = self.snapshots.iter().filter(|(_, at)| !at.follows_pause);
        let occupancy = stays.count() as f64 / unbroken.count().max(1) as f64;
        let trips = self.trips();
        let steady = trips
            .as_ref()
            .filter(|trips| trips.is_steady && trips.count >= MIN_TIMED_TRIPS);
        let by_outer = || {
            let outer = outer.filter(|outer| outer.occupancy >= MIN_OCCUPANCY)?;
            Some(outer.own_seconds? * samples / outer.samples / steady?.count)
        };
        let by_caller = || {
            let trips = steady.filter(|_| occupancy >= MIN_OCCUPANCY)?;
            Some(self.timed_by_caller(trips)? * occupancy)
        };
        let by_counter = self.timed_by_counter(steady);
        let own_seconds = by_counter.map(|seconds| seconds * occupancy);
        let own_seconds = own_seconds.or_else(by_outer).or_else(by_caller);
        Pace {
            trip_count: trips.as_ref().map(|trips| trips.count),
            iteration_seconds: by_counter.or(own_seconds),
            own_seconds,
            samples,
            occupancy,
        }
    }

    pub(super) fn trip_count(&self) -> Option<f64> {
        Some(self.trips()?.count)
    }

    fn trips(&self) -> Option<Trips<'_>> {
        let trace = self.trace;
        let conditions = trace.exit_conditions.iter().flatten();
        let compared = conditions.filter_map(|condition| match *condition.terms {
            [(id, 1)] => match &trace.terms[id] {
                Term::Computed(Operator::Compare, sides) => Some(&sides[..]),
                _ => Some(std::slice::from_ref(condition)),
            },
            _ => None,
        });
        let counts = compared.filter_map(|sides| {
            let distance = match sides {
                [counter] => counter.clone(),
                [a, b] => a.plus(b, -1),
                _ => return None,
            };
            let seen = self.in_iterations(&distance)?;
            let positions = seen.iter().map(|(_, position)| *position);
            let [low, middle, high] = [0.0, 0.5, 1.0].map(|part| quantile(positions.clone(), part));
            let (low, middle, high) = (low?, middle?, high?);
            let bulk = quantile(positions.clone(), 0.9)? - quantile(positions, 0.1)?;
            let is_even = (middle - low - (high - low) / 2.0).abs() <= 0.15 * (high - low);
            // One wild value would stretch the range.
            (high - low <= 4.0 * (bulk + 1.0)).then(|| Trips {
                count: (high - low + 1.0).round(),
                is_steady: is_even,
                positions: seen,
            })
        });
        counts.min_by(|a, b| a.count.total_cmp(&b.count))
    }

    /// A value that advances evenly, at each sample, over what it advances in one iteration.
    fn in_iterations(&self, counter: &Value) -> Option<Vec<(&Snapshot, f64)>> {
        let step = self
            .step_of(counter)
            .filter(|step| (1.0..MAX_STEP).contains(&step.abs()))?;
        let series: Series = self.series(&[counter]);
        let positions = series.iter().map(|&(at, value)| (at, value as f64 / step));
        (series.len() >= MIN_VALUES).then(|| positions.collect())
    }

    /// What `value` grows by in each iteration, be that known only at run time.
    pub(super) fn step_of(&self, value: &Value) -> Option<f64> {
        let step = self.trace.step(value)?;
        if let Some(step) = step.as_constant() {
            return Some(step as f64);
        }
        let steps = self.series(&[Some(&step).filter(|step| self.trace.is_invariant(step))?]);
        let usual = median(steps.iter().map(|(_, step)| *step as f64))?;
        let agreeing = steps
            .iter()
            .filter(|(_, step)| *step as f64 == usual)
            .count();
        (agreeing >= MIN_VALUES && agreeing * 10 >= steps.len() * 9).then_some(usual)
    }

    /// For a loop that starts again several times between two samples: a caller's counter tells how often.
    /// A word is taken for that counter only if those runs, with the loop's own advance, make each
    /// interval's iterations far more alike than whole runs alone could.
    fn timed_by_caller(&self, trips: &Trips) -> Option<f64> {
        let pairs: Vec<_> = trips.advances().collect();
        let interval = median(pairs.iter().map(|(a, b, _)| b.seconds - a.seconds))?;
        let fixed = self
            .preserved()
            .without(self.function.written_in(self.body));
        let in_registers = fixed.iter().map(|register| usize::from(register.0));
        let word =
            |snapshot: &Snapshot, place: usize| match place.checked_sub(snapshot.registers.len()) {
                Some(on_stack) => snapshot.stack[on_stack],
                None => snapshot.registers[place],
            };
        in_registers.chain(32..64).find_map(|place| {
            let changes = pairs
                .iter()
                .map(|(a, b, _)| word(a, place).abs_diff(word(b, place)));
            let step = step_between(changes.clone())?;
            // A loop that runs a little over a whole number of times between samples seems to creep
            // forward. A word that seldom changes would confirm that, but misses its restarts.
            let restarts = pairs.iter().zip(changes.clone());
            let restarts = restarts.filter(|((_, _, advance), _)| *advance < 0.0);
            let missed = restarts.clone().filter(|(_, change)| *change == 0);
            if missed.count() as f64 > MAX_MISSED_RESTARTS * restarts.count() as f64 {
                return None;
            }
            let rates = pairs.iter().zip(changes).map(|((a, b, advance), change)| {
                (change as f64 / step * trips.count + advance) / (b.seconds - a.seconds)
            });
            let usual = median(rates.clone()).filter(|rate| *rate > 0.0)?;
            let spread = median(rates.clone().map(|rate| (rate - usual).abs() * interval))?;
            // The median would be the pace of the commonest phase alone.
            let sound = rates.filter(|rate| (0.0..=MAX_SURGE * usual).contains(rate));
            (spread <= MAX_SPREAD * trips.count)
                .then(|| sound.clone().count() as f64 / sound.sum::<f64>())
        })
    }

    /// From successive samples in one run of the loop. Any caller's counter is in a register that
    /// the loop leaves alone or on the stack, so a change in either tells two runs apart.
    fn timed_by_counter(&self, steady: Option<&Trips>) -> Option<f64> {
        let fixed = self
            .preserved()
            .without(self.function.written_in(self.body));
        let is_same_run = |a: &Snapshot, b: &Snapshot| {
            let mut numbers = fixed.iter().map(|register| usize::from(register.0));
            a.is_followed_by(b)
                && a.stack_hash.is_some()
                && a.stack_hash == b.stack_hash
                && numbers.all(|number| a.registers[number] == b.registers[number])
        };
        let terms = (0..self.trace.terms.len()).filter(|&id| self.trace.handed_on(id).is_some());
        let mut counters = terms.filter_map(|id| self.in_iterations(&Value::of(id)));
        let seconds = counters.find_map(|positions| {
            let pairs = positions
                .windows(2)
                .filter(|pair| is_same_run(pair[0].0, pair[1].0));
            let advances =
                pairs.map(|pair| (pair[1].1 - pair[0].1, pair[1].0.seconds - pair[0].0.seconds));
            let advances: Vec<_> = advances.collect();
            let forward = advances.iter().filter(|(advance, _)| *advance >= 0.0);
            let (iterations, seconds) =
                forward.fold((0.0, 0.0), |sum, pair| (sum.0 + pair.0, sum.1 + pair.1));
            let setbacks = advances
                .iter()
                .filter(|(advance, _)| *advance < 0.0)
                .count();
            let is_sound = advances.len() >= MIN_VALUES
                && iterations >= MIN_VALUES as f64
                && setbacks as f64 <= MAX_SETBACKS * advances.len() as f64;
            is_sound.then_some(seconds / iterations)
        })?;
        let is_biased = steady.is_some_and(|trips| trips.hide_fast_runs(seconds, is_same_run));
        (!is_biased).then_some(seconds)
    }
}

impl Trips<'_> {
    /// A fast run is less often sampled twice than a slow one, so the samples within runs can overstate
    /// `iteration_seconds`. Between two other samples, the loop has started again at least once.
    fn hide_fast_runs(
        &self,
        iteration_seconds: f64,
        is_same_run: impl Fn(&Snapshot, &Snapshot) -> bool,
    ) -> bool {
        let (mut pairs, mut seconds, mut least_iterations) = (0.0, 0.0, 0.0);
        for (a, b, advance) in self.advances() {
            let restarts = f64::from(advance < 0.0 || !is_same_run(a, b));
            pairs += 1.0;
            seconds += b.seconds - a.seconds;
            least_iterations += advance + restarts * self.count;
        }
        self.count * iteration_seconds * pairs < LONG_RUN_SAMPLES * seconds
            && least_iterations * iteration_seconds > MAX_HIDDEN_GAIN * seconds
    }

    /// The pairs of successive samples, each with the change of the position.
    fn advances(&self) -> impl Iterator<Item = (&Snapshot, &Snapshot, f64)> {
        let pairs = self.positions.windows(2);
        let advances = pairs.map(|pair| (pair[0].0, pair[1].0, pair[1].1 - pair[0].1));
        advances.filter(|(a, b, _)| a.is_followed_by(b))
    }
}

/// The distance between the two commonest changes of a counter, if they are neighbouring multiples of it.
fn step_between(changes: impl Iterator<Item = u64>) -> Option<f64> {
    let changes: Vec<_> = changes.collect();
    let (total, mut counts) = (changes.len(), FxHashMap::<u64, usize>::default());
    // Most words never change.
    for alike in changes.chunk_by(|a, b| a == b) {
        *counts.entry(alike[0]).or_default() += alike.len();
    }
    let alike = counts
        .iter()
        .map(|(&change, &count)| (Reverse(count), change));
    let first = alike.clone().min()?;
    let second = alike.filter(|other| *other != first).min()?;
    let [(Reverse(most), first), (Reverse(fewer), second)] = [first, second];
    let step = first.abs_diff(second);
    let is_counter =
        fewer >= MIN_VALUES && 2 * (most + fewer) >= total && first.is_multiple_of(step);
    is_counter.then_some(step as f64)
}
