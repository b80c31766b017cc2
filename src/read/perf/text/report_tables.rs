//! Finds the tables among the lines of a report or of a message that holds some.
//!
//! A title, a header or prose always ends a table. An empty line, or a row that is out of order,
//! ends it only if the rows that follow cannot belong to it.

use std::mem::take;

use rustc_hash::FxHashSet;

use super::decimal;
use super::report_lines::Line;
use super::report_row::{Columns, Figures, ReportRow, label_in, level_mark};
use super::report_titles::Titles;
use super::report_tree::Tree;
use crate::read::paste::caption;
use crate::{Error, Result};

pub const AS_TABLE: &str =
    "Write the report with `perf report --stdio --no-children`, or give the perf.data file.";

/// One event's table.
#[derive(Default)]
pub struct ReportTable<'a> {
    /// That of its first row.
    pub line: usize,
    pub quotes: usize,
    pub label: Option<&'static str>,
    pub event: Option<&'a str>,
    pub samples: Option<f64>,
    /// The sum of the samples' periods.
    pub event_count: Option<f64>,
    /// perf states this once, above the first table of a report.
    pub lost_samples: Option<f64>,
    /// Whether it is a screen of `perf top --stdio`.
    pub is_screen: bool,
    pub follows_prose: bool,
    pub columns: Option<Columns>,
    pub rows: Vec<(ReportRow<'a>, Tree<'a>)>,
    /// Where runs stand side by side: their names, and each row's percentages.
    pub sides: Vec<&'static str>,
    pub side_shares: Vec<Vec<f64>>,
    /// Whether its rows may be more of the table before.
    may_continue: bool,
}

impl<'a> ReportTable<'a> {
    pub fn total(&self) -> f64 {
        self.rows.iter().map(|(row, _)| row.own).sum()
    }

    /// Whether rounding explains all that `total` has beyond 100%.
    pub fn fits(total: f64, rows: usize) -> bool {
        total <= 102.0 + 0.005 * rows as f64
    }

    pub fn is_diff(&self) -> bool {
        self.columns.as_ref().is_some_and(|columns| columns.is_diff)
            || self.rows.iter().any(|(row, _)| row.change.is_some())
    }

    /// From ` 1K of event 'cycles'`. `perf top` adds a frequency, and lets its counts decay.
    fn read_title(&mut self, title: &'a str) {
        let count = title.split_whitespace().next().unwrap_or_default();
        let units = [("K", 1e3), ("M", 1e6), ("G", 1e9), ("", 1.0)];
        // Of `anon group { a, b }`, the first column is read, which is the leader's.
        let leader = |events: &'a str| events.rsplit("{ ").next()?.split(", ").next();
        self.event = title.split('\'').nth(1).and_then(leader);
        self.samples = units
            .iter()
            .find_map(|(unit, size)| Some(decimal(count.strip_suffix(unit)?)? * size));
        self.event_count = event_count(title).filter(|_| !title.contains(" drop:"));
    }
}

fn event_count(text: &str) -> Option<f64> {
    let (_, count) = text.split_once("(approx.):")?;
    decimal(count.split_whitespace().next()?).filter(|count| *count > 0.0)
}

/// The strongest break since the last row.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    Blank,
    /// Prose that is quoted less than the row, as an answer in the middle of a table is.
    Reply,
    Heading,
}

/// How the last row was laid out.
struct Shape<'a> {
    rank: f64,
    percents: usize,
    indent: usize,
    column: usize,
    label: Option<&'a str>,
    gap: Gap,
    has_tree: bool,
}

#[derive(Default)]
pub struct Parsed<'a> {
    /// None is empty.
    pub tables: Vec<ReportTable<'a>>,
    /// The numbers of lines that have only some parts of a row.
    pub unread: Vec<usize>,
    /// Whether a header names no Symbol column.
    pub lacks_symbols: bool,
    pub ends_in_table: bool,
}

