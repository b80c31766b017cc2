//! Reads `perf report --stdio`, and pastes of `perf report` and `perf top`.

use rustc_hash::FxHashMap;

use super::report_hierarchy::flatten;
use super::report_lines::{Line, report_lines};
use super::report_row::{Columns, Figures, ReportRow, level_mark};
use super::report_runs::{Report, reports};
use super::report_tables::{AS_TABLE, Parsed, ReportTable};
use super::report_tree::{Layout, Rooted};
use super::{enters_kernel, finish, point_named, source_line, unended_line};
use crate::binary::SourceFrame;
use crate::platform::command::{IDLE_TASK, is_idle_function};
use crate::profile::Profile;
use crate::read::perf::event::TimeEvent;
use crate::samples::intern::{Set, intern};
use crate::samples::{Activity, Clock, Facts, Point, PointId, Tally, Task, no_samples};
use crate::{Error, Result};

/// A wrong name for less of the run than this changes no advice.
const NOTABLE_SHARE: f64 = 5.0;

pub fn recognises(head: &str) -> bool {
    let is_of_table = |line: &Line| {
        Figures::parse(&line.text).is_some_and(|figures| ReportRow::parse(&figures, None).is_some())
            || Columns::parse(&line.text).is_some_and(|columns| columns.has_symbol)
    };
    let has = |marks: &[&str]| marks.iter().any(|mark| head.contains(mark));
    has(&["# Total Lost Samples:", "# Overhead "])
        || (has(&["[.", ".]", "[k", "[g]", "[u]", "[H]", "Symbol"])
            && report_lines(head).iter().any(is_of_table))
}

pub fn read(text: &str) -> Result<Profile> {
    let lines = flatten(report_lines(text));
    let parsed = Parsed::of(&lines)?;
    let mut profile = Profile::default();
    profile.warnings.extend(cut_warning(text, &parsed));
    profile.warnings.extend(
        parsed
            .unread
            .first()
            .map(|first| match parsed.unread.len() {
                1 => format!("Line {first} is not a whole row, and was left out."),
                count => format!(
                    "{count} lines, from line {first} on, are not whole rows, and were left out."
                ),
            }),
    );
    let reports = reports(parsed.tables)?;
    let (count, mut first_error) = (reports.len(), None);
    let mut last = String::new();
    for report in reports {
        let (label, line) = (report.label.clone(), report.tables[0].line);
        match run_of(report) {
            Ok(mut part) => {
                last = format!("`{label}`, from line {line}");
                if count > 1 {
                    part.runs[0].label = label;
                }
                profile.runs.append(&mut part.runs);
                part.warnings
                    .retain(|warning| !profile.warnings.contains(warning));
                profile.warnings.append(&mut part.warnings);
            }
            Err(error) => {
                profile
                    .warnings
                    .push(format!("The table at line {line} was left out: {error}."));
                first_error.get_or_insert(error);
            }
        }
    }
    match profile.runs.len() {
        0 if first_error.is_none() && parsed.lacks_symbols => return Err(lacks_columns()),
        0 if first_error.is_none() && (text.contains('%') || text.contains("[.]")) => {
            return Err(Error::new("no row of the table can be read").advise(AS_TABLE));
        }
        0 => return Err(first_error.unwrap_or_else(no_samples)),
        1 => {}
        runs => profile.warnings.push(format!(
            "The text was read as {runs} runs of one program, of which the latest is taken to be {last}."
        )),
    }
    Ok(profile)
}

fn lacks_columns() -> Error {
    Error::new("the report needs a Symbol column, and an Overhead or Self column").advise(AS_TABLE)
}

/// A paste can lack its last line break and its small rows, so neither alone shows a cut.
fn cut_warning(text: &str, parsed: &Parsed) -> Option<String> {
    let table = parsed.tables.last()?;
    let (last_row, _) = table.rows.last()?;
    let unended = unended_line(text).unwrap_or_default();
    let is_row = level_mark(unended).is_some();
    let start = unended.trim_start_matches([' ', '\t', '>', '+', '-', '|']);
    let is_start_of_row = start
        .split([' ', '%'])
        .next()
        .and_then(super::decimal)
        .is_some()
        && parsed.ends_in_table
        && !start.contains("%--");
    let listed = table.total();
    if is_start_of_row && !is_row && !unended.contains(last_row.symbol) {
        Some("The text is cut off inside a row, so that row and any after it are missing.".into())
    } else if table.lost_samples.is_some()
        && !text.contains("# (")
        && listed < 100.0 - NOTABLE_SHARE
    {
        Some(format!(
            "The report is cut off: perf's closing lines are missing, and its rows hold {listed:.0}% of the run."
        ))
    } else if is_row && unended.ends_with(last_row.symbol) && last_row.own >= NOTABLE_SHARE {
        Some("The last row has no line break after it. If the text was cut there, its name is incomplete.".into())
    } else {
        None
    }
}

