//! The files under the source roots. Nothing else is ever read.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cache::Cache;
use super::comments::{Syntax, without_comments};
use super::definitions::{Key, defined_names};
use super::file::SourceFile;
use crate::platform::path::components;
use crate::platform::user::deepest_user;
use crate::profile::Language;

const MAX_ENTRIES: usize = 500_000;
/// A home directory, or one above it, is seldom meant as a project.
const MAX_ENTRIES_OF_HOME: usize = 10_000;
const MAX_SOURCE_BYTES: u64 = 8 << 20;
const MAX_DATABASE_BYTES: u64 = 256 << 20;
const MIN_FILES_FOR_THREADS: usize = 500;

const DATABASE: &str = "compile_commands.json";
const FOREIGN_FOLDERS: [&str; 3] = ["node_modules", "site-packages", "CMakeFiles"];
/// Files that mark their folder as a cache or an installed environment.
const FOREIGN_MARKS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

#[derive(Default)]
pub(super) struct Tree {
    /// Absolute, with symbolic links resolved.
    roots: Vec<Root>,
    listing: OnceLock<Listing>,
    definitions: OnceLock<FxHashMap<Key, Vec<usize>>>,
    compiled: OnceLock<FxHashSet<String>>,
    loaded: Cache<PathBuf, Option<Arc<SourceFile>>>,
}

struct Root {
    folder: PathBuf,
    /// What shown paths are relative to.
    base: PathBuf,
    is_in_repository: bool,
}

#[derive(Default)]
struct Listing {
    sources: Vec<PathBuf>,
    by_name: FxHashMap<String, Vec<usize>>,
    databases: Vec<PathBuf>,
    is_partial: bool,
}

impl Listing {
    fn add(&mut self, name: &str, path: PathBuf) {
        self.by_name
            .entry(name.to_owned())
            .or_default()
            .push(self.sources.len());
        self.sources.push(path);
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
        let mut folders = VecDeque::from([root.to_owned()]);
        while let Some(folder) = folders.pop_front() {
            let Some(entries) = seen
                .insert(folder.clone())
                .then(|| fs::read_dir(&folder).ok())
                .flatten()
            else {
                continue;
            };
            let named = |entry: fs::DirEntry| {
                Some((
                    entry.file_name().into_string().ok()?,
                    entry.file_type().ok()?,
                ))
            };
            let mut entries: Vec<_> = entries
                .flatten()
                .filter_map(named)
                .take(budget + 1)
                .collect();
            let Some(left) = budget.checked_sub(entries.len()) else {
                self.is_partial = true;
                return;
            };
            budget = left;
            if folder != root
                && entries
                    .iter()
                    .any(|(name, _)| FOREIGN_MARKS.contains(&&**name))
            {
                continue;
            }
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            for (name, kind) in entries {
                if kind.is_dir() && !name.starts_with('.') && !FOREIGN_FOLDERS.contains(&&*name) {
                    folders.push_back(folder.join(name));
                } else if kind.is_file() && name == DATABASE {
                    self.databases.push(folder.join(name));
                } else if kind.is_file() {
                    self.add(&name, folder.join(&name));
                }
            }
        }
    }
}

