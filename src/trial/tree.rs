//! The project's files, and copies of them in which a build starts afresh and cannot reach back.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashSet;

use super::relocate::Paths;
use super::{cmake, git};
use crate::binary::compiled_from;
use crate::read::perf::is_recording;
use crate::wording::bytes;
use crate::{Error, Result};

const MAX_BYTES: u64 = 4_000_000_000;
const MAX_FILES: usize = 500_000;
/// A larger file is data, and no part of a build.
const MAX_TEXT_BYTES: u64 = 16 << 20;
/// A folder with one of these is a cache or holds installed packages.
const FOREIGN_MARKS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];
/// Older than any source. Make and Ninja give the time 0 a meaning of its own.
const LONG_AGO: Duration = Duration::from_secs(86_400);

pub struct Tree {
    pub root: PathBuf,
    pub spellings: Paths,
    /// What git has under version control, relative to the root.
    pub tracked: FxHashSet<PathBuf>,
    /// Without a build, a library of the working tree would stand in for the base's.
    is_built: bool,
}

#[derive(Clone)]
pub enum Entry {
    Folder,
    File(PathBuf),
    /// Compiled code that may have come with the project. It is dated back, so that a build which can make it does.
    Prebuilt(PathBuf),
    /// A library that an earlier build made from the project's sources. A build gets it only if it fails without.
    Leftover(PathBuf),
    /// Its target is relative to the root, or else outside it.
    Link(PathBuf),
}

/// By the path from the root. A folder comes before what is in it.
pub type Files = BTreeMap<PathBuf, Entry>;

#[derive(PartialEq)]
enum Kind {
    /// A program, or a step on the way to one.
    Product,
    Library,
    Recording,
    Other,
}

impl Tree {
    pub fn at(root: PathBuf, is_built: bool) -> Self {
        let tracked = git::paths(&root, &["ls-files", "-z", "--recurse-submodules"]);
        Self {
            spellings: Paths::of_folder(&root),
            tracked: tracked.unwrap_or_default(),
            root,
            is_built,
        }
    }

    /// The files in `top`, which is the root or a commit's files. `scratch` is left out.
    pub fn list(&self, top: &Path, scratch: &Path) -> Result<Files> {
        if top.parent().is_none() {
            return Err(Error::io("copy", top, "it is the whole system")
                .advise("Start in the project's folder."));
        }
        let (mut files, mut size, mut folders) = (Files::new(), 0, vec![PathBuf::new()]);
        while let Some(folder) = folders.pop() {
            // What cannot be read here, the build could not read either.
            for found in top.join(&folder).read_dir().into_iter().flatten().flatten() {
                let (name, file) = (folder.join(found.file_name()), found.path());
                let entry = self.entry(&name, &file, self.is_tracked(&name, top));
                let Some(entry) = entry.filter(|_| file != scratch) else {
                    continue;
                };
                match &entry {
                    Entry::Folder => folders.push(name.clone()),
                    Entry::Link(_) => {}
                    _ => size += file.metadata().map_or(0, |about| about.len()),
                }
                files.insert(name, entry);
                if size > MAX_BYTES || files.len() > MAX_FILES {
                    let most = bytes(MAX_BYTES as f64);
                    let cause = format!("it has more than {most} or {MAX_FILES} files");
                    return Err(Error::io("copy", &self.root, cause).advise(
                        "Builds happen in a copy. Keep large data outside the project, with a link to it.",
                    ));
                }
            }
        }
        self.mark_leftovers(&mut files, top);
        Ok(files)
    }

    /// Make keeps a library whose rule has no prerequisites, and `ar` keeps the members of files that are gone.
    fn mark_leftovers(&self, files: &mut Files, top: &Path) {
        let names = files.keys().filter_map(|name| name.file_name()?.to_str());
        let names = FxHashSet::from_iter(names.map(str::to_owned));
        for (name, entry) in files {
            if let Entry::Prebuilt(library) = entry
                && !self.is_tracked(name, top)
            {
                let sources = compiled_from(library);
                let ours = sources.iter().filter(|it| names.contains(*it)).count();
                // The linker adds a file of its own, and one name can agree by chance.
                if ours > 0 && 2 * ours >= sources.len() {
                    *entry = Entry::Leftover(library.clone());
                }
            }
        }
    }

    fn is_tracked(&self, name: &Path, top: &Path) -> bool {
        top != self.root || self.tracked.contains(name)
    }

    /// Spells out `../input.dat` where that leads from `here` out of the project, as it would not from a copy.
    /// A program stays unfound, since it cannot be the one that the copy builds.
    pub fn anchor_data(&self, word: &[u8], here: &Path) -> Vec<u8> {
        let is_data = |path: &PathBuf| {
            let is_program = |about: fs::Metadata| about.is_file() && about.mode() & 0o111 != 0;
            !path.starts_with(&self.root)
                && !holds_products(path)
                && path.metadata().is_ok_and(|it| !is_program(it))
        };
        let outside =
            |path: &[u8]| Some(without_dots(&here.join(OsStr::from_bytes(path)))).filter(is_data);
        Paths::matching(r"(?:\.\./)+[A-Za-z0-9_./+-]*[A-Za-z0-9_]")
            .replace(word, outside)
            .into()
    }

