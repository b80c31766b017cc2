//! Configured CMake folders, whose cache holds paths and settings of the user's own build.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::tree::{Entry, Files};
use crate::{Error, Result};

pub const CACHE: &str = "CMakeCache.txt";

fn text_of(file: &Path) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned()
}

fn cached_path(cache: &Path, name: &str) -> Option<PathBuf> {
    let (text, start) = (text_of(cache), format!("{name}:INTERNAL="));
    let value = text.lines().find_map(|line| line.strip_prefix(&start));
    value.map(PathBuf::from)
}

/// A copy of the build folder alone would build from the user's own sources, and may write among them.
pub fn check_has_sources(root: &Path, here: &Path) -> Result<()> {
    let folders = here.ancestors().take_while(|it| it.starts_with(root));
    let homes = folders.filter_map(|it| cached_path(&it.join(CACHE), "CMAKE_HOME_DIRECTORY"));
    match (homes.filter_map(|home| home.canonicalize().ok())).all(|home| home.starts_with(root)) {
        true => Ok(()),
        false => Err(
            Error::new("this CMake folder builds sources that are outside the project").advise(
                "The build runs in a copy, which needs both. Give the folder that holds both as --source-root, \
                 or start among the sources with --build 'cmake -B build && cmake --build build'.",
            ),
        ),
    }
}

/// A CMake folder that does not know itself by its place in the copy would build in the user's own.
/// This removes what CMake wrote for those, and gives their names.
pub fn unconfigure_strays<'a>(top: &Path, files: &'a Files) -> Result<Vec<&'a Path>> {
    let is_stray = |cache: &&PathBuf| {
        cached_path(&top.join(cache), "CMAKE_CACHEFILE_DIR").is_some_and(|it| !it.starts_with(top))
    };
    let caches = files.keys().filter(|name| name.ends_with(CACHE));
    let strays = Vec::from_iter(caches.filter(is_stray).filter_map(|it| it.parent()));
    for name in files.keys() {
        let is_generated = || {
            let is_script = name.ends_with("Makefile") || name.ends_with("build.ninja");
            name.ends_with(CACHE)
                || is_script && files.contains_key(&name.with_file_name("CMakeFiles"))
        };
        if strays.iter().any(|folder| name.starts_with(folder)) && is_generated() {
            let file = top.join(name);
            fs::remove_file(&file).map_err(|cause| Error::io("write", &file, cause))?;
        }
    }
    Ok(strays)
}

/// Where the sides give a setting different defaults, a cached value would hide that change.
/// This gives both sides caches without those settings, which it writes into `scratch`.
pub fn forget_changed_defaults(sides: [&mut Files; 2], scratch: &Path) -> Result<()> {
    let [before, after] = sides.each_ref().map(|files| defaults(files));
    let is_changed = |line: &&str| {
        let name = line.split_once(':').map(|(name, _)| name);
        name.and_then(|name| before.get(name).zip(after.get(name)))
            .is_some_and(|(old, new)| old != new)
    };
    let entries = sides.into_iter().flatten();
    for (number, (_, entry)) in entries.filter(|it| it.0.ends_with(CACHE)).enumerate() {
        let Entry::File(cache) = entry else { continue };
        let text = text_of(cache);
        // CMake refuses a help text whose entry is gone.
        let lines = text
            .split_inclusive('\n')
            .filter(|it| !it.starts_with("//"));
        let (changed, kept): (Vec<_>, Vec<_>) = lines.partition(is_changed);
        if !changed.is_empty() {
            *cache = scratch.join(number.to_string());
            fs::write(&cache, kept.concat()).map_err(|cause| Error::io("write", cache, cause))?;
        }
    }
    Ok(())
}

/// By the setting's name, the values that `option(NAME "help" VALUE)` and `set(NAME VALUE CACHE ...)` give it.
fn defaults(files: &Files) -> BTreeMap<String, Vec<String>> {
    let declaration = Regex::new(
        r#"(?m)^\s*(?:(?i:option)\s*\(\s*(\w+)\s+"[^"]*"([^)]*)\)|(?i:set)\s*\(\s*(\w+)\s([^)]*?)\sCACHE\s)"#,
    );
    let declaration = declaration.expect("it is a constant");
    let is_script = |name: &Path| {
        name.ends_with("CMakeLists.txt") || name.extension().is_some_and(|it| it == "cmake")
    };
    let mut defaults = BTreeMap::<_, Vec<_>>::new();
    for (_, entry) in files.iter().filter(|(name, _)| is_script(name)) {
        let Entry::File(file) = entry else { continue };
        for found in declaration.captures_iter(&text_of(file)) {
            let (_, [name, value]) = found.extract();
            (defaults.entry(name.into()).or_default()).push(value.trim().into());
        }
    }
    defaults
}
