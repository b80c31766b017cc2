//! Looks inside sampled functions: finds their loops, and what those loops' instructions do.
//!
//! `x86` and `aarch64` lower machine code to one `instruction` type. `graph`, `nest` and
//! `function` give it structure. `trace` runs one iteration symbolically, from which `streams`
//! and `carried` read strides and dependences. `facts`, `skid` and `lines` make the metrics and
//! source ranges that `parts` returns. `limits` adds what limits a loop, from `cycles`, `branches`
//! and `observed`, which reads the trace's values off the registers of each sample.

mod aarch64;
mod branches;
mod calls;
mod carried;
mod cycles;
mod facts;
mod function;
mod graph;
mod instruction;
#[cfg(any(test, fuzzing))]
pub(crate) mod invariants;
mod limits;
mod lines;
mod nest;
mod observed;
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
pub use calls::{CallWeights, calls, function_pointers};
use function::Function;
pub use function::is_atomic_helper;
use instruction::Target;
pub use observed::{Access, Snapshot};
pub use parts::{Code, Part};
pub use streams::CACHE_LINE;

/// Larger functions are not decoded.
const MAX_FUNCTION_BYTES: usize = 1 << 20;

pub struct Position {
    /// Whether a later jump leads back over it.
    pub is_in_loop: bool,
}

/// Where in the function the instruction is that starts at `address`, if one does.
/// Only for x86-64: where all instructions have one length, every address would.
pub fn instruction_at(binary: &Binary, function: Range<u64>, address: u64) -> Option<Position> {
    (binary.architecture()? == Architecture::X86_64).then_some(())?;
    x86::instruction_at(function.start, binary.bytes(function)?, address)
}

fn decode(
    binary: &Binary,
    addresses: Range<u64>,
    samples: impl IntoIterator<Item = (u64, f64)>,
) -> Option<Function> {
    let bytes = binary
        .bytes(addresses.clone())
        .filter(|bytes| bytes.len() <= MAX_FUNCTION_BYTES)?;
    let architecture = binary.architecture()?;
    let instructions = match architecture {
        Architecture::X86_64 => x86::decode(addresses.start, bytes),
        Architecture::AArch64 => aarch64::decode(addresses.start, bytes),
    };
    let name_of = |target: Target| binary.callee_name(target.address()?);
    Some(Function::new(architecture, instructions, samples, name_of))
}
