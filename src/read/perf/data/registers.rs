//! A sample's user registers, by the numbers that the instruction model uses.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::attribute::Sample;
use super::stacks::Spot;
use crate::binary::code::Snapshot;
use crate::profile::Architecture;
use crate::read::bytes::Words;
use crate::samples::RecordingId;

/// Each register's number in the model, with its number in the kernel's `perf_regs.h`.
#[rustfmt::skip]
const X86_64: [(usize, u32); 16] = [
    (0, 0), (1, 2), (2, 3), (3, 1), (6, 4), (7, 5), (29, 6), (31, 7),
    (8, 16), (9, 17), (10, 18), (11, 19), (12, 20), (13, 21), (14, 22), (15, 23),
];
/// Callers' frames further up seldom matter, and hashing them takes time.
const STACK_BYTES: usize = 2048;

/// Tells apart the threads, or the processes, of all recordings.
fn key(recording: RecordingId, id: u32) -> u64 {
    u64::from(recording) << 32 | u64::from(id)
}

/// Absent unless the sample is in a known binary, and has its time and all general registers.
pub fn snapshot(
    sample: &Sample,
    spot: Spot,
    recording: RecordingId,
    architecture: Architecture,
) -> Option<Snapshot> {
    let Spot::Code { address, .. } = spot else {
        return None;
    };
    let registers = general(sample, architecture)?;
    let (top, words) = (
        &sample.stack[..sample.stack.len().min(STACK_BYTES)],
        Words::of(sample.stack),
    );
    Some(Snapshot {
        address,
        process: key(recording, sample.pid),
        thread: key(recording, sample.tid),
        seconds: sample.time? as f64 / 1e9,
        ordinal: 0,
        follows_pause: false,
        registers,
        stack: std::array::from_fn(|index| words.get(index).unwrap_or(0)),
        stack_hash: (!top.is_empty()).then(|| FxBuildHasher.hash_one(top)),
    })
}

fn general(sample: &Sample, architecture: Architecture) -> Option<[u64; 32]> {
    let mut registers = [0; 32];
    match architecture {
        Architecture::X86_64 => {
            for (ours, kernels) in X86_64 {
                registers[ours] = sample.registers.get(kernels)?;
            }
        }
        Architecture::AArch64 => {
            for (register, number) in registers.iter_mut().zip(0..) {
                *register = sample.registers.get(number)?;
            }
        }
    }
    Some(registers)
}
