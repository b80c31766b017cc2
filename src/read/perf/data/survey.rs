//! The first pass over a recording, which reads all but the samples.

use super::header::Header;
use super::lifetime::Lifetime;
use super::processes::History;
use super::records::{self, Record, Records};
use super::roles::Roles;
use super::switches::Switches;
use crate::Result;
use crate::progress::Progress;
use crate::read::bytes::{Bytes, Words};
use crate::samples::intern::Set;
use crate::samples::{OffCpu, Pauses};

/// A recording that has samples that measure time. It is known to be whole, unless it has a digest. No file of a job has one.
pub struct Surveyed<'a> {
    pub header: Header,
    pub records: Records<'a>,
    pub survey: Survey,
    pub roles: Roles,
}

#[derive(Default)]
pub struct Survey {
    pub history: History,
    pub lifetime: Lifetime,
    pub switches: Switches,
    sampled_events: Set<usize>,
    /// perf reports losses as they happen and, since 6.1, once more in total.
    lost: [f64; 2],
}

impl<'a> Surveyed<'a> {
    pub fn of(file: &'a [u8], progress: &Progress) -> Result<Self> {
        let (mut header, records) = Header::read(file)?;
        let mut survey = Survey::default();
        let mut ordinal = 0;
        let digest = header.digest.take();
        let digest = digest.as_deref().map(|bytes| Records { bytes, offset: 0 });
        digest.unwrap_or(records).each(|record, done| {
            ordinal += 1;
            if ordinal % 1024 == 0 {
                progress.step("Scanning the recording", done, records.bytes.len());
            }
            survey.add(record, &mut header, ordinal)
        })?;
        survey.switches.sort();
        let roles = Roles::choose(&header, &survey.sampled_events)?;
        Ok(Self {
            header,
            records,
            survey,
            roles,
        })
    }
}

impl Survey {
    /// `ordinal` stands for the time where the recording has none.
    fn add(&mut self, record: &Record, header: &mut Header, ordinal: u64) -> Option<()> {
        match record.kind {
            records::SAMPLE => drop(self.sampled_events.insert(header.event_of(record)?)),
            records::LOST => self.lost[0] += Words::of(record.body).get(1)? as f64,
            records::LOST_SAMPLES => self.lost[1] += Words::of(record.body).get(0)? as f64,
            records::HEADER_ATTR.. => header.add_record(record)?,
            _ => {
                let event = &header.events[header.event_of(record)?];
                let time = event.time_of_other(record.body);
                if let Some(time) = time {
                    self.lifetime.add(record, time);
                    match record.kind {
                        records::SWITCH | records::SWITCH_CPU_WIDE => {
                            self.switches
                                .add(record, event.thread_of_other(record.body)?, time);
                        }
                        // The thread's id follows those of its process and of the parent.
                        records::EXIT => {
                            self.switches.end(Bytes(record.body.get(8..)?).u32()?, time)
                        }
                        _ => {}
                    }
                }
                self.history.add(record, time.unwrap_or(ordinal))?;
            }
        }
        Some(())
    }

    pub fn lost_samples(&self) -> f64 {
        self.lost[0].max(self.lost[1])
    }

    /// Our own recorder adds up the switches as they happen.
    pub fn off_cpu(&self, header: &Header) -> Option<OffCpu> {
        let Some(description) = header
            .description
            .as_ref()
            .filter(|it| !it.threads.is_empty())
        else {
            return self.switches.off_cpu(header.os_release.as_deref());
        };
        let threads = description.threads.iter().map(|thread| {
            let pauses = Pauses {
                blocked_seconds: thread.blocked_seconds,
                preempted_seconds: thread.preempted_seconds,
            };
            (thread.tid, pauses)
        });
        Some(OffCpu {
            threads: threads.collect(),
            idle_seconds: description.idle_seconds,
        })
    }
}
