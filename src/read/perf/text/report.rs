//! Reads `perf report --stdio`, and pastes of `perf report` and `perf top`.

use rustc_hash::FxHashMap;

use super::report_row::{Columns, Row, trim_marks};
use super::report_tree::{Layout, Rooted, Tree};
use super::{decimal, enters_kernel, finish, point_named, source_line};
use crate::binary::SourceFrame;
use crate::profile::Profile;
use crate::read::perf::event::TimeEvent;
use crate::samples::intern::{Set, intern};
use crate::samples::{Activity, Clock, Facts, Point, PointId, Tally};
use crate::{Error, Result};

const AS_TABLE: &str =
    "Write the report with `perf report --stdio --no-children`, or give the perf.data file.";
/// Rounding alone never takes a table's rows this far past 100%.
const MAX_TOTAL: f64 = 120.0;

pub fn recognises(head: &str, lines: &[&str]) -> bool {
    lines.iter().any(|line| Row::parse(line, None).is_some())
        || head.contains("# Total Lost Samples:")
        || head.contains("# Overhead ")
}

/// One event's table.
#[derive(Default)]
struct Table<'a> {
    event: Option<&'a str>,
    samples: Option<f64>,
    /// The sum of the samples' periods.
    event_count: Option<f64>,
    columns: Option<Columns>,
    rows: Vec<(Row<'a>, Tree<'a>)>,
}

pub fn read(text: &str) -> Result<Profile> {
    let (mut tables, lost_samples) = parse(text);
    if tables
        .iter()
        .filter_map(|table| table.columns.as_ref())
        .any(|columns| !columns.has_symbol || !columns.has_self)
    {
        return Err(
            Error::new("the report needs a Symbol column, and an Overhead or Self column")
                .advise(AS_TABLE),
        );
    }
    tables.retain(|table| !table.rows.is_empty());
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
        table.add_to(&mut tally, &mut points)?;
    }
    let has_counts = tables.iter().all(|table| table.event_count.is_some());
    let is_timed = has_counts && event.as_ref().is_some_and(TimeEvent::is_clock);
    let facts = Facts {
        clock: if is_timed {
            Clock::NANOSECONDS
        } else {
            Clock::Unknown
        },
        whole_weight: Some(tables.iter().map(Table::weight).sum()),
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

/// The tables, and the number of lost samples.
fn parse(text: &str) -> (Vec<Table<'_>>, Option<f64>) {
    let (mut tables, mut table, mut lost) = (Vec::new(), Table::default(), None);
    for line in super::lines(text).map(trim_marks) {
        let label = line.trim_start_matches(['#', ' ', '\t']);
        if let Some(row) = Row::parse(line, table.columns.as_ref()) {
            table.rows.push((row, Tree::default()));
        } else if let Some(count) = label.strip_prefix("Total Lost Samples:") {
            lost = decimal(count.trim());
        } else if let Some(title) = label.strip_prefix("Samples:") {
            tables.push(std::mem::replace(&mut table, Table::titled(title)));
        } else if label.starts_with("Event count") {
            table.event_count = event_count(label);
        } else if label.contains("PerfTop:") {
            // `perf top --stdio` prints screen after screen, and the last has them all.
            table = Table::default();
        } else if let Some(columns) = Columns::parse(line).filter(|_| table.rows.is_empty()) {
            table.columns = Some(columns);
        } else if let Some((_, tree)) = table.rows.last_mut() {
            tree.add_line(line);
        }
    }
    tables.push(table);
    (tables, lost)
}

fn event_count(text: &str) -> Option<f64> {
    let (_, count) = text.split_once("(approx.):")?;
    decimal(count.split_whitespace().next()?).filter(|count| *count > 0.0)
}

impl<'a> Table<'a> {
    /// From ` 1K of event 'cycles'`. `perf top` adds a frequency, and lets its counts decay.
    fn titled(title: &'a str) -> Self {
        let count = title.split_whitespace().next().unwrap_or_default();
        let units = [("K", 1e3), ("M", 1e6), ("G", 1e9), ("", 1.0)];
        // Of `anon group { a, b }`, the first column is read, which is the leader's.
        let leader = |events: &'a str| events.rsplit("{ ").next()?.split(", ").next();
        Self {
            event: title.split('\'').nth(1).and_then(leader),
            samples: units
                .iter()
                .find_map(|(unit, size)| Some(decimal(count.strip_suffix(unit)?)? * size)),
            event_count: event_count(title).filter(|_| !title.contains(" drop:")),
            ..Self::default()
        }
    }

    fn weight(&self) -> f64 {
        self.event_count.unwrap_or(100.0)
    }

    fn add_to(&self, tally: &mut Tally, points: &mut Set<Point>) -> Result<()> {
        let total: f64 = self.rows.iter().map(|(row, _)| row.own).sum();
        if total > MAX_TOTAL {
            let message = format!(
                "the rows add up to {total:.0}%, so they include their callees or come from several reports"
            );
            return Err(Error::new(message).advise(AS_TABLE));
        }
        let trees = self.rows.iter().map(|(row, tree)| Rooted {
            tree,
            symbol: row.symbol,
            own: row.own,
            children: row.children,
        });
        let layout = Layout::of(trees.clone());
        // A tree names no modules, so its functions get those of their own rows.
        let mut callers: FxHashMap<&str, PointId> = FxHashMap::default();
        for (row, _) in self.rows.iter().rev() {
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
            let (task, own) = (tally.task(row.task.clone()), intern(points, point(row)));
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
        Ok(())
    }
}

fn symbol<'a>(row: &Row<'a>) -> &'a str {
    row.symbol.trim_end_matches(" (inlined)")
}

fn point(row: &Row) -> Point {
    let mut point = point_named(row.object, symbol(row), row.is_kernel);
    let line = row.source.and_then(|text| source_line(text, row.object));
    point.source.extend(line.map(|line| SourceFrame {
        function: None,
        line: Some(line),
    }));
    point
}
