//! The first pass over a recording, which reads all but the samples.

use super::header::Header;
use super::lifetime::Lifetime;
use super::processes::History;
use super::records::{self, Records};
use crate::Result;
use crate::progress::Progress;
use crate::read::bytes::Words;
use crate::samples::intern::Set;

#[derive(Default)]
pub struct Survey {
    pub history: History,
    pub lifetime: Lifetime,
    pub sampled_events: Set<usize>,
    /// perf reports losses as they happen and, since 6.1, once more in total.
    lost: [f64; 2],
}

impl Survey {
    pub fn of(records: Records, header: &mut Header, progress: &Progress) -> Result<Self> {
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

    pub fn lost_samples(&self) -> f64 {
        self.lost[0].max(self.lost[1])
    }
}
