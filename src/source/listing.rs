//! The names of the files under the source roots.
//!
//! A root can hold far more data than sources, so a file gets a path only when it is asked for.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};
use rustix::fs::{FileType, Mode, OFlags, RawDir};

use crate::profile::Language;

const MAX_ENTRIES: usize = 500_000;
/// A home directory, or one above it, is seldom meant as a project.
const MAX_ENTRIES_OF_HOME: usize = 10_000;
/// Fewer folders are read sooner than threads start.
const MIN_FOLDERS_FOR_THREADS: usize = 64;
/// Of the folders that are read together, each is expected to have at most this many. So little is read past the limit.
const ENTRIES_PER_FOLDER: usize = 500;

const FOREIGN_FOLDERS: [&str; 3] = ["node_modules", "site-packages", "CMakeFiles"];
/// Files that mark their folder as a cache or an installed environment.
const FOREIGN_MARKS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

#[derive(Default)]
pub(super) struct Listing {
    /// The nearest first.
    folders: Vec<Folder>,
    /// For each source file, the hash of its name above the index of its folder. Sorted.
    index: Vec<u64>,
    pub is_partial: bool,
}

#[derive(Default)]
struct Folder {
    path: PathBuf,
    sources: Names,
    others: Names,
}

/// Each between two slashes.
#[derive(Default)]
struct Names(String);

/// What one folder holds.
#[derive(Default)]
struct Content {
    folder: Folder,
    inner: Vec<PathBuf>,
    entries: usize,
    is_foreign: bool,
}

impl Listing {
    pub fn under<'a>(roots: impl Iterator<Item = &'a Path>) -> Self {
        let (mut listing, mut seen) = (Self::default(), FxHashSet::default());
        roots.for_each(|root| listing.walk(root, &mut seen));
        listing.index.sort_unstable();
        listing
    }

    /// Of files that are not on a disk.
    pub fn of<'a>(files: impl Iterator<Item = &'a str>) -> Self {
        let mut listing = Self::default();
        for file in files {
            let (folder, name) = file.split_at(file.rfind('/').map_or(0, |at| at + 1));
            let mut folder = Folder::empty(folder.into());
            folder.add(name);
            listing.add(folder);
        }
        listing.index.sort_unstable();
        listing
    }

    /// `name` has no slash.
    pub fn named(&self, name: &str) -> Vec<PathBuf> {
        let listed = format!("/{name}/");
        let listed = Finder::new(&listed);
        let has_it = |names: &Names| listed.find(names.0.as_bytes()).is_some();
        let path = |folder: &Folder| folder.path.join(name);
        if !is_source(name) {
            let folders = self.folders.iter().filter(|it| has_it(&it.others));
            return folders.map(path).collect();
        }
        let first = u64::from(hash(name)) << u32::BITS;
        let later = &self.index[self.index.partition_point(|&entry| entry < first)..];
        let entries = later.chunk_by(u64::eq).map(|same| same[0] - first);
        let folders =
            entries.map_while(|entry| self.folders.get(u32::try_from(entry).ok()? as usize));
        folders.filter(|it| has_it(&it.sources)).map(path).collect()
    }

    /// By folder and then by name.
    pub fn sources(&self) -> Vec<PathBuf> {
        let paths = |it: &Folder| it.paths(it.sources.iter());
        self.folders.iter().flat_map(paths).collect()
    }

    /// In the same order.
    pub fn files(&self) -> Vec<PathBuf> {
        let paths = |it: &Folder| it.paths(it.sources.iter().chain(it.others.iter()));
        self.folders.iter().flat_map(paths).collect()
    }

    /// Goes breadth first, so that a limit cuts off the deepest folders. Links are not followed:
    /// their targets are listed anyway if they lie within the roots.
    fn walk(&mut self, root: &Path, seen: &mut FxHashSet<PathBuf>) {
        let is_home = std::env::home_dir().is_some_and(|home| home.starts_with(root));
        let mut budget = if is_home {
            MAX_ENTRIES_OF_HOME
        } else {
            MAX_ENTRIES
        };
        let mut waiting = VecDeque::from([root.to_owned()]);
        while !waiting.is_empty() {
            let next = waiting.drain(..waiting.len().min(1 + budget / ENTRIES_PER_FOLDER));
            let batch = Vec::from_iter(next.filter(|folder| !seen.contains(folder)));
            let mut ahead = read_ahead(&batch, budget).into_iter();
            for folder in batch {
                let read = || Content::read(folder, budget + 1);
                let mut content = ahead.next().flatten().unwrap_or_else(read);
                seen.insert(content.folder.path.clone());
                let Some(left) = budget.checked_sub(content.entries) else {
                    self.is_partial = true;
                    return;
                };
                budget = left;
                if !content.is_foreign || content.folder.path == root {
                    waiting.extend(content.inner.drain(..));
                    self.add(content.folder);
                }
            }
        }
    }

    fn add(&mut self, folder: Folder) {
        let number = self.folders.len() as u64;
        let entry = |name| u64::from(hash(name)) << u32::BITS | number;
        self.index.extend(folder.sources.iter().map(entry));
        self.folders.push(folder);
    }
}

