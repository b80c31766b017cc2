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
mod records;
mod stacks;
mod stays;
mod symbolize;

use std::path::Path;

use rustc_hash::FxHashMap;

use super::event::TimeEvent;
use crate::Result;
use crate::binary::code;
use crate::profile::{Metric, Profile, Profiler, RunMetric};
use crate::progress::Progress;
use crate::read::bytes::Words;
use crate::samples::intern::{Map, Set};
use crate::samples::{
    Activity, Assembled, Clock, Facts, Point, Samples, Tally, Task, loops, no_samples,
};
use header::Header;
pub use header::is_recording;
pub use lifetime::lifetime;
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
    let modules: Vec<_> = files
        .iter()
        .map(|file| Module::new(file, &header, path))
        .collect();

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
    samples
        .warnings
        .extend(missing_names(&samples, &spots, &points, &modules));

    callers::repair(&mut samples, &mut points, &modules);
    let mut assembled = Assembled::new(samples, &points);
    let run = &mut assembled.run;
    for (node, hits) in run.nodes.iter_mut().zip(&assembled.hits) {
        let percent = stays.percent(spots[hits[0].point as usize]);
        node.metrics.set(Metric::StayPercent, percent);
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

/// What the first pass finds.
#[derive(Default)]
struct Survey {
    history: History,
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

/// Warnings about the binaries that matter and are not as they were recorded.
fn missing_names(
    samples: &Samples,
    spots: &Set<Spot>,
    points: &[Point],
    modules: &[Module],
) -> Vec<String> {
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
    distinct
        .into_iter()
        .take(MAX_MODULE_WARNINGS)
        .chain(kernel)
        .collect()
}
