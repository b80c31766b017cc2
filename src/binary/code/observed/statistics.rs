//! Estimates that a few wild values do not move: a register can hold something else than we think.

use crate::quantile::{median, quantile};

/// A counter or an address that moves this many times as fast as usual has started again elsewhere.
pub const MAX_SURGE: f64 = 4.0;

/// The median, if `part` of the values are within `tolerance` of it.
pub fn consensus(values: &[f64], tolerance: f64, part: f64) -> Option<f64> {
    let median = median(values.iter().copied())?;
    let is_near = |value: &&f64| (**value - median).abs() <= tolerance * median.abs();
    (values.iter().filter(is_near).count() as f64 >= part * values.len() as f64).then_some(median)
}

/// Spearman's correlation, from -1 to 1.
pub fn rank_correlation(pairs: &[(i64, i64)]) -> f64 {
    let ranks = |key: fn(&(i64, i64)) -> i64| -> Vec<f64> {
        let mut sorted: Vec<_> = pairs.iter().map(key).collect();
        sorted.sort_unstable();
        let centred = |value| {
            let below = sorted.partition_point(|other| *other < value);
            let above = sorted.len() - sorted.partition_point(|other| *other <= value);
            below as f64 - above as f64
        };
        pairs.iter().map(key).map(centred).collect()
    };
    let (xs, ys) = (ranks(|pair| pair.0), ranks(|pair| pair.1));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let scale = (dot(&xs, &xs) * dot(&ys, &ys)).sqrt();
    if scale > 0.0 {
        dot(&xs, &ys) / scale
    } else {
        0.0
    }
}

/// The stretches that the points were drawn from. A gap far wider than the usual ones lies between two.
pub fn stretches(mut points: Vec<i64>) -> Vec<(f64, f64)> {
    const HOLE: f64 = 12.0;
    points.sort_unstable();
    points.dedup();
    let gap = |a: &i64, b: &i64| a.abs_diff(*b) as f64;
    let gaps = points.windows(2).map(|pair| gap(&pair[0], &pair[1]));
    let widest = HOLE * quantile(gaps, 0.85).unwrap_or(0.0);
    let stretch = |points: &[i64]| {
        let (first, last) = (points[0] as f64, points[points.len() - 1] as f64);
        // The ends lie one usual gap beyond the outermost points.
        let margin = (last - first) / points.len().max(2) as f64;
        (first - margin, last + margin)
    };
    let groups = points.chunk_by(|a, b| gap(a, b) <= widest);
    groups.map(stretch).collect()
}

/// The length that the stretches cover together.
pub fn covered(mut stretches: Vec<(f64, f64)>) -> f64 {
    stretches.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut length, mut reached) = (0.0, f64::MIN);
    for (start, end) in stretches {
        length += (end - start.max(reached)).max(0.0);
        reached = reached.max(end);
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_arrays_and_a_wild_value_cover_the_two_arrays() {
        let scattered = |base: i64| (0..300).map(move |n| base + n * n * 7919 % 1_000_000);
        let points = scattered(1 << 30).chain(scattered(1 << 40)).chain([5]);
        let length = covered(stretches(points.collect()));
        assert!((1.9e6..2.1e6).contains(&length), "{length}");
    }

    #[test]
    fn ranks_ignore_the_scale() {
        let rising: Vec<_> = (0..50).map(|n| (n, n * n * n)).collect();
        assert!(rank_correlation(&rising) > 0.999);
        let shuffled: Vec<_> = (0..500).map(|n| (n, n * n * 7919 % 1009)).collect();
        assert!(rank_correlation(&shuffled).abs() < 0.1);
    }
}
