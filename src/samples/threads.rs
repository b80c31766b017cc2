//! The threads that did work, and the processes that they belong to.

use super::intern::{Map, Set, intern};
use super::point::Point;
use super::shares::{Clock, Facts, Recording};
use super::successors::{self, Life};
use super::tally::{Activity, RecordingId, Tally};
use crate::platform::{module, symbol};
use crate::profile::{Rank, Thread, ThreadId};

/// A thread with less than this part of the busiest one's time is a runtime's idle helper...
pub(super) const HELPER_PART: f64 = 0.02;
/// ...unless such threads together hold more than this part of the run.
const ALL_HELPERS_PART: f64 = 0.05;

/// A recording, and a thread id in it.
pub type ThreadKey = (RecordingId, u32);

pub struct Threads {
    /// In order of key. Threads that follow one another are one.
    pub list: Vec<Thread>,
    /// Of all threads that count as one of `list`.
    pub keys: Vec<ThreadKey>,
    /// As `Run::ranks`.
    pub ranks: Vec<Rank>,
    pub of_task: Vec<Option<ThreadId>>,
    pub busiest: Option<Activity>,
    pub most_at_once: Option<u32>,
    pub warning: Option<String>,
}

#[derive(Default)]
struct Candidate {
    pid: Option<u32>,
    activity: Activity,
    clues: u8,
}

impl Threads {
    pub fn of(tally: &Tally, counted: &[bool], points: &[Point], facts: &Facts) -> Self {
        let recordings = &facts.recordings;
        // A thread that is known only by other events did no work.
        let key_of = |index: usize| {
            let (task, activity) = tally.tasks.get_index(index)?;
            let has_time = activity.weight > 0.0 || activity.samples > 0.0;
            Some((
                task.recording,
                task.tid.filter(|_| counted[index] && has_time)?,
            ))
        };
        let mut workers: Map<ThreadKey, Candidate> = Map::default();
        for (index, (task, activity)) in tally.tasks.iter().enumerate() {
            if let Some(key) = key_of(index) {
                let worker = workers.entry(key).or_default();
                worker.pid = task.pid;
                worker.activity.add(*activity);
            }
        }
        let counts_as = join_successors(&mut workers, facts.clock);
        let key_of = |index| Some(counts_as[&key_of(index)?]);
        let activities = workers.values().map(|worker| worker.activity);
        let busiest = activities.max_by(|a, b| a.weight.total_cmp(&b.weight));
        let mut helpers = idle(&workers, busiest.unwrap_or_default().weight);
        let is_job = recordings.iter().any(|recording| recording.rank.is_some());
        if is_job {
            let leaders = busiest_of_each_recording(&workers);
            helpers.retain(|key| leaders[&key.0] != *key);
        }
        // The stacks can be many, so they are looked at only when a thread's role is in question.
        if !helpers.is_empty() || workers.values().any(|worker| worker.pid.is_none()) {
            let clues: Vec<_> = points.iter().map(clues_in).collect();
            for &(task, stack) in tally.weights.keys() {
                if let Some(worker) = key_of(task as usize).and_then(|key| workers.get_mut(&key)) {
                    let stack = tally.stacks[stack as usize].iter();
                    worker.clues |= stack.fold(0, |all, point| all | clues[*point as usize]);
                }
            }
        }
        workers.retain(|key, worker| !helpers.contains(key) || worker.ran_parallel_region());
        workers.sort_keys();

        let (list, warning) = match stated(&workers, is_job) {
            Some(list) => (list, None),
            None => inferred(&workers),
        };
        let thread_of = |task| Some(workers.get_index_of(&key_of(task)?)? as ThreadId);
        let counted_keys = (counts_as.iter()).filter(|(_, kept)| workers.contains_key(*kept));
        Self {
            list,
            ranks: ranks(&workers, recordings),
            keys: counted_keys.map(|(key, _)| *key).collect(),
            of_task: (0..counted.len()).map(thread_of).collect(),
            busiest,
            most_at_once: most_at_once(&workers),
            warning,
        }
    }
}

impl Candidate {
    /// Without call stacks, a region that only calls other functions is not seen itself.
    fn ran_parallel_region(&self) -> bool {
        let in_team = IN_THREAD_POOL_LIBRARY | IN_PROGRAM;
        self.clues & IN_REGION != 0 || self.clues & in_team == in_team
    }
}

/// Gives the key of the worker that each thread then counts as.
fn join_successors(
    workers: &mut Map<ThreadKey, Candidate>,
    clock: Clock,
) -> Map<ThreadKey, ThreadKey> {
    let mut counts_as = Map::from_iter(workers.keys().map(|&key| (key, key)));
    for find in [successors::among_threads, successors::among_processes] {
        let life = |(&key, &Candidate { pid, activity, .. })| Life { key, pid, activity };
        let mut found = Map::from_iter(find(workers.iter().map(life).collect(), clock));
        found.retain(|key, kept| key != kept);
        for (key, kept) in &found {
            let later = workers.swap_remove(key).unwrap_or_default();
            workers[kept].activity.add(later.activity);
        }
        for kept in counts_as.values_mut() {
            *kept = *found.get(kept).unwrap_or(kept);
        }
    }
    counts_as
}