#[derive(Default)]
struct Parser<'a> {
    parsed: Parsed<'a>,
    /// What has been said of the table to come.
    next: ReportTable<'a>,
    columns: Option<Columns>,
    /// In place of `columns`, until the next heading.
    titles: Option<Titles>,
    last: Option<Shape<'a>>,
    gap: Gap,
    /// Call trees have empty lines between their rows.
    has_trees: bool,
}

impl<'a> Parsed<'a> {
    pub fn of(lines: &'a [Line]) -> Result<Self> {
        let mut parser = Parser::default();
        if is_patch(lines) {
            for (other_side, label) in [('+', "before"), ('-', "after")] {
                parser.heading(label);
                for line in lines
                    .iter()
                    .filter(|line| !line.text.trim_start().starts_with(other_side))
                {
                    parser.add(line)?;
                }
            }
        } else {
            lines.iter().try_for_each(|line| parser.add(line))?;
        }
        Ok(Self {
            tables: joined(parser.parsed.tables),
            ends_in_table: parser.gap <= Gap::Blank,
            ..parser.parsed
        })
    }
}

/// Whether `-` and `+` mark two versions of a row. In perf's own view, a call tree follows a `-`.
fn is_patch(lines: &[Line]) -> bool {
    let mut removed = FxHashSet::default();
    let mut from_first_mark = lines
        .iter()
        .skip_while(|line| !line.text.trim_start().starts_with('-'));
    from_first_mark.any(|line| {
        let row = Figures::parse(&line.text).and_then(|figures| ReportRow::parse(&figures, None));
        match row.filter(|_| !line.is_nested) {
            Some(row) if row.margin.trim() == "+" => return removed.contains(row.symbol),
            Some(row) if row.margin.trim() == "-" => _ = removed.insert(row.symbol),
            None if !line.text.starts_with(['+', '-']) => removed = FxHashSet::default(),
            _ => {}
        }
        false
    })
}

impl<'a> Parser<'a> {
    fn add(&mut self, line: &'a Line) -> Result<()> {
        let text = &*line.text;
        let words = text.trim_start_matches(|c: char| !c.is_alphabetic());
        let figures = Figures::parse(text);
        if let Some(figures) = &figures
            && self.add_row(line, figures)?
        {
            return Ok(());
        }
        if let Some(count) = words.strip_prefix("Total Lost Samples:") {
            self.next.lost_samples = decimal(count.trim());
        } else if let Some(title) = (words.strip_prefix("Samples:")).or_else(|| {
            words
                .strip_prefix("Event")
                .filter(|name| name.starts_with(" '"))
        }) {
            self.next.read_title(title);
            self.columns = None;
        } else if words.starts_with("Event count") {
            self.next.event_count = event_count(words);
        } else if words.starts_with("PerfTop:") {
            self.next.is_screen = true;
        } else if let Some(titles) = (figures.is_none() && !self.is_below_row(text))
            .then(|| Titles::parse(text, line.number))
            .flatten()
        {
            self.heading("");
            (self.columns, self.titles) = (None, Some(titles));
        } else if let Some(columns) = Columns::parse(text) {
            self.titles = None;
            self.parsed.lacks_symbols |= !columns.has_symbol;
            self.columns = Some(columns);
        } else {
            self.add_other(line, figures.is_some());
            return Ok(());
        }
        self.gap = Gap::Heading;
        self.last = None;
        Ok(())
    }

    /// As the lines of a call tree are, whose names can have any words.
    fn is_below_row(&self, text: &str) -> bool {
        self.gap == Gap::None && (self.last.as_ref()).is_some_and(|last| indent(text) > last.indent)
    }

