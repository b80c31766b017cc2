//! Which of a text's tables make a run together: those of different events in one report.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::report_row::ReportRow;
use super::report_tables::ReportTable;
use super::report_tree::Tree;
use crate::read::paste::{is_earlier, put_earlier_first};
use crate::{Error, Result};

const MAX_RUNS: usize = 200;

pub struct Report<'a> {
    pub label: String,
    /// At least one.
    pub tables: Vec<ReportTable<'a>>,
}

pub fn reports<'a>(tables: Vec<ReportTable<'a>>) -> Result<Vec<Report<'a>>> {
    let mut runs: Vec<Vec<ReportTable>> = Vec::new();
    // `perf diff` gives two runs for each of its events.
    let mut width = 0;
    for table in without_repeats(tables) {
        let start = runs.len() - width;
        let is_new_event = |run: &Vec<ReportTable>| {
            run.iter()
                .all(|earlier| earlier.event.is_some() && earlier.event != table.event)
        };
        let is_adjacent = !table.follows_prose && table.lost_samples.is_none();
        let adds_event = is_adjacent && runs.last().is_some_and(is_new_event);
        // `perf top --stdio` prints screen after screen, and the last has them all.
        let is_next_screen =
            is_adjacent && table.is_screen && runs.last().is_some_and(|run| run[0].is_screen);
        let sides = if !table.sides.is_empty() {
            let shares = |at| table.side_shares.iter().map(move |row: &Vec<f64>| row[at]);
            let labels = table.sides.iter().enumerate();
            labels
                .map(|(at, label)| side(&table, label, shares(at)))
                .collect()
        } else if table.is_diff() {
            sides_of_diff(table)?
        } else {
            vec![table]
        };
        if adds_event && sides.len() == width && runs[start].len() < MAX_RUNS {
            runs[start..]
                .iter_mut()
                .zip(sides)
                .for_each(|(run, side)| run.push(side));
            continue;
        }
        if is_next_screen {
            runs.truncate(start);
        }
        width = sides.len();
        runs.extend(sides.into_iter().map(|side| vec![side]));
        if runs.len() > MAX_RUNS {
            let error = Error::new(format!("the text holds more than {MAX_RUNS} tables"));
            return Err(error.advise("Give only those of the runs to compare."));
        }
    }
    put_in_order(&mut runs);
    let labels: FxHashSet<_> = runs.iter().filter_map(|run| run[0].label).collect();
    let are_labelled = labels.len() == runs.len();
    let report = |(tables, number): (Vec<ReportTable<'a>>, usize)| Report {
        label: match tables[0].label {
            Some(label) if are_labelled => label.into(),
            _ => format!("run {number}"),
        },
        tables,
    };
    Ok(runs.into_iter().zip(1..).map(report).collect())
}

/// What is quoted was written earlier, but captions have the last word.
fn put_in_order(runs: &mut [Vec<ReportTable>]) {
    // Beside another run at its depth, a caption orders only those two.
    let is_alone = |quotes| runs.iter().filter(|run| run[0].quotes == quotes).count() == 1;
    let is_quoted_later = |table: &ReportTable| {
        table.quotes > 0 && table.label.is_some_and(|it| !is_earlier(it)) && is_alone(table.quotes)
    };
    if !runs.iter().any(|run| is_quoted_later(&run[0])) {
        runs.sort_by_key(|run| Reverse(run[0].quotes));
    }
    put_earlier_first(runs, |run| run[0].label);
}

/// An answer quotes rows of a table that the message has already shown.
fn without_repeats<'a>(mut tables: Vec<ReportTable<'a>>) -> Vec<ReportTable<'a>> {
    let mut first_quotes = rustc_hash::FxHashMap::default();
    if tables.iter().any(|table| table.quotes > 0) {
        tables.retain(|table| {
            let is_repeat = |row: &&(ReportRow<'a>, _)| {
                let (row, _) = row;
                *first_quotes
                    .entry((row.key(), row.own.to_bits()))
                    .or_insert(table.quotes)
                    != table.quotes
            };
            table.rows.iter().filter(is_repeat).count() < table.rows.len()
        });
    }
    tables
}

/// A row of `perf diff` has the baseline's share, the change, or both. Without a change, the
/// function is gone; with only a change, it is new.
fn sides_of_diff(table: ReportTable<'_>) -> Result<Vec<ReportTable<'_>>> {
    let has_more_figures =
        |(row, _): &(ReportRow, _)| row.task.command.contains('%') || row.object.contains('%');
    if table
        .columns
        .as_ref()
        .is_some_and(|columns| !columns.has_one_delta)
        || table.rows.iter().any(has_more_figures)
    {
        let error = Error::new("this `perf diff` does not give the shares of two recordings");
        return Err(
            error.advise("Give the recordings themselves, or a plain `perf diff` of two of them.")
        );
    }
    let rows = || table.rows.iter().map(|(row, _)| row);
    let before = rows().map(|row| if is_new(row) { 0.0 } else { row.own });
    let after = rows().map(|row| match row.change {
        Some(change) => row.own + change,
        None if is_new(row) => row.own,
        None => 0.0,
    });
    Ok(vec![
        side(&table, "before", before),
        side(&table, "after", after),
    ])
}

/// One run of a table that holds several, with a share for each row.
fn side<'a>(
    table: &ReportTable<'a>,
    label: &'static str,
    shares: impl Iterator<Item = f64>,
) -> ReportTable<'a> {
    let rows = table.rows.iter().zip(shares).map(|((row, _), share)| {
        let mut row = row.clone();
        row.own = share.max(0.0);
        (row, Tree::default())
    });
    let mut side = ReportTable::default();
    (side.line, side.quotes, side.event) = (table.line, table.quotes, table.event);
    (side.label, side.rows) = (Some(label), rows.collect());
    side
}

fn is_new(row: &ReportRow) -> bool {
    row.change.is_none() && row.margin.ends_with('+')
}
