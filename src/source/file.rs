//! A source file, and a range of its lines.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::comments::{Syntax, without_comments};
use super::directive::LineRange;
use super::outline::Outline;
use crate::expr::Pattern;
use crate::profile::Language;

pub struct SourceFile {
    path: String,
    /// Absolute, with symbolic links resolved; none for a file in memory.
    pub(super) location: Option<PathBuf>,
    pub(super) syntax: Syntax,
    text: String,
    code: String,
    line_starts: Vec<usize>,
    outline: OnceLock<Outline>,
    is_edited: AtomicBool,
}

impl SourceFile {
    pub(super) fn new(path: String, location: Option<PathBuf>, text: &str) -> Self {
        let text = text.replace("\r\n", "\n");
        let syntax = Syntax::of(&path, &text);
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        Self {
            line_starts: [0]
                .into_iter()
                .chain(breaks)
                .filter(|&at| at < text.len())
                .collect(),
            code: without_comments(&text, syntax),
            outline: OnceLock::new(),
            is_edited: AtomicBool::new(false),
            path,
            location,
            syntax,
            text,
        }
    }

    /// Relative to the repository or, outside one, to the source root.
    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn language(&self) -> Option<Language> {
        Language::of_file(&self.path)
    }

    pub(super) fn outline(&self) -> &Outline {
        self.outline
            .get_or_init(|| Outline::of(&self.code, self.syntax))
    }

    /// Whether a lookup so far has shown that this is not the text that was compiled.
    pub fn is_edited(&self) -> bool {
        self.is_edited.load(Ordering::Relaxed)
    }

    pub(super) fn mark_edited(&self) {
        self.is_edited.store(true, Ordering::Relaxed);
    }

    /// The code of each `#define`.
    pub(super) fn macros(&self) -> impl Iterator<Item = &str> {
        let directives = self.outline().directives.iter();
        let definitions = directives.filter(|directive| directive.word(0) == "define");
        definitions.map(|definition| self.code(definition.lines))
    }

    pub(super) fn all_lines(&self) -> LineRange {
        LineRange::new(1, self.line_starts.len() as u32)
    }

    pub(super) fn code(&self, lines: LineRange) -> &str {
        &self.code[self.bytes(lines)]
    }

    pub(super) fn has_code(&self, line: u32) -> bool {
        !self.code(LineRange::new(line, line)).trim().is_empty()
    }

    /// Without the last line's end.
    fn bytes(&self, lines: LineRange) -> Range<usize> {
        let start_of = |index: u32| {
            self.line_starts
                .get(index as usize)
                .map_or(self.text.len(), |&at| at)
        };
        let start = start_of(lines.first.saturating_sub(1));
        let end = start_of(lines.last).max(start);
        start..end - usize::from(self.text[start..end].ends_with('\n'))
    }
}

/// Whole lines of a file, counted from 1, both ends included.
#[derive(Clone)]
pub struct Span {
    pub file: Arc<SourceFile>,
    pub start_line: u32,
    pub end_line: u32,
}

impl Span {
    pub(super) fn new(file: &Arc<SourceFile>, lines: LineRange) -> Self {
        Self {
            file: file.clone(),
            start_line: lines.first,
            end_line: lines.last,
        }
    }

    /// The lines as written, joined by `\n`.
    pub fn text(&self) -> &str {
        &self.file.text[self.file.bytes(self.lines())]
    }

    /// The same with spaces in place of comments. Pragmas and `!$omp` lines stay.
    pub fn code(&self) -> &str {
        self.file.code(self.lines())
    }

    /// The lines of `code` that a match touches. Adjacent ones are merged.
    pub fn matches(&self, pattern: &Pattern) -> Vec<Span> {
        let code = self.code();
        let (mut position, mut line) = (0, self.start_line);
        let mut line_at = |offset: usize| {
            line += memchr::memchr_iter(b'\n', &code.as_bytes()[position..offset]).count() as u32;
            position = offset;
            line
        };
        let found = pattern.ranges(code).filter(|matched| !matched.is_empty());
        let lines = found.map(|it| LineRange::new(line_at(it.start), line_at(it.end - 1)));
        Self::merged(lines.map(|lines| Self::new(&self.file, lines)))
    }

    /// Spans of one file in its order, with those that touch or overlap made into one.
    pub fn merged(spans: impl IntoIterator<Item = Span>) -> Vec<Span> {
        let mut spans = Vec::from_iter(spans);
        spans.sort_by_key(|span| span.start_line);
        spans.dedup_by(|next, above| {
            let is_adjacent = next.start_line <= above.end_line + 1;
            if is_adjacent {
                above.end_line = above.end_line.max(next.end_line);
            }
            is_adjacent
        });
        spans
    }

    pub fn holds(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file) && self.lines().covers(other.lines())
    }

    /// The innermost loop that holds these lines, with its pragmas.
    pub fn enclosing_loop(&self) -> Option<Span> {
        let innermost = self.file.outline().loops_around(self.lines()).next_back()?;
        Some(Self::new(&self.file, innermost.lines))
    }

    /// The outermost loop that holds these lines, with its pragmas.
    pub fn enclosing_nest(&self) -> Option<Span> {
        let outermost = self.file.outline().loops_around(self.lines()).next()?;
        Some(Self::new(&self.file, outermost.lines))
    }

    /// With up to `count` lines above and below, but none outside its function.
    pub fn with_context(&self, count: u32) -> Span {
        let function = self.enclosing_function();
        let bounds = function.map_or(self.file.all_lines(), |function| function.lines());
        let first = self.start_line.saturating_sub(count).max(bounds.first);
        let last = self.end_line.saturating_add(count).min(bounds.last);
        Self::new(&self.file, LineRange::new(first, last))
    }

    /// That of the function around it, without a class or a module.
    pub fn function_name(&self) -> Option<&str> {
        let mut functions = self.file.outline().functions.iter();
        let function = functions.rfind(|function| function.lines.covers(self.lines()))?;
        function.path.last().map(String::as_str)
    }

    pub fn enclosing_function(&self) -> Option<Span> {
        let mut functions = self.file.outline().functions.iter();
        let function = functions.rfind(|function| function.lines.covers(self.lines()))?;
        Some(Self::new(&self.file, function.lines))
    }

    pub(super) fn lines(&self) -> LineRange {
        LineRange::new(self.start_line, self.end_line)
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file) && self.lines() == other.lines()
    }
}

impl Eq for Span {}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{}-{}",
            self.file.path, self.start_line, self.end_line
        )
    }
}
