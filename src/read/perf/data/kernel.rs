//! The names of kernel functions, from perf's copy of `kallsyms` or from the same kernel running here.

use std::fs::{self, File};
use std::ops::Deref;

use memchr::{memchr, memchr_iter, memchr2, memmem, memrchr};
use memmap2::Mmap;

use super::header::Header;
use super::modules::cache_entry;
use super::processes::History;
use crate::binary::BuildId;
use crate::read::bytes::Bytes;

/// `kallsyms` has no sizes. An address further than this from a symbol is not in it.
const MAX_FUNCTION_BYTES: u64 = 64 << 10;

/// A listing of lines such as `ffffffff81000000 T _text`. It is megabytes long, so it is searched
/// in place: the kernel's own symbols come first and in order, and those of modules follow.
pub struct KernelSymbols {
    text: Box<dyn Deref<Target = [u8]>>,
    modules_start: usize,
    /// The address of each symbol of a module and where its line starts, in order of address.
    of_modules: Vec<(u64, usize)>,
    /// What to add to a recorded address, since each boot loads the kernel somewhere else.
    shift: u64,
}

struct Line<'a> {
    address: u64,
    is_code: bool,
    name: &'a [u8],
}

impl<'a> Line<'a> {
    fn first_of(text: &'a [u8]) -> Option<Self> {
        let (digits, [b' ', kind, b' ', rest @ ..]) = text.split_first_chunk::<16>()? else {
            return None;
        };
        Some(Self {
            address: u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?,
            is_code: b"tTwW".contains(kind),
            name: &rest[..memchr2(b'\n', b'\t', rest)?],
        })
    }
}

impl KernelSymbols {
    pub fn find(header: &Header, history: &History) -> Option<Self> {
        let (anchor, address) = history
            .kernel_anchor
            .as_ref()
            .filter(|(_, address)| *address != 0)?;
        if let Some(description) = header.description.as_ref().filter(|it| !it.ending.is_cut()) {
            return Self::new(
                description.kernel_symbols.clone().into_bytes(),
                anchor,
                *address,
            );
        }
        let running = || Self::new(fs::read("/proc/kallsyms").ok()?, anchor, *address);
        let listed = header.build_ids.get(&b"[kernel.kallsyms]"[..]).copied();
        let Some(id) = history.kernel_build_id.or(listed) else {
            let release = fs::read_to_string("/proc/sys/kernel/osrelease").ok()?;
            (header.os_release.as_deref()? == release.trim()).then_some(())?;
            return running().filter(|symbols| symbols.shift == 0);
        };
        let cached = || {
            let file = File::open(cache_entry(&id)?.join("kallsyms")).ok()?;
            // SAFETY: the map is only read, and perf writes its copy once.
            Self::new(unsafe { Mmap::map(&file) }.ok()?, anchor, *address)
        };
        cached().or_else(|| (running_build_id()? == id).then(running)?)
    }

    pub fn name_at(&self, address: u64) -> Option<&str> {
        let address = address.wrapping_add(self.shift);
        // Modules move independently of the kernel.
        let of_module = self.module_line_before(address).filter(|_| self.shift == 0);
        let line = self
            .own_line_before(address)
            .into_iter()
            .chain(of_module)
            .max_by_key(|line| line.address)?;
        let is_inside = line.is_code && address - line.address < MAX_FUNCTION_BYTES;
        str::from_utf8(line.name).ok().filter(|_| is_inside)
    }

    fn new(
        text: impl Deref<Target = [u8]> + 'static,
        anchor: &[u8],
        recorded_anchor: u64,
    ) -> Option<Self> {
        let anchor = memmem::find(&text, &[b" ", anchor, b"\n"].concat())?;
        // Without the privilege to see them, all addresses read as 0.
        let anchor =
            Line::first_of(&text[line_start(&text, anchor)..]).filter(|line| line.address != 0)?;
        let modules_start = memchr(b'\t', &text).map_or(text.len(), |tab| line_start(&text, tab));
        let starts = memchr_iter(b'\t', &text[modules_start..])
            .map(|tab| line_start(&text, modules_start + tab));
        let mut of_modules: Vec<_> = starts
            .filter_map(|start| Some((Line::first_of(&text[start..])?.address, start)))
            .collect();
        of_modules.sort_unstable();
        Some(Self {
            shift: anchor.address.wrapping_sub(recorded_anchor),
            text: Box::new(text),
            modules_start,
            of_modules,
        })
    }

    fn own_line_before(&self, address: u64) -> Option<Line<'_>> {
        let (mut low, mut high, mut found) = (0, self.modules_start, None);
        while low < high {
            let middle = low.midpoint(high);
            let line = Line::first_of(&self.text[line_start(&self.text, middle)..])?;
            if line.address <= address {
                (low, found) = (middle + 1, Some(line));
            } else {
                high = middle;
            }
        }
        found
    }

    fn module_line_before(&self, address: u64) -> Option<Line<'_>> {
        let after = self
            .of_modules
            .partition_point(|(start, _)| *start <= address);
        Line::first_of(&self.text[self.of_modules[..after].last()?.1..])
    }
}

fn line_start(text: &[u8], within: usize) -> usize {
    memrchr(b'\n', &text[..within]).map_or(0, |end| end + 1)
}

fn running_build_id() -> Option<BuildId> {
    const NT_GNU_BUILD_ID: u32 = 3;
    let notes = fs::read("/sys/kernel/notes").ok()?;
    let mut notes = Bytes(&notes);
    loop {
        let (name_size, size, kind) = (notes.u32()?, notes.u32()?, notes.u32()?);
        let name = notes.take(u64::from(name_size).next_multiple_of(4))?;
        let content = notes.take(u64::from(size).next_multiple_of(4))?;
        if kind == NT_GNU_BUILD_ID && name == b"GNU\0" {
            return BuildId::new(content);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LISTING: &str = "ffffffff81000000 T _text\nffffffff81000100 t clear_page\n\
        ffffffff81000200 d some_data\nffffffffc0000000 t ext4_write\t[ext4]\n";

    #[test]
    fn addresses_of_another_boot_are_shifted() {
        let symbols = |anchor| KernelSymbols::new(LISTING.as_bytes(), b"_text", anchor).unwrap();
        let (same, moved) = (symbols(0xffffffff81000000), symbols(0xffffffff82000000));
        assert_eq!(same.name_at(0xffffffff81000110), Some("clear_page"));
        assert_eq!(same.name_at(0xffffffffc0000010), Some("ext4_write"));
        assert_eq!(same.name_at(0xffffffffa0000000), None);
        assert_eq!(moved.name_at(0xffffffff82000110), Some("clear_page"));
        assert_eq!(moved.name_at(0xffffffffc1000010), None);
    }

    #[test]
    fn hidden_addresses_give_no_names() {
        let hidden = b"0000000000000000 T _text\n0000000000000000 t clear_page\n";
        assert!(KernelSymbols::new(&hidden[..], b"_text", 0xffffffff81000000).is_none());
    }
}
