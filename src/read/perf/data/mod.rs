//! Reads `perf.data`, as a file or as perf writes it to a pipe, in two passes: processes, then samples.
//!
//! The decoder is our own because the published one copies and sorts every record, rejects
//! `{a,b}:S` groups, and allocates whatever a damaged size asks for.

mod attribute;
mod call_sites;
mod callers;
mod header;
mod kernel;
mod lifetime;
mod modules;
mod processes;
mod proof;
mod records;
mod stacks;
mod stays;
mod symbolize;

use std::fs::File;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::event::TimeEvent;
use crate::Result;
use crate::binary::code;
use crate::profile::{LostBinary, Metric, Profile, Profiler, RunMetric};
use crate::progress::Progress;
use crate::read::bytes::Words;
use crate::samples::intern::{Map, Set};
use crate::samples::{
    Activity, Assembled, Clock, Facts, Point, Samples, Tally, Task, landmarks, loops, no_samples,
};
use header::Header;
pub use header::is_recording;
use lifetime::Lifetime;
use modules::Module;
use processes::{History, Processes};
use records::Records;
use stacks::{Spot, Stacks};
use stays::Stays;

/// A module with a smaller share is not worth a warning.
const NOTABLE_SHARE: f64 = 2.0;
const MAX_MODULE_WARNINGS: usize = 3;

/// `path` is where the recording lies, if it is a file.
pub fn read(file: &[u8], path: Option<&Path>) -> Result<Profile> {
    let progress = Progress::start();
    let (mut header, records) = Header::read(file)?;
    let mut survey = Survey::of(records, &mut header, &progress)?;
    let (is_read, facts) = survey.choose_events(&header)?;
    let (processes, files) = survey.history.replay();
    let mut modules: Vec<_> = files
        .iter()
        .map(|file| Module::new(file, &header, path))
        .collect();
    proof::gather(records, &header, &processes, &mut modules)?;

    let mut stacks = Stacks::new(&processes, &modules, header.architecture);
    let (tally, stays) = tally(
        records,
        &header,
        &is_read,
        &processes,
        &mut stacks,
        &progress,
    )?;
    let spots = stacks.spots;
    let mut points = symbolize::points(&spots, &modules, &header, &survey.history, &progress);
    let mut samples = Samples::new(Profiler::Perf, tally, &points, facts)?;
    note_missing_names(&mut samples, &spots, &points, &modules);

    callers::repair(&mut samples, &mut points, &modules);
    samples.run.landmarks = landmarks::collect(&samples, &points, |module| {
        let module = &modules[module as usize];
        Some((module.binary()?, module.built()))
    });
    let mut assembled = Assembled::new(samples, &points);
    let run = &mut assembled.run;
    for (node, hits) in run.nodes.iter_mut().zip(&assembled.hits) {
        let spot = spots[hits[0].point as usize];
        node.metrics.set(Metric::StayPercent, stays.percent(spot));
        if spot
            .module()
            .is_some_and(|id| modules[id as usize].loss().is_some())
        {
            let share = node.metrics.get(Metric::Share);
            node.metrics.set(Metric::LostBinaryShare, share);
        }
    }
    run.context.cpu = header.cpu;
    run.context.architecture = header.architecture;
    run.context.shows_source_lines = true;
    run.metrics.set(RunMetric::Cpus, header.cpus.map(f64::from));
    run.metrics
        .set(RunMetric::VectorBits, code::vector_bits(&run.context));
    loops::describe(&mut assembled, &points, |module| {
        let module = &modules[module as usize];
        module.binary().filter(|_| !module.is_system_library())
    });
    Ok(assembled.into_profile())
}

/// Whether perf finished writing the file.
pub fn is_complete(path: &Path) -> bool {
    // SAFETY: the file is only read, and perf has ended.
    let file = File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
    file.is_ok_and(|file| Header::read(&file).is_ok())
}

/// What the first pass finds.
#[derive(Default)]
struct Survey {
    history: History,
    lifetime: Lifetime,
    sampled_events: Set<usize>,
    /// perf reports losses as they happen and, since 6.1, once more in total.
    lost: [f64; 2],
}

impl Survey {
    fn of(records: Records, header: &mut Header, progress: &Progress) -> Result<Self> {
        let mut survey = Self::default();
        let mut ordinal = 0;
        records.each(|record, done| {
            ordinal += 1;
            if ordinal % 1024 == 0 {
                progress.step("Scanning the recording", done, records.bytes.len());
            }
            match record.kind {
                records::SAMPLE => drop(survey.sampled_events.insert(header.event_of(record)?)),
                records::LOST => survey.lost[0] += Words::of(record.body).get(1)? as f64,
                records::LOST_SAMPLES => survey.lost[1] += Words::of(record.body).get(0)? as f64,
                records::HEADER_ATTR.. => header.add_record(record)?,
                _ => {
                    let time = header.events[header.event_of(record)?].time_of_other(record.body);
                    if let Some(time) = time {
                        survey.lifetime.add(record, time);
                    }
                    survey.history.add(record, time.unwrap_or(ordinal))?;
                }
            }
            Some(())
        })?;
        Ok(survey)
    }

