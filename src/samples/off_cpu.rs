//! The time in which threads did not run, and the stacks at which they were blocked.

use super::intern::Map;
use super::point::PointId;
use super::shares::Recording;
use super::tally::{Tally, Task};
use super::threads::{ThreadKey, Threads};
use crate::profile::{Run, RunMetric, ThreadId};

/// With fewer samples of the busiest thread, an idle helper cannot be told from a worker.
const MIN_SAMPLES: f64 = 50.0;

/// What the context switches of one recording add up to.
#[derive(Default)]
pub struct OffCpu {
    /// By thread id.
    pub threads: Map<u32, Pauses>,
    /// The time in which no thread ran or was ready to.
    pub idle_seconds: f64,
}

#[derive(Default, Clone, Copy)]
pub struct Pauses {
    pub blocked_seconds: f64,
    pub preempted_seconds: f64,
}

pub struct BlockedStack {
    pub points: Box<[PointId]>,
    pub thread: Option<ThreadId>,
    pub seconds: f64,
}

fn pauses(recordings: &[Recording], (recording, tid): ThreadKey) -> Option<Pauses> {
    let off_cpu = recordings.get(recording as usize)?.off_cpu.as_ref()?;
    off_cpu.threads.get(&tid).copied()
}

pub fn add_totals(run: &mut Run, recordings: &[Recording], workers: &[ThreadKey]) {
    let idle = recordings
        .iter()
        .map(|recording| Some(recording.off_cpu.as_ref()?.idle_seconds));
    let Some(idle) = idle.sum::<Option<f64>>().filter(|_| !recordings.is_empty()) else {
        return;
    };
    let pauses = workers.iter().filter_map(|&key| pauses(recordings, key));
    let blocked = pauses
        .clone()
        .fold(0.0, |sum, pauses| sum + pauses.blocked_seconds);
    let preempted = pauses.fold(0.0, |sum, pauses| sum + pauses.preempted_seconds);
    run.metrics.set(RunMetric::BlockedSeconds, blocked);
    run.metrics.set(RunMetric::PreemptedSeconds, preempted);
    run.metrics
        .set(RunMetric::IdleSeconds, idle / recordings.len() as f64);
}

/// Shares each thread's blocked seconds among the stacks at which it was seen blocked.
pub fn blocks(
    tally: &Tally,
    counted: &[bool],
    recordings: &[Recording],
    threads: &Threads,
) -> Option<Vec<BlockedStack>> {
    let task = |id: u32| tally.tasks.get_index(id as usize).map(|(task, _)| task);
    let key_of = |task: &Task| Some((task.recording, task.tid?));
    let mut seen: Map<_, f64> = Map::default();
    for (&(id, _), weight) in &tally.blocked {
        *seen.entry(task(id).and_then(key_of)).or_default() += weight;
    }
    let tells_helpers = threads
        .busiest
        .is_some_and(|busiest| busiest.samples >= MIN_SAMPLES);
    let blocks = tally.blocked.iter().filter_map(|(&(id, stack), weight)| {
        let task = task(id).filter(|_| counted[id as usize])?;
        let key = key_of(task)?;
        let seconds = pauses(recordings, key)?.blocked_seconds * weight / seen[&Some(key)];
        let thread = threads.of_task[id as usize];
        // A first thread that only steers the others matters if the whole program waits with it.
        let idle_seconds = recordings[task.recording as usize]
            .off_cpu
            .as_ref()?
            .idle_seconds;
        let holds_all = (task.pid == task.tid || !tells_helpers) && 2.0 * idle_seconds >= seconds;
        (seconds > 0.0 && (thread.is_some() || holds_all)).then(|| BlockedStack {
            points: tally.stacks[stack as usize].clone(),
            thread,
            seconds,
        })
    });
    (!tally.blocked.is_empty()).then(|| blocks.collect())
}
