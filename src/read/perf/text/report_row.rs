//! A row of `perf report` or `perf top`, with or without the header above it:
//!
//! `+   57,53%   0,07%   135   16866:dust_drift   libm.so.6   [.] exp   e_exp.c:54  ▒`

use super::decimal;
use crate::read::paste::caption;
use crate::samples::Task;

/// The marks before a symbol: user, kernel, and those of virtual machines.
const LEVELS: [&str; 5] = ["[.]", "[k]", "[g]", "[u]", "[H]"];
/// A header has one of these, where a sentence that starts alike has none.
const TITLES: [&str; 8] = [
    "Self",
    "Samples",
    "Command",
    "Shared",
    "Symbol",
    "Source:Line",
    "Delta",
    "CPU",
];
/// These words make a sentence of `12% of the time is in [k] clear_page`.
const PROSE: [&str; 3] = ["of", "in", "is"];
/// How people start a remark beside a row.
#[rustfmt::skip]
const REMARKS: [&str; 8] = [" <-", " <==", " <<", " ←", " # ", " // ", " (before", " (after"];

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Samples,
    Period,
    Command,
    ThreadAndCommand,
    Object,
    SourceLine,
    Other,
}

/// The columns after the percentages.
#[derive(Default, Clone)]
pub struct Columns {
    before_symbol: Vec<Column>,
    after_symbol: Vec<Column>,
    pub has_symbol: bool,
    pub has_children: bool,
    pub has_self: bool,
    pub is_hierarchy: bool,
    pub is_diff: bool,
    /// Whether a row is a jump's source and target, as after `perf record -b`.
    pub has_branches: bool,
    /// Whether `perf diff` gives a change in percent, and for one pair of recordings.
    pub has_one_delta: bool,
}

impl Columns {
    pub fn parse(line: &str) -> Option<Self> {
        let line = line.trim_start_matches(|c: char| !c.is_alphabetic());
        let mut words = line.split_whitespace();
        let starts = matches!(
            words.next()?,
            "Overhead" | "Children" | "Self" | "Baseline" | "Baseline/0"
        );
        if !starts || !words.any(|word| TITLES.iter().any(|title| word.ends_with(title))) {
            return None;
        }
        let mut columns = Self::default();
        for word in line.split_whitespace() {
            let side = if columns.has_symbol {
                &mut columns.after_symbol
            } else {
                &mut columns.before_symbol
            };
            match word {
                "Children" => columns.has_children = true,
                "Overhead" | "Self" => columns.has_self = true,
                "Symbol" => columns.has_symbol = true,
                "Shared" | "sys" | "usr" | "Abs" | "Latency" => {}
                "/" => columns.is_hierarchy = true,
                "Baseline" | "Baseline/0" => (columns.is_diff, columns.has_self) = (true, true),
                "Delta" => columns.has_one_delta = true,
                "Target" => columns.has_branches = true,
                "Period" => side.push(Column::Period),
                "Samples" => side.push(Column::Samples),
                "Command" => side.push(Column::Command),
                "Pid:Command" | "Tid:Command" => side.push(Column::ThreadAndCommand),
                "Object" => side.push(Column::Object),
                "Source:Line" => side.push(Column::SourceLine),
                _ => side.push(Column::Other),
            }
        }
        columns.has_one_delta &= !columns.before_symbol.contains(&Column::Period);
        Some(columns)
    }

    /// Where the symbol starts in a row that was typed without its mark.
    fn symbol_in(&self, row: &str) -> Option<usize> {
        let (cells, before) = (cells(row), self.before_symbol.len());
        let fits =
            self.has_symbol && before > 0 && cells.len() == before + 1 + self.after_symbol.len();
        let symbol = cells
            .get(before)
            .filter(|cell| fits && !cell.starts_with('['))?;
        Some(symbol.as_ptr().addr() - row.as_ptr().addr())
    }
}

/// The percentages that start a row, a group of rows or a branch of a call tree.
pub struct Figures<'a> {
    /// What stands before them: marks, or a label such as `After:`.
    pub margin: &'a str,
    /// Where the first ends.
    pub column: usize,
    /// At least one.
    pub percents: Vec<f64>,
    /// The signed percentage that `perf diff` puts after them.
    pub change: Option<f64>,
    pub rest: &'a str,
}

