//! A rule's inline tests, and the small profiles that they describe.

use std::path::PathBuf;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::profile::{
    Architecture, Block, Build, CallPath, Category, Environment, Frame, Kind, Lines, LostBinary,
    Metric, Node, NodeId, Note, Profile, Profiler, Rank, Run, RunMetric, Thread,
};
use crate::rule::spec::{CaseSpec, Cells, RuleSpec};
use crate::rule::{Rule, each};
use crate::yaml::Document;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expectation {
    Fires,
    Silent,
    NotChecked,
}

pub struct Case<'a> {
    pub description: &'a str,
    pub expectation: Expectation,
    /// Read this in place of `profile`.
    pub report: Option<PathBuf>,
    pub profile: Profile,
    pub baseline: Option<Profile>,
    pub spec: &'a CaseSpec,
    /// Where it stands in the rule's file.
    pub path: String,
}

impl Rule {
    pub fn cases(&self) -> Result<Vec<Case<'_>>> {
        let tests = match self.tests.get() {
            Some(tests) => tests,
            None => {
                let spec: RuleSpec = self.origin.document.parse_text()?;
                self.tests.get_or_init(|| spec.tests)
            }
        };
        tests
            .iter()
            .enumerate()
            .map(|(index, spec)| self.case(spec, format!("tests.{index}")))
            .collect()
    }

    fn case<'a>(&self, spec: &'a CaseSpec, path: String) -> Result<Case<'a>> {
        let document = &self.origin.document;
        let (expectation, description) = match (&spec.fires, &spec.silent, &spec.not_checked) {
            (Some(description), None, None) => (Expectation::Fires, description),
            (None, Some(description), None) => (Expectation::Silent, description),
            (None, None, Some(description)) => (Expectation::NotChecked, description),
            _ => {
                return Err(document.at(
                    &path,
                    Error::new("a test needs exactly one of `fires`, `silent` and `not_checked`"),
                ));
            }
        };
        if spec.report.is_none() == spec.rows.is_empty() {
            return Err(document.at(
                &path,
                Error::new("a test needs either `rows` or a `report`"),
            ));
        }
        let mut runs = each(&format!("{path}.earlier"), &spec.earlier, |path, run| {
            build_run(&run.run, &run.rows, document, path)
        })?;
        runs.push(build_run(&spec.run, &spec.rows, document, &path)?);
        let report = spec
            .report
            .as_ref()
            .map(|report| self.origin.folder.clone().unwrap_or_default().join(report));
        let profile = Profile {
            runs,
            warnings: Vec::new(),
        };
        let baseline = spec
            .baseline
            .as_ref()
            .map(|it| build_run(&it.run, &it.rows, document, &format!("{path}.baseline")));
        Ok(Case {
            baseline: baseline.transpose()?.map(|run| Profile::from(vec![run])),
            description,
            expectation,
            report,
            profile,
            spec,
            path,
        })
    }
}

const RUN_KEYS: [&str; 12] = [
    "label",
    "profiler",
    "program",
    "program_loss",
    "cpu",
    "architecture",
    "is_one_thread",
    "shows_source_lines",
    "has_kernel_samples",
    "is_weak_scaling",
    "has_unknown_scaling",
    "has_other_input",
];
const ROW_KEYS: [&str; 14] = [
    "name",
    "loop",
    "nested",
    "module",
    "category",
    "lines",
    "build",
    "per_thread",
    "stack",
    "blocked",
    "remarks",
    "maqao_issues",
    "bottleneck",
    "callees",
];

