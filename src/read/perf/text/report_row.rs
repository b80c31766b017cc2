//! A row of `perf report` or `perf top`, with or without the header above it:
//!
//! `+   57,53%   0,07%   135   16866:dust_drift   libm.so.6   [.] exp   e_exp.c:54  ▒`

use super::decimal;
use crate::samples::Task;

/// The marks before a symbol: user, kernel, and those of virtual machines.
const LEVELS: [&str; 5] = ["[.]", "[k]", "[g]", "[u]", "[H]"];

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Samples,
    Command,
    ThreadAndCommand,
    Object,
    SourceLine,
    Other,
}

/// The columns after the percentages.
#[derive(Default)]
pub struct Columns {
    before_symbol: Vec<Column>,
    after_symbol: Vec<Column>,
    pub has_symbol: bool,
    pub has_children: bool,
    pub has_self: bool,
}

impl Columns {
    pub fn parse(line: &str) -> Option<Self> {
        let line = trim_marks(line).trim_start_matches(['#', ' ', '\t']);
        if !matches!(
            line.split_whitespace().next()?,
            "Overhead" | "Children" | "Self"
        ) {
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
                "Shared" | "sys" | "usr" => {}
                "Samples" => side.push(Column::Samples),
                "Command" => side.push(Column::Command),
                "Pid:Command" | "Tid:Command" => side.push(Column::ThreadAndCommand),
                "Object" => side.push(Column::Object),
                "Source:Line" => side.push(Column::SourceLine),
                _ => side.push(Column::Other),
            }
        }
        Some(columns)
    }
}

#[derive(Default)]
pub struct Row<'a> {
    /// Percent of the run in the function itself.
    pub own: f64,
    /// With its callees, where the report shows that.
    pub children: Option<f64>,
    pub samples: Option<f64>,
    pub task: Task,
    pub object: &'a str,
    pub symbol: &'a str,
    pub is_kernel: bool,
    pub source: Option<&'a str>,
}

impl<'a> Row<'a> {
    pub fn parse(line: &'a str, columns: Option<&Columns>) -> Option<Self> {
        let mut rest = trim_marks(line).trim_start_matches(['+', '-', ' ', '\t']);
        let mut percents = Vec::new();
        while let Some((percent, after)) = rest
            .split_once('%')
            .and_then(|(number, after)| Some((decimal(number.trim_end())?, after)))
        {
            percents.push(percent);
            rest = after.trim_start();
        }
        let first = *percents.first()?;
        let level = rest
            .match_indices('[')
            .map(|(at, _)| at)
            .find(|&at| LEVELS.iter().any(|level| rest[at..].starts_with(level)))?;
        // A group of events repeats each percentage for every event, the leader first.
        let has_children = columns.map_or(percents.len() > 1, |columns| columns.has_children);
        let mut row = Self {
            own: if has_children {
                percents[percents.len() / 2]
            } else {
                first
            },
            children: has_children.then_some(first),
            is_kernel: rest[level..].starts_with("[k]"),
            ..Self::default()
        };
        row.read_before_symbol(
            &rest[..level],
            columns.map_or(&[], |columns| &columns.before_symbol),
        );
        row.read_from_symbol(
            &rest[level + 3..],
            columns.map(|columns| &*columns.after_symbol),
        );
        Some(row)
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
            Column::SourceLine => self.source = Some(cell).filter(|cell| cell.contains([':', '['])),
            Column::Other => {}
        }
    }
}

/// Cells are two spaces or a tab apart.
fn cells(text: &str) -> Vec<&str> {
    let cells = text
        .split("  ")
        .flat_map(|cell| cell.split('\t'))
        .map(str::trim);
    cells.filter(|cell| !cell.is_empty()).collect()
}

/// Takes off the scroll bar of perf's full-screen view.
pub fn trim_marks(line: &str) -> &str {
    line.trim_end_matches(|c: char| c.is_whitespace() || "◆▒│↑↓".contains(c))
}
