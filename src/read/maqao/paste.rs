//! Tables copied from a browser or saved from a spreadsheet, and LProf's CSV files on their own.

use std::borrow::Cow;

use super::delimited::{self, Separator};
use super::header::{Field, Header};
use super::series::{self, Part, Surroundings};
use super::table::{CellRow, CellTable};
use super::{facts, finish, fused};
use crate::profile::{Context, Profile};
use crate::read::paste;
use crate::{Error, Result};

/// Longer than the header of any number of runs that fits on a page.
const MAX_HEADER_LENGTH: usize = 200_000;
/// Trying a line as a header is slow, and a report has few that mention coverage.
const MAX_HEADER_CANDIDATES: usize = 500;

const COPY_WITH_TABS: &str =
    "Copy the table again so that tabs stay between its cells, or give the saved page.";

#[derive(Clone, Copy)]
enum Layout {
    Separated(Separator),
    /// Some ways of copying a table drop the separators.
    Fused,
}

struct HeaderLine {
    offset: usize,
    number: usize,
    layout: Layout,
    /// The last line above it that is not blank.
    line_above: usize,
    /// The last word such as `before` that heads a line above it, and that line.
    caption: Option<(&'static str, usize)>,
    /// Which of the pasted pages it is on.
    page: usize,
}

/// `None` when the text has no table of MAQAO's.
pub fn read(text: &str) -> Option<Result<Profile>> {
    if delimited::is_too_large(text) {
        let message = "this is no perf report, and above a million lines or ten million cells, no MAQAO table";
        return Some(Err(
            Error::new(message).advise("Save only the rows and columns that hold the table.")
        ));
    }
    let text = as_copied(text);
    let text = paste::unquoted(&text);
    let mut pages = vec![Context::default()];
    let mut headers: Vec<HeaderLine> = Vec::new();
    let (mut unreadable_header, mut caption) = (None, None);
    let (mut offset, mut candidates, mut line_above) = (0, 0, 0);
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let lowercase = line.to_ascii_lowercase();
        let names_coverage = candidates < MAX_HEADER_CANDIDATES
            && ["coverage", "time_p", "time p"]
                .iter()
                .any(|word| lowercase.contains(word));
        candidates += usize::from(names_coverage);
        // A spreadsheet quotes the lines around a table, and pads them with separators.
        let bare = line.trim_matches(|c: char| c.is_whitespace() || "\",;#".contains(c));
        let page = pages.len() - 1;
        if let Some(layout) = names_coverage.then(|| layout_of(line)).flatten() {
            headers.push(HeaderLine {
                offset,
                number,
                layout,
                line_above,
                caption,
                page,
            });
        } else if names_coverage && ["module", "loop id"].iter().any(|w| lowercase.contains(w)) {
            unreadable_header = unreadable_header.or(line.contains("(%)").then_some(number));
        } else {
            caption = paste::caption(bare).map(|word| (word, number)).or(caption);
            let has_table = headers.last().is_some_and(|header| header.page == page);
            let is_next = has_table && facts::starts_page(&pages[page], bare);
            pages.extend(is_next.then(Context::default));
            facts::read_line(&mut pages[page + usize::from(is_next)], bare);
        }
        line_above = if bare.is_empty() { line_above } else { number };
        offset += line.len();
    }
    if headers.is_empty() {
        let message = format!(
            "line {}: the table's columns cannot be told apart",
            unreadable_header?
        );
        return Some(Err(Error::new(message).advise(COPY_WITH_TABS)));
    }
    Some(read_tables(&text, &headers, &pages))
}

/// Undoes what other systems and word processors do to line ends, spaces, dashes and dots.
fn as_copied(text: &str) -> Cow<'_, str> {
    let changes = [
        ("\r\n", "\n"),
        ("\r", "\n"),
        ("–", "-"),
        ("—", "-"),
        ("…", "..."),
    ];
    changes
        .into_iter()
        .fold(paste::plain(text), |text, (typed, plain)| {
            if text.contains(typed) {
                text.replace(typed, plain).into()
            } else {
                text
            }
        })
}

fn layout_of(line: &str) -> Option<Layout> {
    if line.len() > MAX_HEADER_LENGTH {
        return None;
    }
    let separates = |separator: &Separator| {
        let is_header = |row: &CellRow| Header::parse(row.texts()).is_some();
        separator.occurs_in(line) && separator.rows(line, 1).first().is_some_and(is_header)
    };
    let separator = Separator::ALL.into_iter().find(separates);
    (separator.map(Layout::Separated)).or_else(|| fused::header(line).map(|_| Layout::Fused))
}

