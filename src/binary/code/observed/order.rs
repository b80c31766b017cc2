//! Whether the values of a series follow an order. Judged on one thread, since threads with data of their own would look like one.

use super::statistics::{consensus, rank_correlation};
use super::{MIN_VALUES, Series, joined};

/// Values that follow a counter, or their own past, less than this are random.
const MIN_RANDOMNESS: f64 = 0.6;

/// That with the most samples.
pub fn of_one_thread<'a>(series: &Series<'a>) -> Series<'a> {
    let threads = series.chunk_by(|a, b| a.0.thread == b.0.thread);
    threads
        .max_by_key(|own| own.len())
        .unwrap_or_default()
        .to_vec()
}

/// Whether the values are known to follow neither their own past nor any of the counters.
pub fn is_unordered<'s>(
    series: &Series,
    mut counters: impl Iterator<Item = &'s Series<'s>>,
) -> bool {
    let own = of_one_thread(series);
    let follows = |counter| {
        let both = joined(&own, counter).into_iter();
        are_related(both.map(|(_, ours, theirs)| (ours, theirs)).collect())
    };
    own.len() >= MIN_VALUES && !is_ordered(&own) && !counters.any(follows)
}

/// Whether the values are known to follow their own past.
pub fn is_ordered(series: &Series) -> bool {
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
