//! The names of the files under the source roots.
//!
//! A root can hold far more data than sources, so a file gets a path only when it is asked for.

use std::collections::VecDeque;
use std::fs;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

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
    /// For each file, the hash of its name above the index of its folder. Sorted.
    index: Vec<u64>,
    pub is_partial: bool,
}

#[derive(Default)]
struct Folder {
    path: PathBuf,
    /// Those of its files, each between two slashes.
    names: String,
}

/// What one folder holds.
#[derive(Default)]
struct Content {
    folder: Folder,
    hashes: Vec<u32>,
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
            let mut content = Content::empty(folder.into());
            content.add_file(name);
            listing.add(content);
        }
        listing.index.sort_unstable();
        listing
    }

    pub fn named(&self, name: &str) -> Vec<PathBuf> {
        let first = u64::from(hash(name)) << u32::BITS;
        let later = &self.index[self.index.partition_point(|&entry| entry < first)..];
        let entries = later.chunk_by(u64::eq).map(|same| same[0] - first);
        let folders =
            entries.map_while(|entry| self.folders.get(u32::try_from(entry).ok()? as usize));
        let listed = format!("/{name}/");
        folders
            .filter(|folder| folder.names.contains(&listed))
            .map(|folder| folder.path.join(name))
            .collect()
    }

    /// Those whose name is wanted, by folder and then by name.
    pub fn files(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        let of_folder = |folder: &Folder| {
            let names = folder.names.as_bytes();
            let slashes = || memchr::memchr_iter(b'/', names);
            let names = slashes().zip(slashes().skip(1));
            let names = names.map(|(before, after)| &folder.names[before + 1..after]);
            let mut names = Vec::from_iter(names.filter(|name| is_wanted(name)));
            names.sort_unstable();
            Vec::from_iter(names.into_iter().map(|name| folder.path.join(name)))
        };
        self.folders.iter().flat_map(of_folder).collect()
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
                    self.add(content);
                }
            }
        }
    }

    fn add(&mut self, content: Content) {
        let folder = self.folders.len() as u64;
        let entry = |&hash: &u32| u64::from(hash) << u32::BITS | folder;
        self.index.extend(content.hashes.iter().map(entry));
        self.folders.push(content.folder);
    }
}

impl Content {
    fn empty(path: PathBuf) -> Self {
        let names = "/".into();
        Self {
            folder: Folder { path, names },
            ..Self::default()
        }
    }

    fn read(path: PathBuf, most_entries: usize) -> Self {
        let named = |entry: fs::DirEntry| {
            Some((
                entry.file_name().into_string().ok()?,
                entry.file_type().ok()?,
            ))
        };
        let entries = fs::read_dir(&path).into_iter().flatten().flatten();
        let mut content = Self::empty(path);
        for (name, kind) in entries.filter_map(named).take(most_entries) {
            content.entries += 1;
            content.is_foreign |= FOREIGN_MARKS.contains(&&*name);
            if kind.is_file() {
                content.add_file(&name);
            } else if kind.is_dir() && !name.starts_with('.') && !FOREIGN_FOLDERS.contains(&&*name)
            {
                content.inner.push(content.folder.path.join(name));
            }
        }
        content
            .inner
            .sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        content
    }

    fn add_file(&mut self, name: &str) {
        self.hashes.push(hash(name));
        self.folder.names.extend([name, "/"]);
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

fn hash(name: &str) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

#[cfg(test)]
mod tests {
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
            for name in ["b.c", "a.c", "xa.c"] {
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
        assert_eq!(listing.files(|it| it.len() == 3), in_each(&["a.c", "b.c"]));
    }
}
