//! Turns listings into a profile: what holds for a MAQAO report of any form.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::{self, Listing};
use super::{label, threads};
use crate::profile::{
    Category, Kind, Metric, Node, NodeId, Profile, Profiler, Run, RunMetric, Unit,
};

/// What comparisons and the oldest versions call the executable.
pub const PROGRAM_ALIAS: &str = "binary";

/// Pages round shares to 0.01.
const LEAST_PRECISE_SHARE: f64 = 0.2;

pub fn profile(listings: Vec<Listing>, mut warnings: Vec<String>) -> Profile {
    let mut runs = Vec::new();
    let mut labels = FxHashSet::default();
    let mut short_totals = Vec::new();
    let count = listings.len();
    for (index, listing) in listings.into_iter().enumerate() {
        let listed = listing.listed_share();
        let mut run = listing.run;
        let mut label = label::run_label(&run.label).map_or(format!("run_{index}"), str::to_owned);
        if !labels.insert(label.clone()) {
            label = format!("{label} ({})", index + 1);
        }
        if run.nodes.is_empty() {
            if count > 1 {
                warnings.push(format!("Run {label} lists no function and was left out."));
            }
            continue;
        }
        if !run.context.is_loops_only && listing::falls_short(listed, listing.function_rows, 100.0)
        {
            short_totals.push(listed);
        }
        run.label = label;
        run.nodes = parents_first(run.nodes);
        inherit_builds(&mut run);
        complete_paths(&mut run);
        derive_imbalance(&mut run);
        make_counts_whole(&mut run);
        describe(&mut run);
        runs.push(run);
    }
    if let Some(least_listed) = short_totals.into_iter().reduce(f64::min) {
        warnings.push(format!(
            "The listed functions cover only {least_listed:.0}% of the time, so the table may be \
            filtered or cut off."
        ));
    }
    Profile { runs, warnings }
}

/// Functions by falling share, each followed by its loops.
fn parents_first(nodes: Vec<Node>) -> Vec<Node> {
    let mut children = vec![Vec::new(); nodes.len()];
    let mut pending = Vec::new();
    for (id, node) in nodes.iter().enumerate().rev() {
        match node.parent {
            Some(parent) => children[parent].push(id),
            None => pending.push((id, None)),
        }
    }
    let share = |id: NodeId| nodes[id].metrics.get(Metric::Share).unwrap_or_default();
    pending.sort_by(|a, b| share(a.0).total_cmp(&share(b.0)));
    let mut nodes = nodes;
    let mut ordered = Vec::with_capacity(nodes.len());
    while let Some((id, parent)) = pending.pop() {
        pending.extend(
            children[id]
                .iter()
                .map(|&child| (child, Some(ordered.len()))),
        );
        let node = std::mem::take(&mut nodes[id]);
        ordered.push(Node { parent, ..node });
    }
    ordered
}

fn inherit_builds(run: &mut Run) {
    for id in 0..run.nodes.len() {
        if let Some(parent) = run.nodes[id].parent {
            run.nodes[id].build = run.nodes[parent].build.clone();
        }
    }
}

/// Gives a bare file name the full path that the same function has for it in a loop or a stack.
/// Another function's file of that name can be another file.
fn complete_paths(run: &mut Run) {
    let in_nodes = run.nodes.iter().flat_map(|node| {
        let regions = node.lines.iter();
        regions.map(|region| (&node.name, &node.module, region))
    });
    let in_frames = (run.frames.iter())
        .filter_map(|frame| Some((&frame.function, &frame.module, frame.line.as_ref()?)));
    let mut paths: FxHashMap<_, Option<Arc<str>>> = FxHashMap::default();
    for (name, module, region) in in_nodes.chain(in_frames) {
        if region.path.contains('/') {
            let key = (name.clone(), module.clone(), Arc::from(region.file_name()));
            let known = paths
                .entry(key)
                .or_insert_with(|| Some(region.path.clone()));
            known.take_if(|path| *path != region.path);
        }
    }
    for node in &mut run.nodes {
        for region in &mut node.lines {
            let key = (node.name.clone(), node.module.clone(), region.path.clone());
            if let Some(Some(path)) = paths.get(&key) {
                region.path = path.clone();
            }
        }
    }
}

/// With the CPU time of the run, a share gives the mean over the threads.
fn derive_imbalance(run: &mut Run) {
    let cpu_seconds = run.metrics.get(RunMetric::CpuSeconds);
    let imbalance = |node: &Node| {
        let get = |metric| node.metrics.get(metric);
        let mean = get(Metric::Share)? / 100.0 * cpu_seconds? / get(Metric::Threads)?;
        let is_precise = get(Metric::Share)? >= LEAST_PRECISE_SHARE;
        threads::imbalance(get(Metric::MaxThreadSeconds)?, mean).filter(|_| is_precise)
    };
    for node in run.nodes.iter_mut().filter(|n| n.per_thread.is_empty()) {
        node.metrics.fill(Metric::Imbalance, imbalance(node));
    }
}

/// MAQAO gives the mean over a loop's paths. What any path has counts as a whole one.
fn make_counts_whole(run: &mut Run) {
    for metrics in run.nodes.iter_mut().map(|node| &mut node.metrics) {
        let is_mean =
            |&(metric, value): &(Metric, f64)| metric.unit() == Unit::Count && value.fract() > 0.0;
        for (metric, mean) in metrics.iter().filter(is_mean).collect::<Vec<_>>() {
            metrics.set(metric, mean.ceil());
        }
    }
}

fn describe(run: &mut Run) {
    let module_of = |is_wanted: fn(&Node) -> bool| {
        let node = run
            .nodes
            .iter()
            .find(|n| is_wanted(n) && !n.module.is_empty());
        node.map(|node| node.module.to_string())
    };
    run.gaps.is_anywhere = true;
    let context = &mut run.context;
    context.profiler = Some(Profiler::Maqao);
    context.guesses_names = true;
    if context.program.is_none() && module_of(|node| &*node.module == PROGRAM_ALIAS).is_none() {
        context.program = module_of(|node| node.category == Some(Category::Executable))
            .or_else(|| module_of(|node| node.kind == Kind::Loop));
    }
    if run.nodes.iter().any(|node| &*node.module == Node::KERNEL) {
        context.has_kernel_samples = Some(true);
    }
    if context.is_one_thread {
        let threads = context.environment.get("OMP_NUM_THREADS");
        let threads = threads.and_then(|text| text.parse::<u32>().ok());
        (run.metrics).fill(RunMetric::Threads, threads.map(f64::from));
    }
}
