//! The profiled function, and how well a definition fits it.

use super::Clues;
use super::definitions::{FORTRAN_PROGRAM, Key, key};
use super::directive::identifiers;
use super::file::SourceFile;
use super::outline::{Function, name_path};
use crate::platform::symbol::{is_outlined, parameters, short_name};

pub(super) struct Wanted<'a> {
    pub raw_name: &'a str,
    pub is_outlined: bool,
    pub uses_openmp: bool,
    /// Scopes, then the name; empty for a nameless function.
    path: Vec<String>,
    parameters: Option<Vec<&'a str>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NameFit {
    /// Only one side has a scope. Debug information omits it, and a macro can open it.
    Unscoped,
    /// The definition shows some of the scopes, as it does after `using namespace`.
    Partial,
    Exact,
}

impl<'a> Wanted<'a> {
    pub fn new(clues: Clues<'a>) -> Self {
        let mut path = name_path(&short_name(clues.function));
        // A lambda is written inside the function that its name starts with.
        let lambda = path
            .iter()
            .position(|name| name.starts_with(['{', '$', '\'']));
        path.truncate(lambda.unwrap_or(path.len()));
        let is_name = |name: &String| {
            name.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '~')
                && !name.starts_with("unknown_")
                && !name.contains('.')
                && !name.contains("+0x")
        };
        // GCC's debug information calls every lambda `operator()`.
        if !path.last().is_some_and(is_name) || path == ["operator()"] {
            path.clear();
        }
        Self {
            raw_name: clues.function,
            is_outlined: is_outlined(clues.function),
            uses_openmp: clues.uses_openmp,
            parameters: parameters(clues.function).filter(|_| lambda.is_none()),
            path,
        }
    }

    pub fn name(&self) -> Option<&str> {
        self.path.last().map(String::as_str)
    }

    pub fn key(&self) -> Option<Key> {
        self.name().map(key)
    }

    /// Whether the name tells one program from another.
    pub fn is_distinctive(&self) -> bool {
        self.name()
            .is_some_and(|name| key(name) != key(FORTRAN_PROGRAM))
    }

    pub fn name_fit(&self, file: &SourceFile, function: &Function) -> Option<NameFit> {
        let (name, scopes) = self.path.split_last()?;
        let (defined, defined_scopes) = function.path.split_last()?;
        if file.syntax.is_fortran() {
            let name = name.trim_end_matches('_');
            // gfortran inlines `MAIN__` into the `main` that it generates.
            let is_main = function.is_fortran_program && !self.is_distinctive();
            let is_same = is_main || name.eq_ignore_ascii_case(defined.trim_end_matches('_'));
            let in_scope =
                |scope: &String| defined_scopes.iter().any(|d| d.eq_ignore_ascii_case(scope));
            let fit = if scopes.len() == defined_scopes.len() {
                NameFit::Exact
            } else {
                NameFit::Partial
            };
            return (is_same && self.parameters.is_none() && scopes.iter().all(in_scope))
                .then_some(fit);
        }
        let mut remaining = scopes.iter();
        if name != defined {
            None
        } else if scopes == defined_scopes {
            Some(NameFit::Exact)
        } else if scopes.is_empty() || defined_scopes.is_empty() {
            Some(NameFit::Unscoped)
        } else {
            defined_scopes
                .iter()
                .all(|scope| remaining.any(|other| other == scope))
                .then_some(NameFit::Partial)
        }
    }

    /// Tells overloads apart: 0 for another number of parameters, more for each type that agrees.
    pub fn parameter_fit(&self, function: &Function) -> usize {
        let Some(reported) = &self.parameters else {
            return 0;
        };
        let is_count_right = match reported.split_last() {
            Some((&"...", shown)) => function.parameters.len() > shown.len(),
            _ => function.parameters.len() == reported.len(),
        };
        let agrees = |(reported, written): &(&&str, &String)| {
            let outer = reported.split('<').next().unwrap_or_default();
            let name = identifiers(outer).rfind(|word| *word != "const");
            let is_pointer = |text: &str| text.contains(['*', '[']);
            identifiers(written).any(|word| Some(word) == name)
                && is_pointer(reported) == is_pointer(written)
        };
        let agreeing = reported
            .iter()
            .zip(&function.parameters)
            .filter(agrees)
            .count();
        if is_count_right { 1 + agreeing } else { 0 }
    }

    /// The `N` of GCC's `f._omp_fn.N`.
    pub fn gcc_region_number(&self) -> Option<usize> {
        let (_, number) = self.raw_name.split_once("._omp_fn.")?;
        identifiers(number).next()?.parse().ok()
    }
}
