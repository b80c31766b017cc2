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

/// How many of the offsets start an instruction. `None` if one shows this to be another build.
pub fn instruction_starts(binary: &Binary, offsets: &BTreeSet<u64>) -> Option<usize> {
    let mut count = 0;
    for &offset in offsets {
        let address = binary.address_of_offset(offset)?;
        if let Some(function) = binary.function_at(address) {
            code::starts_instruction(binary, function.addresses, address)?.then_some(())?;
            count += 1;
        }
    }
    // Some hand-written code has no symbol.
    (count * 10 >= offsets.len() * 9).then_some(count)
}
