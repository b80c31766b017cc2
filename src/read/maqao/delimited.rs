//! Cuts lines of text into cells.

use super::header::{Field, Header};
use super::spaced;
use super::table::{Cell, CellRow};

/// An empty cell or row takes a hundred times its bytes in memory, so the file's size is no bound.
pub const MAX_LINES: usize = 1_000_000;
pub const MAX_CELLS: usize = 10_000_000;

/// Whether `text` has more lines or cells than any report, whichever its separator is.
pub fn is_too_large(text: &str) -> bool {
    let bytes = text.as_bytes();
    let cells = || {
        let separators = bytes.iter().filter(|byte| b"\t;,|".contains(byte));
        separators.count() + memchr::memmem::find_iter(bytes, "  ").count()
    };
    let lines = |end| memchr::memchr_iter(end, bytes).count();
    bytes.len() > MAX_LINES && (lines(b'\n').max(lines(b'\r')) > MAX_LINES || cells() > MAX_CELLS)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Separator {
    /// A tab, semicolon or comma, with the quoting of CSV.
    Byte(u8),
    /// A Markdown table.
    Pipe,
    /// Two or more, where an editor or a chat replaced the tabs.
    Spaces,
}

impl Separator {
    pub const SEMICOLON: Self = Self::Byte(b';');
    pub const ALL: [Self; 5] = [
        Self::Byte(b'\t'),
        Self::SEMICOLON,
        Self::Byte(b','),
        Self::Pipe,
        Self::Spaces,
    ];

    pub fn occurs_in(self, line: &str) -> bool {
        match self {
            Self::Byte(byte) => line.as_bytes().contains(&byte),
            Self::Pipe => line.contains('|'),
            Self::Spaces => line.contains("  "),
        }
    }

    /// The rows of `text` that are not blank, numbered from `first_line`.
    pub fn rows(self, text: &str, first_line: usize) -> Vec<CellRow> {
        let by_line = |titles: fn(&str) -> Vec<Cell>, cells: fn(&str) -> Vec<Cell>| {
            let rows = text.lines().zip(first_line..).map(|(text, line)| CellRow {
                line,
                cells: if line == first_line { titles } else { cells }(text.trim()),
                depth: None,
            });
            rows.collect()
        };
        let mut rows: Vec<CellRow> = match self {
            Self::Byte(byte) => csv_rows(text, byte, first_line),
            Self::Pipe => by_line(markdown_cells, markdown_cells),
            Self::Spaces => by_line(spaced::titles, spaced::cells),
        };
        let is_rule = |text: &str| text.chars().all(|c| matches!(c, '-' | ':' | '=' | '+'));
        rows.retain(|row| !row.texts().all(is_rule));
        rows
    }

    /// Whether `text`, which ends with `row` and no line break, shows that the row went on.
    pub fn ends_inside_row(
        self,
        text: &str,
        header: &Header,
        row: &CellRow,
        others: &[CellRow],
    ) -> bool {
        match self {
            // Browsers and editors drop empty cells at the end of a line.
            Self::Byte(b'\t') | Self::Spaces => false,
            Self::Byte(_) => {
                let fewest = others.iter().map(|other| other.cells.len()).min();
                row.cells.len() < fewest.unwrap_or(header.columns.len())
            }
            Self::Pipe => {
                let is_closed =
                    |line: Option<&str>| line.is_some_and(|l| l.trim_end().ends_with('|'));
                is_closed(text.lines().next()) && !is_closed(text.lines().next_back())
            }
        }
    }

    /// Undoes what cutting at this separator did wrong to the cells around the name.
    pub fn mend(self, row: &mut CellRow, header: &Header) {
        let Some(name) = header.position(Field::Name) else {
            return;
        };
        let glue = match self {
            Self::Byte(b'\t') => return,
            Self::Byte(byte) => format!("{} ", byte as char),
            Self::Pipe => "|".into(),
            Self::Spaces => return spaced::mend(row, header, name),
        };
        // Unquoted separators inside `f(int, int)`, `[u8; 4]` or `operator|`.
        let surplus = row.cells.len().saturating_sub(header.columns.len());
        let (mut last, mut unclosed) = (name, 0);
        while last < name + surplus {
            let part = row.text(last);
            unclosed += part.matches(['(', '<', '[']).count() as isize;
            unclosed -= part.matches([')', '>', ']']).count() as isize;
            if unclosed <= 0 && !part.ends_with("operator") && !part.is_empty() {
                break;
            }
            last += 1;
        }
        if last > name {
            let parts: Vec<_> = row.cells.drain(name..=last).map(|cell| cell.text).collect();
            row.cells.insert(name, Cell::from(&*parts.join(&glue)));
        }
    }
}

fn csv_rows(text: &str, separator: u8, first_line: usize) -> Vec<CellRow> {
    // Text in memory with ragged rows allowed cannot fail to split.
    let records = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
        .into_records();
    let row = |record: csv::StringRecord| {
        let start = record.position()?;
        // The position is that of the blank lines in front of the record.
        let rest = text.as_bytes().get(start.byte() as usize..)?;
        let blank_lines = rest.iter().take_while(|&&byte| byte == b'\n').count();
        Some(CellRow {
            line: first_line + start.line() as usize - 1 + blank_lines,
            cells: record.iter().map(Cell::from).collect(),
            depth: None,
        })
    };
    records.flatten().filter_map(row).collect()
}

fn markdown_cells(line: &str) -> Vec<Cell> {
    let mut is_escaped = false;
    let is_border = |c| {
        let is_border = c == '|' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_border
    };
    let plain = |cell: &str| {
        let cell = cell.trim();
        let inside = |mark| cell.strip_prefix(mark)?.strip_suffix(mark);
        Cell::from(inside("**").or(inside("`")).unwrap_or(cell))
    };
    let cells = (line.strip_prefix('|').unwrap_or(line)).split_terminator(is_border);
    cells
        .map(|cell| {
            if cell.contains('\\') {
                plain(&unescaped(cell))
            } else {
                plain(cell)
            }
        })
        .collect()
}

fn unescaped(markdown: &str) -> String {
    let mut chars = markdown.chars().peekable();
    let next = || {
        let c = chars.next()?;
        let escaped = chars.next_if(|next| c == '\\' && next.is_ascii_punctuation());
        Some(escaped.unwrap_or(c))
    };
    std::iter::from_fn(next).collect()
}
