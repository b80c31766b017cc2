//! The second pass over a recording, which adds its samples to the tally.

use rustc_hash::FxHashMap;

use super::attribute::Sample;
use super::header::Header;
use super::moves::Moves;
use super::pace::Pace;
use super::processes::{Processes, View};
use super::records::{self, Record, Records};
use super::registers;
use super::roles::Role;
use super::stacks::Stacks;
use super::stays::Stays;
use super::switches::Switches;
use crate::Result;
use crate::platform::command::IDLE_TASK;
use crate::progress::Progress;
use crate::samples::{Activity, PointId, RecordingId, Snapshots, Tally, Task, TaskId};

pub struct Sampling<'a> {
    pub recording: RecordingId,
    pub header: &'a Header,
    pub roles: &'a [Role],
    pub processes: &'a Processes,
    pub switches: &'a Switches,
    pub stacks: Stacks<'a>,
    pub tally: &'a mut Tally,
    pub stays: &'a mut Stays,
    pub moves: &'a mut Moves,
    pub snapshots: &'a mut Snapshots,
    pub pace: &'a mut Option<Pace>,
    pub memory: Memory,
}

/// What one sample leaves for the next.
#[derive(Default)]
pub struct Memory {
    tasks: FxHashMap<(Option<View>, u32, u32), TaskId>,
    /// The last reading of each counter in a group.
    readings: FxHashMap<(u64, Option<u32>), u64>,
    stack: Vec<PointId>,
}

impl Sampling<'_> {
    pub fn read(mut self, records: Records, progress: &Progress) -> Result<()> {
        let mut ordinal = 0;
        records.each(|record, done| {
            ordinal += 1;
            if ordinal % 1024 == 0 {
                progress.step("Reading samples", done, records.bytes.len());
            }
            match record.kind {
                records::SAMPLE => self.add(record, ordinal),
                _ => Some(()),
            }
        })
    }

    /// `ordinal` stands for the time where the recording has none.
    fn add(&mut self, record: &Record, ordinal: u64) -> Option<()> {
        let event = self.header.event_of(record)?;
        let (attribute, role) = (&self.header.events[event], self.roles[event]);
        if role == Role::Unread {
            return Some(());
        }
        let sample = attribute.sample(record.body)?;
        let view = self
            .processes
            .view(sample.pid, sample.time.unwrap_or(ordinal));
        let (task, is_in_kernel) = (self.task(&sample, view), record.is_in_kernel());
        let period = sample.period as f64;
        match role {
            Role::Time => {
                let stack = &mut self.memory.stack;
                self.stacks.resolve(&sample, is_in_kernel, view, stack);
                let thread = (self.recording, sample.tid);
                if let Some((period, time)) =
                    attribute.period_before_thinning(&sample).zip(sample.time)
                {
                    self.stays.mind_gap(thread, time, period);
                }
                self.stays.add(thread, self.stacks.spot(stack[0]));
                let seconds = sample.time.map(|time| time as f64 / 1e9);
                if let Some((cpu, seconds)) = sample.cpu.zip(seconds) {
                    self.moves.add(thread, cpu, seconds);
                }
                self.tally
                    .add(task, stack, Activity::sample(period, seconds));
                let (point, spot) = (stack[0], self.stacks.spot(stack[0]));
                self.snapshots
                    .offer(sample.tid, seconds.unwrap_or_default(), || {
                        let architecture = self.header.architecture?;
                        Some((
                            point,
                            registers::snapshot(&sample, spot, self.recording, architecture)?,
                        ))
                    });
                if let Some(pace) = self.pace {
                    pace.add(sample.tid, seconds, period);
                }
            }
            Role::Count(metric, scale) if !attribute.reads_group() => {
                let point = self.stacks.point(is_in_kernel, view, sample.ip);
                self.tally.count(metric, task, point, period * scale);
            }
            Role::Blocked | Role::Switch => {
                let of_switch = || self.switches.block_after(sample.tid, sample.time?);
                let nanoseconds = if role == Role::Switch {
                    of_switch()
                } else {
                    Some(sample.period)
                };
                if let Some(nanoseconds) = nanoseconds {
                    self.stacks
                        .resolve(&sample, is_in_kernel, view, &mut self.memory.stack);
                    self.tally
                        .block(task, &self.memory.stack, nanoseconds as f64);
                }
            }
            Role::Count(..) | Role::Unread => {}
        }
        // What a group has counted since its last sample goes to this one.
        for (counter @ (id, _), reading) in attribute.readings(&sample) {
            let member = self.header.event_of_id.get(&id);
            if let Some(Role::Count(metric, _)) = member.map(|&member| self.roles[member]) {
                let last = self.memory.readings.insert(counter, reading).unwrap_or(0);
                let point = self.stacks.point(is_in_kernel, view, sample.ip);
                self.tally
                    .count(metric, task, point, reading.saturating_sub(last) as f64);
            }
        }
        Some(())
    }

    fn task(&mut self, sample: &Sample, view: Option<View>) -> TaskId {
        let known = self.memory.tasks.entry((view, sample.pid, sample.tid));
        *known.or_insert_with(|| {
            let idle = (sample.pid == 0).then(|| IDLE_TASK.into());
            self.tally.task(Task {
                recording: self.recording,
                command: idle
                    .or_else(|| self.processes.program(view?))
                    .unwrap_or_default(),
                pid: Some(sample.pid),
                tid: Some(sample.tid),
            })
        })
    }
}