    fn is_build_folder(&self, name: &Path) -> bool {
        let folder = self.root.join(name);
        folder.join(cmake::CACHE).exists() && !folder.join("CMakeLists.txt").exists()
    }

    fn entry(&self, name: &Path, file: &Path, is_tracked: bool) -> Option<Entry> {
        if let Ok(target) = file.read_link() {
            let target = without_dots(&self.root.join(name.parent()?).join(target));
            let real = target.canonicalize().unwrap_or(target.clone());
            match [&target, &real].map(|it| it.strip_prefix(&self.root)) {
                [Ok(inner), _] | [_, Ok(inner)] => return Some(Entry::Link(inner.into())),
                // Through a link, the build would write over the user's own.
                _ if holds_products(&real) => {}
                _ => return Some(Entry::Link(target)),
            }
        }
        // CMake needs the repositories that it has fetched.
        let is_fetched = || file.is_dir() && (name.ancestors()).any(|it| self.is_build_folder(it));
        if name.ends_with(".git") && !is_fetched() {
            return None;
        }
        if file.is_dir() {
            let is_foreign = FOREIGN_MARKS.iter().any(|mark| file.join(mark).exists());
            return (!is_foreign).then_some(Entry::Folder);
        }
        match kind_of(file)? {
            Kind::Other => Some(Entry::File(file.into())),
            _ if is_tracked => Some(Entry::Prebuilt(file.into())),
            Kind::Library if self.is_built => Some(Entry::Prebuilt(file.into())),
            _ => None,
        }
    }
}

/// Nothing for what is no readable file.
fn kind_of(file: &Path) -> Option<Kind> {
    let mut head = Vec::new();
    file.is_file().then_some(())?;
    File::open(file).ok()?.take(8).read_to_end(&mut head).ok()?;
    let is_elf = head.starts_with(b"\x7fELF");
    let is_shared = file.file_name()?.to_string_lossy().contains(".so");
    let suffix = file.extension().unwrap_or_default().to_string_lossy();
    Some(match &*suffix {
        "o" | "lo" | "gch" | "pch" => Kind::Product,
        // It names the headers of another revision.
        "d" if file.with_extension("o").exists() => Kind::Product,
        "mod" | "smod" if !head.is_ascii() => Kind::Library,
        _ if head.starts_with(b"!<arch>") || is_elf && is_shared => Kind::Library,
        _ if is_elf => Kind::Product,
        _ if is_recording(&head) => Kind::Recording,
        _ => Kind::Other,
    })
}

pub fn is_product(file: &Path) -> bool {
    kind_of(file) == Some(Kind::Product)
}

/// Further down only object files count, since installed software has programs there too.
fn holds_products(path: &Path) -> bool {
    const DEPTH: usize = 3;
    const LOOKED_AT: usize = 200;
    let inside = path.read_dir().into_iter().flatten().flatten();
    let mut below = ignore::WalkBuilder::new(path);
    let below = below.standard_filters(false).max_depth(Some(DEPTH)).build();
    let is_built = |file: &Path| {
        file.ends_with(cmake::CACHE) || file.extension().is_some_and(|suffix| suffix == "o")
    };
    is_product(path)
        || path.join(cmake::CACHE).exists()
        || inside.take(LOOKED_AT).any(|it| is_product(&it.path()))
        || (below.flatten().take(DEPTH * LOOKED_AT)).any(|it| is_built(it.path()))
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(part),
        }
    }
    plain
}

impl Entry {
    /// Makes `name` in the folder `copy`. A text file gets `edit`, and keeps its date.
    pub fn copy(
        &self,
        name: &Path,
        copy: &Path,
        edit: impl Fn(&[u8]) -> Vec<u8>,
    ) -> io::Result<()> {
        let target = copy.join(name);
        let (source, date) = match self {
            Self::Folder => return fs::create_dir(target),
            Self::Link(to) => return symlink(copy.join(to), target),
            Self::File(source) => (source, source.metadata()?.modified()?),
            Self::Prebuilt(source) | Self::Leftover(source) => {
                (source, SystemTime::UNIX_EPOCH + LONG_AGO)
            }
        };
        let (mut from, mut to) = (File::open(source)?, File::create_new(target)?);
        let about = from.metadata()?;
        if about.len() <= MAX_TEXT_BYTES {
            let mut content = Vec::new();
            from.read_to_end(&mut content)?;
            let is_text = !content.contains(&0);
            to.write_all(&if is_text { edit(&content) } else { content })?;
        } else {
            io::copy(&mut from, &mut to)?;
        }
        to.set_permissions(about.permissions())?;
        to.set_modified(date)
    }
}

/// The compiled files that a build has made in a copy.
pub fn new_binaries(copy: &Path) -> impl Iterator<Item = PathBuf> {
    let is_new = |file: &PathBuf| {
        let date = file.metadata().and_then(|about| about.modified());
        date.is_ok_and(|date| date > SystemTime::UNIX_EPOCH + LONG_AGO)
            && matches!(kind_of(file), Some(Kind::Product | Kind::Library))
    };
    let walk = ignore::WalkBuilder::new(copy)
        .standard_filters(false)
        .build();
    walk.flatten().map(|it| it.into_path()).filter(is_new)
}
