//! A run in a few figures, and where its time goes.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::table::Table;
use super::value::Row;
use crate::advice::{RunSummary, TimeSpent};
use crate::profile::{LostBinary, Metric, Node, RunMetric};
use crate::wording::rounded;

/// Enough to see what moved between two runs.
const LISTED_FUNCTIONS: usize = 50;

pub fn summarize(table: &Table) -> RunSummary {
    let (run, context) = (table.run, &table.run.context);
    let metric = |metric| run.metrics.get(metric);
    let profiled_seconds = metric(RunMetric::ProfiledSeconds);
    let mut own_builds = table
        .functions
        .iter()
        .filter(|row| table.is_own(row))
        .filter_map(|row| table.node(row).build.as_ref());
    RunSummary {
        label: run.label.clone(),
        wall_seconds: run.wall_seconds().map(rounded),
        profiled_seconds: profiled_seconds.map(rounded),
        threads: metric(RunMetric::Threads).map(|count| count as u32),
        processes: metric(RunMetric::Processes).map(|count| count as u32),
        samples: metric(RunMetric::Samples).map(|count| count as u64),
        sampling_error: metric(RunMetric::Samples)
            .filter(|count| *count > 0.0)
            .map(|count| rounded(196.0 * (0.25 / count).sqrt())),
        profiler: context.profiler.map(|profiler| profiler.name().to_owned()),
        program: context.program.clone(),
        compiler: own_builds.find_map(|build| {
            Some(
                [Some(build.compiler?.name()), build.version.as_deref()]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join(" "),
            )
        }),
        cpu: context.cpu.clone(),
        is_one_thread: context.is_one_thread,
        lost_binaries: Vec::from_iter(context.lost_binaries.iter().map(|lost| LostBinary {
            share_percent: rounded(lost.share_percent),
            ..lost.clone()
        })),
        time: time_spent(table),
    }
}

/// The names under which the rows' time is listed.
pub fn spent_in(table: &Table, rows: &[Row]) -> Vec<String> {
    let names = rows.iter().map(|row| group(table, row).0.to_string());
    let names: indexmap::IndexSet<_> = names.collect();
    names.into_iter().take(LISTED_FUNCTIONS).collect()
}

/// A name, and whether it is a family's.
fn group(table: &Table, row: &Row) -> (Arc<str>, bool) {
    let (family, node) = (
        table.family(row).filter(|_| !table.is_own(row)),
        table.node(row),
    );
    let name = match family {
        Some(family) => table.catalogue.families[family].title.as_str().into(),
        None if Node::is_placeholder(&node.name) && !node.module.is_empty() => node.module.clone(),
        None => table.name(row),
    };
    (name, family.is_some())
}

fn time_spent(table: &Table) -> Vec<TimeSpent> {
    let mut groups = FxHashMap::<(Arc<str>, bool), Vec<_>>::default();
    for row in table
        .functions
        .iter()
        .filter(|row| table.share(row) >= 0.005)
    {
        groups
            .entry(group(table, row))
            .or_default()
            .push(row.clone());
    }
    let spent = groups
        .into_iter()
        .map(|((name, is_family), rows)| TimeSpent {
            name: name.to_string(),
            is_family,
            share_percent: rounded(rows.iter().map(|row| table.share(row)).sum()),
            seconds: table.metric(&rows, Metric::Seconds).map(rounded),
        });
    let mut spent: Vec<_> = spent.collect();
    spent.sort_by(|a, b| {
        b.share_percent
            .total_cmp(&a.share_percent)
            .then_with(|| (&a.name, a.is_family).cmp(&(&b.name, b.is_family)))
    });
    spent.truncate(LISTED_FUNCTIONS);
    spent
}