impl<'a> Figures<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let column = line.find('%')?;
        let number = line[..column].trim_end();
        let margin = number.trim_end_matches(|c: char| c.is_ascii_digit() || ".,".contains(c));
        // As in `<pre>`, `{code}`, `&gt;` and a log's `solver_1 |`.
        let is_margin = !margin.contains(char::is_alphabetic)
            || margin.trim_end().ends_with(['>', '}', ']', ';', '|'])
            || label_in(margin).is_some();
        let mut figures = Self {
            margin,
            column,
            percents: vec![decimal(&number[margin.len()..]).filter(|_| is_margin)?],
            change: None,
            rest: line[column + 1..].trim_start(),
        };
        while let Some((number, after)) = figures.rest.split_once('%') {
            let number = number.trim_end();
            match (
                number.strip_prefix(['+', '-']).and_then(decimal),
                decimal(number),
            ) {
                (Some(size), _) if figures.change.is_none() => {
                    figures.change = Some(if number.starts_with('-') { -size } else { size });
                }
                (_, Some(percent)) => figures.percents.push(percent),
                _ => break,
            }
            figures.rest = after.trim_start();
        }
        Some(figures)
    }
}

/// `After` in `After:`, or the file's name that `grep` puts before a line and its number.
pub fn label_in(margin: &str) -> Option<&str> {
    let label = margin
        .trim_end_matches([' ', '\t', '+', '-'])
        .strip_suffix(':')?;
    let label = label.rsplit_once(':').map_or(label, |(file, _)| file);
    Some(label).filter(|label| label.contains(char::is_alphabetic))
}

/// Where the mark before a symbol is.
pub fn level_mark(text: &str) -> Option<usize> {
    text.match_indices('[').map(|(at, _)| at).find(|&at| {
        LEVELS.iter().any(|level| text[at..].starts_with(level))
            && (at == 0 || text[..at].ends_with([' ', '\t']))
    })
}

#[derive(Default, Clone)]
pub struct ReportRow<'a> {
    pub margin: &'a str,
    /// Percent of the run in the function itself.
    pub own: f64,
    /// With its callees, where the report shows that.
    pub children: Option<f64>,
    /// As in `Figures`.
    pub change: Option<f64>,
    pub samples: Option<f64>,
    pub task: Task,
    pub object: &'a str,
    pub symbol: &'a str,
    pub is_kernel: bool,
    pub source: Option<&'a str>,
    /// What a remark such as `(before)` calls its run.
    pub caption: Option<&'static str>,
    /// Its cell in a column such as `CPU` or `Time`.
    other: &'a str,
}

/// What a table has one row for, apart from overloads and static functions of one name.
pub type Key<'a> = (Task, [&'a str; 3], Option<&'a str>);

impl<'a> ReportRow<'a> {
    pub fn parse(figures: &Figures<'a>, columns: Option<&Columns>) -> Option<Self> {
        let (percents, rest) = (&figures.percents, figures.rest);
        let (before, from_symbol) = match level_mark(rest) {
            Some(level) => (&rest[..level], &rest[level + 3..]),
            None => rest.split_at(columns?.symbol_in(rest)?),
        };
        if before
            .split_ascii_whitespace()
            .any(|word| PROSE.contains(&word))
        {
            return None;
        }
        // A group of events repeats each percentage for every event, the leader first.
        let has_children = columns.map_or(percents.len() % 2 == 0, |columns| columns.has_children);
        let mut row = Self {
            margin: figures.margin,
            own: percents[if has_children { percents.len() / 2 } else { 0 }],
            children: has_children.then_some(percents[0]),
            change: figures.change,
            is_kernel: rest[before.len()..].starts_with("[k]"),
            ..Self::default()
        };
        row.read_before_symbol(
            without_address(before),
            columns.map_or(&[], |columns| &columns.before_symbol),
        );
        let (from_symbol, remark) = split_remark(from_symbol);
        row.caption = caption(remark);
        row.read_from_symbol(from_symbol, columns.map(|columns| &*columns.after_symbol));
        (!row.symbol.is_empty()).then_some(row)
    }

    /// The percentage that perf sorts by.
    pub fn rank(&self) -> f64 {
        self.children.unwrap_or(self.own)
    }

