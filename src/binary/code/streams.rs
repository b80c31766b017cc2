//! Groups a loop's loads and stores into streams, and tells how each advances.

use std::collections::BTreeSet;

use super::carried::is_affine;
use super::trace::{Touch, Trace};
use super::value::Value;

/// Accesses this close, beyond one step, are neighbours in one array.
pub const CACHE_LINE: u64 = 64;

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

pub struct Stream<'a> {
    pub stride: Stride,
    /// The instructions that make it up.
    pub indices: Vec<usize>,
    /// The touch with the lowest address.
    pub first: &'a Touch,
    pub store: Option<&'a Touch>,
    pub is_read: bool,
    /// From the first byte that an iteration uses to the last.
    pub bytes: u64,
}

/// A touch, with where it begins and how it moves.
struct Walk<'a> {
    step: Option<Value>,
    start: Value,
    touch: &'a Touch,
}

/// The streams of the touches that `is_wanted` picks, as they advance in the traced loop.
pub fn streams(trace: &Trace, is_wanted: impl Fn(&Touch) -> bool) -> Vec<Stream<'_>> {
    let touches = trace
        .touches
        .iter()
        .filter(|touch| !touch.is_in_frame && is_wanted(touch));
    let walk = |touch| {
        let step = trace.stride(touch).map(|step| trace.at_entry(&step));
        let start = if step.is_some() {
            trace.at_entry(&touch.address)
        } else {
            touch.address.clone()
        };
        Walk { step, start, touch }
    };
    let mut walks: Vec<_> = touches.map(walk).collect();
    walks.sort_by(|a, b| (&a.step, &a.start).cmp(&(&b.step, &b.start)));
    let mut streams = Vec::new();
    for group in walks.chunk_by(|a, b| a.step == b.step && a.start.terms == b.start.terms) {
        let step = group[0]
            .step
            .as_ref()
            .map(|step| step.as_constant().map(i64::unsigned_abs));
        let reach = step.flatten().unwrap_or(0).saturating_add(CACHE_LINE);
        for near in group.chunk_by(|a, b| a.start.constant.abs_diff(b.start.constant) < reach) {
            let stride = match step {
                // Compilers vectorize a walk along a stride with gathers.
                None if near[0].touch.is_gather && is_affine(trace, &near[0].touch.address) => {
                    Stride::RunTime
                }
                None => Stride::Indirect,
                Some(None) => Stride::RunTime,
                Some(Some(0)) => Stride::Zero,
                Some(Some(step)) => constant_stride(near, step),
            };
            streams.push(Stream {
                stride,
                bytes: near
                    .iter()
                    .map(|walk| {
                        walk.start
                            .constant
                            .abs_diff(near[0].start.constant)
                            .saturating_add(walk.touch.bytes.into())
                    })
                    .fold(0, u64::max),
                first: near[0].touch,
                store: near
                    .iter()
                    .map(|walk| walk.touch)
                    .find(|touch| touch.stored.is_some()),
                is_read: near.iter().any(|walk| walk.touch.stored.is_none()),
                indices: near.iter().map(|walk| walk.touch.index).collect(),
            });
        }
    }
    streams
}

fn constant_stride(walks: &[Walk], step: u64) -> Stride {
    let bytes = |walk: &Walk| {
        let offset = walk.start.constant.abs_diff(walks[0].start.constant) % step;
        (0..u64::from(walk.touch.bytes)).map(move |byte| (offset + byte) % step)
    };
    let used: BTreeSet<u64> = walks.iter().flat_map(bytes).collect();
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
    Stride::Constant(step / (1..=walks.len() as u64).rev().find(repeats).unwrap_or(1))
}
