//! The files under the source roots. Nothing else is ever read.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::cache::Cache;
use super::comments::{Syntax, without_comments};
use super::definitions::{Key, defined_names};
use super::file::SourceFile;
use super::listing::Listing;
use crate::platform::path::components;
use crate::platform::user::{names_user, parts_below};

const MAX_SOURCE_BYTES: u64 = 8 << 20;
const MAX_DATABASE_BYTES: u64 = 256 << 20;
const MIN_FILES_FOR_THREADS: usize = 500;

const DATABASE: &str = "compile_commands.json";

#[derive(Default)]
pub(super) struct Tree {
    /// Absolute, with symbolic links resolved.
    roots: Vec<Root>,
    listing: OnceLock<Listing>,
    files: OnceLock<Vec<PathBuf>>,
    definitions: OnceLock<Definitions>,
    compiled: OnceLock<FxHashSet<String>>,
    loaded: Cache<PathBuf, Option<Arc<SourceFile>>>,
    /// Whether a folder is named after a user. Asking the system can go over the network.
    users: Cache<PathBuf, bool>,
}

struct Definitions {
    sources: Vec<PathBuf>,
    /// With an index into `sources`. Sorted.
    by_key: Vec<(Key, usize)>,
}

struct Root {
    folder: PathBuf,
    /// What shown paths are relative to.
    base: PathBuf,
    is_in_repository: bool,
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
        let tree = Self {
            listing: Listing::of(files.iter().map(|(path, _)| &**path)).into(),
            ..Self::default()
        };
        for (path, text) in files {
            let file = Arc::new(SourceFile::new(path.clone(), None, &text));
            tree.loaded.get_or_insert(path.into(), || Some(file));
        }
        tree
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

    pub fn named(&self, name: &str) -> Vec<PathBuf> {
        self.listing().named(name)
    }

    pub fn files(&self) -> &[PathBuf] {
        self.files.get_or_init(|| self.listing().files())
    }

    /// The first call reads every source file once.
    pub fn may_define(&self, key: Key) -> Vec<&Path> {
        let Definitions { sources, by_key } = self.definitions.get_or_init(|| {
            let sources = self.listing().sources();
            let scan = |path: &PathBuf| self.names_in(path).unwrap_or_default();
            let keys: Vec<_> = if sources.len() < MIN_FILES_FOR_THREADS {
                sources.iter().map(scan).collect()
            } else {
                sources.par_iter().map(scan).collect()
            };
            let of_file =
                |(keys, index): (Vec<_>, _)| keys.into_iter().map(move |key| (key, index));
            let mut by_key = Vec::from_iter(keys.into_iter().zip(0..).flat_map(of_file));
            by_key.sort_unstable();
            Definitions { sources, by_key }
        });
        let later = &by_key[by_key.partition_point(|entry| entry.0 < key)..];
        let entries = later.iter().take_while(|entry| entry.0 == key);
        entries.map(|entry| &*sources[entry.1]).collect()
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
            let is_user =
                |part: &&Path| (self.users).get_or_insert(part.into(), || names_user(part));
            let user = folder.and_then(|folder| parts_below(&root.base, folder).find(is_user));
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
            let databases = self.named(DATABASE);
            let texts = databases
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
                    .map(|local| self.shown(&local));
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
        if let Some(file) = self.loaded.get(path).flatten() {
            return Some(defined_names(file.code(file.all_lines()), file.syntax));
        }
        let text = read(path, MAX_SOURCE_BYTES)?;
        let syntax = Syntax::of(name, &text);
        Some(defined_names(&without_comments(&text, syntax), syntax))
    }

    fn root_of(&self, path: &Path) -> Option<&Root> {
        self.roots
            .iter()
            .find(|root| path.starts_with(&root.folder))
    }

    fn listing(&self) -> &Listing {
        let roots = self.roots.iter().map(|root| &*root.folder);
        self.listing.get_or_init(|| Listing::under(roots))
    }
}

/// The top of the innermost git work tree that holds `path`. A submodule is one of its own.
pub(super) fn work_tree(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

fn read(path: &Path, max_bytes: u64) -> Option<String> {
    let file = File::open(path).ok()?;
    let length = Some(file.metadata().ok()?.len()).filter(|&length| length <= max_bytes)?;
    // Reading a whole file at once would ask for its size again.
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(length).read_to_end(&mut bytes).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
