//! A profiled executable or library: its functions, code, source lines and unwind tables.
//!
//! Addresses are those of the ELF file, as `objdump` shows them, wherever it was loaded.
//! Each table is read when it is first needed, since most libraries need few of them.

pub mod code;
mod compiled_from;
mod demangle;
mod elf;
mod imports;
mod lines;
mod producer;
mod symbols;
mod unwind;

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::profile::{Architecture, Build, Lines};
use crate::{Error, Result};

pub use compiled_from::compiled_from;
pub use demangle::demangle;
pub use elf::BuildId;
use elf::Elf;
use imports::Imports;
use lines::LineTable;
pub use lines::SourceFrame;
use producer::Producers;
use symbols::Symbols;
use unwind::Tables;
pub use unwind::Unwinder;

pub struct Binary {
    elf: Elf,
    debug_file: OnceCell<Option<Elf>>,
    imports: OnceCell<Imports>,
    symbols: OnceCell<Symbols>,
    lines: OnceCell<Option<LineTable>>,
    producers: OnceCell<Producers>,
    unwind_tables: OnceCell<Option<Tables>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Function {
    /// Demangled, with any clone suffix. A PLT stub is `name@plt`.
    pub name: Arc<str>,
    pub addresses: Range<u64>,
}

impl Binary {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self {
            elf: Elf::open(path).map_err(|cause| Error::io("read", path, cause))?,
            debug_file: OnceCell::new(),
            imports: OnceCell::new(),
            symbols: OnceCell::new(),
            lines: OnceCell::new(),
            producers: OnceCell::new(),
            unwind_tables: OnceCell::new(),
        })
    }

    pub fn architecture(&self) -> Option<Architecture> {
        self.elf.architecture
    }

    pub fn build_id(&self) -> Option<&BuildId> {
        self.elf.build_id.as_ref()
    }

    /// Whether the file itself holds debug information.
    pub fn has_dwarf(&self) -> bool {
        self.elf.has_dwarf()
    }

    /// The address at which the byte at `offset` in the file is loaded.
    pub fn address_of_offset(&self, offset: u64) -> Option<u64> {
        self.elf.address_of_offset(offset)
    }

    /// The code or data at `addresses`, if the file holds all of it.
    pub fn bytes(&self, addresses: Range<u64>) -> Option<&[u8]> {
        self.elf.bytes(addresses)
    }

    /// The function that contains `address`. Code between two symbols belongs to neither.
    pub fn function_at(&self, address: u64) -> Option<Function> {
        self.symbols().containing(address)
    }

    /// Every function, in order of address, under its name as the linker knows it.
    pub fn linker_symbols(&self) -> impl Iterator<Item = (&str, Range<u64>)> + Clone {
        self.symbols().all()
    }

    /// What a call reaches. `target` is the address of a direct call, which may be a PLT stub,
    /// or that of the GOT slot through which an indirect call goes.
    pub fn callee_name(&self, target: u64) -> Option<Arc<str>> {
        match self.imports().reached_through(target) {
            Some(name) => Some(demangle(name).into()),
            None => Some(self.function_at(target)?.name),
        }
    }

    /// The linker's name of the function in another module that a call of `target` reaches.
    pub fn import_at(&self, target: u64) -> Option<&str> {
        self.imports().reached_through(target)
    }

    /// The function at `address`, then the functions it was inlined into, outwards.
    pub fn frames_at(&self, address: u64) -> Vec<SourceFrame> {
        self.lines()
            .map_or_else(Vec::new, |lines| lines.frames_at(address))
    }

    /// The line at `address`, then the lines it was inlined at, outwards.
    pub fn lines_at(&self, address: u64) -> Vec<Lines> {
        let frames = self.frames_at(address).into_iter();
        frames.filter_map(|frame| frame.line).collect()
    }

    /// The source ranges behind some code: its own function's first, then one per inlined function.
    pub fn lines_of(&self, addresses: Range<u64>) -> Vec<Lines> {
        self.lines()
            .map_or_else(Vec::new, |lines| lines.lines_of(addresses))
    }

    /// The file, line and column of each row of the line table for some code.
    pub fn positions(&self, addresses: Range<u64>) -> Vec<(Arc<str>, (u32, u32))> {
        self.lines()
            .map_or_else(Vec::new, |lines| lines.positions(addresses))
    }

    /// How the code at `address` was compiled.
    pub fn build_at(&self, address: u64) -> Option<Arc<Build>> {
        let read = || Producers::read(self.with_dwarf());
        self.producers.get_or_init(read).at(address)
    }

    fn debug_file(&self) -> Option<&Elf> {
        let find = || self.elf.find_debug_file();
        self.debug_file.get_or_init(find).as_ref()
    }

    fn with_dwarf(&self) -> &Elf {
        self.debug_file().unwrap_or(&self.elf)
    }

    fn imports(&self) -> &Imports {
        self.imports.get_or_init(|| Imports::read(&self.elf))
    }

    fn symbols(&self) -> &Symbols {
        let read = || Symbols::read(&self.elf, self.debug_file(), self.imports());
        self.symbols.get_or_init(read)
    }

    fn unwind_tables(&self) -> Option<&Tables> {
        let read = || Tables::read(&self.elf);
        self.unwind_tables.get_or_init(read).as_ref()
    }

    fn lines(&self) -> Option<&LineTable> {
        let read = || LineTable::read(self.with_dwarf());
        self.lines.get_or_init(read).as_ref()
    }
}
