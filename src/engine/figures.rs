//! Writes down a run's numbers for later comparisons, and makes a run of them again.

use std::collections::BTreeMap;

use super::classify::Class;
use super::summary::time_spent;
use super::table::Table;
use super::value::Row;
use crate::advice::{Figures, LineShare, RowFigures, RunSummary, digest};
use crate::platform::path::public_path;
use crate::profile::{Kind, Lines, Metric, Node, NodeId, Run, RunMetric, SiteKind};
use crate::wording::rounded;

/// Of functions, and as many of loops.
const MOST_ROWS: usize = 200;
/// Each entry of the time costs a search of the sources.
const ENTRIES_WITH_LINES: usize = 8;
const MOST_LINES: usize = 12;

pub fn figures(table: &Table) -> Figures {
    let weight = |row: &Row| {
        let with_callees = table.metric(std::slice::from_ref(row), Metric::InclusiveShare);
        with_callees.unwrap_or_else(|| table.share(row))
    };
    let all = match table.run.frames.is_empty() {
        true => table.functions.clone(),
        false => table.all_functions(),
    };
    let mut functions = Vec::from_iter(all.iter().map(|row| (weight(row), row)));
    let has_share = |row| table.node(row).metrics.get(Metric::Share).is_some();
    functions.retain(|&(weight, row)| weight > 0.0 || !has_share(row));
    functions.sort_by(|a, b| b.0.total_cmp(&a.0));
    let first_left_out = table.loops.get(MOST_ROWS).map(|row| table.share(row));
    let least_loop = first_left_out.unwrap_or_default();

    let mut rows = Vec::new();
    let mut waiting = Vec::from_iter(
        functions
            .iter()
            .take(MOST_ROWS)
            .rev()
            .map(|&(_, row)| (row.clone(), None)),
    );
    while let Some((row, parent)) = waiting.pop() {
        let inner = row
            .id()
            .map_or(&[][..], |id| table.children(id))
            .iter()
            .rev();
        let inner = inner.map(|&id| (Row::Node(id), Some(rows.len())));
        waiting.extend(inner.filter(|(row, _)| table.share(row) > least_loop));
        rows.push(row_figures(table, &row, parent));
    }
    let entries = time_spent(table).into_iter().take(ENTRIES_WITH_LINES);
    let lines = entries.map(|(spent, rows)| {
        let lines = table.hot_lines(&rows).into_iter().map(|(_, line)| line);
        (spent.name, Vec::from_iter(lines))
    });
    let run = table.run.metrics.iter();
    Figures {
        run: (run.map(|(metric, value)| (metric.name().to_owned(), rounded(value)))).collect(),
        rows,
        is_complete: functions.len() <= MOST_ROWS
            && least_loop == 0.0
            && !table.run.context.is_loops_only
            && !table.run.context.lacks_libraries,
        lines: lines.filter(|(_, lines)| !lines.is_empty()).collect(),
    }
}

fn row_figures(table: &Table, row: &Row, parent: Option<usize>) -> RowFigures {
    let node = table.node(row);
    let with_callees = [Metric::InclusiveShare, Metric::InclusiveSeconds]
        .into_iter()
        .filter(|_| parent.is_none())
        .filter_map(|metric| Some((metric, table.metric(std::slice::from_ref(row), metric)?)));
    let metrics = node.metrics.iter().chain(with_callees);
    let is_named = table.sure_name(row).is_some();
    RowFigures {
        name: if is_named { &node.name } else { Node::UNNAMED }.to_owned(),
        module: node.module.to_string(),
        parent,
        serves_excluded_code: node.serves_excluded_code,
        innermost: node.innermost,
        family: (table.family(row)).map(|_| table.family_id(row).to_string()),
        lines: (table.lines(row))
            .map(|lines| (public_path(&lines.path), lines.start_line, lines.end_line)),
        metrics: (metrics.map(|(metric, value)| (metric.name().to_owned(), rounded(value))))
            .collect(),
    }
}

