//! Source lines and inlined calls, from DWARF.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use addr2line::gimli::Reader;
use rustc_hash::FxHashMap;

use super::demangle;
use super::elf::Elf;
use crate::profile::Lines;

/// One level of an inline chain.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SourceFrame {
    pub function: Option<Arc<str>>,
    pub line: Option<Lines>,
}

pub(super) struct LineTable {
    loader: addr2line::Loader,
    paths: Memo,
    names: Memo,
}

/// Shares one converted string among all uses of the original.
#[derive(Default)]
struct Memo {
    by_content: RefCell<FxHashMap<Box<[u8]>, Arc<str>>>,
    /// By address and length, which spares reading a long name again.
    by_place: RefCell<FxHashMap<(usize, usize), Arc<str>>>,
}

impl Memo {
    /// `original` is borrowed from the loader, so it stays in its place.
    fn get(&self, original: &[u8], convert: fn(&str) -> String) -> Arc<str> {
        let (mut by_content, mut by_place) =
            (self.by_content.borrow_mut(), self.by_place.borrow_mut());
        let known = by_place.entry((original.as_ptr().addr(), original.len()));
        let converted = || convert(&String::from_utf8_lossy(original)).into();
        let find = || {
            by_content
                .entry(original.into())
                .or_insert_with(converted)
                .clone()
        };
        known.or_insert_with(find).clone()
    }
}

impl LineTable {
    pub fn read(elf: &Elf) -> Option<Self> {
        if !elf.has_dwarf() {
            return None;
        }
        Some(Self {
            loader: addr2line::Loader::new_with_sup(&elf.path, elf.find_supplement()).ok()?,
            paths: Memo::default(),
            names: Memo::default(),
        })
    }

    pub fn frames_at(&self, address: u64) -> Vec<SourceFrame> {
        let Ok(mut frames) = self.loader.find_frames(address) else {
            return Vec::new();
        };
        let frames = std::iter::from_fn(|| frames.next().ok()?).map(|frame| {
            let name = frame.function.as_ref();
            let name = name.and_then(|function| function.name.to_slice().ok());
            SourceFrame {
                function: name.map(|name| match name {
                    Cow::Borrowed(name) => self.names.get(name, demangle),
                    Cow::Owned(name) => demangle(&String::from_utf8_lossy(&name)).into(),
                }),
                line: frame.location.and_then(|location| {
                    let line = location.line.filter(|line| *line > 0)?;
                    Some(Lines::line(
                        self.paths.get(location.file?.as_bytes(), str::to_owned),
                        line,
                    ))
                }),
            }
        });
        frames.collect()
    }

    pub fn positions(&self, addresses: Range<u64>) -> Vec<(Arc<str>, (u32, u32))> {
        let rows = self
            .loader
            .find_location_range(addresses.start, addresses.end);
        let positions = rows.into_iter().flatten().filter_map(|(_, _, location)| {
            let line = location.line.filter(|line| *line > 0)?;
            let path = self.paths.get(location.file?.as_bytes(), str::to_owned);
            Some((path, (line, location.column.unwrap_or(0))))
        });
        positions.collect()
    }

    pub fn lines_of(&self, addresses: Range<u64>) -> Vec<Lines> {
        let rows = self
            .loader
            .find_location_range(addresses.start, addresses.end);
        let mut ranges: Vec<Lines> = Vec::new();
        let mut indices = FxHashMap::default();
        for (address, ..) in rows.into_iter().flatten() {
            for frame in self
                .frames_at(address.max(addresses.start))
                .into_iter()
                .rev()
            {
                let Some(line) = frame.line else { continue };
                let key = (frame.function, line.path.clone());
                let index = *indices.entry(key).or_insert(ranges.len());
                match ranges.get_mut(index) {
                    Some(range) => {
                        range.start_line = range.start_line.min(line.start_line);
                        range.end_line = range.end_line.max(line.end_line);
                    }
                    None => ranges.push(line),
                }
            }
        }
        ranges
    }
}
