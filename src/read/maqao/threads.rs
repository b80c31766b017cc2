//! Each thread's time in each function and loop, from one file for each thread.

use rayon::prelude::*;

use super::damage::Damage;
use crate::profile::{Run, RunMetric, Thread};

/// Fewer files are read sooner than a thread pool starts.
const FILES_WORTH_A_POOL: usize = 48;

/// The `<host>_<pid>_<tid>` in a file's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ThreadName<'a> {
    host: &'a str,
    pid: u64,
    tid: u64,
    pub text: &'a str,
}

impl<'a> ThreadName<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut parts = text.rsplitn(3, '_');
        let (tid, pid) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let host = parts.next()?;
        Some(Self {
            host,
            pid,
            tid,
            text,
        })
    }

    /// A file's name for a warning, without the host.
    pub fn file(&self, start: &str, end: &str) -> String {
        format!("{start}HOST_{}_{}{end}", self.pid, self.tid)
    }
}

#[derive(Default)]
pub struct ThreadTimes {
    pub total_seconds: f64,
    /// A node, and the thread's time in it and its inner loops, in percent of the thread's own.
    pub percents: Vec<(u32, f32)>,
}

/// Reads every thread. An error is the name of the file that is damaged.
pub fn read_all<'a>(
    mut names: Vec<ThreadName<'a>>,
    damage: &mut Damage,
    read: impl Fn(ThreadName) -> Result<ThreadTimes, String> + Sync,
) -> Vec<(ThreadName<'a>, ThreadTimes)> {
    names.sort();
    let read = |&name: &ThreadName<'a>| read(name).map(|times| (name, times));
    let results: Vec<_> = if names.len() < FILES_WORTH_A_POOL {
        names.iter().map(read).collect()
    } else {
        names.par_iter().map(read).collect()
    };
    let readable = results.into_iter();
    readable
        .filter_map(|result| result.map_err(|file| damage.note(&file)).ok())
        .collect()
}

/// Older versions round to 0.01 s, so the ratio of two small times says nothing.
pub fn imbalance(max_seconds: f64, mean_seconds: f64) -> Option<f64> {
    (mean_seconds >= 0.2).then_some((max_seconds / mean_seconds).max(1.0))
}

/// A few threads of many would look like a run in which the others did nothing.
pub fn are_most_of(run: &Run, count: usize) -> bool {
    2.0 * count as f64 > run.metrics.get(RunMetric::Threads).unwrap_or_default()
}

pub fn attach(run: &mut Run, threads: Vec<(ThreadName, ThreadTimes)>, damage: &mut Damage) {
    let listed_seconds: f64 = threads.iter().map(|(_, times)| times.total_seconds).sum();
    if listed_seconds <= 0.0 || !are_most_of(run, threads.len()) {
        return;
    }
    let observed = run.metrics.get(RunMetric::Threads).unwrap_or_default() as usize;
    if threads.len() < observed {
        let count = threads.len();
        let warning = format!("Times per thread are known for only {count} of {observed} threads.");
        damage.warnings.push(warning);
    } else {
        run.metrics.fill(RunMetric::CpuSeconds, listed_seconds);
    }
    // The threads' own sums are rounded alike, so shares of them add up to 100.
    let stated_seconds = run
        .metrics
        .get(RunMetric::CpuSeconds)
        .filter(|_| threads.len() < observed);
    let cpu_seconds = stated_seconds.unwrap_or(listed_seconds);

    let mut counts = vec![0; run.nodes.len()];
    for &(node, _) in threads.iter().flat_map(|(_, times)| &times.percents) {
        counts[node as usize] += 1;
    }
    for (node, count) in run.nodes.iter_mut().zip(counts) {
        node.per_thread.reserve_exact(count);
    }
    let (mut process, mut previous) = (0, None);
    for (id, (name, times)) in (0..).zip(threads) {
        let owner = (name.host, name.pid);
        process += u32::from(
            previous
                .replace(owner)
                .is_some_and(|before| before != owner),
        );
        run.threads.push(Thread {
            process,
            is_main: name.pid == name.tid,
        });
        let weight = (times.total_seconds / cpu_seconds) as f32;
        for (node, percent) in times.percents {
            let per_thread = &mut run.nodes[node as usize].per_thread;
            match per_thread.last_mut() {
                // Two rows of the thread that nothing tells apart.
                Some((thread, share)) if *thread == id => *share += percent * weight,
                _ => per_thread.push((id, percent * weight)),
            }
        }
    }
}