impl Table<'_> {
    /// The project's lines that hold the functions' time, or lead to it, the hottest first.
    pub fn hot_lines(&self, functions: &[Row]) -> Vec<(Row, LineShare)> {
        let (own, foreign): (Vec<_>, Vec<_>) =
            functions.iter().cloned().partition(|row| self.is_own(row));
        let mut lines = self.callers(&foreign).to_vec();
        for function in &own {
            let mut shares = BTreeMap::<_, f64>::new();
            for (line, share) in self.own_sites(function, SiteKind::Sampled) {
                *shares.entry(line).or_default() += share;
            }
            if shares.is_empty() {
                let loops = self.related(std::slice::from_ref(function), |id| {
                    self.nest(id).split_off(1)
                });
                for row in loops.iter() {
                    let share = self.node(row).metrics.get(Metric::SelfShare);
                    if let Some((lines, share)) = self.lines(row).zip(share) {
                        *shares.entry(lines).or_default() += share;
                    }
                }
            }
            let function = self.node(function);
            lines.extend(shares.into_iter().map(|(lines, share)| {
                let mut node = Node::function(function.name.clone(), function.module.clone());
                node.lines.push(lines);
                node.metrics.set(Metric::Share, share);
                Row::made(node, Class::OWN, false)
            }));
        }
        let describe = |row: &Row| {
            let line = LineShare {
                label: self.label(row),
                digest: self.place(row).span().map(|span| digest(span.code())),
                share_percent: rounded(self.share(row)),
            };
            (row.clone(), line)
        };
        self.sorted(lines)
            .iter()
            .take(MOST_LINES)
            .map(describe)
            .collect()
    }
}

/// A run made of saved advice.
pub struct Restored {
    pub run: Run,
    /// The id or title of a function's family, which call stacks may have told.
    pub families: Vec<(NodeId, String)>,
    /// Whether code that it lacks may have taken time.
    pub is_partial: bool,
}

/// Advice of version 0.1.0 has no figures, but its summary tells the time of the largest functions and families.
pub fn restore(summary: &RunSummary, figures: Option<&Figures>) -> Restored {
    let (mut run, mut families) = (Run::default(), Vec::new());
    run.label.clone_from(&summary.label);
    run.context.program.clone_from(&summary.program);
    run.context.cpu.clone_from(&summary.cpu);
    run.context.profiler = summary.profiler.as_ref().and_then(|name| name.parse().ok());
    run.context.is_one_thread = summary.is_one_thread;
    for (metric, value) in [
        (RunMetric::WallSeconds, summary.wall_seconds),
        (RunMetric::ProfiledSeconds, summary.profiled_seconds),
        (RunMetric::Threads, summary.threads.map(f64::from)),
        (RunMetric::Processes, summary.processes.map(f64::from)),
        (
            RunMetric::Samples,
            summary.samples.map(|count| count as f64),
        ),
    ] {
        run.metrics.set(metric, value);
    }
    if let Some(figures) = figures {
        for (name, &value) in &figures.run {
            RunMetric::named(name).inspect(|&metric| run.metrics.set(metric, value));
        }
        for row in &figures.rows {
            let id = run.add(node(row, run.nodes.len()));
            families.extend(
                row.family
                    .clone()
                    .filter(|_| row.parent.is_none())
                    .map(|family| (id, family)),
            );
        }
    } else {
        for spent in &summary.time {
            let name = if spent.is_family || spent.is_unnamed {
                Node::UNNAMED
            } else {
                &spent.name
            };
            let mut node = Node::function(name, "");
            node.metrics.set(Metric::Share, spent.share_percent);
            node.metrics.set(Metric::Seconds, spent.seconds);
            let id = run.add(node);
            families.extend(spent.is_family.then(|| (id, spent.name.clone())));
        }
    }
    let is_partial = figures.is_none_or(|figures| !figures.is_complete);
    run.context.lacks_libraries = is_partial;
    Restored {
        run,
        families,
        is_partial,
    }
}

fn node(row: &RowFigures, id: NodeId) -> Node {
    // The file may have been edited, and the engine trusts every index.
    let parent = row.parent.filter(|&parent| parent < id);
    let lines = row.lines.iter();
    let mut node = Node {
        kind: parent.map_or(Kind::Function, |_| Kind::Loop),
        parent,
        innermost: row.innermost,
        serves_excluded_code: row.serves_excluded_code,
        lines: (lines.map(|(path, start, end)| Lines::new(&**path, *start, *end))).collect(),
        ..Node::function(&*row.name, &*row.module)
    };
    for (name, &value) in &row.metrics {
        Metric::named(name).inspect(|&metric| node.metrics.set(metric, value));
    }
    node
}