impl Tree {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        let root = |folder: PathBuf| Root {
            base: work_tree(&folder).unwrap_or(&folder).to_owned(),
            is_in_repository: work_tree(&folder).is_some(),
            folder,
        };
        Self {
            roots: folders.into_iter().map(root).collect(),
            ..Self::default()
        }
    }

    pub fn in_memory(files: Vec<(String, String)>) -> Self {
        let tree = Self::default();
        let mut listing = Listing::default();
        for (path, text) in files {
            listing.add(
                components(&path).last().unwrap_or(&""),
                PathBuf::from(&path),
            );
            let file = Arc::new(SourceFile::new(path.clone(), None, &text));
            tree.loaded.get_or_insert(path.into(), || Some(file));
        }
        Self {
            listing: listing.into(),
            ..tree
        }
    }

    pub fn is_partial(&self) -> bool {
        self.listing.get().is_some_and(|listing| listing.is_partial)
    }

    /// The file that `path` leads to on this machine, if that is within the roots.
    pub fn resolve(&self, path: &Path) -> Option<PathBuf> {
        self.roots.first()?;
        let real = path.canonicalize().ok()?;
        (self.root_of(&real).is_some() && real.is_file()).then_some(real)
    }

    pub fn named(&self, name: &str) -> Vec<&Path> {
        self.paths(self.listing().by_name.get(name))
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.listing().sources
    }

    /// The first call reads every source file once.
    pub fn may_define(&self, key: Key) -> Vec<&Path> {
        let definitions = self.definitions.get_or_init(|| {
            let sources = &self.listing().sources;
            let scan = |path: &PathBuf| self.names_in(path).unwrap_or_default();
            let keys: Vec<_> = if sources.len() < MIN_FILES_FOR_THREADS {
                sources.iter().map(scan).collect()
            } else {
                sources.par_iter().map(scan).collect()
            };
            let mut definitions = FxHashMap::<_, Vec<_>>::default();
            for (index, keys) in keys.into_iter().enumerate() {
                keys.into_iter()
                    .for_each(|key| definitions.entry(key).or_default().push(index));
            }
            definitions
        });
        self.paths(definitions.get(&key))
    }

    /// `path` is one that this tree gave out.
    pub fn load(&self, path: &Path) -> Option<Arc<SourceFile>> {
        self.loaded.get_or_insert(path.to_owned(), || {
            let text = read(path, MAX_SOURCE_BYTES)?;
            Some(Arc::new(SourceFile::new(
                self.shown(path),
                Some(path.to_owned()),
                &text,
            )))
        })
    }

    pub fn shown(&self, path: &Path) -> String {
        let relative = self.root_of(path).and_then(|root| {
            // Outside a repository the root can be any folder, such as the one above the users'.
            let folder = path.parent().filter(|_| !root.is_in_repository);
            let user = folder.and_then(|folder| deepest_user(&root.base, folder));
            path.strip_prefix(user.unwrap_or(&root.base)).ok()
        });
        relative.unwrap_or(path).to_string_lossy().into_owned()
    }

    /// How many names the path has below its root.
    pub fn depth(&self, path: &Path) -> usize {
        let root = self
            .root_of(path)
            .map_or(0, |root| root.folder.components().count());
        path.components().count() - root
    }

    /// Whether a compile_commands.json lists the file, here or in a checkout at another place.
    pub fn is_compiled(&self, file: &SourceFile) -> bool {
        #[derive(serde::Deserialize)]
        struct Command {
            directory: PathBuf,
            file: PathBuf,
        }
        let compiled = self.compiled.get_or_init(|| {
            let texts = self
                .listing()
                .databases
                .iter()
                .filter_map(|path| read(path, MAX_DATABASE_BYTES));
            let commands = texts
                .flat_map(|text| serde_json::from_str::<Vec<Command>>(&text).unwrap_or_default());
            let listed = |command: Command| {
                let path = command
                    .directory
                    .join(command.file)
                    .to_string_lossy()
                    .into_owned();
                let names = components(&path);
                let same_name = self
                    .named(names.last()?)
                    .into_iter()
                    .map(|local| self.shown(local));
                same_name
                    .filter(|shown| names.ends_with(&components(shown)))
                    .max_by_key(String::len)
            };
            commands.filter_map(listed).collect()
        });
        compiled.contains(file.path())
    }

    fn names_in(&self, path: &Path) -> Option<Vec<Key>> {
        let name = path.file_name()?.to_str()?;
        if Language::of_file(name).is_none() && !name.ends_with(".h") && !name.ends_with(".H") {
            return None;
        }
        if let Some(file) = self.loaded.get(path).flatten() {
            return Some(defined_names(file.code(file.all_lines()), file.syntax));
        }
        let text = read(path, MAX_SOURCE_BYTES)?;
        let syntax = Syntax::of(name, &text);
        Some(defined_names(&without_comments(&text, syntax), syntax))
    }

    fn paths(&self, indices: Option<&Vec<usize>>) -> Vec<&Path> {
        let sources = &self.listing().sources;
        indices
            .into_iter()
            .flatten()
            .map(|&index| &*sources[index])
            .collect()
    }

    fn root_of(&self, path: &Path) -> Option<&Root> {
        self.roots
            .iter()
            .find(|root| path.starts_with(&root.folder))
    }

    fn listing(&self) -> &Listing {
        self.listing.get_or_init(|| {
            let (mut listing, mut seen) = Default::default();
            for root in &self.roots {
                Listing::walk(&mut listing, &root.folder, &mut seen);
            }
            listing
        })
    }
}

/// The top of the innermost git work tree that holds `path`. A submodule is one of its own.
pub(super) fn work_tree(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

fn read(path: &Path, max_bytes: u64) -> Option<String> {
    fs::metadata(path)
        .ok()
        .filter(|about| about.len() <= max_bytes)?;
    Some(
        encoding_rs::UTF_8
            .decode(&fs::read(path).ok()?)
            .0
            .into_owned(),
    )
}
