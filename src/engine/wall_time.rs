//! Splits the wall time between the code that was sampled and the time without samples.

use super::eval::Evaluator;
use super::ledger::Unclaimed;
use super::table::Table;
use super::value::Row;
use crate::advice::{Absence, TimeSpent, UnsampledTime};
use crate::expr::Entry;
use crate::profile::{Metric, RunMetric};
use crate::wording::rounded;

/// Sets each entry's `wall_percent`, and returns what the code leaves of the wall time.
pub fn split(run: &Evaluator, time: &mut [(TimeSpent, Vec<Row>)]) -> Option<Vec<UnsampledTime>> {
    let (table, wall) = (run.table, run.table.wall_seconds().ok()?);
    let sampled = sampled_seconds(table).filter(|seconds| *seconds > 0.0)?;
    let busy = sampled
        .max(seconds_of_teams(table).unwrap_or(0.0))
        .min(wall);
    let in_percent = |spent: &TimeSpent| Some(100.0 * spent.seconds? * busy / sampled / wall);
    let entry = |entry| run.ledger_entry(entry).ok();

    // While one thread is blocked the others can spin, so that the same time has samples too.
    let terms = table.ledger_terms;
    let waits = [&terms.waits, &terms.overhead, &terms.messages];
    let waits = waits.map(|term| run.selection(term).unwrap_or_default());
    let is_wait = |rows: &[Row]| {
        let mut waiting = waits.iter().flat_map(|rows| rows.iter());
        waiting.any(|wait| wait.id() == rows[0].id())
    };
    let spinning = time.iter().filter(|(_, rows)| is_wait(rows));
    let spinning: f64 = spinning.filter_map(|(spent, _)| in_percent(spent)).sum();
    let idle = 100.0 * (1.0 - busy / wall);
    let blocked = entry(Entry::Blocked).unwrap_or(0.0).min(idle + spinning);
    let overlap = (blocked - idle).max(0.0);
    for (spent, rows) in time {
        let kept = match overlap > 0.0 && is_wait(rows) {
            true => 1.0 - overlap / spinning,
            false => 1.0,
        };
        spent.wall_percent = in_percent(spent).map(|percent| rounded(percent * kept));
    }

    // Without a wall time of its own, what is left is only the rounding of the report.
    table.run.metrics.get(RunMetric::WallSeconds)?;
    let mut left = Unclaimed((idle - blocked).max(0.0));
    let is_threaded = table.run.metrics.get(RunMetric::Threads) > Some(1.0);
    let mut take = |percent: Option<f64>| left.take(percent.unwrap_or(0.0));
    let unknown = entry(Entry::Unexplained).filter(|_| is_threaded);
    let parts = [
        (Absence::Blocked, blocked),
        (Absence::Preempted, take(entry(Entry::Preempted))),
        (Absence::Kernel, take(entry(Entry::Kernel))),
        (Absence::Unknown, take(unknown.or(Some(idle)))),
        (Absence::Waiting, take(Some(idle))),
    ];
    let parts = parts.map(|(cause, percent)| UnsampledTime {
        cause,
        wall_percent: rounded(percent),
        seconds: rounded(percent / 100.0 * wall),
        ..UnsampledTime::default()
    });
    let measurable = parts.into_iter().filter(|part| part.wall_percent > 0.0);
    Some(measurable.collect())
}

/// With the code that the report does not list.
fn sampled_seconds(table: &Table) -> Option<f64> {
    let total = |metric| table.metric(&table.functions, metric);
    let unlisted = table.seconds((100.0 - total(Metric::Share)?).max(0.0))?;
    Some(total(Metric::Seconds)? + unlisted)
}

/// Where each step starts new threads, the busiest one shows only one step.
fn seconds_of_teams(table: &Table) -> Option<f64> {
    let at_once = table.run.context.most_threads_at_once?;
    Some(table.run.metrics.get(RunMetric::CpuSeconds)? / f64::from(at_once))
}
