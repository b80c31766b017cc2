//! The call instructions of a function, and how busy each seems.

use std::ops::Range;

use rustc_hash::FxHashMap;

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
    // A table of functions has the same form as one of cases, but its entries are starts.
    let holds_cases = |table: u64| {
        let entry = binary.bytes(table..table.wrapping_add(8));
        let entry = entry.and_then(|bytes| Some(u64::from_le_bytes(bytes.try_into().ok()?)));
        entry.is_some_and(|to| {
            binary
                .function_at(to)
                .is_some_and(|it| it.addresses.start != to)
        })
    };
    let transfers = match binary.architecture().zip(binary.bytes(addresses.clone())) {
        Some((Architecture::X86_64, bytes)) => x86::transfers(addresses.start, bytes, holds_cases),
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

/// By the start of a function: the places that take its address, and a few that only look so.
/// `None` for AArch64, which puts an address together from pieces.
pub fn function_pointers(binary: &Binary) -> Option<FxHashMap<u64, Vec<u64>>> {
    (binary.architecture()? == Architecture::X86_64).then_some(())?;
    let starts = binary.linker_symbols().map(|(_, it)| it.start);
    let code = starts.clone().min()?..=starts.clone().max()?;
    let mut places = FxHashMap::from_iter(starts.map(|start| (start, Vec::new())));
    let segments = binary.elf.segments();
    let references = segments.flat_map(|(address, bytes)| x86::references(address, bytes));
    for (place, to) in references.filter(|(_, to)| code.contains(to)) {
        places.entry(to).and_modify(|known| known.push(place));
    }
    Some(places)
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
