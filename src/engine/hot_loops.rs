//! The project's hottest loops, whether or not a rule fired.

use super::judge::{Firing, one_by_one};
use super::locate::Located;
use super::table::Table;
use super::value::Row;
use crate::advice::{Basis, HotLoop, Limit, Location};
use crate::profile::Metric;
use crate::source::Span;
use crate::wording::rounded;

const LISTED_LOOPS: usize = 5;
const LISTED_SHARE: f64 = 2.0;
/// A compiler's copies of a loop, such as one for the last few iterations, count from this share on.
const COPY_SHARE: f64 = 0.1;
/// Of a loop's own time, so much must go to a library that it calls for that to count as a limit.
const CALLED_PART: f64 = 0.5;

pub fn hot_loops(table: &Table, firings: &[Firing]) -> Vec<HotLoop> {
    let own_share = |rows: &[Row]| table.metric(rows, Metric::SelfShare).unwrap_or_default();
    let rows = table.loops.chunks(1).map(|row| (&row[0], own_share(row)));
    let mut rows: Vec<_> = rows
        .filter(|(row, share)| *share >= COPY_SHARE && table.is_own(row))
        .collect();
    rows.sort_by(|a, b| b.1.total_cmp(&a.1));
    // Finding a loop's lines takes time, so copies are sought only in the functions of the hottest.
    let function = |row| &table.node(row).name;
    let hottest = rows.iter().take(2 * LISTED_LOOPS);
    let functions = Vec::from_iter(hottest.map(|(row, _)| function(row)));
    let rows = rows.iter().map(|(row, _)| *row);
    let near = rows.filter(|row| functions.contains(&function(row)));
    let mut loops = one_by_one(&Vec::from_iter(near.cloned()), table);
    loops.retain(|rows| own_share(rows) >= LISTED_SHARE);
    loops.sort_by(|a, b| own_share(b).total_cmp(&own_share(a)));
    let describe = |rows: &[Row]| {
        let metric = |metric| table.metric(rows, metric).map(rounded);
        let place = table.place(&rows[0]);
        // The loop of an inlined or outlined function is not written in the one that ran it.
        let written_in = place.span().and_then(Span::function_name);
        let other = written_in.filter(|name| !place.function.contains(name));
        let function = other.unwrap_or(&place.function).to_owned();
        let (location, _) = Located::single(place, Basis::Measured);
        HotLoop {
            function,
            id: table.node(&rows[0]).loop_id,
            share_percent: rounded(own_share(rows)),
            vectorization_ratio: metric(Metric::VectorizationRatio),
            vector_length_use: metric(Metric::VectorLengthUse),
            trip_count: metric(Metric::TripCount),
            footprint_bytes: metric(Metric::FootprintBytes),
            limits: limits(rows, own_share(rows), firings, table),
            location: location.map(|location| Location {
                excerpt: None,
                ..location
            }),
        }
    };
    let listed = loops.iter().take(LISTED_LOOPS);
    listed.map(|rows| describe(rows)).collect()
}

/// The words of each rule that fired on the loop, or on a library in which its calls take long.
fn limits(rows: &[Row], own_share: f64, firings: &[Firing], table: &Table) -> Vec<Limit> {
    let body = (table.lines(&rows[0])).filter(|_| table.node(&rows[0]).innermost == Some(true));
    let is_inside = |call: &&Row| match (call, &body) {
        (Row::Call(call), Some(body)) if !call.is_inferred => call.node.lines.iter().any(|at| {
            at.path == body.path && (body.start_line..=body.end_line).contains(&at.start_line)
        }),
        _ => false,
    };
    let is_about_it = |firing: &Firing| {
        let mut ids = firing.rows.iter().map(Row::id);
        ids.any(|id| rows.iter().any(|row| row.id() == id)) || {
            let foreign = firing.rows.iter().filter(|row| !table.is_own(row));
            let calls = table.callers(&Vec::from_iter(foreign.cloned()));
            let inside = calls.iter().filter(is_inside);
            inside.map(|call| table.share(call)).sum::<f64>() >= CALLED_PART * own_share
        }
    };
    let mut limits: Vec<Limit> = Vec::new();
    for firing in firings {
        if let Some(text) = &firing.rule.presentation().limit
            && limits.iter().all(|limit| limit.text != *text)
            && is_about_it(firing)
        {
            limits.push(Limit {
                rule: firing.rule.id.clone(),
                text: text.clone(),
            });
        }
    }
    limits
}
