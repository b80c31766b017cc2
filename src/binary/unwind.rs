//! Walks a copied stack with the binaries' call-frame information.

use std::num::NonZeroU64;
use std::ops::{Deref, Range};
use std::sync::Arc;

use framehop::aarch64::{CacheAarch64, PtrAuthMask, UnwindRegsAarch64, UnwinderAarch64};
use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{ExplicitModuleSectionInfo, FrameAddress, Module, Unwinder as _};
use memmap2::Mmap;
use object::{CompressionFormat, Object, ObjectSection};

use super::Binary;
use super::elf::Elf;
use crate::profile::Architecture;

/// User addresses have 48 bits. AArch64 signs return addresses in the bits above.
const ADDRESS_MASK: u64 = (1 << 48) - 1;

/// One binary's tables, at the binary's own addresses so that all processes share them.
pub(super) enum Tables {
    X86_64(UnwinderX86_64<Section>),
    AArch64(UnwinderAarch64<Section>),
}

#[derive(Clone, Default)]
pub(super) struct Section(Option<Arc<Mmap>>, Range<usize>);

impl Deref for Section {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        let bytes = self.0.as_ref().and_then(|file| file.get(self.1.clone()));
        bytes.unwrap_or_default()
    }
}

impl Tables {
    pub fn read(elf: &Elf) -> Option<Self> {
        let file = elf.parse()?;
        let addresses = |name| {
            let section = file.section_by_name(name)?;
            Some(section.address()..section.address().checked_add(section.size())?)
        };
        let content = |name| {
            let range = file.section_by_name(name)?.compressed_file_range().ok()?;
            let bytes =
                range.offset as usize..range.offset.checked_add(range.compressed_size)? as usize;
            (range.format == CompressionFormat::None)
                .then(|| Section(Some(elf.data.clone()), bytes))
        };
        let sections = ExplicitModuleSectionInfo {
            text_svma: addresses(".text"),
            got_svma: addresses(".got"),
            eh_frame_svma: addresses(".eh_frame"),
            eh_frame: content(".eh_frame"),
            eh_frame_hdr_svma: addresses(".eh_frame_hdr"),
            eh_frame_hdr: content(".eh_frame_hdr"),
            debug_frame: content(".debug_frame"),
            ..Default::default()
        };
        let module = Module::new(String::new(), 0..u64::MAX, 0, sections);
        let mut tables = match elf.architecture? {
            Architecture::X86_64 => Self::X86_64(UnwinderX86_64::new()),
            Architecture::AArch64 => Self::AArch64(UnwinderAarch64::new()),
        };
        match &mut tables {
            Self::X86_64(unwinder) => unwinder.add_module(module),
            Self::AArch64(unwinder) => unwinder.add_module(module),
        }
        Some(tables)
    }
}

/// Unwinds one stack after another, and remembers the rules that it has looked up.
pub struct Unwinder {
    state: State,
    is_innermost: bool,
}

enum State {
    X86_64(UnwindRegsX86_64, CacheX86_64),
    AArch64(UnwindRegsAarch64, CacheAarch64),
}

impl Unwinder {
    pub fn new(architecture: Architecture) -> Self {
        let state = match architecture {
            Architecture::X86_64 => {
                State::X86_64(UnwindRegsX86_64::new(0, 0, 0), CacheX86_64::new())
            }
            Architecture::AArch64 => {
                State::AArch64(UnwindRegsAarch64::new(0, 0, 0), CacheAarch64::new())
            }
        };
        Self {
            state,
            is_innermost: true,
        }
    }

    /// Takes the instruction, stack and frame pointers, and the link register where there is one.
    pub fn start(&mut self, ip: u64, sp: u64, fp: u64, link: u64) {
        self.is_innermost = true;
        match &mut self.state {
            State::X86_64(registers, _) => *registers = UnwindRegsX86_64::new(ip, sp, fp),
            State::AArch64(registers, _) => {
                *registers = UnwindRegsAarch64::new_with_ptr_auth_mask(
                    PtrAuthMask(ADDRESS_MASK),
                    link,
                    sp,
                    fp,
                );
            }
        }
    }

    /// Leaves the frame that is at `address` in `binary`, and gives the address that it returns to
    /// in the process. For a caller, `address` is the last byte of its call.
    pub fn step(
        &mut self,
        binary: &Binary,
        address: u64,
        read_stack: impl Fn(u64) -> Option<u64>,
    ) -> Option<u64> {
        let address = match std::mem::take(&mut self.is_innermost) {
            true => FrameAddress::InstructionPointer(address),
            false => FrameAddress::ReturnAddress(NonZeroU64::MIN.checked_add(address)?),
        };
        let read = &mut |address| read_stack(address).ok_or(());
        let caller = match (binary.unwind_tables()?, &mut self.state) {
            (Tables::X86_64(tables), State::X86_64(registers, cache)) => {
                tables.unwind_frame(address, registers, cache, read)
            }
            (Tables::AArch64(tables), State::AArch64(registers, cache)) => {
                tables.unwind_frame(address, registers, cache, read)
            }
            _ => return None,
        };
        caller.ok()?
    }
}