impl Folder {
    fn empty(path: PathBuf) -> Self {
        Self {
            path,
            ..Self::default()
        }
    }

    fn add(&mut self, name: &str) {
        let Names(names) = match is_source(name) {
            true => &mut self.sources,
            false => &mut self.others,
        };
        names.pop();
        names.extend(["/", name, "/"]);
    }

    fn paths<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
        let mut names = Vec::from_iter(names);
        names.sort_unstable();
        names.iter().map(|name| self.path.join(name)).collect()
    }
}

impl Names {
    fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('/').skip(1)
    }
}

impl Content {
    /// Without the standard library's reader, which allocates twice for each name.
    fn read(path: PathBuf, most_entries: usize) -> Self {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let opened = rustix::fs::open(&path, flags, Mode::empty());
        let mut content = Self {
            folder: Folder::empty(path),
            ..Self::default()
        };
        let Ok(opened) = opened else { return content };
        let mut buffer = [MaybeUninit::uninit(); 32 << 10];
        let mut entries = RawDir::new(opened, &mut buffer);
        while content.entries < most_entries
            && let Some(Ok(entry)) = entries.next()
        {
            if let Ok(name) = entry.file_name().to_str()
                && !matches!(name, "." | "..")
            {
                content.add(name, entry.file_type());
            }
        }
        content
            .inner
            .sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        content
    }

    fn add(&mut self, name: &str, mut kind: FileType) {
        let path = || self.folder.path.join(name);
        // Some file systems do not list the kind.
        if kind == FileType::Unknown
            && let Ok(about) = rustix::fs::lstat(path())
        {
            kind = FileType::from_raw_mode(about.st_mode);
        }
        self.entries += 1;
        self.is_foreign |= FOREIGN_MARKS.contains(&name);
        if kind.is_file() {
            self.folder.add(name);
        } else if kind.is_dir() && !name.starts_with('.') && !FOREIGN_FOLDERS.contains(&name) {
            self.inner.push(path());
        }
    }
}

/// Reads many folders on threads, and starts on no further one once they have more entries than `budget`.
fn read_ahead(folders: &[PathBuf], budget: usize) -> Vec<Option<Content>> {
    if folders.len() < MIN_FOLDERS_FOR_THREADS {
        return Vec::new();
    }
    let spent = AtomicUsize::new(0);
    let read = |folder: &PathBuf| {
        (spent.load(Relaxed) <= budget).then_some(())?;
        let content = Content::read(folder.clone(), budget + 1);
        spent.fetch_add(content.entries, Relaxed);
        Some(content)
    };
    folders.par_iter().map(read).collect()
}

fn is_source(name: &str) -> bool {
    Language::of_file(name).is_some() || name.ends_with(".h") || name.ends_with(".H")
}

fn hash(name: &str) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn threads_stop_at_the_limit() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("a.c"), "").unwrap();
        let threads = rayon::current_num_threads();
        let folders = vec![root.path().into(); threads + MIN_FOLDERS_FOR_THREADS];
        let read = read_ahead(&folders, 0).into_iter().flatten().count();
        assert!((1..=threads).contains(&read), "{read}");
    }

    #[test]
    fn threads_keep_the_nearest_files_first() {
        let root = tempfile::tempdir().unwrap();
        let folders = (0..2 * MIN_FOLDERS_FOR_THREADS).map(|number| format!("d{number:03}"));
        let deeper = ["d000/deep".to_owned()];
        let folders = Vec::from_iter(folders.chain(deeper).map(|it| root.path().join(it)));
        for folder in &folders {
            fs::create_dir(folder).unwrap();
            for name in ["b.c", "a.c", "xa.c", "a.txt"] {
                fs::write(folder.join(name), "").unwrap();
            }
        }
        let in_each = |names: &[&str]| {
            let paths = |folder| names.iter().map(move |name| Path::join(folder, name));
            Vec::from_iter(folders.iter().map(PathBuf::as_path).flat_map(paths))
        };
        let listing = Listing::under([root.path(), &folders[5]].into_iter());
        assert_eq!(listing.named("a.c"), in_each(&["a.c"]));
        assert_eq!(listing.named("c.c"), in_each(&[]));
        assert_eq!(listing.named("a.txt"), in_each(&["a.txt"]));
        assert_eq!(listing.named(".txt"), in_each(&[]));
        assert_eq!(listing.sources(), in_each(&["a.c", "b.c", "xa.c"]));
        assert_eq!(listing.files(), in_each(&["a.c", "a.txt", "b.c", "xa.c"]));
    }
}
