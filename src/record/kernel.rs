//! Keeps the names of the kernel's functions that were sampled. Another machine has other names.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use perf_event_open_sys::bindings as abi;
use rustc_hash::FxHashSet;

use super::wire::{self, Header, TRAILER_WORDS};

const SYMBOLS: &str = "/proc/kallsyms";
const ANCHOR: &str = "_text";

/// The record by which perf knows where the kernel was loaded.
pub fn mapping_record() -> Option<Vec<u64>> {
    let lines = BufReader::new(File::open(SYMBOLS).ok()?).lines();
    let anchor = lines.map_while(Result::ok).find(|line| is_anchor(line))?;
    let start = address_in(&anchor)?;
    let mut record = vec![0, u64::from(u32::MAX), start, u64::MAX - start, start];
    let name = format!("[kernel.kallsyms]{ANCHOR}\0");
    record.extend(wire::words_of(name.as_bytes()).chain([0; TRAILER_WORDS]));
    let header = Header {
        kind: abi::PERF_RECORD_MMAP,
        misc: abi::PERF_RECORD_MISC_KERNEL,
        words: record.len(),
    };
    record[0] = header.word();
    Some(record)
}

/// The lines of the kernel's listing that name the addresses, in their order there.
pub fn symbols_of(addresses: &FxHashSet<u64>) -> String {
    let listing = fs::read_to_string(SYMBOLS).unwrap_or_default();
    let lines = Vec::from_iter(listing.split_inclusive('\n'));
    let starts = lines.iter().zip(0..);
    let mut starts = Vec::from_iter(starts.filter_map(|(line, n)| Some((address_in(line)?, n))));
    starts.sort();
    // A return address can lie just past the end of its function.
    let sampled = addresses.iter().flat_map(|at| [*at, at.wrapping_sub(1)]);
    let needed = sampled.filter_map(|address| {
        let before = starts.partition_point(|(start, _)| *start <= address);
        Some(starts[..before].last()?.1)
    });
    let anchor = lines.iter().position(|line| is_anchor(line));
    let needed = BTreeSet::from_iter(needed.chain(anchor));
    needed.into_iter().map(|number| lines[number]).collect()
}

fn is_anchor(line: &str) -> bool {
    line.split_whitespace().nth(2) == Some(ANCHOR)
}

/// Without the privilege to see them, all addresses read as 0.
fn address_in(line: &str) -> Option<u64> {
    let address = u64::from_str_radix(line.get(..16)?, 16).ok()?;
    (address != 0).then_some(address)
}
