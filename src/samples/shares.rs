//! A finished tally: the program's samples as shares, and the figures of the whole run.
//! No other code makes percentages of samples.

use std::sync::Arc;

use super::counts::Counts;
use super::intern::Map;
use super::launcher::counted_tasks;
use super::off_cpu::{self, BlockedStack, OffCpu};
use super::point::{Point, PointId};
use super::tally::{Activity, Tally};
use super::threads::{ThreadKey, Threads};
use crate::platform::command::COMMAND_LENGTH;
use crate::platform::module::is_executable;
use crate::profile::{Metric, Node, Profiler, Rank, Run, RunMetric, ThreadId};
use crate::{Error, Result};

/// Fewer lost samples than this part of all change no share visibly.
const NOTABLE_LOSS: f64 = 0.01;

/// What a reader knows beside the samples.
#[derive(Default)]
pub struct Facts {
    pub clock: Clock,
    /// The weight of the whole run, where the text may list only a part of it.
    pub whole_weight: Option<f64>,
    /// By `RecordingId`. Empty where the form says no more than its samples.
    pub recordings: Vec<Recording>,
    /// The metric that the weights are too, as they are when cycles measure time.
    pub weight_metric: Option<Metric>,
    /// The metrics of the events that were not counted in the kernel.
    pub user_metrics: Vec<Metric>,
    pub lost_samples: Option<f64>,
    /// Whether the reader has its own warning about them.
    pub states_losses: bool,
    /// What the event says. It overrules the few samples that slip into the kernel all the same.
    pub counts_kernel: Option<bool>,
    /// Whether all samples are one thread's, though the form names none.
    pub is_serial: bool,
    pub warnings: Vec<String>,
}

/// What one recording of the run says about itself.
#[derive(Default)]
pub struct Recording {
    /// When the recorded command started and ended, on the clock of the samples.
    pub lifetime: Option<(f64, f64)>,
    /// Where the recording states them.
    pub wall_seconds: Option<f64>,
    /// For one of a job's recordings, which then counts as one process.
    pub rank: Option<Rank>,
    /// Known where context switches were recorded.
    pub off_cpu: Option<OffCpu>,
}

/// How samples turn into CPU time.
#[derive(Default, Clone, Copy)]
pub enum Clock {
    #[default]
    Unknown,
    SecondsPerWeight(f64),
    SecondsPerSample(f64),
}

impl Clock {
    pub const NANOSECONDS: Self = Self::SecondsPerWeight(1e-9);

    pub(super) fn seconds(self, activity: Activity) -> Option<f64> {
        match self {
            Self::Unknown => None,
            Self::SecondsPerWeight(seconds) => Some(seconds * activity.weight),
            Self::SecondsPerSample(seconds) => Some(seconds * activity.samples),
        }
    }
}

pub struct Samples {
    /// All but the nodes and frames.
    pub run: Run,
    pub warnings: Vec<String>,
    pub hits: Vec<Hit>,
    pub stacks: Vec<Stack>,
    pub counts: Counts,
    /// As `Run::blocks`.
    pub blocks: Option<Vec<BlockedStack>>,
    /// The recording and the thread id of all that count as `Run::threads`.
    pub thread_keys: Vec<ThreadKey>,
}

/// The samples of one thread at one point.
pub struct Hit {
    pub point: PointId,
    /// Absent for an idle helper thread, and where the form shows no threads.
    pub thread: Option<ThreadId>,
    pub share: f64,
}

pub struct Stack {
    /// The sampled point, then its callers outwards.
    pub points: Box<[PointId]>,
    pub share: f64,
    /// As in `CallPath`.
    pub is_inferred: bool,
}

