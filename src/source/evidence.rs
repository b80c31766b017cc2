//! Whether a file can be the one that was profiled, and how strongly it suggests so.

use rustc_hash::FxHashSet;

use super::definitions::key;
use super::directive::{LineRange, identifiers};
use super::file::SourceFile;
use super::outline::Function;
use super::wanted::{NameFit, Wanted};
use crate::platform::Language;
use crate::platform::path::is_header;

const MAX_INLINE_DEPTH: usize = 16;

/// How a file's path compares with the recorded one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PathFit {
    /// The recorded path leads to this very file.
    Exact,
    /// They agree as far as both go, or in more than one folder.
    Compatible,
    /// They name different folders.
    Conflicting,
    /// The recorded path leads to another file, which is not a copy of this one.
    Differing,
}

/// The greater the better. Fields are compared in this order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Score {
    name: Option<NameFit>,
    parameters: usize,
    /// The function is an outlined region, and there is a directive to make one.
    has_region: bool,
    pub is_compiled: bool,
    openmp: OpenMp,
    shape: Shape,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum OpenMp {
    #[default]
    None,
    Offloaded,
    Host,
}

/// What stands on the lines of a reported loop.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    #[default]
    Statements,
    /// A lambda's body or an array assignment.
    ImpliedLoop,
    InLoop,
    LoopHead,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Objection {
    /// Another file of the same name.
    Unrelated,
    /// The same file, with other code on those lines.
    Changed,
}

/// Lines that a report gives, to be checked against a file.
pub(super) struct Claim<'a> {
    pub lines: LineRange,
    pub is_loop: bool,
    pub wanted: &'a Wanted<'a>,
}

impl Claim<'_> {
    pub fn judge(&self, file: &SourceFile, path: PathFit) -> Result<Score, Objection> {
        let (outline, wanted) = (file.outline(), self.wanted);
        let named = definitions(file, wanted);
        let is_identified = match path {
            PathFit::Exact => true,
            _ if !named.is_empty() && wanted.is_distinctive() => true,
            PathFit::Compatible => !named.is_empty() || self.may_be_inlined_from(file),
            // A header is installed and included under other folders than it is kept in.
            PathFit::Conflicting | PathFit::Differing => {
                !is_translation_unit(file) && self.is_named_after_code(file)
            }
        };
        if !is_identified {
            return Err(Objection::Unrelated);
        }
        let ends = [self.lines.first, self.lines.last].map(|line| outline.function_at(line));
        let own = named
            .iter()
            .filter(|(function, _)| ends.iter().flatten().any(|end| end.lines == function.lines));
        let own = own.max_by_key(|(_, fit)| *fit);
        let shape = if self.is_loop {
            shape(file, self.lines)
        } else {
            Shape::Statements
        };
        let is_in_place = own.is_some()
            || match ends.iter().flatten().next() {
                Some(there) => named.is_empty() || is_called_from(file, &named, there),
                // Macros can make a function that the outline does not have, or hide one from it.
                None if named.is_empty() => {
                    path == PathFit::Exact || shape > Shape::Statements || outline.has_errors
                }
                None => outline.has_errors && !is_translation_unit(file),
            };
        let is_trusted = path == PathFit::Exact || own.is_some() && wanted.is_distinctive();
        let can_loop =
            shape > Shape::Statements || is_trusted && may_hide_loop(file.code(self.lines));
        let is_serial_copy = path != PathFit::Exact
            && own.is_some_and(|(function, _)| lacks_region(file, function, wanted));
        if !self.falls_on_code(file, shape)
            || !is_in_place
            || self.is_loop && !can_loop
            || is_serial_copy
        {
            return Err(Objection::Changed);
        }
        let around = ends[0].map_or(self.lines, |function| function.lines);
        let score = match own {
            Some(&(function, fit)) => score_definition(file, function, fit, wanted),
            None => score_openmp(file, around, wanted),
        };
        Ok(Score { shape, ..score })
    }

    /// Compilers never give a blank line or a comment.
    fn falls_on_code(&self, file: &SourceFile, shape: Shape) -> bool {
        let LineRange { first, last } = self.lines;
        let loops = &file.outline().loops;
        let ends_loop = self.is_loop
            && loops
                .iter()
                .any(|l| (last..=last.saturating_add(1)).contains(&l.lines.last));
        file.all_lines().covers(self.lines)
            && match (file.has_code(first), file.has_code(last)) {
                (true, true) => true,
                (true, false) => shape == Shape::LoopHead,
                (false, true) => ends_loop,
                (false, false) => false,
            }
    }

    /// Whether the lines can belong to a function that the file does not define.
    fn may_be_inlined_from(&self, file: &SourceFile) -> bool {
        self.wanted.name().is_none() || !is_translation_unit(file) || self.is_named_after_code(file)
    }

    /// A template's instance has the function that wrote its lambda among its arguments.
    fn is_named_after_code(&self, file: &SourceFile) -> bool {
        let there = file.outline().function_at(self.lines.first);
        let arguments = self
            .wanted
            .raw_name
            .split_once('<')
            .map_or("", |(_, rest)| rest);
        there.is_some_and(|there| {
            identifiers(arguments).any(|word| there.path.iter().any(|name| name == word))
        })
    }
}

