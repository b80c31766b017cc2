//! How fast a loop's streams move through memory.

use super::memory::Seen;
use super::order::{mean_speed, speed};
use super::{Observer, Series, distance};
use crate::binary::code::streams::{CACHE_LINE, Stride};

/// A stream that follows another this closely finds its data in the cache.
const REUSE_BYTES: f64 = 4e6;

/// Streams that move through one array together.
struct Sweep<'a> {
    addresses: &'a Series<'a>,
    /// In bytes a second.
    speed: f64,
    /// The most bytes that an iteration can take.
    passed: f64,
    is_read: bool,
    is_written: bool,
}

impl Observer<'_> {
    /// Counted as STREAM does: once for reading, and once for writing.
    pub(super) fn sweep_rate(&self, all: &[Seen], iteration_seconds: Option<f64>) -> Option<f64> {
        let mut sweeps: Vec<Sweep> = Vec::new();
        for seen in all {
            let direction = match (seen.stream.stride, seen.step) {
                (Stride::Indirect, _) => {
                    Some(1.0).filter(|_| iteration_seconds.is_some() && !self.is_random(seen, all))
                }
                (stride, step) => step
                    .filter(|step| {
                        *step != 0.0 && (stride == Stride::Unit || step.abs() <= CACHE_LINE as f64)
                    })
                    .map(f64::signum),
            };
            // A busy neighbour or a far memory node makes a sweep uneven. Short jumps would pass for speed, but the pace caps them.
            let uneven =
                |direction| iteration_seconds.and_then(|_| mean_speed(&seen.addresses, direction));
            let speed = |direction| speed(&seen.addresses, direction).or_else(|| uneven(direction));
            let Some(speed) = direction.and_then(speed) else {
                continue;
            };
            let is_close = |other: &&mut Sweep| {
                let distance = distance(other.addresses, &seen.addresses);
                distance.is_none_or(|distance| distance <= REUSE_BYTES)
            };
            let passed = seen.step.map_or(seen.stream.bytes as f64, f64::abs);
            let (is_read, is_written) = (seen.stream.is_read, seen.stream.store.is_some());
            if let Some(known) = sweeps.iter_mut().find(is_close) {
                known.is_read |= is_read;
                known.is_written |= is_written;
                // In an unrolled loop each copy of an indirect access takes its own elements.
                known.passed += seen.step.map_or(passed, |_| 0.0);
            } else {
                sweeps.push(Sweep {
                    addresses: &seen.addresses,
                    speed,
                    passed,
                    is_read,
                    is_written,
                });
            }
        }
        let rates = sweeps.iter().map(|sweep| {
            // A stream that skips memory, as from one row of a block to the next, moves faster than it reads.
            let most = iteration_seconds.map_or(f64::MAX, |seconds| sweep.passed / seconds);
            sweep.speed.min(most) * (f64::from(sweep.is_read) + f64::from(sweep.is_written))
        });
        rates.reduce(|sum, rate| sum + rate)
    }
}
