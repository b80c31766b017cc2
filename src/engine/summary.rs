//! A run in a few figures, and where its time goes.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::eval::Evaluator;
use super::locate::Located;
use super::table::Table;
use super::value::Row;
use super::wall_time;
use crate::advice::{
    Absence, Basis, FunctionShare, LEAST_SHOWN_PERCENT, Location, RunSummary, SHOWN_ENTRIES,
    TimeSpent, UnsampledTime,
};
use crate::profile::{LostBinary, Metric, Node, RunMetric, SiteKind};
use crate::wording::rounded;

const NAMED_MEMBERS: usize = 3;

/// Each entry with its rows, the largest first.
type Entries = Vec<(TimeSpent, Vec<Row>)>;

/// Each run up to `last`, and why code of that one has no link.
pub fn summaries(last: &Evaluator) -> (Vec<RunSummary>, Vec<String>) {
    let split = |run: &Evaluator| {
        let mut time = time_spent(run.table);
        let unsampled = wall_time::split(run, &mut time).unwrap_or_default();
        (time, unsampled)
    };
    let earlier = last.earlier().map(|run| summarize(run.table, split(&run)));
    let mut runs: Vec<_> = earlier.collect();

    let (mut time, mut unsampled) = split(last);
    let mut warnings = Vec::new();
    for (rank, (spent, rows)) in time.iter_mut().take(SHOWN_ENTRIES).enumerate() {
        if rank == 0 || spent.share_percent >= LEAST_SHOWN_PERCENT {
            warnings.extend(look_into(spent, rows, last.table));
        }
    }
    for part in &mut unsampled {
        if part.cause == Absence::Blocked && part.wall_percent >= LEAST_SHOWN_PERCENT {
            part.location = longest_stall(last);
        }
    }
    runs.push(summarize(last.table, (time, unsampled)));
    (runs, warnings)
}

fn longest_stall(run: &Evaluator) -> Option<Location> {
    let stalls = run.selection(&run.table.ledger_terms.stalls).ok()?;
    let longest = stalls.first().filter(|row| run.table.is_own(row))?;
    Located::single(run.table.place(longest), Basis::Measured).0
}

fn summarize(table: &Table, (time, unsampled): (Entries, Vec<UnsampledTime>)) -> RunSummary {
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
        busy_cores: metric(RunMetric::CpuSeconds)
            .map(|sampled| sampled + metric(RunMetric::HiddenKernelSeconds).unwrap_or(0.0))
            .zip(metric(RunMetric::WallSeconds))
            .filter(|&(_, wall)| wall > 0.0 && !context.is_one_thread)
            .map(|(cpu, wall)| rounded(cpu / wall)),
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
        has_ended_early: context.has_ended_early,
        is_earlier_build: context.is_earlier_build,
        lost_binaries: Vec::from_iter(context.lost_binaries.iter().map(|lost| LostBinary {
            share_percent: rounded(lost.share_percent),
            ..lost.clone()
        })),
        time: time.into_iter().map(|(spent, _)| spent).collect(),
        unsampled,
    }
}

/// The names under which the rows' time is listed.
pub fn spent_in(table: &Table, rows: &[Row]) -> Vec<String> {
    let names = rows.iter().map(|row| group(table, row).0.to_string());
    let names: indexmap::IndexSet<_> = names.collect();
    names.into_iter().take(RunSummary::MAX_LISTED).collect()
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

pub fn time_spent(table: &Table) -> Entries {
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
    let share_of = |rows: &[Row]| rounded(rows.iter().map(|row| table.share(row)).sum());
    let mut groups = Vec::from_iter(groups.into_iter().map(|it| (share_of(&it.1), it)));
    groups.sort_unstable_by(|(a, (a_name, _)), (b, (b_name, _))| {
        b.total_cmp(a).then_with(|| a_name.cmp(b_name))
    });
    groups.truncate(RunSummary::MAX_LISTED);
    let entry = |(share_percent, ((name, is_family), rows)): (f64, ((Arc<str>, bool), Vec<_>))| {
        let spent = TimeSpent {
            name: name.to_string(),
            is_family,
            is_own: table.is_own(&rows[0]),
            is_unnamed: !is_family && Node::is_placeholder(&table.node(&rows[0]).name),
            share_percent,
            seconds: table.metric(&rows, Metric::Seconds).map(rounded),
            ..TimeSpent::default()
        };
        (spent, rows)
    };
    groups.into_iter().map(entry).collect()
}

/// Names the functions behind a family's title, and finds the project's lines. Returns why they have no link.
fn look_into(spent: &mut TimeSpent, rows: &[Row], table: &Table) -> Vec<String> {
    if spent.is_family {
        spent.functions = hottest_members(rows, table);
    }
    let is_named_own = spent.is_own && !spent.is_unnamed;
    let callers = table.callers(if is_named_own { &[] } else { rows });
    // A few stray stacks do not tell where the time comes from.
    let caller = callers
        .first()
        .filter(|caller| table.share(caller) * 10.0 >= spent.share_percent);
    let skipped = caller.and_then(|caller| table.skipped_call(caller));
    let caller = skipped.as_ref().or(caller);
    spent.caller = caller.map(|caller| FunctionShare {
        name: table.name(caller).to_string(),
        share_percent: rounded(table.share(caller)),
    });
    let (place, basis) = match caller {
        Some(row @ Row::Call(call)) if call.is_inferred => {
            (Some(table.place(row)), Basis::Candidate)
        }
        Some(row) => (Some(table.place(row)), Basis::Measured),
        None if is_named_own => (Some(table.hot_place(&rows[0])), Basis::Measured),
        // The project's code gets inlined into a library's templates.
        None => {
            let mut inlined = table.site_places(&rows[0], SiteKind::Sampled);
            (inlined.next(), Basis::Measured)
        }
    };
    let located = place.map(|place| Located::single(place, basis));
    let (location, warnings) = located.unwrap_or_default();
    spent.location = location;
    warnings
}

/// The instances of a template count as one function.
fn hottest_members(rows: &[Row], table: &Table) -> Vec<FunctionShare> {
    // Naming a row takes time, and rows this much smaller than the first change nothing.
    let telling = rows
        .iter()
        .take_while(|row| table.share(row) * 100.0 >= table.share(&rows[0]));
    let mut shares = IndexMap::<_, f64>::new();
    for row in telling {
        if let Some(name) = table.sure_name(row) {
            *shares.entry(name).or_default() += table.share(row);
        }
    }
    shares.sort_by(|_, a, _, b| b.total_cmp(a));
    let members = shares.into_iter().take(NAMED_MEMBERS);
    members
        .filter(|(_, share)| share * 5.0 >= table.share(&rows[0]))
        .map(|(name, share)| FunctionShare {
            name: name.to_string(),
            share_percent: rounded(share),
        })
        .collect()
}
