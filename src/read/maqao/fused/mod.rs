//! A loops index whose cells ran together: `288exec - f(int)Single5.975.9725675.3420.46`.

mod digits;
mod form;
mod laws;

use super::header::{self, Field, Header};
use super::label::{Level, MORE_REGIONS};
use super::table::{Cell, CellRow, CellTable};

pub const WARNING: &str = "The table has lost its cell separators, so its figures are inferred \
    from each column's form and from agreement between rows. Cells that stay ambiguous, such as \
    the strides, are left unknown.";

/// The columns in front of the numbers. Only these have a form that tells where they end.
const TEXT_COLUMNS: [Field; 4] = [Field::LoopId, Field::Location, Field::Name, Field::Level];

/// Digits times columns, which the time and memory of splitting follow.
const MAX_WORK: usize = 10_000_000;

/// Whether the table whose header is the first line of `text` is too large to split.
pub fn is_too_large(text: &str) -> bool {
    let header = text.lines().next().and_then(header);
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    header.is_some_and(|header| digits * header.columns.len() > MAX_WORK)
}

pub fn header(line: &str) -> Option<Header> {
    let header = Header::parse(titles(line.trim())?)?;
    let fields: Vec<_> = header.columns.iter().map(|column| column.field).collect();
    let (texts, numbers) = fields.split_at(fields.iter().position(|field| field.is_number())?);
    let is_readable = texts.len() >= 3
        && TEXT_COLUMNS.starts_with(texts)
        && numbers.iter().all(|field| field.is_number());
    is_readable.then_some(header)
}

/// A title starts where a capital, or the `(` of a run, follows without a space.
fn titles(line: &str) -> Option<Vec<&str>> {
    let mut titles = Vec::new();
    let mut rest = line;
    while !rest.is_empty() && titles.len() < header::MAX_COLUMNS {
        let known = title_length(rest)?;
        let starts_title = |&at: &usize| {
            rest.is_char_boundary(at)
                && !rest[..at].ends_with(' ')
                && rest[at..].starts_with(|c: char| c.is_ascii_uppercase() || c == '(')
                && title_length(&rest[at..]).is_some()
        };
        let end = (known..rest.len()).find(starts_title).unwrap_or(rest.len());
        // The scalability columns are numbers that nothing needs, like this one.
        let is_scalability = rest.starts_with('(');
        titles.push(if is_scalability {
            "Array Access Efficiency"
        } else {
            &rest[..end]
        });
        rest = &rest[end..];
    }
    Some(titles)
}

fn title_length(text: &str) -> Option<usize> {
    let Some(inside) = text.strip_prefix('(') else {
        return header::known_title_length(text);
    };
    let run = inside.bytes().take(100).position(|byte| byte == b')')?;
    let names = [") Efficiency", ") Potential Speed-Up"];
    let name = names
        .iter()
        .find(|name| inside[run..].starts_with(**name))?;
    Some(1 + run + name.len())
}

/// The table whose header is the first line of `text`. A row that fits no split has no numbers.
pub fn table(text: &str, first_line: usize) -> Option<CellTable> {
    let mut lines = text.lines().map(str::trim).zip(first_line..);
    let header = header(lines.next()?.0)?;
    let has_level = header.has(Field::Level);
    let (mut rows, mut tails) = (Vec::new(), Vec::new());
    for (text, line) in lines.filter(|(text, _)| starts_like_a_row(text)) {
        let (cells, tail) = text_cells(text, has_level).unwrap_or_default();
        rows.push(CellRow {
            line,
            cells,
            depth: None,
        });
        tails.push(tail);
    }
    let fields = header.columns.iter().map(|column| column.field);
    let fields: Vec<_> = fields.filter(|field| field.is_number()).collect();
    for (row, split) in rows
        .iter_mut()
        .zip(digits::split(&tails, &fields, !has_level))
    {
        let Some(split) = split else { continue };
        if let Some(name) = row.cells.get_mut(2) {
            name.text.push_str(split.end_of_name);
        }
        row.cells.extend(split.cells.into_iter().map(Cell::from));
    }
    laws::empty_breaking_rows(&header, &mut rows);
    Some(CellTable {
        header,
        rows,
        categories: Vec::new(),
        was_fused: true,
    })
}

/// An id runs into the module's name, unlike the number in `96 loops have been discarded`.
fn starts_like_a_row(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < line.len() && !rest.starts_with(' ')
}

/// The id, location, function and level, and the digits after them.
fn text_cells(line: &str, has_level: bool) -> Option<(Vec<Cell>, &str)> {
    let (id, rest) = line.split_at(line.find(|c: char| !c.is_ascii_digit())?);
    let module_end = rest.find(" -")? + 2;
    let (location, rest) = rest.split_at(module_end + location_length(&rest[module_end..]));
    let mut text = rest;
    while let Some(shorter) = (text.strip_suffix("NA"))
        .or_else(|| text.strip_suffix(|c: char| c.is_ascii_digit() || c == '.' || c == ','))
    {
        text = shorter;
    }
    let mut cells = vec![id, location, text];
    if has_level {
        let (level, _) = Level::NAMES.iter().find(|(name, _)| text.ends_with(name))?;
        cells[2] = text.strip_suffix(level)?;
        cells.push(level);
    }
    Some((
        cells.into_iter().map(Cell::from).collect(),
        &rest[text.len()..],
    ))
}

/// The length of ` file.c:12-34 [...]` at the start of `text`, or 0 without debug information.
fn location_length(text: &str) -> usize {
    fn after_digits(text: &str) -> Option<&str> {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        (rest.len() < text.len()).then_some(rest)
    }
    let rest = text.split_once(':').and_then(|(_, lines)| {
        let rest = after_digits(after_digits(lines)?.strip_prefix('-')?)?;
        Some(rest.trim_start().strip_prefix(MORE_REGIONS).unwrap_or(rest))
    });
    rest.map_or(0, |rest| text.len() - rest.len())
}
