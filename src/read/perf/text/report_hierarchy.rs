//! Turns the groups of `perf report --hierarchy` into the cells of flat rows.
//!
//! ```text
//! 100.00%        app
//!     77.87%        libm.so.6
//!        77.87%        [.] sin      becomes      77.87%  app  libm.so.6  [.] sin
//! ```

use super::decimal;
use super::report_lines::Line;
use super::report_row::{Columns, Figures, is_source, level_mark};
use crate::platform::module::{is_library, module_name};
use crate::profile::Node;

/// perf is rarely given more than four keys.
const MAX_LEVELS: usize = 16;

struct Group {
    column: usize,
    percent: f64,
    name: String,
}

pub fn flatten(lines: Vec<Line<'_>>) -> Vec<Line<'_>> {
    let mut flat: Vec<Line> = Vec::with_capacity(lines.len());
    let mut groups: Vec<Group> = Vec::new();
    // Unknown in a paste without a header.
    let mut is_hierarchy = None;
    // The last row's place in `flat`, its column and its percentage.
    let mut last_row: Option<(usize, usize, f64)> = None;
    // The call tree of a part of a row, such as one source line, is not the row's.
    let mut is_below_part = false;
    for mut line in lines {
        if let Some(columns) = Columns::parse(&line.text) {
            (is_hierarchy, last_row) = (Some(columns.is_hierarchy), None);
            groups.clear();
            is_below_part = false;
        }
        // A call tree has at most one space after its percentages.
        let figures = (is_hierarchy != Some(false)).then(|| Figures::parse(&line.text));
        let figures = figures
            .flatten()
            .filter(|figures| line.text[figures.column..].starts_with("%  "));
        let Some(figures) = figures else {
            if !(is_below_part && line.text.starts_with("  ")) {
                flat.push(line);
            }
            continue;
        };
        let name = without_count(figures.rest);
        let group = Group {
            column: figures.column,
            percent: figures.percents[0],
            name: name.to_owned(),
        };
        let is_row = level_mark(name).is_some();
        let above = last_row.filter(|(_, column, _)| !is_row && *column < group.column);
        is_below_part = false;
        if let Some((row, _, percent)) = above.filter(|_| is_hierarchy.is_some()) {
            // The symbol is not the last key.
            is_below_part = percent != group.percent;
            if !is_below_part && !is_source(name) {
                flat[row].text = format!("{}  {name}", flat[row].text).into();
            }
            continue;
        }
        let starts_again = groups.first().is_some_and(|root| {
            root.column >= group.column && (root.percent < group.percent || root.name == name)
        });
        if starts_again && !is_row {
            flat.push(Line::separator(&line));
        }
        groups.retain(|outer| outer.column < group.column && outer.percent >= group.percent);
        // A folded library still says what its time is spent on.
        let is_folded = figures.margin.contains('+')
            && (is_hierarchy.is_some() || !groups.is_empty())
            && (is_library(name) || module_name(name) == Node::KERNEL);
        let is_leaf = level_mark(name) == Some(0) && !groups.is_empty();
        if is_leaf || (is_folded && !is_row) {
            let start = &line.text[..line.text.len() - name.len()];
            let cells: String = groups
                .iter()
                .map(|outer| format!("{}  ", outer.name))
                .collect();
            let symbol = if is_row { "" } else { "  [.] [unknown]" };
            line.text = format!("{start}{cells}{name}{symbol}").into();
            line.is_nested = true;
        } else if !is_row {
            last_row = None;
            groups.truncate(MAX_LEVELS);
            groups.push(group);
            continue;
        }
        last_row = is_row.then_some((flat.len(), group.column, group.percent));
        flat.push(line);
    }
    flat
}

/// `-n` puts the number of samples before the name.
fn without_count(cells: &str) -> &str {
    match cells.split_once("  ") {
        Some((count, name)) if decimal(count).is_some() => name.trim_start(),
        _ => cells,
    }
}
