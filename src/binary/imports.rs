//! The functions that a binary calls in other modules, through GOT slots and PLT stubs.

use std::ops::Range;

use object::{Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget};
use rustc_hash::FxHashMap;

use super::elf::Elf;
use crate::profile::Architecture;

#[derive(Default)]
pub(super) struct Imports {
    /// The linker name that each GOT slot resolves to.
    slots: FxHashMap<u64, Box<str>>,
    /// In order of address.
    stubs: Vec<Stub>,
}

struct Stub {
    addresses: Range<u64>,
    slot: u64,
}

impl Imports {
    pub fn read(elf: &Elf) -> Self {
        let Some(file) = elf.parse() else {
            return Self::default();
        };
        let mut stubs = Vec::new();
        for name in [".plt", ".plt.got", ".plt.sec"] {
            let section = file.section_by_name(name);
            let Some((start, code)) = section.and_then(|s| Some((s.address(), s.data().ok()?)))
            else {
                continue;
            };
            let jumps = match elf.architecture {
                Some(Architecture::X86_64) => x86_jumps(start, code),
                Some(Architecture::AArch64) => aarch64_jumps(start, code),
                None => Vec::new(),
            };
            let section_end = start.saturating_add(code.len() as u64);
            let ends = jumps.iter().skip(1).map(|jump| jump.0).chain([section_end]);
            stubs.extend(jumps.iter().zip(ends).map(|(&(start, slot), end)| Stub {
                addresses: start..end,
                slot,
            }));
        }
        stubs.sort_by_key(|stub| stub.addresses.start);
        let slots = slots(&file).unwrap_or_default();
        Self { slots, stubs }
    }

    /// `address` is that of a stub or of a slot.
    pub fn reached_through(&self, address: u64) -> Option<&str> {
        let index = self
            .stubs
            .partition_point(|stub| stub.addresses.end <= address);
        let stub = self
            .stubs
            .get(index)
            .filter(|stub| stub.addresses.contains(&address));
        Some(self.slots.get(&stub.map_or(address, |stub| stub.slot))?)
    }

    pub fn stubs(&self) -> impl Iterator<Item = (&str, Range<u64>)> {
        let stubs = self.stubs.iter();
        stubs.filter_map(|stub| Some((&**self.slots.get(&stub.slot)?, stub.addresses.clone())))
    }
}

fn slots(file: &object::File) -> Option<FxHashMap<u64, Box<str>>> {
    let symbols = file.dynamic_symbol_table()?;
    let named = file
        .dynamic_relocations()?
        .filter_map(|(slot, relocation)| {
            let RelocationTarget::Symbol(index) = relocation.target() else {
                return None;
            };
            let name = symbols.symbol_by_index(index).ok()?.name().ok()?;
            Some((slot, name.into()))
        });
    Some(named.collect())
}

/// The start and slot of each `[endbr64] [bnd] jmp *slot(%rip)`. Stubs are 8 or 16 bytes long.
fn x86_jumps(start: u64, code: &[u8]) -> Vec<(u64, u64)> {
    let jump_at = |offset: usize| {
        let rest = &code[offset..];
        let rest = rest.strip_prefix(b"\xf3\x0f\x1e\xfa").unwrap_or(rest);
        let rest = rest.strip_prefix(b"\xf2").unwrap_or(rest);
        let (distance, rest) = rest.strip_prefix(b"\xff\x25")?.split_first_chunk()?;
        let next = start.wrapping_add((code.len() - rest.len()) as u64);
        let slot = next.wrapping_add_signed(i32::from_le_bytes(*distance).into());
        Some((start.wrapping_add(offset as u64), slot))
    };
    (0..code.len()).step_by(8).filter_map(jump_at).collect()
}

/// The start and slot of each `[bti c] adrp x16, page; ldr x17, [x16, offset]`.
fn aarch64_jumps(start: u64, code: &[u8]) -> Vec<(u64, u64)> {
    const BTI_C: u32 = 0xd503_245f;
    let words: Vec<_> = code
        .as_chunks()
        .0
        .iter()
        .map(|word| u32::from_le_bytes(*word))
        .collect();
    let jump_at = |index: usize| {
        let (adrp, ldr) = (words[index], *words.get(index + 1)?);
        if adrp & 0x9f00_001f != 0x9000_0010 || ldr & 0xffc0_03ff != 0xf940_0211 {
            return None;
        }
        let pages = ((adrp >> 5 & 0x7ffff) << 2 | adrp >> 29 & 3) << 11;
        let address = start.wrapping_add(4 * index as u64);
        let page = (address & !0xfff).wrapping_add_signed(i64::from(pages as i32) << 1);
        let slot = page.wrapping_add(u64::from(ldr >> 10 & 0xfff) * 8);
        let has_landing_pad = index > 0 && words[index - 1] == BTI_C;
        Some((address.wrapping_sub(4 * u64::from(has_landing_pad)), slot))
    };
    (0..words.len()).filter_map(jump_at).collect()
}