fn build_run(settings: &Cells, rows: &[Cells], document: &Document, path: &str) -> Result<Run> {
    let mut run = Run::default();
    for (key, value) in settings.iter() {
        let outcome = set_run_field(&mut run, key, &value.as_slice().join(","));
        outcome.map_err(|error| document.at_key(&format!("{path}.run.{key}"), error))?;
    }
    for (index, cells) in rows.iter().enumerate() {
        let mut node = start_node(&mut run, cells);
        for (key, value) in cells.iter() {
            let outcome = set_row_field(&mut run, &mut node, key, value.as_slice());
            outcome
                .map_err(|error| document.at_key(&format!("{path}.rows.{index}.{key}"), error))?;
        }
        if let Some(seconds) = cells.get("blocked") {
            let outcome = add_blocks(&mut run, node, seconds.as_slice());
            outcome
                .map_err(|error| document.at_key(&format!("{path}.rows.{index}.blocked"), error))?;
            continue;
        }
        let share = node.metrics.get(Metric::Share);
        node.callers
            .iter_mut()
            .for_each(|stack| stack.share = share.unwrap_or_default());
        run.add(node);
    }
    add_ranks(&mut run);
    let wall_seconds = run.metrics.get(RunMetric::WallSeconds);
    run.metrics.fill(RunMetric::ProfiledSeconds, wall_seconds);
    let threads = run
        .metrics
        .get(RunMetric::Threads)
        .unwrap_or(run.threads.len().max(1) as f64);
    run.metrics.fill(
        RunMetric::CpuSeconds,
        wall_seconds.map(|seconds| seconds * threads),
    );
    run.complete();
    Ok(run)
}

fn set_run_field(run: &mut Run, key: &str, value: &str) -> Result<()> {
    let context = &mut run.context;
    let wrong = || Error::new(format!("`{value}` is not a value for `{key}`"));
    let truth = || value.parse::<bool>().map_err(|_| wrong());
    match key {
        "label" => run.label = value.into(),
        "program" => context.program = Some(value.into()),
        "program_loss" => context.lost_binaries.push(LostBinary {
            cause: value.parse().map_err(|_| wrong())?,
            is_program: true,
            ..LostBinary::default()
        }),
        "cpu" => context.cpu = Some(value.into()),
        "profiler" => {
            let profiler = value.parse().map_err(|_| wrong())?;
            context.profiler = Some(profiler);
            context.guesses_names = profiler == Profiler::Maqao;
            context.has_decoded_loops = profiler == Profiler::Perf;
        }
        "architecture" => {
            context.architecture = Some(Architecture::named(value).ok_or_else(wrong)?)
        }
        "is_one_thread" => context.is_one_thread = truth()?,
        "shows_source_lines" => context.shows_source_lines = truth()?,
        "is_weak_scaling" => context.is_weak_scaling = truth()?,
        "has_unknown_scaling" => context.has_unknown_scaling = truth()?,
        "has_other_input" => context.has_other_input = truth()?,
        "has_kernel_samples" => context.has_kernel_samples = Some(truth()?),
        _ if Environment::ALLOWED.contains(&key) => context.environment.offer(key, value),
        _ => {
            let known = RunMetric::ALL
                .iter()
                .map(|metric| metric.name())
                .chain(RUN_KEYS)
                .chain(Environment::ALLOWED.iter().copied());
            run.metrics.set(
                RunMetric::named(key).ok_or_else(|| Error::unknown("key", key, known))?,
                number(value)?,
            );
        }
    }
    Ok(())
}

/// A loop lies in the function above it, or with `nested: true` in the loop above it.
fn start_node(run: &mut Run, cells: &Cells) -> Node {
    if cells.get("loop").is_none() {
        return Node::function("main", "app");
    }
    let is_nested = cells
        .get("nested")
        .is_some_and(|nested| nested.as_slice() == ["true"]);
    let above = run
        .nodes
        .iter()
        .rposition(|node| is_nested || node.kind == Kind::Function);
    let parent: NodeId = above.unwrap_or_else(|| run.add(Node::function("main", "app")));
    if run.nodes[parent].kind == Kind::Loop {
        run.nodes[parent].innermost = Some(false);
    }
    Node {
        innermost: Some(true),
        ..Node::loop_in(parent, &run.nodes[parent])
    }
}

