//! Finds the threads that waited longest for a CPU, and who had their CPUs meanwhile.

use rustc_hash::FxHashSet;

use crate::platform::machine::Cpus;
use crate::profile::{Run, RunMetric};
use crate::record::description::{Description, ThreadTimes};
use crate::samples::ThreadKey;
use crate::samples::intern::Map;

struct Placed<'a> {
    description: &'a Description,
    times: &'a ThreadTimes,
    is_worker: bool,
}

pub fn add(
    run: &mut Run,
    descriptions: &[&Description],
    workers: &FxHashSet<ThreadKey>,
) -> Option<()> {
    let wall_seconds = run.wall_seconds()?;
    let threads = descriptions.iter().zip(0..).flat_map(|(description, id)| {
        description.threads.iter().map(move |times| Placed {
            description,
            times,
            is_worker: workers.contains(&(id, times.tid)),
        })
    });
    let threads = Vec::from_iter(threads);
    // Working threads with the same CPUs on one node fare alike.
    let mut groups: Map<_, Vec<_>> = Map::default();
    for thread in threads.iter().filter(|thread| thread.is_worker) {
        if let Some(cpus) = &thread.times.cpus {
            let key = (thread.description.host(), cpus);
            groups.entry(key).or_default().push(thread);
        }
    }
    let preempted_part = |group: &[&Placed]| {
        let preempted: f64 = group.iter().map(|it| it.times.preempted_seconds).sum();
        let running: f64 = group.iter().map(|it| it.times.running_seconds).sum();
        preempted / (preempted + running).max(wall_seconds)
    };
    let parts = groups
        .iter()
        .map(|(key, group)| (preempted_part(group), key, group[0].description));
    let (part, &(host, cpus), description) = parts.max_by(|a, b| a.0.total_cmp(&b.0))?;

    let on_node = threads.iter().filter(|it| it.description.host() == host);
    let rivals = on_node
        .clone()
        .filter(|it| it.is_worker && it.part_on(cpus) == 1.0);
    let own_seconds: f64 = on_node
        .map(|it| it.times.running_seconds * it.part_on(cpus))
        .sum();
    let busy_seconds = cpus.iter().map(|cpu| description.busy_seconds.get(&cpu));
    let count = cpus.iter().count() as f64;
    let other_work = busy_seconds.sum::<Option<f64>>().map(|busy| {
        (100.0 * (busy - own_seconds) / (count * description.wall_seconds)).clamp(0.0, 100.0)
    });
    let quota = description
        .cpu_quota
        .map(f64::from)
        .filter(|quota| *quota < count);
    for (metric, value) in [
        (RunMetric::PreemptedPercent, Some(100.0 * part)),
        (RunMetric::AllowedCpus, Some(count)),
        (RunMetric::CpuQuota, quota),
        (
            RunMetric::SharingThreads,
            Some(most_at_once(rivals.map(|it| it.times))),
        ),
        (RunMetric::OtherWorkPercent, other_work),
    ] {
        run.metrics.set(metric, value);
    }
    Some(())
}

impl Placed<'_> {
    /// The part of its allowed CPUs that is among `cpus`.
    fn part_on(&self, cpus: &Cpus) -> f64 {
        self.times.cpus.as_ref().map_or(1.0, |own| {
            own.iter().filter(|cpu| cpus.contains(*cpu)).count() as f64 / own.iter().count() as f64
        })
    }
}

fn most_at_once<'a>(threads: impl Iterator<Item = &'a ThreadTimes>) -> f64 {
    let mut changes = Vec::from_iter(threads.flat_map(|thread| {
        let life = thread.running_seconds + thread.blocked_seconds + thread.preempted_seconds;
        [
            (thread.start_seconds, 1.0),
            (thread.start_seconds + life, -1.0),
        ]
    }));
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let alive = changes.iter().scan(0.0, |alive, (_, change)| {
        *alive += change;
        Some(*alive)
    });
    alive.fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::description::Rank;

    /// Each rank has a node and one thread, which gets half of a run of 2 seconds. CPUs 0 and 1 are always busy.
    fn figures(ranks: &[(u64, &str)]) -> [f64; 4] {
        let descriptions = Vec::from_iter(ranks.iter().map(|&(host, cpus)| Description {
            wall_seconds: 2.0,
            rank: Some(Rank {
                job: String::new(),
                number: 0,
                size: 2,
                host,
            }),
            busy_seconds: [(0, 2.0), (1, 2.0)].into(),
            threads: vec![ThreadTimes {
                running_seconds: 1.0,
                preempted_seconds: 1.0,
                cpus: cpus.parse().ok(),
                ..ThreadTimes::default()
            }],
            ..Description::default()
        }));
        let mut run = Run::default();
        run.metrics.set(RunMetric::WallSeconds, 2.0);
        add(
            &mut run,
            &Vec::from_iter(&descriptions),
            &FxHashSet::from_iter([(0, 0), (1, 0)]),
        );
        use RunMetric::*;
        [
            PreemptedPercent,
            SharingThreads,
            AllowedCpus,
            OtherWorkPercent,
        ]
        .map(|metric| run.metrics.get(metric).unwrap())
    }

    #[test]
    fn ranks_that_share_a_cpu_differ_from_ranks_on_busy_ones() {
        assert_eq!(figures(&[(7, "0"), (7, "0")]), [50.0, 2.0, 1.0, 0.0]);
        assert_eq!(figures(&[(7, "0"), (8, "0")]), [50.0, 1.0, 1.0, 50.0]);
        assert_eq!(figures(&[(7, "0-1"), (7, "0-1")]), [50.0, 2.0, 2.0, 50.0]);
    }
}
