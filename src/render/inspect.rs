//! What was read from a report, before any rule.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::platform::path::{is_system, public_path};
use crate::platform::symbol::short_name;
use crate::profile::{Kind, Lines, Metric, Metrics, Node, Profile, Run, RunMetric};
use crate::wording::{self, one_line};

/// Serializes as the JSON of `inspect`, and displays as its tables.
#[derive(Serialize)]
pub struct Inspection<'a> {
    runs: Vec<RunView<'a>>,
    warnings: &'a [String],
}

type Named = BTreeMap<&'static str, f64>;

#[derive(Serialize)]
struct RunView<'a> {
    label: &'a str,
    wall_seconds: Option<f64>,
    program: Option<&'a str>,
    cpu: Option<&'a str>,
    metrics: Named,
    environment: BTreeMap<&'a str, &'a str>,
    functions: Vec<FunctionView<'a>>,
    loops: Vec<LoopView<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    blocked: Vec<BlockView>,
}

/// Summed over threads.
#[derive(Serialize)]
struct BlockView {
    seconds: f64,
    /// From the function that waited out to the first one with a source line.
    stack: Vec<String>,
}

#[derive(Serialize)]
struct FunctionView<'a> {
    name: &'a str,
    /// What rules see as `name`.
    short_name: String,
    module: Option<&'a str>,
    percent: Option<f64>,
    metrics: Named,
}

#[derive(Serialize)]
struct LoopView<'a> {
    id: Option<u32>,
    function: &'a str,
    module: &'a str,
    file: Option<String>,
    start_line: Option<u32>,
    end_line: Option<u32>,
    self_percent: Option<f64>,
    vectorization_ratio: Option<f64>,
    vector_length_use: Option<f64>,
    trip_count: Option<f64>,
    footprint_bytes: Option<f64>,
    metrics: Named,
}

impl<'a> Inspection<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        Self {
            runs: profile.runs.iter().map(run_view).collect(),
            warnings: &profile.warnings,
        }
    }

    pub fn to_json(&self) -> String {
        super::json(self)
    }
}

fn run_view(run: &Run) -> RunView<'_> {
    let by = |kind, metric| {
        let mut nodes: Vec<_> = run.nodes_of(kind).collect();
        let key = |node: &Node| node.metrics.get(metric).unwrap_or(-1.0);
        nodes.sort_by(|a, b| key(b).total_cmp(&key(a)));
        nodes.into_iter()
    };
    RunView {
        label: &run.label,
        wall_seconds: run.wall_seconds(),
        program: run.context.program.as_deref(),
        cpu: run.context.cpu.as_deref(),
        metrics: named(&run.metrics, RunMetric::name),
        environment: run.context.environment.iter().collect(),
        functions: by(Kind::Function, Metric::Share)
            .map(function_view)
            .collect(),
        loops: by(Kind::Loop, Metric::SelfShare).map(loop_view).collect(),
        blocked: block_views(run),
    }
}

fn block_views(run: &Run) -> Vec<BlockView> {
    let mut stacks = BTreeMap::<_, f64>::new();
    for block in run.blocks.iter().flatten() {
        let mut stack = Vec::new();
        for frame in block
            .frames
            .iter()
            .filter_map(|&id| run.frames.get(id as usize))
        {
            let name = short_name(&frame.function);
            let own_line = frame.line.as_ref().filter(|line| !is_system(&line.path));
            stack.push(own_line.map_or(name.clone(), |line| format!("{name} at {line}")));
            if own_line.is_some() {
                break;
            }
        }
        *stacks.entry(stack).or_default() += block.seconds;
    }
    let views = stacks.into_iter().map(|(stack, seconds)| BlockView {
        seconds: wording::rounded(seconds),
        stack,
    });
    let mut views: Vec<_> = views.collect();
    views.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    views
}

fn named<M: Copy + PartialEq>(metrics: &Metrics<M>, name: fn(M) -> &'static str) -> Named {
    metrics
        .iter()
        .map(|(metric, value)| (name(metric), wording::rounded(value)))
        .collect()
}

