//! Gathers the recordings of one run. They share their binaries, so each address is looked up once.

use std::path::Path;

use super::header::Header;
use super::missing::note_missing_names;
use super::modules::{MappedFile, Module};
use super::moves::Moves;
use super::pace::Pace;
use super::processes::Processes;
use super::roles::Role;
use super::sampling::{Memory, Sampling};
use super::stacks::{Spots, Stacks};
use super::stays::Stays;
use super::survey::{Survey, Surveyed};
use super::{callers, described, proof, regions, symbolize};
use crate::Result;
use crate::profile::{Metric, Profile, Profiler, Rank, RunMetric};
use crate::progress::Progress;
use crate::samples::intern::{Set, intern};
use crate::samples::{
    Assembled, Clock, Facts, Recording, RecordingId, Samples, Snapshots, Tally, landmarks, loops,
};

#[derive(Default)]
pub struct Reading<'a> {
    /// By `RecordingId`.
    headers: Vec<Header>,
    /// These two are by `ModuleId`.
    files: Set<MappedFile>,
    modules: Vec<Module<'a>>,
    spots: Spots,
    tally: Tally,
    stays: Stays,
    moves: Moves,
    snapshots: Snapshots,
    facts: Facts,
}

impl<'a> Reading<'a> {
    /// `path` is where the recording lies, if it is a file. `rank` is given for each of a job's.
    pub fn add(
        &mut self,
        recording: Surveyed,
        path: Option<&'a Path>,
        rank: Option<Rank>,
        progress: &Progress,
    ) -> Result<()> {
        let Surveyed {
            header,
            records,
            mut survey,
            roles,
        } = recording;
        let known_modules = self.modules.len();
        let processes = self.processes(&mut survey, &header, path);
        if self.modules.len() > known_modules {
            proof::gather(records, &header, &processes, &mut self.modules)?;
        }

        let events = header.events.iter().zip(&roles.of_event);
        let mut timed = events.filter_map(|(event, role)| (*role == Role::Time).then_some(event));
        let frequency = timed.clone().find_map(|event| event.frequency());
        let counts_kernel = roles.facts.counts_kernel == Some(true);
        let mut pace = frequency
            .filter(|_| !roles.time.is_clock() && !roles.take_turns)
            .map(|frequency| Pace::new(frequency, counts_kernel));
        let sampling = Sampling {
            recording: self.headers.len() as RecordingId,
            header: &header,
            roles: &roles.of_event,
            processes: &processes,
            switches: &survey.switches,
            stacks: Stacks::new(
                &mut self.spots,
                &processes,
                &self.modules,
                &header,
                &survey.history,
            ),
            tally: &mut self.tally,
            stays: &mut self.stays,
            moves: &mut self.moves,
            snapshots: &mut self.snapshots,
            pace: &mut pace,
            memory: Memory::default(),
        };
        sampling.read(records, progress)?;

        // The recordings of one run are made alike, so the first speaks for all.
        if self.headers.is_empty() {
            self.facts = roles.facts;
            self.facts.clock = match pace {
                Some(pace) => pace.clock(),
                None if roles.time.is_clock() => Clock::NANOSECONDS,
                None => Clock::Unknown,
            };
        }
        *self.facts.lost_samples.get_or_insert(0.0) += survey.lost_samples();
        self.facts.states_losses = header.description.is_some();
        // Where sampling was delayed or attached, the rest of the life was not watched.
        let is_whole = timed.any(|event| event.starts_at_exec());
        let stated = header.description.as_ref().map(|it| it.wall_seconds);
        self.facts.recordings.push(Recording {
            lifetime: survey.lifetime.span().filter(|_| is_whole),
            wall_seconds: stated.filter(|seconds| *seconds > 0.0),
            rank,
            off_cpu: survey.off_cpu(&header),
        });
        self.headers.push(header);
        Ok(())
    }

    fn processes(
        &mut self,
        survey: &mut Survey,
        header: &Header,
        path: Option<&'a Path>,
    ) -> Processes {
        survey.history.replay(|file| {
            let file = file.identified(header);
            if !self.files.contains(&file) {
                self.modules.push(Module::new(&file, header, path));
            }
            intern(&mut self.files, file)
        })
    }

    /// At least one recording has been added.
    pub fn finish(mut self, progress: &Progress) -> Result<Profile> {
        let (spots, modules) = (&self.spots.all, &self.modules);
        let mut points = symbolize::points(&self.spots, modules, progress);
        let mut samples = Samples::new(Profiler::Perf, self.tally, &points, self.facts)?;
        note_missing_names(&mut samples, spots, &points, modules);
        described::add(&mut samples, &self.headers);

        let moves = self.moves.per_second(&samples.thread_keys);
        samples.run.metrics.set(RunMetric::MovesPerSecond, moves);

        regions::place_starts(&samples, &mut points, modules);
        callers::repair(&mut samples, &mut points, modules, &self.spots);
        samples.run.loaded = modules.iter().map(|it| it.path().into()).collect();
        samples.run.landmarks = landmarks::collect(&samples, &points, |module| {
            let module = &modules[module as usize];
            Some((module.binary()?, module.built()))
        });
        let mut assembled = Assembled::new(samples, &points);
        for (node, hits) in assembled.run.nodes.iter_mut().zip(&assembled.hits) {
            let spot = spots[hits[0].point as usize];
            node.metrics
                .set(Metric::StayPercent, self.stays.percent(spot));
            if spot
                .module()
                .is_some_and(|id| modules[id as usize].loss().is_some())
            {
                let share = node.metrics.get(Metric::Share);
                node.metrics.set(Metric::LostBinaryShare, share);
            }
        }
        loops::describe(&mut assembled, &points, &mut self.snapshots, |module| {
            let module = &modules[module as usize];
            module.binary().filter(|_| !module.is_system_library())
        });
        Ok(assembled.into_profile())
    }
}
