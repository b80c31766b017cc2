//! The compiler and flags of each compilation unit, from its debug information.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use addr2line::gimli;
use object::{Object, ObjectSection};

use super::elf::Elf;
use crate::profile::{Build, Language};

type Reader<'a> = gimli::EndianSlice<'a, gimli::LittleEndian>;

/// Intel's compilers keep their command line in an attribute of its own.
const INTEL_FLAGS: gimli::DwAt = gimli::DwAt(0x3b01);

/// In order of address.
#[derive(Default)]
pub(super) struct Producers(Vec<(Range<u64>, Arc<Build>)>);

impl Producers {
    pub fn read(elf: &Elf) -> Self {
        let sections = load(elf);
        let supplement = elf.find_supplement().and_then(|path| Elf::open(&path).ok());
        let supplement = supplement.as_ref().and_then(load);
        let Some(sections) = sections else {
            return Self::default();
        };
        let dwarf = sections.borrow_with_sup(supplement.as_ref(), |section| {
            Reader::new(section, gimli::LittleEndian)
        });
        let mut producers = Self::default();
        let mut headers = dwarf.units();
        while let Ok(Some(header)) = headers.next() {
            if let Ok(unit) = dwarf.unit(header) {
                producers.add(unit.unit_ref(&dwarf));
            }
        }
        producers.0.sort_by_key(|(addresses, _)| addresses.start);
        producers
    }

    pub fn at(&self, address: u64) -> Option<Arc<Build>> {
        let after = self
            .0
            .partition_point(|(addresses, _)| addresses.start <= address);
        let (addresses, build) = self.0[..after].last()?;
        addresses.contains(&address).then(|| build.clone())
    }

    fn add(&mut self, unit: gimli::UnitRef<Reader>) -> Option<()> {
        let mut entries = unit.entries();
        let root = entries.next_dfs().ok()??;
        let text = |name| {
            let text = unit.attr_string(root.attr_value(name)?).ok()?;
            Some(text.to_string_lossy())
        };
        let (producer, flags) = (text(gimli::DW_AT_producer)?, text(INTEL_FLAGS));
        let mut build = Build::from_producer(&format!("{producer} {}", flags.unwrap_or_default()))?;
        let of_file = || Language::of_file(&unit.name?.to_string_lossy());
        build.language = build.language.or_else(of_file);
        let build = Arc::new(build);
        let mut ranges = unit.unit_ranges().ok()?;
        while let Some(range) = ranges.next().ok()? {
            // The linker moves the ranges of code that it discards to address 0.
            if range.begin > 0 {
                self.0.push((range.begin..range.end, build.clone()));
            }
        }
        Some(())
    }
}

fn load(elf: &Elf) -> Option<gimli::DwarfSections<Cow<'_, [u8]>>> {
    use gimli::SectionId::{DebugLoc, DebugLocLists, DebugMacinfo, DebugMacro};
    let file = elf.parse()?;
    let sections = gimli::DwarfSections::load(|id| match file.section_by_name(id.name()) {
        Some(section) if !matches!(id, DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro) => {
            section.uncompressed_data()
        }
        _ => Ok(Cow::default()),
    });
    sections.ok()
}