fn run_of(report: Report) -> Result<Profile> {
    let mut tables = report.tables;
    let lost_samples = tables[0].lost_samples;
    let names: Vec<_> = tables.iter().filter_map(|table| table.event).collect();
    let event = (!names.is_empty())
        .then(|| TimeEvent::among(&names))
        .transpose()?;
    tables.retain(|table| {
        event
            .as_ref()
            .zip(table.event)
            .is_none_or(|(event, name)| event.includes(name))
    });

    let (mut tally, mut points) = (Tally::default(), Set::default());
    for table in &tables {
        table.check()?;
        table.add_to(&mut tally, &mut points);
    }
    let has_counts = tables.iter().all(|table| table.event_count.is_some());
    let is_timed = has_counts && event.as_ref().is_some_and(TimeEvent::is_clock);
    let facts = Facts {
        clock: if is_timed {
            Clock::NANOSECONDS
        } else {
            Clock::Unknown
        },
        whole_weight: Some(tables.iter().map(ReportTable::weight).sum()),
        lost_samples,
        ..event.as_ref().map(TimeEvent::facts).unwrap_or_default()
    };
    let shows_source_lines = tables
        .iter()
        .flat_map(|table| &table.rows)
        .any(|(row, _)| row.source.is_some());
    let points: Vec<_> = points.into_iter().collect();
    finish(tally, &points, facts, shows_source_lines)
}

impl ReportTable<'_> {
    fn weight(&self) -> f64 {
        self.event_count.unwrap_or(100.0)
    }

    /// Whether the rows are shares of one run's own time.
    fn check(&self) -> Result<()> {
        let (total, columns) = (self.total(), self.columns.as_ref());
        let problem = if columns.is_some_and(|columns| !columns.has_self) {
            return Err(lacks_columns());
        } else if columns.is_some_and(|columns| columns.has_branches) {
            let error = Error::new("the rows count branches, not time");
            return Err(error.advise("Write the report with `perf report --no-branch-stack`."));
        } else if self.columns.is_none()
            && self.rows.iter().any(|(row, _)| row.own > row.rank() + 1.0)
        {
            "the rows have two percentages that are not Children and Self, and no header names them"
                .into()
        } else if total == 0.0 && self.rows.iter().any(|(row, _)| row.rank() > 0.0) {
            "only callers' rows were given, whose Self is 0.00%, so nothing shows where the time is spent".into()
        } else if !ReportTable::fits(total, self.rows.len()) {
            format!(
                "the rows add up to {total:.0}%, so they include their callees or come from several reports"
            )
        } else {
            return Ok(());
        };
        Err(Error::new(problem).advise(AS_TABLE))
    }

    fn add_to(&self, tally: &mut Tally, points: &mut Set<Point>) {
        let trees = self.rows.iter().map(|(row, tree)| Rooted {
            tree,
            symbol: row.symbol,
            own: row.own,
            children: row.children,
        });
        let layout = Layout::of(trees.clone());
        // A tree names no modules, so its functions get those of their own rows.
        let mut callers: FxHashMap<&str, PointId> = FxHashMap::default();
        let has_trees = self.rows.iter().any(|(_, tree)| !tree.is_empty());
        for (row, _) in self.rows.iter().rev().filter(|_| has_trees) {
            callers.insert(
                symbol(row),
                intern(points, point_named(row.object, symbol(row), row.is_kernel)),
            );
        }
        for ((row, _), tree) in self
            .rows
            .iter()
            .zip(trees)
            .filter(|((row, _), _)| row.own > 0.0)
        {
            let (task, own) = (tally.task(task(row)), intern(points, point(row)));
            let samples = row
                .samples
                .or(self.samples.map(|samples| samples * row.own / 100.0));
            let activity = |percent: f64| Activity {
                weight: percent * self.weight() / 100.0,
                samples: samples.map_or(0.0, |samples| samples * percent / row.own),
                span: None,
            };
            let mut without_callers = row.own;
            for (chain, percent) in tree.callers(layout) {
                let entry = chain.iter().rposition(|call| enters_kernel(call.symbol));
                let chain = chain.iter().enumerate().map(|(index, call)| {
                    let unlisted = || point_named("", call.symbol, Some(index) <= entry);
                    *callers
                        .entry(call.symbol)
                        .or_insert_with(|| intern(points, unlisted()))
                });
                let stack: Vec<_> = [own].into_iter().chain(chain).collect();
                tally.add(task, &stack, activity(percent));
                without_callers -= percent;
            }
            tally.add(task, &[own], activity(without_callers.max(0.0)));
        }
    }
}

fn symbol<'a>(row: &ReportRow<'a>) -> &'a str {
    row.symbol.trim_end_matches(" (inlined)")
}

/// `perf top` shows no commands, so the idle task is known only by what it runs.
fn task(row: &ReportRow) -> Task {
    if row.task.command.is_empty() && row.is_kernel && is_idle_function(row.symbol) {
        Task {
            command: IDLE_TASK.into(),
            ..Task::default()
        }
    } else {
        row.task.clone()
    }
}

fn point(row: &ReportRow) -> Point {
    let mut point = point_named(row.object, symbol(row), row.is_kernel);
    let line = row.source.and_then(|text| source_line(text, row.object));
    point.source.extend(line.map(|line| SourceFrame {
        function: None,
        line: Some(line),
    }));
    point
}