fn function_view(node: &Node) -> FunctionView<'_> {
    let metrics = named(&node.metrics, Metric::name);
    let module = Some(&*node.module).filter(|module| !module.is_empty());
    FunctionView {
        name: &node.name,
        short_name: short_name(&node.name),
        module,
        percent: metrics.get(Metric::Share.name()).copied(),
        metrics,
    }
}

fn loop_view(node: &Node) -> LoopView<'_> {
    let metrics = named(&node.metrics, Metric::name);
    let get = |metric: Metric| metrics.get(metric.name()).copied();
    let path = node
        .lines
        .iter()
        .min_by_key(|lines| lines.is_header())
        .map(|lines| &lines.path);
    let in_file = || node.lines.iter().filter(|lines| Some(&lines.path) == path);
    LoopView {
        id: node.loop_id,
        function: &node.name,
        module: &node.module,
        file: path.map(|path| public_path(path)),
        start_line: in_file().map(|lines| lines.start_line).min(),
        end_line: in_file().map(|lines| lines.end_line).max(),
        self_percent: get(Metric::SelfShare),
        vectorization_ratio: get(Metric::VectorizationRatio),
        vector_length_use: get(Metric::VectorLengthUse),
        trip_count: get(Metric::TripCount),
        footprint_bytes: get(Metric::FootprintBytes),
        metrics,
    }
}

impl fmt::Display for Inspection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.runs.iter().try_for_each(|run| writeln!(f, "{run}"))?;
        self.warnings
            .iter()
            .try_for_each(|warning| writeln!(f, "Note: {}", one_line(warning)))
    }
}

impl fmt::Display for RunView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = |value: Option<f64>| value.map_or("-".into(), |value| format!("{value:.2}%"));
        writeln!(
            f,
            "Run {}: {} functions, {} loops",
            one_line(self.label),
            self.functions.len(),
            self.loops.len()
        )?;
        let texts = [("program", self.program), ("cpu", self.cpu)]
            .into_iter()
            .filter_map(|(name, text)| Some((name, text?)));
        for (name, text) in
            texts.chain(self.environment.iter().map(|(name, value)| (*name, *value)))
        {
            writeln!(f, "  {name} = {}", one_line(text))?;
        }
        self.metrics
            .iter()
            .try_for_each(|(name, value)| writeln!(f, "  {name} = {}", wording::number(*value)))?;
        writeln!(f, "\n{:>8}  {:<24}  Function", "Share", "Module")?;
        for function in &self.functions {
            writeln!(
                f,
                "{:>8}  {:<24}  {}",
                percent(function.percent),
                one_line(function.module.unwrap_or("-")),
                one_line(&function.short_name)
            )?;
        }
        if !self.loops.is_empty() {
            writeln!(
                f,
                "\n{:>8}  {:>10}  {:>10}  {:>6}  Lines",
                "Self", "Vectorized", "Length use", "Loop"
            )?;
        }
        for row in &self.loops {
            let lines = row.file.as_deref().zip(row.start_line.zip(row.end_line));
            let place = lines.map_or_else(
                || short_name(row.function),
                |(file, (start, end))| Lines::new(file, start, end).to_string(),
            );
            let [share, ratio, length] = [
                row.self_percent,
                row.vectorization_ratio,
                row.vector_length_use,
            ]
            .map(percent);
            let id = row.id.map_or("-".into(), |id| id.to_string());
            writeln!(
                f,
                "{share:>8}  {ratio:>10}  {length:>10}  {id:>6}  {}",
                one_line(&place)
            )?;
        }
        if !self.blocked.is_empty() {
            writeln!(f, "\n{:>8}  Stack", "Blocked")?;
        }
        for block in &self.blocked {
            writeln!(
                f,
                "{:>8}  {}",
                wording::seconds(block.seconds),
                one_line(&block.stack.join(" < "))
            )?;
        }
        Ok(())
    }
}