fn read_tables(text: &str, headers: &[HeaderLine], pages: &[Context]) -> Result<Profile> {
    let is_fused = |header: &HeaderLine| matches!(header.layout, Layout::Fused);
    let inferred = headers
        .iter()
        .any(is_fused)
        .then(|| fused::WARNING.to_owned());
    let mut warnings = Vec::from_iter(inferred);
    let (mut parts, mut last_row) = (Vec::new(), 0);
    for (index, header) in headers.iter().enumerate() {
        let end = headers
            .get(index + 1)
            .map_or(text.len(), |next| next.offset);
        let section = &text[header.offset..end];
        let table = match header.layout {
            Layout::Separated(separator) => separated_table(section, header.number, separator),
            Layout::Fused if fused::is_too_large(section) => {
                let line = header.number;
                let message =
                    format!("line {line}: the table is too large to split without separators");
                return Err(Error::new(message).advise(COPY_WITH_TABS));
            }
            Layout::Fused => fused::table(section, header.number),
        };
        let Some(table) = table else { continue };
        let surroundings = Surroundings {
            follows_text: header.line_above > last_row,
            caption: header
                .caption
                .and_then(|(word, line)| (line > last_row).then_some(word)),
            context: pages[header.page].clone(),
        };
        last_row = table.rows.last().map_or(header.number, |row| row.line);
        parts.push(Part::read(table, surroundings, &mut warnings)?);
    }
    let listings = series::listings(parts, &mut warnings)?;
    Ok(finish::profile(listings, warnings))
}

/// The table whose header is the first line of `text`, without the page's text after it.
pub fn separated_table(text: &str, first_line: usize, separator: Separator) -> Option<CellTable> {
    let mut table = CellTable::from_rows(separator.rows(text, first_line))?;
    let last_line = first_line + text.matches('\n').count();
    let mut previous_line = first_line;
    let has_cells = |row: &&CellRow| row.texts().filter(|text| !text.is_empty()).count() > 1;
    let full_lines: Vec<_> = table
        .rows
        .iter()
        .filter(has_cells)
        .map(|row| row.line)
        .collect();
    table.rows.retain_mut(|row| {
        let is_among_rows = row.line == previous_line + 1
            && (row.line == last_line || full_lines.binary_search(&(row.line + 1)).is_ok());
        let is_row = is_row(row, is_among_rows);
        if is_row {
            previous_line = row.line;
            separator.mend(row, &table.header);
        }
        is_row
    });
    if let [others @ .., row] = &mut table.rows[..]
        && row.line == last_line
    {
        let last = row.cells.len() - 1;
        if separator.ends_inside_row(text, &table.header, row, others) || lost_decimals(row, others)
        {
            row.cells.truncate(1);
        } else if table.header.position(Field::Options) == Some(last) {
            // Options that end with the file may have lost their `-O3`.
            row.cells[last].text.push_str("...");
        }
    }
    Some(table)
}

/// Whether the row's last number lacks decimals that the others have even where they are zeros.
fn lost_decimals(row: &CellRow, others: &[CellRow]) -> bool {
    let column = row.cells.len() - 1;
    let decimals = |text: &str| {
        let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
        whole.parse::<u32>().ok().map(|_| fraction.len())
    };
    let texts = others.iter().map(|other| other.text(column));
    let mut numbers = texts.filter(|text| decimals(text).is_some());
    decimals(row.text(column)).is_some_and(|count| count < 2)
        && numbers.clone().all(|text| decimals(text) == Some(2))
        && numbers.any(|text| text.ends_with('0'))
}

/// A lone cell is text around the table, unless it looks like the start of a row.
fn is_row(row: &CellRow, is_among_rows: bool) -> bool {
    let mut filled = row.texts().filter(|text| !text.is_empty());
    let first = filled.next().unwrap_or_default();
    let is_variable = first.split_once('=').is_some_and(|(name, _)| {
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && name != "operator"
    });
    let is_heading = first.starts_with(['▶', '▼', '×', '`', '#']);
    let starts_a_row = first.starts_with(['►', '○']) || first.parse::<u32>().is_ok();
    !is_variable && (filled.next().is_some() || starts_a_row || (is_among_rows && !is_heading))
}
