//! Gives a run what its recordings say about their machine, and what ours say about the run.

use rustc_hash::FxHashSet;

use super::header::Header;
use super::placement;
use crate::platform::machine::Machine;
use crate::profile::{Environment, Run, RunMetric};
use crate::record::description::Description;
use crate::samples::intern::Map;
use crate::samples::{Samples, ThreadKey, loss_part};

pub fn add(samples: &mut Samples, headers: &[Header]) {
    let run = &mut samples.run;
    add_machine(run, headers);
    let workers = FxHashSet::from_iter(samples.thread_keys.iter().copied());
    let threads = workers.iter().filter(|(recording, _)| *recording == 0);
    let cache_bytes = cache_bytes(&headers[0], threads.count());
    run.metrics.set(RunMetric::CacheBytes, cache_bytes);
    let descriptions = headers.iter().map(|header| header.description.as_ref());
    let Some(descriptions) = descriptions.collect::<Option<Vec<_>>>() else {
        return;
    };
    run.context.environment = Environment::of_run(&descriptions[0].environment);
    run.context.has_ended_early = ending(&descriptions).is_some();
    descriptions[0].ceilings.add_to(run);
    let peaks = descriptions
        .iter()
        .map(|description| description.usage?.peak_bytes);
    let peak = peaks
        .collect::<Option<Vec<_>>>()
        .and_then(|peaks| peaks.into_iter().max());
    run.metrics
        .set(RunMetric::PeakBytes, peak.map(|bytes| bytes as f64));
    placement::add(run, &descriptions, &workers);
    if run.context.has_kernel_samples == Some(false) {
        let seconds = hidden_kernel_seconds(run, &descriptions, &workers);
        run.metrics.set(RunMetric::HiddenKernelSeconds, seconds);
    }
    let notes = [ending, outlived, losses, unwatched].map(|note| note(&descriptions));
    samples.warnings.splice(0..0, notes.into_iter().flatten());
}

fn add_machine(run: &mut Run, headers: &[Header]) {
    let header = &headers[0];
    run.context.cpu.clone_from(&header.cpu);
    run.context.architecture = header.architecture;
    run.context.shows_source_lines = true;
    let hosts: Map<_, _> = headers
        .iter()
        .map(|header| {
            let host = header.description.as_ref().and_then(Description::host);
            (host, header.cpus.map(f64::from))
        })
        .collect();
    run.metrics
        .set(RunMetric::Cpus, hosts.into_values().sum::<Option<f64>>());
    // perf names the CPU but not its features, which are known if this machine has the same CPU.
    let same_here = || {
        let (name, here) = (header.cpu.as_ref()?, Machine::here());
        here.has_cpu(name).then_some(here)?.vector_bits()
    };
    let bits = match &header.description {
        Some(description) => description.machine.vector_bits(),
        None => same_here(),
    };
    run.metrics.set(RunMetric::VectorBits, bits);
}

fn cache_bytes(header: &Header, threads: usize) -> Option<f64> {
    let (cache, cpus) = match &header.description {
        Some(ours) => (
            ours.machine.caches.last()?,
            ours.watched_cpus.iter().count(),
        ),
        None => (header.last_cache.as_ref()?, header.cpus? as usize),
    };
    cache.bytes_for(cpus, threads)
}

/// The time on a CPU for which there are no samples, as far as the kernel's own total bears it out.
fn hidden_kernel_seconds(
    run: &Run,
    descriptions: &[&Description],
    workers: &FxHashSet<ThreadKey>,
) -> Option<f64> {
    let (mut running, mut most) = (0.0, 0.0);
    for (description, recording) in descriptions.iter().zip(0..) {
        let threads = description.threads.iter();
        let working = threads
            .clone()
            .filter(|it| workers.contains(&(recording, it.tid)));
        let processes = FxHashSet::from_iter(working.map(|thread| thread.pid));
        let counted = threads.filter(|thread| processes.contains(&thread.pid));
        running += counted.map(|thread| thread.running_seconds).sum::<f64>();
        most += description.usage?.kernel_seconds;
    }
    let sampled = run.metrics.get(RunMetric::CpuSeconds)?;
    Some((running - sampled).min(most).max(0.0))
}

fn ending(descriptions: &[&Description]) -> Option<String> {
    let unusual = descriptions
        .iter()
        .filter(|it| it.ending.phrase().is_some());
    // When one rank fails, the launcher interrupts the others.
    let cause = unusual
        .clone()
        .min_by_key(|it| it.ending.interruption.is_some())?;
    let (rank, phrase, others) = (
        cause.rank.as_ref(),
        cause.ending.phrase()?,
        unusual.count() - 1,
    );
    let subject = rank.map_or("The program".into(), |rank| format!("Rank {}", rank.number));
    let others = match others {
        0 => String::new(),
        _ => format!(", and {others} more did not end normally"),
    };
    Some(format!(
        "{subject} {phrase}{others}, so this may be only a part of the usual work."
    ))
}

fn outlived(descriptions: &[&Description]) -> Option<String> {
    let note = "The program left processes running when it ended, and what they did later is not recorded. \
        If they do the work, keep them in the foreground, or end the script with `wait`.";
    // After any other ending, the page already says that this is only a part.
    let is_outlived = |it: &&Description| it.is_outlived && it.ending.phrase().is_none();
    descriptions.iter().any(is_outlived).then(|| note.into())
}

fn losses(descriptions: &[&Description]) -> Option<String> {
    let sum = |count: fn(&Description) -> u64| descriptions.iter().map(|it| count(it) as f64).sum();
    let part = loss_part(sum(|it| it.lost_records), sum(|it| it.delivered_records))?;
    Some(format!(
        "The recorder fell behind and lost {:.0}% of the samples and context switches, so shares and \
         waits may be off. Record again on idle cores, with a larger `ulimit -l`.",
        part * 100.0
    ))
}

fn unwatched(descriptions: &[&Description]) -> Option<String> {
    let has_strayed = descriptions.iter().any(|description| {
        let allowed = description.threads.iter().flat_map(|thread| &thread.cpus);
        let mut distinct = FxHashSet::from_iter(allowed).into_iter();
        distinct.any(|cpus| !cpus.is_within(&description.watched_cpus))
    });
    let note = "Some threads moved to CPUs that were not sampled, for lack of locked memory, so a part \
        of their time is missing. Raise `ulimit -l`, or let the launcher bind them.";
    has_strayed.then(|| note.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::description::{Exit, ThreadTimes};

    #[test]
    fn each_flaw_of_a_recording_has_its_note() {
        let mut description = Description {
            delivered_records: 900,
            lost_records: 5,
            watched_cpus: "0-3".parse().unwrap(),
            threads: vec![ThreadTimes::default()],
            ..Description::default()
        };
        description.ending.exit = Some(Exit::Status(0));
        description.threads[0].cpus = "2-3".parse().ok();
        let notes = |it: &Description| [ending, losses, unwatched].map(|note| note(&[it]));
        assert_eq!(notes(&description), [None, None, None]);

        description.ending.interruption = Some(libc::SIGTERM);
        description.lost_records = 100;
        description.threads[0].cpus = "3-4".parse().ok();
        let [ended, lost, strayed] = notes(&description).map(Option::unwrap);
        assert!(ended.starts_with("The program was interrupted by signal 15"));
        assert!(lost.contains("lost 10%") && strayed.contains("not sampled"));

        let mut crashed = Description::default();
        crashed.ending.exit = Some(Exit::Signal(libc::SIGSEGV));
        assert!(
            ending(&[&description, &crashed])
                .unwrap()
                .contains("killed by signal 11")
        );
    }
}
