//! Whether the values of a series follow an order. Judged on one thread, since threads with data of their own would look like one.

use rustc_hash::FxHashSet;

use super::memory::Seen;
use super::statistics::{MAX_SURGE, consensus, rank_correlation};
use super::{MIN_VALUES, Observer, Series, joined};
use crate::binary::code::nest::FUNCTION;
use crate::binary::code::streams::Stride;
use crate::binary::code::value::Value;
use crate::quantile::median;

/// Values that follow a counter, or their own past, less than this are random.
const MIN_RANDOMNESS: f64 = 0.6;
/// A core's prefetcher follows this many streams.
const MAX_STREAMS: usize = 16;
/// In a longer row it finds the stride.
const MAX_ROW_BYTES: f64 = 256.0;
/// So many steps forward for each step back are no chance.
const MIN_SWEEP_SAMPLES: usize = 4;

impl Observer<'_> {
    pub(super) fn is_random(&self, seen: &Seen, all: &[Seen]) -> bool {
        let is_regular = |it: &&Seen| {
            !std::ptr::eq(*it, seen) && !matches!(it.stream.stride, Stride::Indirect | Stride::Zero)
        };
        let counters = all.iter().filter(is_regular).map(|it| &it.addresses);
        let has_regular_start = self.outer.and_then(|outer| {
            let mut touches = outer.touches.iter();
            let touch = touches.find(|touch| touch.index == seen.stream.first.index)?;
            Some(outer.stride(touch).is_some())
        });
        // A short row that the loop around this one picks by an index is a look-up too.
        let is_row = seen.stream.stride == Stride::Unit
            && has_regular_start == Some(false)
            && (self.trip_count().zip(seen.step))
                .is_some_and(|(trips, step)| trips * step.abs() <= MAX_ROW_BYTES);
        if is_row || seen.stream.stride != Stride::Indirect {
            return is_row && is_unordered(&seen.addresses, counters);
        }
        if !is_unordered(&seen.addresses, counters.clone()) {
            return false;
        }
        let address = &seen.stream.first.address;
        if self.body == FUNCTION {
            // No counter is at hand, but a row or column among the arguments shows a walk in order.
            return !address
                .ids()
                .any(|id| is_ordered(&self.series(&[&Value::of(id)])));
        }
        // A walk along several columns in turn looks random as a whole, but neither its index nor its base does.
        let index = address.substituted(|id| match self.trace.is_regular(id) {
            true => Value::default(),
            false => Value::of(id),
        });
        let indices = self.series(&[&index]);
        let both = joined(&seen.addresses, &indices).into_iter();
        let bases = both
            .map(|(at, address, index)| (at, address.wrapping_sub(index)))
            .collect();
        let is_wild = |part: &Series| !has_few_values(part) && is_unordered(part, counters.clone());
        of_one_thread(&bases).len() < MIN_VALUES
            || is_wild(&indices)
            || has_regular_start != Some(true) && is_wild(&bases)
    }
}

fn has_few_values(series: &Series) -> bool {
    let own = of_one_thread(series);
    let values: FxHashSet<_> = own.iter().map(|(_, value)| value).collect();
    values.len() <= MAX_STREAMS.min(own.len() / 2)
}

/// That with the most samples.
pub fn of_one_thread<'a>(series: &Series<'a>) -> Series<'a> {
    let threads = series.chunk_by(|a, b| a.0.thread == b.0.thread);
    threads
        .max_by_key(|own| own.len())
        .unwrap_or_default()
        .to_vec()
}

/// Whether the values are known to follow neither their own past nor any of the counters.
fn is_unordered<'s>(series: &Series, mut counters: impl Iterator<Item = &'s Series<'s>>) -> bool {
    let own = of_one_thread(series);
    let follows = |counter| {
        let both = joined(&own, counter).into_iter();
        are_related(both.map(|(_, ours, theirs)| (ours, theirs)).collect())
    };
    own.len() >= MIN_VALUES && !is_ordered(&own) && !counters.any(follows)
}

/// Whether the values are known to follow their own past.
fn is_ordered(series: &Series) -> bool {
    let own = of_one_thread(series);
    let is_sweep = |direction| speed(&own, direction).is_some();
    [1.0, -1.0].into_iter().any(is_sweep)
        || are_related(own.windows(2).map(|pair| (pair[0].1, pair[1].1)).collect())
}

fn are_related(pairs: Vec<(i64, i64)>) -> bool {
    pairs.len() >= MIN_VALUES && 1.0 - rank_correlation(&pairs).abs() < MIN_RANDOMNESS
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
pub fn speed(series: &Series, direction: f64) -> Option<f64> {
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

/// The same on average, for a stream that so seldom goes back that its speed need not be even.
pub fn mean_speed(series: &Series, direction: f64) -> Option<f64> {
    let (forward, others): (Vec<_>, Vec<_>) =
        successive(series).partition(|(bytes, _)| direction * bytes > 0.0);
    let is_telling =
        forward.len() >= MIN_VALUES && forward.len() >= MIN_SWEEP_SAMPLES * others.len();
    let speed = |(bytes, seconds): &(f64, f64)| bytes.abs() / seconds;
    let usual = median(forward.iter().map(speed))?;
    let steps = forward
        .iter()
        .filter(|step| speed(step) <= MAX_SURGE * usual);
    let (bytes, seconds) = steps.fold((0.0, 0.0), |sum, step| {
        (sum.0 + step.0.abs(), sum.1 + step.1)
    });
    is_telling.then_some(bytes / seconds)
}
