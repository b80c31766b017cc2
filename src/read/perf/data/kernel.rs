//! The names of kernel functions, from perf's copy of `kallsyms` or from the same kernel running here.

use std::fs;

use super::bytes::Bytes;
use super::header::Header;
use super::modules::cache_entry;
use super::processes::History;
use crate::binary::BuildId;

/// `kallsyms` has no sizes. An address further than this from a symbol is not in it.
const MAX_FUNCTION_BYTES: u64 = 64 << 10;

pub struct KernelSymbols {
    /// Lines such as `ffffffff81000000 T _text`, with `\t[ext4]` after a module's symbols.
    text: Vec<u8>,
    /// Each function's address and where in `text` its name starts, in order of address.
    functions: Vec<(u64, usize)>,
    /// What to add to a recorded address, since each boot loads the kernel somewhere else.
    shift: u64,
}

impl KernelSymbols {
    pub fn find(header: &Header, history: &History) -> Option<Self> {
        let anchor = history
            .kernel_anchor
            .as_ref()
            .filter(|(_, address)| *address != 0)?;
        let read = |path| Self::parse(fs::read(path).ok()?, &anchor.0, anchor.1);
        let running = || read("/proc/kallsyms".into());
        let listed = header.build_ids.get(&b"[kernel.kallsyms]"[..]).copied();
        let Some(id) = history.kernel_build_id.or(listed) else {
            let release = fs::read_to_string("/proc/sys/kernel/osrelease").ok()?;
            (header.os_release.as_deref()? == release.trim()).then_some(())?;
            return running().filter(|symbols| symbols.shift == 0);
        };
        let cached = cache_entry(&id).and_then(|entry| read(entry.join("kallsyms")));
        cached.or_else(|| (running_build_id()? == id).then(running)?)
    }

    pub fn name_at(&self, address: u64) -> Option<&str> {
        let address = address.wrapping_add(self.shift);
        let after = self
            .functions
            .partition_point(|(start, _)| *start <= address);
        let &(start, name) = self.functions[..after].last()?;
        let rest = &self.text[name..];
        let end = memchr::memchr2(b'\n', b'\t', rest)?;
        // Modules move independently of the kernel.
        let has_moved = rest[end] == b'\t' && self.shift != 0;
        str::from_utf8(&rest[..end])
            .ok()
            .filter(|_| address - start < MAX_FUNCTION_BYTES && !has_moved)
    }

    fn parse(text: Vec<u8>, anchor: &[u8], recorded_anchor: u64) -> Option<Self> {
        let (mut functions, mut shift, mut start) = (Vec::new(), None, 0);
        for end in memchr::memchr_iter(b'\n', &text) {
            if let Some((digits, [b' ', kind, b' ', name @ ..])) =
                text[start..end].split_first_chunk::<16>()
            {
                let address = u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
                // Without the privilege to see them, all addresses read as 0.
                if name == anchor && address != 0 {
                    shift = Some(address.wrapping_sub(recorded_anchor));
                }
                if b"tTwW".contains(kind) {
                    functions.push((address, end - name.len()));
                }
            }
            start = end + 1;
        }
        functions.sort();
        Some(Self {
            shift: shift?,
            text,
            functions,
        })
    }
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
        let symbols = |anchor| KernelSymbols::parse(LISTING.into(), b"_text", anchor).unwrap();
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
        assert!(KernelSymbols::parse(hidden.into(), b"_text", 0xffffffff81000000).is_none());
    }
}
