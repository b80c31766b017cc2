//! Groups a loop's loads and stores into streams, and tells how each advances.

use std::collections::BTreeSet;

use super::trace::{Touch, Trace};

/// Accesses this close, beyond one step, are neighbours in one array.
const CACHE_LINE: u64 = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stride {
    Zero,
    /// It uses most of the bytes that it passes.
    Unit,
    /// Bytes from one element to the next.
    Constant(u64),
    RunTime,
    Indirect,
}

pub struct Stream {
    pub stride: Stride,
    /// The instructions that make it up.
    pub indices: Vec<usize>,
}

/// The streams of the touches that `is_wanted` picks, as they advance in the traced loop.
pub fn streams(trace: &Trace, is_wanted: impl Fn(&Touch) -> bool) -> Vec<Stream> {
    let mut touches: Vec<_> = trace
        .touches
        .iter()
        .filter(|touch| !touch.is_in_frame && is_wanted(touch))
        .collect();
    touches.sort_by_key(|touch| &touch.address);
    let mut streams = Vec::new();
    for group in touches.chunk_by(|a, b| a.address.terms == b.address.terms) {
        let step = trace
            .stride(group[0])
            .map(|step| step.as_constant().map(i64::unsigned_abs));
        let reach = step.flatten().unwrap_or(0).saturating_add(CACHE_LINE);
        for near in group.chunk_by(|a, b| a.address.constant.abs_diff(b.address.constant) < reach) {
            let stride = match step {
                None => Stride::Indirect,
                Some(None) => Stride::RunTime,
                Some(Some(0)) => Stride::Zero,
                Some(Some(step)) => constant_stride(near, step),
            };
            streams.push(Stream {
                stride,
                indices: near.iter().map(|touch| touch.index).collect(),
            });
        }
    }
    streams
}

fn constant_stride(touches: &[&Touch], step: u64) -> Stride {
    let offset =
        |touch: &Touch| touch.address.constant.abs_diff(touches[0].address.constant) % step;
    let used: BTreeSet<u64> = touches
        .iter()
        .flat_map(|touch| {
            (0..u64::from(touch.bytes)).map(move |byte| (offset(touch) + byte) % step)
        })
        .collect();
    if used.len() as u64 * 2 > step {
        return Stride::Unit;
    }
    // An unrolled loop repeats one pattern several times within its step.
    let repeats = |times: &u64| {
        step.is_multiple_of(*times)
            && used
                .iter()
                .all(|byte| used.contains(&((byte + step / times) % step)))
    };
    Stride::Constant(step / (1..=touches.len() as u64).rev().find(repeats).unwrap_or(1))
}