pub(super) fn definitions<'f>(
    file: &'f SourceFile,
    wanted: &Wanted,
) -> Vec<(&'f Function, NameFit)> {
    let functions = file.outline().functions.iter();
    functions
        .filter_map(|function| Some((function, wanted.name_fit(file, function)?)))
        .collect()
}

pub(super) fn score_definition(
    file: &SourceFile,
    function: &Function,
    fit: NameFit,
    wanted: &Wanted,
) -> Score {
    Score {
        name: Some(fit),
        parameters: wanted.parameter_fit(function),
        ..score_openmp(file, function.lines, wanted)
    }
}

fn score_openmp(file: &SourceFile, lines: LineRange, wanted: &Wanted) -> Score {
    let directives = file
        .outline()
        .directives_in(lines)
        .filter(|directive| directive.is_openmp());
    let kinds = directives.map(|d| {
        if d.word(1) == "target" {
            OpenMp::Offloaded
        } else {
            OpenMp::Host
        }
    });
    let is_expected = wanted.is_outlined || wanted.uses_openmp;
    let openmp = kinds.min().filter(|_| is_expected).unwrap_or_default();
    Score {
        has_region: wanted.is_outlined && openmp != OpenMp::None,
        openmp,
        ..Score::default()
    }
}

/// Whether the function is an OpenMP region, yet the file has no directive, no macro for one, and
/// no lambda that a library could run in one.
pub(super) fn lacks_region(file: &SourceFile, function: &Function, wanted: &Wanted) -> bool {
    let is_hint = |part: &str| {
        ["omp", "smp", "pragma", "parallel"]
            .iter()
            .any(|hint| part.eq_ignore_ascii_case(hint))
    };
    let is_macro = |word: &&str| !file.syntax.is_fortran() && !word.contains(char::is_lowercase);
    wanted.is_outlined
        && !file
            .outline()
            .directives
            .iter()
            .any(|directive| directive.is_openmp())
        && !file
            .outline()
            .lambdas
            .iter()
            .any(|lambda| function.lines.covers(*lambda))
        && !identifiers(file.code(file.all_lines()))
            .filter(is_macro)
            .any(|word| word.split('_').any(is_hint))
}

pub(super) fn is_translation_unit(file: &SourceFile) -> bool {
    is_translation_unit_path(file.path())
}

pub(super) fn is_translation_unit_path(path: &str) -> bool {
    Language::of_file(path).is_some() && !is_header(path)
}

/// Whether `callee` can have been inlined into one of `callers`, by way of this file's functions.
fn is_called_from(file: &SourceFile, callers: &[(&Function, NameFit)], callee: &Function) -> bool {
    let outline = file.outline();
    if file.macros().any(pastes_tokens) {
        return true;
    }
    let bodies = callers.iter().map(|(caller, _)| file.code(caller.lines));
    let mut pending: Vec<_> = bodies.chain(file.macros()).collect();
    let mut unreached: Vec<&Function> = outline.functions.iter().collect();
    // Operators are called without their name.
    let mut mentioned = FxHashSet::from_iter([key("operator")]);
    for _ in 0..MAX_INLINE_DEPTH {
        mentioned.extend(
            pending
                .drain(..)
                .flat_map(|code| identifiers(code).map(key)),
        );
        let reached =
            unreached.extract_if(.., |function| mentioned.contains(&key(function.name())));
        pending.extend(reached.map(|function| file.code(function.lines)));
    }
    mentioned.contains(&key(callee.name()))
}

/// Such a macro can call any function without naming it.
pub(super) fn pastes_tokens(definition: &str) -> bool {
    definition.contains("##")
}

fn shape(file: &SourceFile, lines: LineRange) -> Shape {
    let outline = file.outline();
    let is_array_syntax = file.syntax.is_fortran() && file.code(lines).contains('=');
    if outline
        .loops
        .iter()
        .any(|l| (l.lines.first..=l.head).contains(&lines.first))
    {
        Shape::LoopHead
    } else if outline.loops.iter().any(|l| l.lines.overlaps(lines)) {
        Shape::InLoop
    } else if is_array_syntax || outline.lambdas.iter().any(|lambda| lambda.overlaps(lines)) {
        Shape::ImpliedLoop
    } else {
        Shape::Statements
    }
}

/// A call, a macro, an overloaded operator, an element handed to a loop elsewhere, or a jump.
fn may_hide_loop(code: &str) -> bool {
    code.contains(['(', '[', '=']) || code.contains("goto")
}
