//! The source files that a project wants no findings in.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::tree::work_tree;
use super::{Lookup, Sources};
use crate::expr::WholeNames;
use crate::platform::path::{components, file_name};
use crate::{Error, Result};

#[derive(Debug, Default)]
pub struct Exclusions {
    pub globs: Vec<Glob>,
    pub foreign_paths: WholeNames,
    /// The exceptions to `foreign_paths`.
    pub own_paths: WholeNames,
}

/// A line of a `.gitignore` file.
#[derive(Debug)]
pub struct Glob {
    pub text: String,
    folder: PathBuf,
    /// The same from the top of its repository, if it is in one.
    shown_folder: Option<PathBuf>,
    matcher: Gitignore,
    /// Whether it starts with `!`, and so takes files back in.
    is_exception: bool,
}

impl Glob {
    pub fn new(text: &str, folder: &Path) -> Result<Self> {
        let whole = text.trim().trim_start_matches('!');
        let (mut folder, mut pattern) = (Path::new(".").join(folder), whole);
        while let Some((step @ ("." | ".."), rest)) = pattern.split_once('/') {
            folder.push(step);
            pattern = rest;
        }
        let anchor = if pattern == whole { "" } else { "/" };
        let mut builder = GitignoreBuilder::new("");
        let matcher = builder
            .add_line(None, &format!("{anchor}{pattern}"))
            .and_then(|builder| builder.build())
            .map_err(|cause| {
                Error::new(cause.to_string()).advise("write a glob, such as `vendor/**`")
            })?;
        let folder = folder.canonicalize().unwrap_or(folder);
        let shown_folder = work_tree(&folder).and_then(|top| folder.strip_prefix(top).ok());
        Ok(Self {
            text: text.to_owned(),
            shown_folder: shown_folder.map(Path::to_owned),
            folder,
            matcher,
            is_exception: whole != text.trim(),
        })
    }

    /// A file elsewhere is taken to be in another checkout, and goes by its path there.
    pub fn has_file(&self, file: &Path, shown: &str) -> bool {
        let there =
            || Path::new(shown).strip_prefix(self.shown_folder.as_deref().unwrap_or("".as_ref()));
        let inside = file.strip_prefix(&self.folder).or_else(|_| there());
        inside.is_ok_and(|inside| inside.is_relative() && self.has(inside))
    }

    /// Of a file that is not here, nobody knows where the project's folder ends.
    pub fn has_reported(&self, path: &str) -> bool {
        let names = components(path);
        (0..names.len()).any(|start| self.has(Path::new(&names[start..].join("/"))))
    }

    fn has(&self, relative: &Path) -> bool {
        self.matcher
            .matched_path_or_any_parents(relative, false)
            .is_ignore()
    }
}

impl Exclusions {
    fn has(&self, matches: impl Fn(&Glob) -> bool) -> bool {
        let last = self.globs.iter().rfind(|glob| matches(glob));
        last.is_some_and(|glob| !glob.is_exception)
    }
}

impl Sources {
    pub fn excluding(self, exclusions: Exclusions) -> Self {
        Self { exclusions, ..self }
    }

    pub fn has_exclusions(&self) -> bool {
        !self.exclusions.globs.is_empty() || !self.exclusions.foreign_paths.is_empty()
    }

    /// `lookup` is what was found for code that the report puts in the file `reported`.
    pub fn excludes(&self, lookup: &Lookup, reported: Option<&str>) -> bool {
        if !self.has_exclusions() {
            return false;
        }
        let exclusions = &self.exclusions;
        let is_foreign = |paths: &[&str]| {
            let forms = || paths.iter().copied().chain(reported);
            let mut names = forms().flat_map(|path| [path, file_name(path)]);
            names.any(|name| exclusions.foreign_paths.matches(name))
                && !forms().any(|path| exclusions.own_paths.matches(path))
        };
        let has_file = |file: &Path, shown: &str| {
            exclusions.has(|glob| glob.has_file(file, shown))
                || is_foreign(&[shown, &file.to_string_lossy()])
        };
        let has_shown = |shown: &String| {
            let mut files = self.tree.named(file_name(shown)).into_iter();
            files.any(|file| self.tree.shown(&file) == *shown && has_file(&file, shown))
        };
        match lookup {
            Lookup::Found(span) => {
                (span.file.location.as_ref()).is_some_and(|file| has_file(file, span.file.path()))
            }
            Lookup::Changed(shown) => has_shown(shown),
            Lookup::Ambiguous(shown) => shown.iter().all(has_shown),
            Lookup::Missing => reported.is_some_and(|path| {
                is_foreign(&[]) || exclusions.has(|glob| glob.has_reported(path))
            }),
        }
    }

    /// Every file under the roots, and its path as the advice shows it.
    pub fn files(&self) -> impl Iterator<Item = (&Path, String)> {
        let files = self.tree.files().iter();
        files.map(|file| (&**file, self.tree.shown(file)))
    }
}