    /// For each event, whether its samples are read; and what follows from that choice.
    fn choose_events(&mut self, header: &Header) -> Result<(Vec<bool>, Facts)> {
        self.sampled_events.sort();
        let names: Vec<_> = self
            .sampled_events
            .iter()
            .map(|event| header.event_name(*event))
            .collect();
        if names.is_empty() {
            return Err(no_samples());
        }
        let chosen = TimeEvent::among(&names)?;
        let is_read: Vec<_> = (0..header.events.len())
            .map(|event| chosen.includes(header.event_name(event)))
            .collect();
        let mut read = header
            .events
            .iter()
            .zip(&is_read)
            .filter_map(|(event, is_read)| is_read.then_some(event));
        let facts = Facts {
            clock: match read.clone().find_map(|event| event.frequency()) {
                _ if chosen.is_clock() => Clock::NANOSECONDS,
                Some(frequency) => Clock::SecondsPerSample(1.0 / frequency as f64),
                None => Clock::Unknown,
            },
            // Where sampling was delayed or attached, the rest of the life was not watched.
            lifetime: (self.lifetime.span())
                .filter(|_| read.clone().any(|event| event.starts_at_exec())),
            lost_samples: Some(self.lost[0].max(self.lost[1])),
            counts_kernel: Some(read.any(|event| event.counts_kernel())),
            ..chosen.facts()
        };
        Ok((is_read, facts))
    }
}

fn tally(
    records: Records,
    header: &Header,
    is_read: &[bool],
    processes: &Processes,
    stacks: &mut Stacks,
    progress: &Progress,
) -> Result<(Tally, Stays)> {
    let (mut tally, mut stays) = (Tally::default(), Stays::default());
    let mut tasks = FxHashMap::default();
    let mut stack = Vec::new();
    let mut ordinal = 0;
    records.each(|record, done| {
        ordinal += 1;
        if ordinal % 1024 == 0 {
            progress.step("Reading samples", done, records.bytes.len());
        }
        let event = (record.kind == records::SAMPLE)
            .then(|| header.event_of(record))
            .flatten();
        let Some(event) = event.filter(|event| is_read[*event]) else {
            return Some(());
        };
        let sample = header.events[event].sample(record.body)?;
        let view = processes.view(sample.pid, sample.time.unwrap_or(ordinal));
        let task = *tasks
            .entry((view, sample.pid, sample.tid))
            .or_insert_with(|| {
                let idle = (sample.pid == 0).then(|| "swapper".into());
                let command = idle
                    .or_else(|| processes.program(view?))
                    .unwrap_or_default();
                tally.task(Task {
                    command,
                    pid: Some(sample.pid),
                    tid: Some(sample.tid),
                })
            });
        stacks.resolve(&sample, record.is_in_kernel(), view, &mut stack);
        stays.add(sample.tid, stacks.spots[stack[0] as usize]);
        let seconds = sample.time.map(|time| time as f64 / 1e9);
        tally.add(
            task,
            &stack,
            Activity::sample(sample.period as f64, seconds),
        );
        Some(())
    })?;
    Ok((tally, stays))
}

/// Notes the binaries that matter and are not as they were recorded.
fn note_missing_names(
    samples: &mut Samples,
    spots: &Set<Spot>,
    points: &[Point],
    modules: &[Module],
) {
    let is_program = |module: &Module| samples.run.context.program.as_deref() == Some(&module.name);
    let mut shares: Map<_, f64> = Map::default();
    let mut unnamed_kernel = 0.0;
    for hit in &samples.hits {
        let spot = spots[hit.point as usize];
        if let Some(module) = spot.module() {
            *shares.entry(module as usize).or_default() += hit.share;
        } else if matches!(spot, Spot::Kernel(_)) && points[hit.point as usize].function.is_none() {
            unnamed_kernel += hit.share;
        }
    }
    shares.sort_by(|_, a, _, b| b.total_cmp(a));
    let lost = shares.iter().filter_map(|(&module, &share_percent)| {
        let module = &modules[module];
        Some(LostBinary {
            cause: module.loss()?,
            name: module.name.to_string(),
            is_program: is_program(module),
            share_percent,
        })
    });
    let lost = lost
        .filter(|lost| lost.is_program || lost.share_percent >= NOTABLE_SHARE)
        .collect();
    let hot = shares
        .iter()
        .filter(|(_, share)| **share >= NOTABLE_SHARE)
        .map(|(module, _)| &modules[*module]);
    let notable = modules
        .iter()
        .filter(|module| is_program(module))
        .chain(hot);
    let distinct: Set<_> = notable.filter_map(Module::warning).collect();
    let kernel = format!(
        "The kernel's symbols are not readable here, so its {unnamed_kernel:.0}% of the time is not broken down."
    );
    let kernel = (unnamed_kernel >= NOTABLE_SHARE).then_some(kernel);
    let warnings = distinct.into_iter().take(MAX_MODULE_WARNINGS).chain(kernel);
    samples.warnings.extend(warnings);
    samples.run.context.lost_binaries = lost;
}
