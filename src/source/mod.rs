//! Finds the source lines that a report speaks of. A wrong link is worse than none.

mod cache;
mod comments;
mod construct;
mod definitions;
mod directive;
mod evidence;
mod extent;
mod file;
mod link;
mod outline;
mod prepare;
mod search;
mod tree;
mod wanted;

use std::path::PathBuf;

pub use file::Span;
pub use link::{LinkStyle, Linker, in_ci};

use crate::profile::Lines;
use crate::{Error, Result};
use cache::Cache;
use search::Search;
use tree::Tree;
use wanted::Wanted;

/// The source trees. No file is touched until a lookup needs it, and every answer is kept.
#[derive(Default)]
pub struct Sources {
    tree: Tree,
    path_map: Vec<(String, String)>,
    answers: Cache<(Target, Option<Lines>, String, bool), Lookup>,
}

/// What else the report says about the code.
#[derive(Debug, Clone, Copy)]
pub struct Clues<'a> {
    /// The function's name as the report gives it.
    pub function: &'a str,
    /// Whether the run has an OpenMP runtime or outlined regions.
    pub uses_openmp: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lookup {
    Found(Span),
    /// The files that fit equally well; a single one if it has several definitions that do.
    Ambiguous(Vec<String>),
    /// The file was found, but it cannot be what was profiled.
    Changed(String),
    Missing,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    Loop,
    Line,
    Function,
}

impl Sources {
    /// `path_map` pairs a recorded prefix with the local one.
    pub fn new(roots: Vec<PathBuf>, path_map: Vec<(String, String)>) -> Result<Self> {
        let folder = |root: PathBuf| {
            let real = root
                .canonicalize()
                .and_then(|real| real.read_dir().map(|_| real));
            real.map_err(|cause| {
                Error::io("use the source root", &root, cause)
                    .advise("Give --source-root the directory that holds the program's sources.")
            })
        };
        let tree = Tree::new(roots.into_iter().map(folder).collect::<Result<_>>()?);
        Ok(Self {
            tree,
            path_map,
            ..Self::default()
        })
    }

    pub fn none() -> Self {
        Self::default()
    }

    /// A tree of `(path, text)` pairs, for the tests inside rules.
    pub fn in_memory(files: Vec<(String, String)>) -> Self {
        Self {
            tree: Tree::in_memory(files),
            ..Self::default()
        }
    }

    /// The enclosing git work tree, else the current directory.
    pub fn default_root() -> PathBuf {
        let here = std::env::current_dir().unwrap_or_else(|_| ".".into());
        tree::work_tree(&here).unwrap_or(&here).to_owned()
    }

    /// Whether a lookup so far met a root too large to be listed in full.
    pub fn is_partial(&self) -> bool {
        self.tree.is_partial()
    }

    /// The reported loop, from its head and pragmas on. A range that begins at the top of a
    /// parallel region is narrowed to the loop that ends where it ends.
    pub fn find_loop(&self, lines: &Lines, clues: Clues) -> Lookup {
        self.find(Target::Loop, Some(lines), clues)
    }

    /// Exactly the reported lines.
    pub fn find_line(&self, lines: &Lines, clues: Clues) -> Lookup {
        self.find(Target::Line, Some(lines), clues)
    }

    /// The function's definition, or the parallel region that was outlined if that is certain.
    pub fn find_function(&self, lines: Option<&Lines>, clues: Clues) -> Lookup {
        self.find(Target::Function, lines, clues)
    }

    fn find(&self, target: Target, lines: Option<&Lines>, clues: Clues) -> Lookup {
        let question = (
            target,
            lines.cloned(),
            clues.function.to_owned(),
            clues.uses_openmp,
        );
        self.answers.get_or_insert(question, || {
            let search = Search {
                tree: &self.tree,
                path_map: &self.path_map,
                wanted: Wanted::new(clues),
            };
            // Line 0 is how debug information says that it has no line.
            match (target, lines.filter(|lines| lines.start_line > 0)) {
                (Target::Function, lines) => search.function(lines),
                (_, Some(lines)) => search.lines(lines, target == Target::Loop),
                (_, None) => Lookup::Missing,
            }
        })
    }
}