    /// `false` when the line is no row.
    fn add_row(&mut self, line: &'a Line, figures: &Figures<'a>) -> Result<bool> {
        let percents = figures.percents.len();
        let is_unlike = self
            .last
            .as_ref()
            .is_some_and(|last| last.percents != percents);
        let titles = (self.titles.as_ref()).filter(|titles| !titles.is_beside_the_point(percents));
        let columns = titles.map(|titles| &titles.columns);
        let columns = columns.or(self.columns.as_ref().filter(|_| !is_unlike));
        let Some(row) = ReportRow::parse(figures, columns) else {
            return Ok(false);
        };
        let sides = titles
            .map(|titles| titles.runs_for(percents, line.number))
            .transpose()?;
        if holds_another_row(figures.rest) {
            return Err(side_by_side(line, "holds several rows"));
        }
        if ["->", "=>", "→"]
            .iter()
            .any(|arrow| figures.rest.starts_with(arrow))
        {
            return Err(side_by_side(line, "holds the figures of two runs"));
        }
        if is_unlike {
            self.columns = None;
        }
        // Beside only one row of a table, `<-- new` is about that row.
        let has_labels = self.last.as_ref().is_none_or(|last| last.label.is_some());
        let label = label_in(figures.margin).or(row.caption.filter(|_| has_labels));
        let label = label.filter(|_| sides.is_none());
        if let Some(label) =
            label.filter(|_| self.last.as_ref().is_none_or(|last| last.label != label))
        {
            self.heading(label);
        }
        let gap = take(&mut self.gap);
        let table = self.parsed.tables.last();
        let (may_end, ends) = match self.last.as_ref().zip(table) {
            Some((last, table))
                if gap < Gap::Heading && !is_unlike && table.quotes == line.quotes =>
            {
                let rises = row.rank() > last.rank && !line.is_nested;
                let is_apart = gap == Gap::Reply
                    || (gap == Gap::Blank && last.gap != Gap::Blank && !self.has_trees);
                // `perf diff` sorts by the change.
                let is_diff = self.columns.as_ref().is_some_and(|columns| columns.is_diff);
                (rises || is_apart, rises && is_apart && !is_diff)
            }
            _ => (true, true),
        };
        if may_end {
            // A table with no title of its own most likely counts what the one before it did.
            let event = self.next.event.or(table.and_then(|table| table.event));
            self.parsed.tables.push(ReportTable {
                line: line.number,
                quotes: line.quotes,
                event,
                columns: self.columns.clone(),
                may_continue: !ends,
                ..take(&mut self.next)
            });
            self.has_trees &= !ends;
        }
        self.last = Some(Shape {
            rank: row.rank(),
            percents,
            indent: indent(&line.text),
            column: figures.column,
            label,
            // That before a table says nothing of how its rows are spaced.
            gap: if ends { Gap::None } else { gap },
            has_tree: false,
        });
        if let Some(table) = self.parsed.tables.last_mut() {
            table.rows.push((row, Tree::default()));
            if let Some(sides) = sides {
                table.sides = sides;
                table.side_shares.push(figures.percents.clone());
            }
        }
        Ok(true)
    }

