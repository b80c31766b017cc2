//! Looks inside sampled functions: finds their loops, and what those loops' instructions do.
//!
//! `x86` and `aarch64` lower machine code to one `instruction` type. `graph`, `nest` and
//! `function` give it structure. `trace` runs one iteration symbolically, from which `streams`
//! and `carried` read strides and dependences. `facts`, `skid` and `lines` make the metrics and
//! source ranges that `nodes` puts in the model.

mod aarch64;
mod calls;
mod carried;
mod cpu;
mod facts;
mod function;
mod graph;
mod instruction;
#[cfg(any(test, fuzzing))]
pub(crate) mod invariants;
mod lines;
mod nest;
mod nodes;
mod skid;
mod streams;
#[cfg(test)]
mod tests;
mod trace;
mod value;
mod x86;

use std::ops::Range;

use super::Binary;
use crate::profile::{Architecture, NodeId, Run, RunMetric, ThreadId};
pub use calls::{CallWeights, calls};
pub use cpu::vector_bits;
use function::{Function, is_atomic_helper};
use instruction::Target;

/// Larger functions are not decoded.
const MAX_FUNCTION_BYTES: usize = 1 << 20;

/// The samples of one thread on one instruction.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    pub address: u64,
    pub thread: Option<ThreadId>,
    /// In percent of the run.
    pub share: f64,
}

/// Gives the function at `node` the facts of its code at `addresses`, and adds its sampled loops.
pub fn add_loops(
    run: &mut Run,
    node: NodeId,
    binary: &Binary,
    addresses: Range<u64>,
    samples: &[Sample],
) {
    // Its callers count it as their atomic instruction.
    if is_atomic_helper(&run.nodes[node].name) {
        return;
    }
    let sample_share = run
        .metrics
        .get(RunMetric::Samples)
        .map_or(1.0, |samples| 100.0 / samples);
    let counts = samples
        .iter()
        .map(|sample| (sample.address, sample.share / sample_share));
    if let Some(function) = decode(binary, addresses, counts) {
        nodes::Sampled {
            binary,
            function,
            samples,
            sample_share,
        }
        .add_to(run, node);
    }
}

fn decode(
    binary: &Binary,
    addresses: Range<u64>,
    samples: impl IntoIterator<Item = (u64, f64)>,
) -> Option<Function> {
    let bytes = binary
        .bytes(addresses.clone())
        .filter(|bytes| bytes.len() <= MAX_FUNCTION_BYTES)?;
    let instructions = match binary.architecture()? {
        Architecture::X86_64 => x86::decode(addresses.start, bytes),
        Architecture::AArch64 => aarch64::decode(addresses.start, bytes),
    };
    let name_of = |target: Target| binary.callee_name(target.address()?);
    Some(Function::new(instructions, samples, name_of))
}
