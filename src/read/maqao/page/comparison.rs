//! The small tables of a comparison: one for each source function or loop, with the runs side by
//! side. They alone give source lines and loops.

use rustc_hash::FxHashMap;

use super::html::{HtmlTable, SIDE_BY_SIDE};
use crate::profile::{Kind, Lines, Metric, Node, NodeId};
use crate::read::maqao::finish::PROGRAM_ALIAS;
use crate::read::maqao::header::Scope;
use crate::read::maqao::listing::Listing;
use crate::read::maqao::table::{CellRow, CellTable};
use crate::read::maqao::{label, record};

/// Less time than this in loops of unknown functions hardly changes any function's own share.
const NOTABLE_SHARE: f64 = 1.0;

/// One run's columns of such a table.
struct Side {
    name: String,
    regions: Vec<Lines>,
    /// The header, then a row for each function or loop in the binary.
    rows: Vec<CellRow>,
}

/// The sides of every table with that id, for each run.
fn sides_by_run(tables: &[HtmlTable], id: &str) -> Vec<Vec<Side>> {
    let mut runs: Vec<Vec<Side>> = Vec::new();
    for table in tables.iter().filter(|table| table.id == id) {
        let [names, regions, rows @ ..] = &table.rows[..] else {
            continue;
        };
        let starts = names
            .texts()
            .enumerate()
            .filter(|(_, name)| !name.is_empty());
        let mut bounds: Vec<_> = starts.map(|(column, _)| column).collect();
        bounds.push(names.cells.len());
        runs.resize_with(runs.len().max(bounds.len() - 1), Vec::new);
        for (run, columns) in runs.iter_mut().zip(bounds.windows(2)) {
            let (start, end) = (columns[0], columns[1]);
            let has_id = |&(index, row): &(usize, &CellRow)| {
                index == 0 || row.text(start).parse::<i64>().is_ok()
            };
            let part = |(_, row): (usize, &CellRow)| CellRow {
                cells: row.cells.iter().take(end).skip(start).cloned().collect(),
                ..*row
            };
            let reach_here = rows.iter().take_while(|row| row.cells.len() > start);
            run.push(Side {
                name: names.text(start).trim_start_matches("Run ").to_owned(),
                regions: label::regions(regions.text(start + 1)),
                rows: reach_here.enumerate().filter(has_id).map(part).collect(),
            });
        }
    }
    runs
}

pub fn add(listings: &mut Vec<Listing>, tables: &[HtmlTable]) {
    let [functions, loops] = SIDE_BY_SIDE.map(|id| sides_by_run(tables, id));
    for (listing, sides) in listings.iter_mut().zip(functions) {
        add_function_regions(listing, &sides);
    }
    if listings.is_empty() {
        listings.extend(loops.iter().map(|sides| {
            let mut listing = Listing::default();
            listing.run.label = sides[0].name.clone();
            listing.run.context.is_loops_only = true;
            listing
        }));
    }
    for (listing, sides) in listings.iter_mut().zip(loops) {
        add_loops(listing, sides);
    }
}

fn add_function_regions(listing: &mut Listing, sides: &[Side]) {
    let mut by_name = FxHashMap::default();
    for side in sides {
        let names = side
            .rows
            .iter()
            .filter_map(|row| row.cells.first()?.tooltip.as_deref());
        for name in names {
            // Nothing says which of two functions of one name has which lines.
            let known = by_name.entry(name).or_insert(Some(&side.regions));
            known.take_if(|known| **known != side.regions);
        }
    }
    for node in &mut listing.run.nodes {
        let regions = by_name.get(&*node.name).copied().flatten();
        if let Some(regions) = regions.filter(|regions| !regions.is_empty()) {
            node.lines.clone_from(regions);
        }
    }
    listing.run.context.shows_source_lines |= !sides.is_empty();
}

fn add_loops(listing: &mut Listing, sides: Vec<Side>) {
    listing.run.context.shows_source_lines = true;
    let functions = listing.run.nodes.len();
    let mut unplaced = 0.0;
    for Side { regions, rows, .. } in sides {
        let records =
            CellTable::from_rows(rows).and_then(|table| record::read(&table, &mut Vec::new()).ok());
        for record in records
            .into_iter()
            .flatten()
            .flatten()
            .filter(|record| record.is_loop())
        {
            let node = Node {
                lines: regions.clone(),
                ..record.into_node(Scope::Exclusive)
            };
            let function = owner(&listing.run.nodes[..functions], &node).unwrap_or_else(|| {
                unplaced += node.metrics.get(Metric::Share).unwrap_or_default();
                unknown_owner(listing)
            });
            listing.add_loop(node, function);
        }
    }
    listing.run.context.has_unplaced_loops = functions > 0 && unplaced >= NOTABLE_SHARE;
}

/// A loop's row names no function. It is the only one with enough time that has the loop's lines.
fn owner(functions: &[Node], inner: &Node) -> Option<NodeId> {
    let share = |node: &Node| node.metrics.get(Metric::Share).unwrap_or_default();
    let has_lines = |function: &Node| {
        let contains = |part: &Lines| {
            let mut same_file = function
                .lines
                .iter()
                .filter(|whole| whole.path == part.path);
            same_file.any(|whole| (whole.start_line..=whole.end_line).contains(&part.start_line))
        };
        !inner.lines.is_empty() && inner.lines.iter().all(contains)
    };
    let only = |is_wanted: &dyn Fn(&Node) -> bool| {
        let mut ids = (0..functions.len()).filter(|&id| {
            let node = &functions[id];
            node.kind == Kind::Function && share(node) + 0.01 >= share(inner) && is_wanted(node)
        });
        ids.next().filter(|_| ids.next().is_none())
    };
    only(&has_lines).or_else(|| only(&|_| true))
}

fn unknown_owner(listing: &mut Listing) -> NodeId {
    if listing.run.context.is_loops_only {
        return listing.function_for(&Node::function("", PROGRAM_ALIAS), None);
    }
    // The loop's time is already in a listed function, so its stand-in adds none.
    let id = listing.function_for(&Node::function(Node::UNNAMED, ""), None);
    listing.run.nodes[id].metrics.fill(Metric::Share, 0.0);
    id
}
