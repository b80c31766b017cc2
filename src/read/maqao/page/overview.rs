//! The pages about runs as a whole: `index.html`, `config.html`, `env.html` and `topology.html`.

use super::html::{HtmlTable, Page};
use crate::read::maqao::facts::{self, Facts};
use crate::read::maqao::label::unmark;
use crate::read::maqao::listing::Listing;
use crate::read::maqao::number::number;
use crate::read::maqao::table::CellRow;

/// The facts of each run. `None` when the page has none.
pub fn facts(index: &Page) -> Option<Vec<Facts>> {
    let names: Vec<_> = index
        .lines
        .iter()
        .filter_map(|line| {
            let (run, name) = line.trim().split_once(':')?;
            run_number(run).map(|_| name)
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
    tables.peek()?;
    for table in tables {
        if let [run] = &mut runs[..] {
            for pair in table.rows.iter().flat_map(|row| row.cells.chunks_exact(2)) {
                run.add(&pair[0].text, &pair[1].text);
            }
        } else {
            for_each_value(table, &mut runs, Facts::add);
        }
    }
    if let Some(variation) = variation(index) {
        runs[0].add(facts::VARIATION, &variation.to_string());
    }
    Some(runs)
}

pub fn add_configuration(runs: &mut [Facts], page: &Page) {
    for table in &page.tables {
        for_each_value(table, runs, Facts::add_setting);
    }
}

/// Gives each run the label and its value of every row, with each `same as r1` looked up.
fn for_each_value<R>(table: &HtmlTable, runs: &mut [R], mut add: impl FnMut(&mut R, &str, &str)) {
    // Runs are counted from the number that heads the first column, which can also be a name.
    let counts_from_zero = || {
        let mut texts = table.rows.iter().flat_map(CellRow::texts);
        texts.any(|text| same_as(text) == Some(0))
    };
    let heading = table.rows.first().and_then(|row| run_number(row.text(1)));
    let first = heading.filter(|_| !counts_from_zero()).unwrap_or(0);
    for row in &table.rows {
        let named = |&text: &&str| {
            let cell = row.cells[1..].get(same_as(text)?.checked_sub(first)?)?;
            Some(cell.text.as_str())
        };
        let count = runs.len();
        for (run, text) in runs.iter_mut().zip(row.texts().skip(1)) {
            let mut chain = std::iter::successors(Some(text), named).take(count);
            if let Some(value) = chain.find(|text| same_as(text).is_none()) {
                add(run, row.text(0), value);
            }
        }
    }
}

fn same_as(text: &str) -> Option<usize> {
    run_number(text.strip_prefix("same as ")?)
}

fn run_number(text: &str) -> Option<usize> {
    text.strip_prefix('r')?.parse().ok()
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
    for table in &page.tables {
        for_each_value(table, listings, |listing, name, value| {
            if !value.is_empty() {
                listing.run.context.environment.offer(name, value);
            }
        });
    }
}

/// The topology has a tree of nodes, processes and threads for each run.
pub fn add_thread_times(listings: &mut [Listing], page: &Page) {
    let trees = page.tables.iter().filter_map(|table| {
        let column = table.rows.first()?.position("Time(s)")?;
        let is_thread = |row: &&CellRow| row.depth == Some(2) && unmark(row.text(0)).0.is_some();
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