    pub fn key(&self) -> Key<'a> {
        let cells = [self.object, self.symbol, self.other];
        (self.task.clone(), cells, self.source)
    }

    fn read_before_symbol(&mut self, text: &'a str, columns: &[Column]) {
        let spaced = cells(text);
        if spaced.len() == columns.len() {
            return columns
                .iter()
                .zip(spaced)
                .for_each(|(column, cell)| self.set(*column, cell));
        }
        // Without a header, or with the spacing lost: `[samples] [command] object`.
        let text = text.trim();
        let (text, object) = match (&spaced[..], text.find("[JIT")) {
            ([_, .., last], _) => (&text[..text.len() - last.len()], *last),
            (_, Some(at)) => text.split_at(at),
            _ => text.rsplit_once(' ').unwrap_or(("", text)),
        };
        let (first, rest) = text
            .trim()
            .split_once([' ', '\t'])
            .unwrap_or((text.trim(), ""));
        self.samples = decimal(first);
        self.set(
            Column::ThreadAndCommand,
            if self.samples.is_some() { rest } else { text }.trim(),
        );
        self.object = object;
    }

    fn read_from_symbol(&mut self, text: &'a str, columns: Option<&[Column]>) {
        let mut cells = cells(text);
        let expected = columns.unwrap_or_default();
        if cells.len() == 1 && !expected.is_empty() {
            cells = text.trim().rsplitn(expected.len() + 1, ' ').collect();
            cells.reverse();
        }
        self.symbol = cells.first().copied().unwrap_or_default();
        for (column, cell) in columns
            .unwrap_or(&[Column::SourceLine])
            .iter()
            .zip(cells.into_iter().skip(1))
        {
            self.set(*column, cell);
        }
    }

    fn set(&mut self, column: Column, cell: &'a str) {
        match column {
            Column::Samples => self.samples = decimal(cell),
            Column::Command => self.task.command = cell.into(),
            Column::ThreadAndCommand => {
                let split = cell
                    .split_once(':')
                    .and_then(|(tid, command)| Some((tid.parse().ok()?, command)));
                self.task.tid = split.map(|(tid, _)| tid);
                self.task.command = split.map_or(cell, |(_, command)| command).into();
            }
            Column::Object => self.object = cell,
            Column::SourceLine => self.source = Some(cell).filter(|cell| is_source(cell)),
            Column::Other => self.other = cell,
            Column::Period => {}
        }
    }
}

/// `forces.c:19`, `??:?` or `libm.so.6[2f3a0]`.
pub fn is_source(cell: &str) -> bool {
    let line = cell.split_once(':').map(|(_, line)| line);
    line.is_some_and(|line| line.starts_with(|c: char| c.is_ascii_digit() || c == '?'))
        || (cell.ends_with(']') && !cell.starts_with('['))
}

/// `perf report -v` puts an address and a letter before the symbol's mark.
fn without_address(text: &str) -> &str {
    match text.rsplit_once(" 0x") {
        Some((before, after))
            if after
                .split_whitespace()
                .nth(1)
                .is_some_and(|word| word.len() == 1) =>
        {
            before
        }
        _ => text,
    }
}

fn split_remark(text: &str) -> (&str, &str) {
    let mut spaces = text.match_indices(' ').map(|(at, _)| at);
    let is_remark =
        |at: &usize| *at > 0 && REMARKS.iter().any(|mark| text[*at..].starts_with(mark));
    text.split_at(spaces.find(is_remark).unwrap_or(text.len()))
}

/// Cells are two spaces or a tab apart.
pub fn cells(text: &str) -> Vec<&str> {
    let (mut cells, mut rest) = (Vec::new(), text.trim_ascii());
    while !rest.is_empty() {
        let is_gap = |pair: &[u8]| matches!(pair, [b'\t', _] | [b' ', b' ' | b'\t']);
        let end = rest.as_bytes().windows(2).position(is_gap);
        let (cell, after) = rest.split_at(end.unwrap_or(rest.len()));
        cells.push(cell);
        rest = after.trim_ascii_start();
    }
    cells
}

/// Takes off the scroll bar of perf's full-screen view.
pub fn trim_marks(line: &str) -> &str {
    line.trim_end_matches(|c: char| c.is_whitespace() || "◆▒│↑↓".contains(c))
}
