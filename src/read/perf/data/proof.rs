//! Ties a binary to a recording that has no build-id for it: each sample must start an instruction.

use std::collections::BTreeSet;

use super::header::Header;
use super::modules::Module;
use super::processes::Processes;
use super::records::{Records, SAMPLE};
use crate::Result;
use crate::binary::{Binary, code};

/// More would prove no more, and each can cost the decoding of a function.
const MAX_OFFSETS: usize = 200;
/// In another build, a sample would start an instruction only now and then, and lie in a loop as seldom.
/// A tight loop can have all its samples on two instructions.
const MIN_COINCIDENCES: usize = 4;

/// Gives the modules that need them their sampled offsets. That takes a pass of its own, but few recordings have one.
pub fn gather(
    records: Records,
    header: &Header,
    processes: &Processes,
    modules: &mut [Module],
) -> Result<()> {
    let is_wanted: Vec<_> = modules.iter().map(Module::needs_proof).collect();
    if !is_wanted.contains(&true) {
        return Ok(());
    }
    let mut ordinal = 0;
    records.each(|record, _| {
        ordinal += 1;
        if record.kind != SAMPLE || record.is_in_kernel() {
            return Some(());
        }
        let sample = header.events[header.event_of(record)?].sample(record.body)?;
        let view = processes.view(sample.pid, sample.time.unwrap_or(ordinal));
        if let Some((module, offset)) = view.and_then(|view| processes.locate(view, sample.ip)) {
            let offsets = &mut modules[module as usize].sampled_offsets;
            if is_wanted[module as usize] && offsets.len() < MAX_OFFSETS {
                offsets.insert(offset);
            }
        }
        Some(())
    })
}

/// Whether the samples show `binary` to be the recorded build.
pub fn fits(binary: &Binary, offsets: &BTreeSet<u64>) -> bool {
    let (mut coincidences, mut unnamed) = (0, 0);
    for &offset in offsets {
        let Some(address) = binary.address_of_offset(offset) else {
            return false;
        };
        let function = binary.function_at(address);
        match function.map(|function| code::instruction_at(binary, function.addresses, address)) {
            Some(Some(position)) => coincidences += 1 + usize::from(position.is_in_loop),
            Some(None) => return false,
            // Some hand-written code has no symbol.
            None => unnamed += 1,
        }
    }
    coincidences >= MIN_COINCIDENCES && unnamed * 10 <= offsets.len()
}