/// The ids of the threads that did next to nothing.
fn idle(workers: &Map<ThreadKey, Candidate>, busiest: f64) -> Set<ThreadKey> {
    let weight = |(_, worker): (&ThreadKey, &Candidate)| worker.activity.weight;
    let idle = workers
        .iter()
        .filter(|worker| weight(*worker) < HELPER_PART * busiest);
    let whole: f64 = workers.iter().map(weight).sum();
    let are_negligible = idle.clone().map(weight).sum::<f64>() <= ALL_HELPERS_PART * whole;
    idle.filter(|_| are_negligible)
        .map(|(key, _)| *key)
        .collect()
}

/// A thread counts from its first sample to its last. Recordings have unrelated clocks, so they add up.
fn most_at_once(workers: &Map<ThreadKey, Candidate>) -> Option<u32> {
    let mut changes = Vec::new();
    for (&(recording, _), worker) in workers {
        let (first, last) = worker.activity.span?;
        changes.extend([(recording, first, 1), (recording, last, -1)]);
    }
    changes.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(b.2.cmp(&a.2)));
    let peaks = changes.chunk_by(|a, b| a.0 == b.0).filter_map(|changes| {
        let alive = changes.iter().scan(0, |alive: &mut i32, change| {
            *alive += change.2;
            Some(alive.unsigned_abs())
        });
        alive.max()
    });
    peaks.reduce(|sum, peak| sum + peak)
}

/// A rank is part of its job however little it computed.
fn busiest_of_each_recording(workers: &Map<ThreadKey, Candidate>) -> Map<RecordingId, ThreadKey> {
    let mut leaders = Map::default();
    for (key, worker) in workers {
        let leader = leaders.entry(key.0).or_insert(*key);
        if worker.activity.weight > workers[&*leader].activity.weight {
            *leader = *key;
        }
    }
    leaders
}

/// In the order in which `stated` numbers their processes.
fn ranks(workers: &Map<ThreadKey, Candidate>, recordings: &[Recording]) -> Vec<Rank> {
    let with_work: Set<_> = workers.keys().map(|key| key.0 as usize).collect();
    with_work
        .iter()
        .filter_map(|&id| recordings.get(id)?.rank)
        .collect()
}

/// What a rank of a job starts counts as its threads.
fn stated(workers: &Map<ThreadKey, Candidate>, is_job: bool) -> Option<Vec<Thread>> {
    let mut pids = Set::default();
    let threads = workers.iter().map(|(&(recording, tid), worker)| {
        Some(Thread {
            process: intern(&mut pids, (recording, (!is_job).then_some(worker.pid?))),
            is_main: worker.pid == Some(tid),
        })
    });
    threads.collect()
}

const STARTS_PROCESS: u8 = 1;
const IN_THREAD_POOL: u8 = 2;
const IN_MPI: u8 = 4;
const IN_THREAD_POOL_LIBRARY: u8 = 8;
const IN_REGION: u8 = 16;
const IN_PROGRAM: u8 = 32;

fn clues_in(point: &Point) -> u8 {
    let function = point.function.as_deref().unwrap_or_default();
    match function {
        "main" | "MAIN__" | "__libc_start_call_main" | "__libc_start_main" | "dl_main" => {
            STARTS_PROCESS
        }
        "start_thread" => IN_THREAD_POOL,
        "__kmp_invoke_microtask" => IN_THREAD_POOL | IN_REGION,
        _ if symbol::is_outlined(function) => IN_REGION,
        _ if module::is_thread_pool(&point.module) => IN_THREAD_POOL | IN_THREAD_POOL_LIBRARY,
        _ if module::carries_messages(&point.module) => IN_MPI,
        _ if !point.module.is_empty() && module::is_executable(&point.module) => IN_PROGRAM,
        _ => 0,
    }
}

/// perf's text gives only thread ids by default, so what each thread ran has to tell its role.
fn inferred(workers: &Map<ThreadKey, Candidate>) -> (Vec<Thread>, Option<String>) {
    let all_clues = workers.values().fold(0, |all, worker| all | worker.clues);
    let is_pure_mpi = all_clues & (IN_MPI | IN_THREAD_POOL) == IN_MPI;
    let starts = |worker: &Candidate| is_pure_mpi || worker.clues & (STARTS_PROCESS | IN_MPI) != 0;
    let mut is_main: Vec<_> = workers.values().map(starts).collect();
    if !is_main.contains(&true) {
        is_main[0] = true;
    }
    let processes = is_main.iter().filter(|is_main| **is_main).count();
    let others = is_main.len() - processes;
    let (mut mains_seen, mut others_seen) = (0, 0);
    let threads = is_main.iter().map(|&is_main| {
        let process = if is_main {
            mains_seen
        } else {
            others_seen * processes / others
        };
        *if is_main {
            &mut mains_seen
        } else {
            &mut others_seen
        } += 1;
        Thread {
            process: process as u32,
            is_main,
        }
    });
    let warning = "The text has no process ids, so the work of threads is not compared between processes; \
        `perf script -F +pid` gives them.";
    (
        threads.collect(),
        (processes > 1 && others > 0).then(|| warning.into()),
    )
}
