//! The source files that a library was compiled from, by its symbol table.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol, ReadCache, ReadRef, SymbolKind};

use crate::platform::path::file_name;

/// Their names, without folders. A stripped library gives none.
pub fn compiled_from(library: &Path) -> BTreeSet<String> {
    let Ok(file) = File::open(library).map(ReadCache::new) else {
        return BTreeSet::new();
    };
    let Ok(archive) = ArchiveFile::parse(&file) else {
        return names_in(&file).into_iter().collect();
    };
    let members = archive.members().map_while(Result::ok);
    let ranges = members.map(|member| member.file_range());
    (ranges.flat_map(|(offset, size)| names_in(file.range(offset, size)))).collect()
}

fn names_in<'a>(elf: impl ReadRef<'a>) -> Vec<String> {
    let Ok(file) = object::File::parse(elf) else {
        return Vec::new();
    };
    let symbols = file.symbols();
    let files = symbols.filter(|symbol| symbol.kind() == SymbolKind::File);
    let names = files.filter_map(|symbol| symbol.name().ok().filter(|name| !name.is_empty()));
    names.map(|name| file_name(name).to_owned()).collect()
}
