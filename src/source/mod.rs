//! Finds the source lines that a report speaks of. A wrong link is worse than none.

mod allocation;
mod body;
mod cache;
mod call;
mod comments;
mod construct;
mod definitions;
mod directive;
mod evidence;
mod exclusion;
mod extent;
mod file;
mod includes;
mod link;
mod listing;
mod outline;
mod prepare;
mod reach;
mod search;
mod trail;
mod tree;
mod waiver;
mod wanted;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

pub use allocation::Trace;
pub use body::{Body, Cause, Dependence, Focus, Safety};
pub use exclusion::{Exclusions, Glob};
pub use file::Span;
#[cfg(fuzzing)]
pub use link::read_any_remote;
pub use link::{LinkStyle, Linker, edited_after, in_ci};
pub use waiver::Waiver;

use crate::platform::suffix::is_code;
use crate::profile::{Landmarks, Language, Lines};
use crate::{Error, Result};
use body::Names;
use cache::Cache;
use includes::Unit;
use search::Search;
use tree::Tree;
use wanted::Wanted;

/// The source trees. No file is touched until a lookup needs it, and every answer is kept.
#[derive(Default)]
pub struct Sources {
    tree: Tree,
    path_map: Vec<(String, String)>,
    /// The files in which some reported lines did not fit, so that the others mean nothing either.
    distrusted: BTreeSet<String>,
    answers: Cache<Question, Lookup>,
    exclusions: Exclusions,
    /// By the address of a file, which the tree keeps alive.
    bodies: Cache<(usize, u32, u32, Focus), Option<Arc<Body>>>,
    names: Cache<usize, Arc<Names>>,
}

type Question = (Target, Option<Lines>, String, bool, Option<Arc<Landmarks>>);

/// What else the report says about the code.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clues<'a> {
    /// The function's name as the report gives it.
    pub function: &'a str,
    /// Whether the run has an OpenMP runtime or outlined regions.
    pub uses_openmp: bool,
    /// As in `Run`.
    pub landmarks: Option<&'a BTreeMap<Arc<str>, Arc<Landmarks>>>,
}

impl<'a> Clues<'a> {
    fn landmarks_of(self, lines: &Lines) -> Option<&'a Arc<Landmarks>> {
        self.landmarks?.get(&lines.path)
    }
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

impl From<Option<Span>> for Lookup {
    fn from(span: Option<Span>) -> Self {
        span.map_or(Self::Missing, Self::Found)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    Loop,
    Line,
    Function,
    /// Only where the lines are now, which needs no parsing.
    Position,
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

    /// Whether any file defines such a function, which `is_wanted` gets with its scopes. `name` narrows the search.
    pub fn defines(&self, name: Option<&str>, is_wanted: &dyn Fn(&str) -> bool) -> bool {
        let files = match name.and_then(|name| name.rsplit(':').next()) {
            Some(name) => self.tree.may_define(definitions::key(name)),
            None => Vec::from_iter(
                self.tree
                    .files()
                    .iter()
                    .map(|it| &**it)
                    .filter(|it| is_code(it)),
            ),
        };
        let mut files = files.into_iter().filter_map(|path| self.tree.load(path));
        files.any(|file| (file.outline().functions.iter()).any(|it| is_wanted(&it.path.join("::"))))
    }

    /// The numbers that the lines have today, where an edit has moved them.
    pub fn renumbered(&self, lines: &Lines, clues: Clues) -> Lines {
        let position = || self.find(Target::Position, Some(lines), clues);
        match clues.landmarks_of(lines).map(|_| position()) {
            Some(Lookup::Found(span)) => {
                Lines::new(lines.path.clone(), span.start_line, span.end_line)
            }
            _ => lines.clone(),
        }
    }

    /// What the statements at `span` show.
    pub fn body(&self, span: &Span, focus: Focus) -> Option<Arc<Body>> {
        let file = Arc::as_ptr(&span.file).addr();
        let is_procedure = |name: &str| {
            let mut paths = self.tree.may_define(definitions::key(name)).into_iter();
            paths.any(|path| Language::of_file(&path.to_string_lossy()) == Some(Language::Fortran))
        };
        let gather = || Arc::new(Names::of(&Unit::of(&self.tree, &span.file)));
        let read = || {
            let names = self.names.get_or_insert(file, gather);
            Body::of(span, focus, &names, &is_procedure).map(Arc::new)
        };
        (self.bodies).get_or_insert((file, span.start_line, span.end_line, focus), read)
    }

    /// From now on, reported lines are not found in these files unless the binary vouches for them.
    pub fn distrust(&mut self, files: BTreeSet<String>) {
        self.distrusted = files;
        self.answers = Cache::default();
    }

    pub fn distrusts(&self, span: &Span) -> bool {
        self.distrusted.contains(span.file.path())
    }

    fn find(&self, target: Target, lines: Option<&Lines>, clues: Clues) -> Lookup {
        let landmarks = lines.and_then(|lines| clues.landmarks_of(lines));
        let question = (
            target,
            lines.cloned(),
            clues.function.to_owned(),
            clues.uses_openmp,
            landmarks.cloned(),
        );
        self.answers.get_or_insert(question, || {
            let search = Search {
                tree: &self.tree,
                path_map: &self.path_map,
                distrusted: &self.distrusted,
                landmarks: landmarks.map(|landmarks| &**landmarks),
                wanted: Wanted::new(clues),
            };
            // Line 0 is how debug information says that it has no line.
            match (target, lines.filter(|lines| lines.start_line > 0)) {
                (Target::Function, lines) => search.function(lines),
                (Target::Position, Some(lines)) => search.position(lines),
                (_, Some(lines)) => search.lines(lines, target == Target::Loop),
                (_, None) => Lookup::Missing,
            }
        })
    }
}
