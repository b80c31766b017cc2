//! One run of the program, from its start to its end.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use super::description::{Description, Ending, Rank};
use super::journal::Journal;
use super::probes::Probes;
use super::program::Program;
use super::signals::Signals;
use super::system::{self, Resource};
use crate::platform::machine::{self, Machine};
use crate::{Error, Result};

const SECOND: u64 = 1_000_000_000;
/// Blocked threads are looked at once in about this many samples of a running one...
const SAMPLES_PER_LOOK: u64 = 8;
/// ...or so seldom that looking takes only one part in this many of a CPU.
const TIME_PER_LOOKING_TIME: u64 = 100;
/// Where brief waits take one part in this many of the run, such looks would miss most of them.
const TIME_PER_BRIEF_WAITS: u64 = 20;
/// Looks then come with each sample, and may take this much more of a CPU...
const QUICK_LOOKS_ALLOWANCE: u64 = 10;
/// ...until they have cost so many nanoseconds. By then they have met some hundred waits.
const QUICK_LOOKS_BUDGET: u64 = 150_000_000;
/// The file is brought up to date each second, and later when the run is longer by one part in this many.
const AGE_PER_COMMIT: u64 = 20;

/// Where a recording goes.
pub struct Target<'a> {
    pub file: File,
    /// For messages.
    pub shown: &'a Path,
    /// With the folder of its job.
    pub rank: Option<(Rank, &'a Path)>,
}

pub struct Outcome {
    /// Of the program, even where the recording was cut.
    pub ending: Ending,
    /// What stopped the recording before the program ended.
    pub cut_by: Option<io::Error>,
    /// What kept the copies of the binaries from being written.
    pub lacks_binaries: Option<io::Error>,
}

/// An error means that the program did not start. Once it has, nothing here disturbs it.
pub fn run(
    command: &[OsString],
    stdout: Stdio,
    signals: &mut Signals,
    target: Target,
) -> Result<Outcome> {
    let open_files = Resource::OpenFiles.raise_limit();
    let (rank, job_folder) = target.rank.unzip();
    let probes = Probes::open(rank.as_ref().map_or(1, |rank| rank.size as usize))?;
    let description = describe_start(&probes, rank);
    let journal = Journal::new(target.file, probes.events(), probes.sampling, description);
    let mut journal = journal.map_err(|cause| Error::io("write", target.shown, cause))?;
    if !signals.take().is_empty() {
        return Err(Error::new("interrupted before the program started"));
    }
    let restore_signals = signals.restorer();
    let program = Program::start(command, stdout, move || {
        restore_signals();
        Resource::OpenFiles.set_limit(open_files);
    })?;

    let cut_by = watch(&program, probes, &mut journal, signals).err();
    let mut ending = journal.description.ending.clone();
    while ending.exit.is_none() {
        ending.interruption = ending.interruption.or(signals.relay(program.pid));
        ending.exit = program.ending().map(|(exit, _)| exit);
        if ending.exit.is_none() {
            system::wait_for_input([signals.descriptor()].into_iter(), Duration::from_secs(1));
        }
    }
    let lacks_binaries = match cut_by {
        None => journal.make_portable(job_folder).err(),
        Some(_) => None,
    };
    Resource::OpenFiles.set_limit(open_files);
    Ok(Outcome {
        ending,
        cut_by,
        lacks_binaries,
    })
}

fn describe_start(probes: &Probes, rank: Option<Rank>) -> Description {
    let allowed = system::allowed_cpus(0).map_or(0, |cpus| cpus.iter().count());
    let usable = std::thread::available_parallelism().map(usize::from).ok();
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Description {
        started: since_1970.as_secs_f64(),
        // It stands until the program's own has been seen.
        environment: super::inspect::environment(std::process::id()).unwrap_or_default(),
        machine: Machine::here(),
        rank,
        watched_cpus: probes.cpus.clone(),
        cpu_quota: usable
            .filter(|cpus| *cpus < allowed)
            .map(|cpus| cpus as u32),
        ..Description::default()
    }
}

/// Records until the program ends or the file cannot be written. Sampling ends with the call.
fn watch(
    program: &Program,
    mut probes: Probes,
    journal: &mut Journal,
    signals: &mut Signals,
) -> io::Result<()> {
    let (start, busy_before) = (system::now(), machine::busy_seconds());
    let mut looks = Looks::default();
    let (mut next_look, mut next_commit) = (start + looks.next_gap(journal, 0), start + SECOND);
    loop {
        let pause = next_look.min(next_commit).saturating_sub(system::now());
        let inputs = probes.descriptors().chain([signals.descriptor()]);
        system::wait_for_input(inputs, Duration::from_nanos(pause));
        let interruption = signals.relay(program.pid);
        let ending = program.ending();
        let (was_suspended, now) = (signals.was_suspended(), system::now());
        probes.drain(|record, event| journal.add(record, event));
        if was_suspended {
            journal.resume(now);
        }
        journal.settle(now);

        let description = &mut journal.description;
        description.ending.interruption = description.ending.interruption.or(interruption);
        (description.ending.exit, description.usage) = ending.unzip();
        if ending.is_some() {
            description.counted_seconds = probes.counted_seconds();
            let busy = machine::busy_seconds().into_iter();
            let busy = busy.filter_map(|(cpu, busy)| Some((cpu, busy - busy_before.get(&cpu)?)));
            description.busy_seconds = busy.collect();
            return journal.commit(now);
        }
        if now >= next_look {
            let before = system::own_cpu_nanoseconds();
            journal.look(now, looks.mean_gap);
            looks.cost += system::own_cpu_nanoseconds() - before;
            looks.count += 1;
            next_look = now + looks.next_gap(journal, now - start);
        }
        // After a request to stop, SIGKILL may follow.
        if now >= next_commit || interruption.is_some() || journal.is_backed_up() {
            journal.commit(now)?;
            next_commit = now + SECOND.max((now - start) / AGE_PER_COMMIT);
        }
    }
}

/// Decides when to look. A gap does not depend on what the last look saw, so that all waits have the same chance.
#[derive(Default)]
struct Looks {
    count: u64,
    /// In nanoseconds of CPU time.
    cost: u64,
    mean_gap: u64,
}

impl Looks {
    /// `age` is that of the run.
    fn next_gap(&mut self, journal: &Journal, age: u64) -> u64 {
        let are_quick = journal.brief_wait_nanoseconds() * TIME_PER_BRIEF_WAITS > age
            && self.cost < QUICK_LOOKS_BUDGET;
        let affordable = TIME_PER_LOOKING_TIME * self.cost / self.count.max(1);
        let mean = match are_quick {
            true => journal
                .sample_nanoseconds()
                .max(affordable / QUICK_LOOKS_ALLOWANCE),
            false => (SAMPLES_PER_LOOK * journal.sample_nanoseconds()).max(affordable),
        };
        self.mean_gap = mean;
        // It varies with the clock's last digits, so that it does not keep step with a program's own rhythm.
        mean / 2 + mean * (age % 1009) / 1009
    }
}
