//! Turns the kernel's records into a recording: what is kept, what is summed, and what is added.

use std::fs::File;
use std::io;
use std::path::Path;

use perf_event_open_sys::bindings as abi;
use rustc_hash::FxHashSet;

use super::binaries::{BINARIES_SECTION, Binaries, copies_of_job};
use super::description::{DESCRIPTION_SECTION, Description};
use super::events::{Event, REGISTERS, Sampling};
use super::inspect::Wait;
use super::kernel;
use super::thinning::Thinning;
use super::threads::{State, Step, Threads};
use super::wire::{self, Header, Sample, TRAILER_WORDS};
use super::writer::{Section, Writer};

/// Tells perf that it may sort and use the records so far.
const FINISHED_ROUND: u32 = 68;
/// The kernel takes longer to list its symbols than a run with fewer samples lasts.
const MIN_SAMPLES_FOR_KERNEL_NAMES: u64 = 10;
const MAX_UNCOMMITTED_BYTES: u64 = 4 << 20;

pub struct Journal {
    pub description: Description,
    sampling: Sampling,
    /// The last is `Event::BLOCKED`.
    events: Vec<Event>,
    writer: Writer,
    thinning: Thinning,
    threads: Threads,
    binaries: Binaries,
    kernel_addresses: FxHashSet<u64>,
    kept_samples: u64,
    record: Vec<u64>,
}

impl Journal {
    /// Writes a recording without samples, which shows that the file can be written.
    pub fn new(
        file: File,
        mut events: Vec<Event>,
        sampling: Sampling,
        description: Description,
    ) -> io::Result<Self> {
        events.push(Event::BLOCKED);
        let mut writer = Writer::new(file, &events, sampling, description.machine.cpu.as_deref())?;
        if let Some(record) = sampling.sees_kernel.then(kernel::mapping_record).flatten() {
            writer.push(&record);
        }
        let mut journal = Self {
            thinning: Thinning::new(
                description.rank.as_ref().map_or(1, |rank| rank.size),
                sampling.period(Event::CLOCK),
            ),
            description,
            sampling,
            events,
            writer,
            threads: Threads::default(),
            binaries: Binaries::default(),
            kernel_addresses: FxHashSet::default(),
            kept_samples: 0,
            record: Vec::new(),
        };
        journal.commit(0)?;
        Ok(journal)
    }

    /// `event` is the index of a sample's event.
    pub fn add(&mut self, record: &mut [u64], event: usize) {
        self.description.delivered_records += 1;
        match Header::of(record[0]).kind {
            abi::PERF_RECORD_SAMPLE => self.add_sample(record, event),
            _ => self.add_other(record),
        };
    }

    fn add_sample(&mut self, record: &[u64], event: usize) -> Option<()> {
        let sample = Sample::read(record, REGISTERS.all.count_ones() as usize)?;
        // A thread whose waking was lost would count as blocked until its next switch.
        if self.description.lost_records > 0 {
            self.threads.note(
                sample.time,
                wire::halves(sample.task),
                Step::Switch(State::Running),
            );
        }
        let weight = self.thinning.weigh(sample.cpu, event)?;
        let period = weight * self.sampling.period(self.events[event]);
        self.keep(sample, event, period);
        Some(())
    }

    fn add_other(&mut self, record: &mut [u64]) -> Option<()> {
        let Header { kind, misc, .. } = Header::of(record[0]);
        let [task, time, _, id] = record.last_chunk_mut::<TRAILER_WORDS>()?;
        *id = wire::id_of_event(0);
        let (task, time) = (wire::halves(*task), *time);
        match kind {
            abi::PERF_RECORD_SWITCH => {
                let state = match misc {
                    _ if misc & abi::PERF_RECORD_MISC_SWITCH_OUT == 0 => State::Running,
                    _ if misc & abi::PERF_RECORD_MISC_SWITCH_OUT_PREEMPT == 0 => State::Blocked,
                    _ => State::Preempted,
                };
                self.threads.note(time, task, Step::Switch(state));
                return None;
            }
            abi::PERF_RECORD_FORK | abi::PERF_RECORD_EXIT => {
                let (pid, tid) = (record[1] as u32, record[2] as u32);
                let step = match kind {
                    abi::PERF_RECORD_FORK => Step::Fork,
                    _ => Step::Exit,
                };
                self.threads.note(time, (pid, tid), step);
                // A program can start threads without end, and samples can be read without these.
                (pid == tid || self.thinning.factor() == 1).then_some(())?;
            }
            abi::PERF_RECORD_COMM if misc & abi::PERF_RECORD_MISC_COMM_EXEC != 0 => {
                self.threads.note(time, task, Step::Exec);
            }
            abi::PERF_RECORD_MMAP2 => {
                for beside in self.binaries.add_mapping(record).unwrap_or_default() {
                    self.writer.push(&beside);
                }
            }
            abi::PERF_RECORD_LOST => {
                record[1] = wire::id_of_event(0);
                self.description.lost_records += record[2];
            }
            abi::PERF_RECORD_THROTTLE | abi::PERF_RECORD_UNTHROTTLE => return None,
            _ => {}
        }
        self.writer.push(record);
        Some(())
    }