impl Samples {
    pub fn new(profiler: Profiler, tally: Tally, points: &[Point], facts: Facts) -> Result<Self> {
        let counted = counted_tasks(&tally);
        let (mut total, mut left_out) = (Activity::default(), Activity::default());
        for (activity, is_counted) in tally.tasks.values().zip(&counted) {
            if *is_counted {
                &mut total
            } else {
                &mut left_out
            }
            .add(*activity);
        }
        if !(total.weight > 0.0 && total.weight.is_finite()) {
            return Err(no_samples());
        }
        if let Some(whole) = facts.whole_weight {
            let listed = total.weight.max(whole - left_out.weight);
            total.samples *= listed / total.weight;
            total.weight = if left_out.weight > 0.0 { listed } else { whole };
        }

        let threads = Threads::of(&tally, &counted, points, &facts);
        let mut hits: Map<_, f64> = Map::default();
        let mut stack_shares = vec![0.0; tally.stacks.len()];
        for (&(task, stack), weight) in tally
            .weights
            .iter()
            .filter(|((task, _), _)| counted[*task as usize])
        {
            let share = weight * 100.0 / total.weight;
            let point = tally.stacks[stack as usize][0];
            *hits
                .entry((point, threads.of_task[task as usize]))
                .or_default() += share;
            stack_shares[stack as usize] += share;
        }
        let hits = hits.into_iter().map(|((point, thread), share)| Hit {
            point,
            thread,
            share,
        });
        let hits: Vec<_> = hits.filter(|hit| hit.share > 0.0).collect();

        let mut run = Run::default();
        let is_in_kernel = |hit: &Hit| &*points[hit.point as usize].module == Node::KERNEL;
        run.context.profiler = Some(profiler);
        run.context.program = program(&tally, &counted, points, &hits);
        let has_kernel_hits = || hits.iter().any(is_in_kernel).then_some(true);
        run.context.has_kernel_samples = facts.counts_kernel.or_else(has_kernel_hits);
        run.label = run
            .context
            .program
            .clone()
            .unwrap_or_else(|| profiler.name().into());
        off_cpu::add_totals(&mut run, &facts.recordings, &threads.keys);
        let blocks = off_cpu::blocks(&tally, &counted, &facts.recordings, &threads);
        run.threads = threads.list;
        run.ranks = threads.ranks;
        let hosts = run
            .ranks
            .iter()
            .map(|rank| f64::from(rank.host + 1))
            .reduce(f64::max);
        run.metrics.set(RunMetric::Hosts, hosts);
        let busiest = threads.busiest.or(facts.is_serial.then_some(total));
        let wall_seconds = wall_seconds(&tally, &counted, &facts.recordings);
        for (metric, value) in [
            (RunMetric::WallSeconds, wall_seconds),
            (RunMetric::CpuSeconds, facts.clock.seconds(total)),
            (
                RunMetric::ProfiledSeconds,
                busiest.and_then(|thread| facts.clock.seconds(thread)),
            ),
            (RunMetric::Samples, Some(total.samples.round())),
        ] {
            run.metrics.set(metric, value.filter(|value| *value > 0.0));
        }
        run.metrics.set(RunMetric::LostSamples, facts.lost_samples);

        let counts = Counts::of(&tally, &counted, &facts);
        let mut warnings = facts.warnings;
        run.context.has_unplaced_threads = threads.warning.is_some();
        run.context.most_threads_at_once = threads.most_at_once;
        warnings.extend(threads.warning);
        warnings.extend(
            facts
                .lost_samples
                .filter(|_| !facts.states_losses)
                .and_then(|lost| loss_warning(lost, total.samples + left_out.samples)),
        );
        let stacks = tally
            .stacks
            .into_iter()
            .zip(stack_shares)
            .filter(|(_, share)| *share > 0.0);
        let stacks = stacks.map(|(points, share)| Stack {
            points,
            share,
            is_inferred: false,
        });
        Ok(Self {
            run,
            warnings,
            hits,
            stacks: stacks.collect(),
            counts,
            blocks,
            thread_keys: threads.keys,
        })
    }
}

/// That of the longest recording, since their clocks are unrelated.
fn wall_seconds(tally: &Tally, counted: &[bool], recordings: &[Recording]) -> Option<f64> {
    let lifetimes = recordings.iter().zip(0..).map(|(recording, id)| {
        let span = recording.lifetime;
        (
            id,
            Activity {
                span,
                ..Activity::default()
            },
        )
    });
    let mut whole: Map<_, _> = lifetimes.collect();
    for ((task, activity), _) in tally
        .tasks
        .iter()
        .zip(counted)
        .filter(|(_, is_counted)| **is_counted)
    {
        whole.entry(task.recording).or_default().add(*activity);
    }
    let seconds = whole.iter().filter_map(|(&id, activity)| {
        let stated = recordings.get(id as usize).and_then(|it| it.wall_seconds);
        stated.or(activity.span.map(|(first, last)| last - first))
    });
    seconds.reduce(f64::max)
}

pub fn no_samples() -> Error {
    Error::new("the recording holds no samples")
        .advise("Check that the program started, and give it a second or more of work.")
}

/// The part of all samples that was lost, if it is notable.
pub fn loss_part(lost: f64, kept: f64) -> Option<f64> {
    Some(lost / (lost + kept)).filter(|part| *part >= NOTABLE_LOSS)
}

fn loss_warning(lost: f64, kept: f64) -> Option<String> {
    loss_part(lost, kept).map(|part| {
        format!(
            "perf lost {lost} samples ({:.0}%), so shares may be off; \
             record with a lower `-F` or a larger `-m`.",
            part * 100.0
        )
    })
}

/// The executable of the busiest command. A thread can rename itself, so modules have the last word.
fn program(tally: &Tally, counted: &[bool], points: &[Point], hits: &[Hit]) -> Option<String> {
    let tasks = tally
        .tasks
        .iter()
        .zip(counted)
        .filter(|(_, is_counted)| **is_counted);
    let command = heaviest(tasks.map(|((task, activity), _)| (&task.command, activity.weight)));
    let is_its_file = |module: &&Arc<str>| {
        command.is_some_and(|command| {
            *module == command
                || (command.len() == COMMAND_LENGTH && module.starts_with(&**command))
        })
    };
    let named = points.iter().map(|point| &point.module).find(is_its_file);
    let sampled = || {
        let modules = hits
            .iter()
            .map(|hit| (&points[hit.point as usize].module, hit.share));
        heaviest(modules.filter(|(module, _)| is_executable(module)))
    };
    named
        .or_else(sampled)
        .or(command)
        .map(|name| name.to_string())
}

fn heaviest<'a>(weights: impl Iterator<Item = (&'a Arc<str>, f64)>) -> Option<&'a Arc<str>> {
    let mut sums: Map<_, f64> = Map::default();
    for (name, weight) in weights.filter(|(name, _)| !name.is_empty()) {
        *sums.entry(name).or_default() += weight;
    }
    let heaviest = sums.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
    heaviest.map(|(name, _)| name)
}
