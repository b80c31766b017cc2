//! Looks inside sampled functions: finds their loops, and what those loops' instructions do.
//!
//! `x86` and `aarch64` lower machine code to one `instruction` type. `graph`, `nest` and
//! `function` give it structure. `trace` runs one iteration symbolically, from which `streams`
//! and `carried` read strides and dependences. `facts`, `skid` and `lines` make the metrics and
//! source ranges that `parts` returns.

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
mod parts;
mod skid;
mod streams;
#[cfg(test)]
mod tests;
mod trace;
mod value;
mod x86;

use std::ops::Range;

use super::Binary;
use crate::profile::Architecture;
pub use calls::{CallWeights, calls};
pub use cpu::vector_bits;
use function::Function;
pub use function::is_atomic_helper;
use instruction::Target;
pub use parts::{Code, Part};

/// Larger functions are not decoded.
const MAX_FUNCTION_BYTES: usize = 1 << 20;

/// Whether an instruction of the function starts at `address`. `None` where all have one length, so that it says nothing.
pub fn starts_instruction(binary: &Binary, function: Range<u64>, address: u64) -> Option<bool> {
    let bytes = binary.bytes(function.clone())?;
    (binary.architecture()? == Architecture::X86_64).then(|| {
        x86::starts(function.start, bytes).find(|start| *start >= address) == Some(address)
    })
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