    fn keep(&mut self, sample: Sample, event: usize, period: u64) {
        if sample.is_in_kernel() {
            self.kernel_addresses.extend(sample.chain);
            self.kernel_addresses.insert(sample.ip);
        }
        let user_ip = (REGISTERS.all & ((1 << REGISTERS.ip) - 1)).count_ones() as usize;
        let user_ip = sample.registers.get(1 + user_ip);
        self.binaries.add_sample(*user_ip.unwrap_or(&sample.ip));
        sample.write(event, period, &mut self.record);
        self.writer.push(&self.record);
        self.kept_samples += 1;
        self.thinning
            .follow(self.writer.bytes(), self.kept_samples, sample.time);
    }

    fn keep_waits(&mut self, waits: Vec<Wait>) {
        for wait in waits.iter().filter(|wait| wait.nanoseconds > 0) {
            self.keep(wait.sample(), self.events.len() - 1, wait.nanoseconds);
        }
    }

    /// The run was suspended, from about the last call of `settle` until `now`.
    pub fn resume(&mut self, now: u64) {
        self.threads.resume(now);
    }

    /// All records from before `time` have been added.
    pub fn settle(&mut self, time: u64) {
        self.threads.settle(time);
    }

    /// Finds where threads are blocked, and where they may run.
    pub fn look(&mut self, now: u64, gap: u64) {
        let over = self.threads.look(now, gap, self.sampling.stack_bytes);
        self.keep_waits(over);
    }

    /// The nanoseconds that one kept sample of the clock stands for by now.
    pub fn sample_nanoseconds(&self) -> u64 {
        self.sampling.period(Event::CLOCK) * self.thinning.factor()
    }

    pub fn kept_samples(&self) -> u64 {
        self.kept_samples
    }

    pub fn brief_wait_nanoseconds(&self) -> u64 {
        self.threads.brief_waits
    }

    pub fn is_backed_up(&self) -> bool {
        self.writer.uncommitted_bytes() > MAX_UNCOMMITTED_BYTES
    }

    /// Makes the file a whole recording of the run until `now`.
    pub fn commit(&mut self, now: u64) -> io::Result<()> {
        let waits = self.threads.current_waits().map(Wait::split_off).collect();
        self.keep_waits(waits);
        let round = Header {
            kind: FINISHED_ROUND,
            misc: 0,
            words: 1,
        };
        self.writer.push(&[round.word()]);
        let still_running = self.description.ending.is_cut().then_some(now);
        self.threads.describe(still_running, &mut self.description);
        self.writer.commit(&[self.description_section()?])
    }

    /// Adds what lets the recording be read anywhere. If that fails, it can still be read here.
    pub fn make_portable(&mut self, job_folder: Option<&Path>) -> io::Result<()> {
        if !self.kernel_addresses.is_empty() && self.kept_samples >= MIN_SAMPLES_FOR_KERNEL_NAMES {
            self.description.kernel_symbols = kernel::symbols_of(&self.kernel_addresses);
        }
        let description = self.description_section()?;
        let Some((folder, rank)) = job_folder.zip(self.description.rank.as_ref()) else {
            let binaries = (BINARIES_SECTION, self.binaries.section()?);
            let sections = self.writer.digest.section().into_iter();
            let sections = Vec::from_iter(sections.chain([binaries, description]));
            return self.writer.commit(&sections);
        };
        self.writer.commit(&[description])?;
        self.binaries.share(&copies_of_job(folder, &rank.job))
    }

    fn description_section(&self) -> io::Result<Section> {
        Ok((DESCRIPTION_SECTION, serde_json::to_vec(&self.description)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_ends_a_wait_whose_end_was_lost() {
        const SECOND: u64 = 1_000_000_000;
        let (file, task) = (tempfile::tempfile().unwrap(), wire::joined(1, 1));
        let mut journal = Journal::new(
            file,
            vec![Event::CLOCK],
            Sampling::on(1),
            Description::default(),
        )
        .unwrap();
        journal.threads.note(0, (1, 1), Step::Exec);
        journal
            .threads
            .note(SECOND, (1, 1), Step::Switch(State::Blocked));
        journal.add(
            &mut [abi::PERF_RECORD_LOST.into(), 1, 1, task, 2 * SECOND, 0, 1],
            0,
        );
        journal.add(
            &mut [
                abi::PERF_RECORD_SAMPLE.into(),
                1,
                0,
                task,
                2 * SECOND,
                0,
                0,
                0,
            ],
            0,
        );
        journal.settle(10 * SECOND);
        journal.commit(10 * SECOND).unwrap();
        assert_eq!(journal.description.threads[0].blocked_seconds, 1.0);
    }
}
