//! The project's hottest loops, whether or not a rule fired.

use super::judge::{Firing, one_by_one};
use super::locate::Located;
use super::table::Table;
use super::value::Row;
use crate::advice::{Basis, HotLoop, Limit, Location};
use crate::profile::{Kind, Metric};
use crate::wording::rounded;

const LISTED_LOOPS: usize = 5;
const LISTED_SHARE: f64 = 2.0;
/// A compiler's copies of a loop, such as one for the last few iterations, count from this share on.
const COPY_SHARE: f64 = 0.1;

pub fn hot_loops(table: &Table, firings: &[Firing]) -> Vec<HotLoop> {
    let own_share = |rows: &[Row]| table.metric(rows, Metric::SelfShare).unwrap_or_default();
    let candidates = table
        .loops
        .chunks(1)
        .filter(|row| table.is_own(&row[0]) && own_share(row) >= COPY_SHARE);
    let mut loops = one_by_one(&Vec::from_iter(candidates.flatten().cloned()), table);
    loops.retain(|rows| own_share(rows) >= LISTED_SHARE);
    loops.sort_by(|a, b| own_share(b).total_cmp(&own_share(a)));
    let describe = |rows: &[Row]| {
        let metric = |metric| table.metric(rows, metric).map(rounded);
        let (location, _) = Located::single(table.place(&rows[0]), Basis::Measured);
        HotLoop {
            function: table.name(&rows[0]).to_string(),
            id: table.node(&rows[0]).loop_id,
            share_percent: rounded(own_share(rows)),
            vectorization_ratio: metric(Metric::VectorizationRatio),
            vector_length_use: metric(Metric::VectorLengthUse),
            trip_count: metric(Metric::TripCount),
            footprint_bytes: metric(Metric::FootprintBytes),
            limits: limits(rows, location.as_ref(), firings, table),
            location: location.map(|location| Location {
                excerpt: None,
                ..location
            }),
        }
    };
    let listed = loops.iter().take(LISTED_LOOPS);
    listed.map(|rows| describe(rows)).collect()
}

/// The words of each rule that fired on the loop, or on a function that it calls.
fn limits(rows: &[Row], at: Option<&Location>, firings: &[Firing], table: &Table) -> Vec<Limit> {
    let innermost = at.filter(|_| table.node(&rows[0]).innermost == Some(true));
    let is_inside = |place: &Location| {
        place.basis == Basis::Measured && innermost.is_some_and(|whole| whole.holds(place))
    };
    let is_about_it = |firing: &Firing| {
        let is_callee = |row: &Row| table.node(row).kind == Kind::Function && !table.is_own(row);
        let mut ids = firing.rows.iter().map(Row::id);
        ids.any(|id| rows.iter().any(|row| row.id() == id))
            || firing.rows.iter().any(is_callee) && firing.located.locations.iter().any(is_inside)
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
