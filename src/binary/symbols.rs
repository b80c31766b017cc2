//! Which function an address lies in.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::elf::Elf;
use super::imports::Imports;
use super::{Function, demangle};

#[derive(Default)]
pub(super) struct Symbols {
    /// In order of address, one per address.
    symbols: Vec<Symbol>,
    /// Every linker name, end to end.
    names: String,
}

struct Symbol {
    addresses: Range<u64>,
    /// Assembly code often has no size. It then ends where the next symbol starts.
    is_unsized: bool,
    is_local: bool,
    name: Range<usize>,
    demangled: OnceCell<Arc<str>>,
}

impl Symbols {
    pub fn read(elf: &Elf, debug_file: Option<&Elf>, imports: &Imports) -> Self {
        let mut table = Self::default();
        for file in [Some(elf), debug_file]
            .into_iter()
            .flatten()
            .filter_map(Elf::parse)
        {
            for symbol in file.symbols() {
                let section = symbol
                    .section_index()
                    .and_then(|i| file.section_by_index(i).ok());
                let section_end = section.map(|s| s.address().saturating_add(s.size()));
                table.add_function(&symbol, section_end);
            }
            // Unlisted functions lie between the exported ones, so these never extend.
            for symbol in file.dynamic_symbols() {
                table.add_function(&symbol, None);
            }
        }
        for (name, addresses) in imports.stubs() {
            table.add(&format!("{name}@plt"), addresses, false, true);
        }
        table.settle();
        table
    }

    pub fn containing(&self, address: u64) -> Option<Function> {
        let after = self
            .symbols
            .partition_point(|s| s.addresses.start <= address);
        let symbol = self.symbols[..after].last()?;
        let demangled = || demangle(&self.names[symbol.name.clone()]).into();
        symbol.addresses.contains(&address).then(|| Function {
            name: symbol.demangled.get_or_init(demangled).clone(),
            addresses: symbol.addresses.clone(),
        })
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, Range<u64>)> + Clone {
        let symbols = self.symbols.iter();
        symbols.map(|symbol| (&self.names[symbol.name.clone()], symbol.addresses.clone()))
    }

    fn add_function(&mut self, symbol: &object::Symbol, section_end: Option<u64>) {
        if symbol.kind() != SymbolKind::Text || symbol.is_undefined() {
            return;
        }
        let is_unsized = symbol.size() == 0;
        let end = match is_unsized {
            true => section_end,
            false => symbol.address().checked_add(symbol.size()),
        };
        if let (Ok(name), Some(end)) = (symbol.name(), end) {
            let name = name.split_once('@').map_or(name, |(name, _version)| name);
            self.add(name, symbol.address()..end, is_unsized, symbol.is_local());
        }
    }

    fn add(&mut self, name: &str, addresses: Range<u64>, is_unsized: bool, is_local: bool) {
        let start = self.names.len();
        self.names.push_str(name);
        self.symbols.push(Symbol {
            addresses,
            is_unsized,
            is_local,
            name: start..self.names.len(),
            demangled: OnceCell::new(),
        });
    }

    /// Of several names for one address, keeps the one that programs call: `free`, not `__libc_free`.
    fn settle(&mut self) {
        let obscurity = |symbol: &Symbol| {
            let name = &self.names[symbol.name.clone()];
            let underscores = name.bytes().take_while(|byte| *byte == b'_').count();
            (
                symbol.is_unsized,
                symbol.is_local,
                underscores,
                name.len(),
                name,
            )
        };
        self.symbols.sort_unstable_by(|a, b| {
            let by_address = a.addresses.start.cmp(&b.addresses.start);
            by_address.then_with(|| obscurity(a).cmp(&obscurity(b)))
        });
        self.symbols.dedup_by(|next, kept| {
            let is_label_inside =
                next.is_unsized && !kept.is_unsized && next.addresses.start < kept.addresses.end;
            if next.addresses.start == kept.addresses.start || is_label_inside {
                return true;
            }
            if kept.is_unsized {
                kept.addresses.end = kept.addresses.end.min(next.addresses.start);
            }
            false
        });
    }
}