    fn add_other(&mut self, line: &'a Line, has_figures: bool) {
        // A patch marks the lines of call trees too.
        let text = line.text.strip_prefix(['+', '-']).unwrap_or(&line.text);
        let start = text.trim_start();
        let is_of_row = |at| at == indent(text) || has_figures || text[..at].contains("%  ");
        if level_mark(text).is_some_and(is_of_row) {
            return self.parsed.unread.push(line.number);
        }
        let table = self.parsed.tables.last_mut();
        let is_reply = table
            .as_ref()
            .is_some_and(|table| line.quotes < table.quotes);
        let is_in_tree = |last: &&mut Shape| {
            let is_attached =
                self.gap == Gap::None && (last.has_tree || indent(text) > last.indent);
            // As `30% faster now` is.
            let is_caption = indent(text) <= last.indent
                && !is_folded_chain(start, self.gap)
                && start.starts_with(|c: char| c.is_ascii_digit())
                && start.contains(char::is_alphabetic);
            !start.is_empty()
                && self.gap <= Gap::Blank
                && !is_reply
                && !start.starts_with(['#', '`'])
                && !start.ends_with(':')
                && (is_attached
                    || has_figures && !is_caption
                    || start.starts_with('|')
                    || indent(text) > last.column)
        };
        if is_omission(start) {
        } else if let Some(last) = self.last.as_mut().filter(is_in_tree)
            && let Some((_, tree)) = table.and_then(|table| table.rows.last_mut())
        {
            tree.add_line(text);
            self.gap = Gap::None;
            (last.has_tree, self.has_trees) = (true, true);
        } else if !start.contains(char::is_alphanumeric) && !start.starts_with("```") {
            self.gap = self.gap.max(Gap::Blank);
        } else if is_reply {
            self.gap = self.gap.max(Gap::Reply);
            self.next.label = caption(start).or(self.next.label);
        } else {
            self.heading(start);
            if self.columns.is_none() && !has_figures {
                self.titles = Titles::in_heading(start, line.number);
            }
        }
    }

    fn heading(&mut self, text: &str) {
        (self.gap, self.titles) = (Gap::Heading, None);
        // perf's own comments stand between the tables of one report.
        self.next.follows_prose |= !text.starts_with('#');
        self.next.label = caption(text).or(self.next.label);
    }
}

/// `30.00% main;step`, which has perf's two decimals. A chain of one function follows its row directly.
fn is_folded_chain(line: &str, gap: Gap) -> bool {
    line.split_once("% ").is_some_and(|(number, chain)| {
        let decimals = number.split_once(['.', ',']).map(|(_, rest)| rest.len());
        decimals == Some(2) && (gap == Gap::None || chain.contains(';'))
    })
}

fn side_by_side(line: &Line, problem: &str) -> Error {
    Error::new(format!("line {} {problem}", line.number))
        .advise("Give each row a line, and put tables that stand side by side one below the other.")
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// `...`, `[snip]`, or the `@@` line of a patch.
fn is_omission(line: &str) -> bool {
    let inner = line.trim_matches(['[', ']', '<', '>', '(', ')', ' ', '.', '…', '-']);
    line.starts_with("@@")
        || (inner.is_empty() && line.contains(['.', '…']))
        || ["snip", "cut", "skipped", "omitted"]
            .iter()
            .any(|word| inner.eq_ignore_ascii_case(word))
}

fn holds_another_row(cells: &str) -> bool {
    let after_symbol = level_mark(cells).and_then(|at| cells[at..].split_once('%'));
    after_symbol.is_some_and(|(_, rest)| level_mark(rest).is_some())
}

/// Joins the parts of each table: those that repeat none of its rows and fit in its 100%.
fn joined(parts: Vec<ReportTable<'_>>) -> Vec<ReportTable<'_>> {
    if parts.len() < 2 {
        return parts;
    }
    let mut tables: Vec<ReportTable> = Vec::new();
    let (mut keys, mut total, mut is_diff) = (FxHashSet::default(), 0.0, false);
    for mut part in parts {
        let part_keys: Vec<_> = part.rows.iter().map(|(row, _)| row.key()).collect();
        let belongs = |table: &&mut ReportTable| {
            let fits = ReportTable::fits(total + part.total(), table.rows.len() + part.rows.len());
            part.may_continue
                && (is_diff
                    || part.is_diff()
                    || (fits && !part_keys.iter().any(|key| keys.contains(key))))
        };
        if let Some(table) = tables.last_mut().filter(belongs) {
            (total, is_diff) = (total + part.total(), is_diff || part.is_diff());
            table.rows.append(&mut part.rows);
            table.side_shares.append(&mut part.side_shares);
        } else {
            (keys, total, is_diff) = (FxHashSet::default(), part.total(), part.is_diff());
            tables.push(part);
        }
        keys.extend(part_keys);
    }
    tables
}