fn set_row_field(run: &mut Run, node: &mut Node, key: &str, values: &[String]) -> Result<()> {
    let value = values.join(" ");
    let mut add_notes = |note| {
        node.notes
            .extend(values.iter().map(|text| (note, text.clone())))
    };
    match key {
        "nested" | "blocked" => {}
        "remarks" => add_notes(Note::Remark),
        "maqao_issues" => add_notes(Note::MaqaoIssue),
        "bottleneck" => add_notes(Note::Bottleneck),
        "callees" => add_notes(Note::Callee),
        "name" => node.name = value.into(),
        "module" => node.module = value.into(),
        "loop" | "lines" => {
            node.lines = values
                .iter()
                .filter(|text| *text != "unknown")
                .map(|text| lines(text))
                .collect::<Result<_>>()?
        }
        "build" => node.build = Build::from_producer(&value).map(Arc::new),
        "category" => {
            let unknown = || Error::unknown("category", &value, Category::NAMES.iter().copied());
            node.category = Some(Category::named(&value).ok_or_else(unknown)?);
        }
        "per_thread" => set_thread_shares(run, node, values)?,
        "stack" => {
            let first = run.frames.len() as u32;
            values
                .iter()
                .try_for_each(|text| frame(text).map(|frame| run.frames.push(frame)))?;
            node.callers.push(CallPath {
                frames: (first..run.frames.len() as u32).collect(),
                share: 0.0,
                is_inferred: false,
            });
        }
        _ => {
            let known = Metric::ALL
                .iter()
                .map(|metric| metric.name())
                .chain(ROW_KEYS);
            node.metrics.set(
                Metric::named(key).ok_or_else(|| Error::unknown("key", key, known))?,
                number(&value)?,
            );
        }
    }
    Ok(())
}

/// The threads are dealt out evenly to the run's processes.
fn set_thread_shares(run: &mut Run, node: &mut Node, values: &[String]) -> Result<()> {
    let shares = values
        .iter()
        .map(|value| number(value))
        .collect::<Result<Vec<_>>>()?;
    let processes = run
        .metrics
        .get(RunMetric::Processes)
        .unwrap_or(1.0)
        .max(1.0) as usize;
    let each = shares.len().div_ceil(processes);
    let threads = (run.threads.len()..shares.len()).map(|index| Thread {
        process: (index / each) as u32,
        is_main: index % each == 0,
    });
    run.threads.extend(threads);
    node.metrics.fill(Metric::Share, shares.iter().sum::<f64>());
    node.per_thread = (0..)
        .zip(shares.iter().map(|share| *share as f32))
        .collect();
    Ok(())
}

/// Makes a row into the function in which each thread was blocked for so many seconds.
fn add_blocks(run: &mut Run, node: Node, values: &[String]) -> Result<()> {
    let mut frames = vec![run.frames.len() as u32];
    frames.extend(node.callers.iter().flat_map(|path| &path.frames));
    run.frames.push(Frame {
        function: node.name,
        module: node.module,
        line: node.lines.first().cloned(),
    });
    for (thread, value) in values.iter().enumerate() {
        let block = Block {
            thread: (thread < run.threads.len()).then_some(thread as u32),
            frames: frames.clone(),
            seconds: number(value)?,
        };
        run.blocks
            .get_or_insert_default()
            .extend((block.seconds > 0.0).then_some(block));
    }
    Ok(())
}

/// The processes are dealt out evenly to the run's nodes, if it states any.
fn add_ranks(run: &mut Run) {
    if let Some(hosts) = run.metrics.get(RunMetric::Hosts) {
        let processes = run.threads.last().map_or(0, |thread| thread.process + 1);
        let each = processes.div_ceil((hosts as u32).max(1));
        run.ranks = (0..processes)
            .map(|number| Rank {
                number,
                host: number / each,
            })
            .collect();
    }
}

/// `function`, `function at file:line` or `function in module`.
fn frame(text: &str) -> Result<Frame> {
    let (text, line) = text
        .split_once(" at ")
        .map_or((text, None), |(text, line)| (text, Some(line)));
    let (function, module) = text.split_once(" in ").unwrap_or((text, "app"));
    Ok(Frame {
        function: function.into(),
        module: module.into(),
        line: line.map(lines).transpose()?,
    })
}

fn lines(text: &str) -> Result<Lines> {
    let parsed = text.rsplit_once(':').and_then(|(path, lines)| {
        let (start, end) = lines.split_once('-').unwrap_or((lines, lines));
        Some(Lines::new(path, start.parse().ok()?, end.parse().ok()?))
    });
    parsed.ok_or_else(|| {
        Error::new(format!("`{text}` is not a place")).advise("write `file.c:10-12`, or `unknown`")
    })
}

fn number(text: &str) -> Result<f64> {
    text.parse()
        .map_err(|_| Error::new(format!("`{text}` is not a number")))
}
