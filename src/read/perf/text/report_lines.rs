//! The lines of a report without what mail, Markdown, editors and terminals did to them.

use std::borrow::Cow;

use super::report_row::{Columns, Figures, level_mark, trim_marks};
use crate::read::paste::split_quotes;

/// A line number or a log's timestamp starts within this many columns. A call tree never does.
const MARGIN_WIDTH: usize = 8;
const TERMINAL_WIDTH: usize = 80;
/// No row is wrapped over more lines.
const MAX_PIECES: usize = 32;

/// A line of a report as perf wrote it.
#[derive(Clone, Default)]
pub struct Line<'a> {
    pub number: usize,
    /// How many times mail has quoted it.
    pub quotes: usize,
    pub text: Cow<'a, str>,
    /// Whether it is a row of `--hierarchy`, and so in order only within its group.
    pub is_nested: bool,
}

impl Line<'_> {
    /// Ends a table where the text shows that only by the form of its rows.
    pub fn separator(beside: &Line) -> Self {
        Self {
            text: "```".into(),
            number: beside.number,
            quotes: beside.quotes,
            is_nested: false,
        }
    }
}

/// Each row on one line, with nothing but spaces between its cells.
pub fn report_lines(text: &str) -> Vec<Line<'_>> {
    let width = wrap_width(text);
    let mut is_full = false;
    let mut rest = super::lines(text)
        .zip(1..)
        .map(|(raw, number)| {
            let (quotes, text) = split_quotes(raw);
            // The `6` of a broken `libc.so.6` is no line number.
            let is_remainder = is_full && level_mark(text).is_some() && !text.contains('%');
            let text = if is_remainder { text } else { unnumbered(text) };
            is_full = Some(raw.len()) == width && !raw.ends_with(' ');
            let line = Line {
                number,
                quotes,
                text: with_spaced_cells(trim_marks(without_closing_tags(text))),
                is_nested: false,
            };
            (line, is_full)
        })
        .peekable();
    let mut lines = Vec::new();
    while let Some((mut line, mut is_full)) = rest.next() {
        for _ in 0..MAX_PIECES {
            let Some(glue) = rest
                .peek()
                .and_then(|(next, _)| glue(&line.text, &next.text, is_full))
            else {
                break;
            };
            let (next, is_next_full) = rest.next().unwrap_or_default();
            line.text = [&line.text, glue, next.text.trim_start()].concat().into();
            is_full = is_next_full;
        }
        lines.push(line);
    }
    lines
}

/// The width at which a terminal may have broken lines, even inside a word.
fn wrap_width(text: &str) -> Option<usize> {
    let lengths = super::lines(text).map(str::len);
    let longest = lengths.clone().max()?;
    let is_shared = || lengths.filter(|length| *length == longest).count() > 1;
    (longest == TERMINAL_WIDTH || (longest >= TERMINAL_WIDTH * 3 / 4 && is_shared()))
        .then_some(longest)
}

/// What goes between a row or header and the `next` line, if that is the rest of it.
fn glue(line: &str, next: &str, is_full: bool) -> Option<&'static str> {
    let start = next.trim_start();
    if start.is_empty() || start.starts_with(['|', '#', '`']) || start.starts_with("--") {
        return None;
    }
    if Figures::parse(next).is_some() {
        return None;
    }
    let Some(figures) = Figures::parse(line) else {
        let is_title = ["Shared", "Object", "Symbol"]
            .iter()
            .any(|word| start.starts_with(word));
        return (is_title && Columns::parse(line).is_some()).then_some("  ");
    };
    if figures.rest.starts_with("--") || next.ends_with(':') {
        return None;
    }
    let breaks_word = is_full && start.len() == next.len() && level_mark(next) != Some(0);
    let Some(level) = level_mark(figures.rest) else {
        let is_split_mark = breaks_word && level_mark(&[line, next].concat()).is_some();
        let is_rest = is_split_mark || level_mark(next).is_some() || is_one_module(next);
        return is_rest.then_some(if breaks_word { "" } else { "  " });
    };
    let symbol = figures.rest[level + 3..].trim_start();
    let is_open = symbol.matches(['<', '(']).count() > symbol.matches(['>', ')']).count();
    let goes_on = next.len() - start.len() <= 1
        && (symbol == "operator"
            || (is_open && (next.contains(['<', '>', ')']) || next.ends_with(','))));
    if symbol.is_empty() {
        Some(" ")
    } else if breaks_word && (goes_on || !next.contains(' ')) {
        Some("")
    } else {
        goes_on.then_some(" ")
    }
}

/// In a wide table, the module can be wrapped to a line of its own.
fn is_one_module(line: &str) -> bool {
    let line = line.trim_start();
    !line.contains(' ') && (line.starts_with('[') || line.contains(".so"))
}

/// Takes off `25`, `25:`, `25.` or `2026-03-01T10:00:00Z`.
fn unnumbered(line: &str) -> &str {
    let start = line.trim_start_matches(' ');
    let rest = start.trim_start_matches(|c: char| c.is_ascii_digit() || ":.)|-TZ".contains(c));
    let is_margin = line.len() - start.len() < MARGIN_WIDTH
        && start.starts_with(|c: char| c.is_ascii_digit())
        && (rest.is_empty() || rest.starts_with([' ', '\t', '#', '+']))
        && !rest.trim_start().starts_with('%');
    if is_margin { rest } else { line }
}

/// Web pages and bug trackers can close their markup on the last row.
fn without_closing_tags(mut line: &str) -> &str {
    #[rustfmt::skip]
    const TAGS: [&str; 8] = ["</pre>", "</code>", "</details>", "<br>", "<br/>", "{code}", "{noformat}", "[/code]"];
    while let Some(rest) = TAGS.iter().find_map(|tag| line.strip_suffix(tag))
        && !rest.is_empty()
    {
        line = rest;
    }
    line
}

/// A row or header of a Markdown table, or of `perf report -t ,`.
fn with_spaced_cells(line: &str) -> Cow<'_, str> {
    let has = |[a, b, c]: [u8; 3]| memchr::memchr3(a, b, c, line.as_bytes()).is_some();
    if !has(*b"|,;") && !has(*b"`\\*") {
        return line.into();
    }
    let first_cell = ["%", "Overhead", "Children", "Baseline", "Self"]
        .iter()
        .find_map(|end| Some(line.find(end)? + end.len()));
    let Some(first_cell) = first_cell else {
        return line.into();
    };
    let after = line[first_cell..].trim_start_matches([' ', '\t', '*', '`']);
    let separator = after.chars().next().filter(|c| "|,;".contains(*c));
    let is_styled =
        line.contains(['`', '\\']) || line[..first_cell].contains("**") || line.contains("] **");
    if separator.is_none() && !is_styled {
        return line.into();
    }
    let mut spaced = String::new();
    let mut characters = line.char_indices();
    while let Some((at, character)) = characters.next() {
        let is_number = at < first_cell && character == ',';
        match character {
            '\\' => spaced.extend(characters.next().map(|(_, escaped)| escaped)),
            '`' => {}
            _ if Some(character) == separator && !is_number => spaced.push_str("  "),
            _ => spaced.push(character),
        }
    }
    spaced.replace("**", "").trim_end().to_owned().into()
}
