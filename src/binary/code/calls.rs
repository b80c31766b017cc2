//! The call instructions of a function, and how busy each seems.

use std::ops::Range;

use super::instruction::Target;
use super::nest::FUNCTION;
use super::{aarch64, decode, x86};
use crate::binary::Binary;
use crate::profile::Architecture;

/// What the rest of a call's loop says about it, against its own block.
const LOOP_WEIGHT: f64 = 0.1;
/// Each loop around a call is taken to repeat this often, where no sample tells more.
const ASSUMED_ITERATIONS: f64 = 20.0;

/// A call, or a jump to another function.
#[derive(Debug, Clone, Copy)]
pub struct Call {
    /// That of its last byte, as on a stack.
    pub address: u64,
    /// For `Binary::callee_name`. Absent when it is computed.
    pub target: Option<u64>,
    pub is_jump: bool,
}

/// Much faster than a full decoding, so it suits whole programs.
pub fn calls(binary: &Binary, addresses: Range<u64>) -> Vec<Call> {
    let transfers = match binary.architecture().zip(binary.bytes(addresses.clone())) {
        Some((Architecture::X86_64, bytes)) => x86::transfers(addresses.start, bytes),
        Some((Architecture::AArch64, bytes)) => aarch64::transfers(addresses.start, bytes),
        None => Vec::new(),
    };
    let calls = transfers
        .into_iter()
        .map(|(address, target, is_jump): (u64, Target, bool)| Call {
            address,
            is_jump,
            target: target.address(),
        });
    let is_local_jump = |target: u64| target != addresses.start && addresses.contains(&target);
    calls
        .filter(|call| !call.target.is_some_and(is_local_jump))
        .collect()
}

/// Tells how often a function's calls run, from the samples on the code around them.
pub struct CallWeights(super::Function);

impl CallWeights {
    /// `samples` are addresses with the number of samples on each.
    pub fn new(
        binary: &Binary,
        addresses: Range<u64>,
        samples: impl IntoIterator<Item = (u64, f64)>,
    ) -> Option<Self> {
        decode(binary, addresses, samples).map(Self)
    }

    /// Comparable between functions. 0 for a call that is in no loop and near no sample.
    pub fn of(&self, address: u64) -> f64 {
        let function = &self.0;
        let Some(block) = function
            .index_at(address)
            .and_then(|index| function.block_of[index])
        else {
            return 0.0;
        };
        if function.is_cold[block] {
            return 0.0;
        }
        let body = function.nest.owner[block];
        let around: f64 = function
            .nest
            .own_blocks(body)
            .map(|block| function.samples_in(block))
            .sum();
        let depth = function
            .nest
            .outwards(body)
            .take_while(|&body| body != FUNCTION)
            .count();
        let assumed =
            (ASSUMED_ITERATIONS.powi(depth.min(3) as i32) - 1.0) / ASSUMED_ITERATIONS.powi(4);
        function.samples_in(block) + LOOP_WEIGHT * around + assumed
    }
}
