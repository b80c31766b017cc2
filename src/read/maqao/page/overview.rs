//! The pages about runs as a whole: `index.html`, `env.html` and `topology.html`.

use super::html::Page;
use crate::read::maqao::facts::{self, Facts};
use crate::read::maqao::label::unmark;
use crate::read::maqao::listing::Listing;
use crate::read::maqao::number::number;
use crate::read::maqao::table::Row;

/// The facts of each run. `None` when the page has none.
pub fn facts(index: &Page) -> Option<Vec<Facts>> {
    let names: Vec<_> = index
        .lines
        .iter()
        .filter_map(|line| {
            let (number, name) = line.trim().strip_prefix('r')?.split_once(": ")?;
            number.parse::<usize>().is_ok().then_some(name)
        })
        .collect();
    let mut runs = vec![Facts::default(); names.len().max(1)];
    for (run, name) in runs.iter_mut().zip(names) {
        run.add(facts::RUN_NAME, name);
    }
    let is_wanted = |id: &str| ["_tab_global_metrics", "_OV_exp_summary"].contains(&id);
    let mut tables = index
        .tables
        .iter()
        .filter(|table| is_wanted(&table.id))
        .peekable();
    tables.peek().filter(|_| index.cut_at.is_none())?;
    for row in tables.flat_map(|table| &table.rows) {
        if let [run] = &mut runs[..] {
            for pair in row.cells.chunks_exact(2) {
                run.add(&pair[0].text, &pair[1].text);
            }
        } else {
            for (run, value) in runs.iter_mut().zip(values_by_run(row)) {
                run.add(row.text(0), value);
            }
        }
    }
    if let Some(variation) = variation(index) {
        runs[0].add(facts::VARIATION, &variation.to_string());
    }
    Some(runs)
}

/// The cells after the label, with each `same as r0` looked up.
fn values_by_run(row: &Row) -> Vec<&str> {
    let mut values: Vec<&str> = Vec::new();
    for text in row.texts().skip(1) {
        let other = text
            .strip_prefix("same as r")
            .and_then(|run| run.parse::<usize>().ok());
        values.push(
            other
                .and_then(|run| values.get(run).copied())
                .unwrap_or(text),
        );
    }
    values
}

/// A stability report has a table of statistics for each metric, that of the total time first.
fn variation(index: &Page) -> Option<f64> {
    let (titles, values) = index
        .tables
        .iter()
        .find_map(|table| match &table.rows[..] {
            [titles, values] if titles.text(0) == "min" => Some((titles, values)),
            _ => None,
        })?;
    let value = |title| number(values.text(titles.position(title)?));
    Some(facts::variation(
        value("min")?,
        value("med")?,
        value("max")?,
    ))
}

pub fn add_environment(listings: &mut [Listing], page: &Page) {
    for row in page.tables.iter().flat_map(|table| &table.rows) {
        let values = listings.iter_mut().zip(values_by_run(row));
        for (listing, value) in values.filter(|(_, value)| !value.is_empty()) {
            listing.run.context.environment.offer(row.text(0), value);
        }
    }
}

/// The topology has a tree of nodes, processes and threads for each run.
pub fn add_thread_times(listings: &mut [Listing], page: &Page) {
    let trees = page.tables.iter().filter_map(|table| {
        let column = table.rows.first()?.position("Time(s)")?;
        let is_thread = |row: &&Row| row.depth == Some(2) && unmark(row.text(0)).0.is_some();
        let threads = table.rows.iter().filter(is_thread);
        Some(threads.filter_map(|row| number(row.text(column))).collect())
    });
    let trees: Vec<Vec<f64>> = trees.collect();
    if trees.len() == listings.len() {
        for (listing, seconds) in listings.iter_mut().zip(trees) {
            facts::apply_thread_times(&mut listing.run, &seconds);
        }
    }
}
