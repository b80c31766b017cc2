//! How long the program that perf started was alive. Samples alone would miss its idle ends.

use std::fs::File;
use std::path::Path;

use memmap2::Mmap;

use super::header::Header;
use super::processes::MISC_EXEC;
use super::records::{COMM, EXIT, SAMPLE};

/// The seconds from the first `exec` to the last exit. `None` if the recording is not complete.
pub fn lifetime(recording: &Path) -> Option<f64> {
    // SAFETY: the file is only read, and perf has finished writing it.
    let file = unsafe { Mmap::map(&File::open(recording).ok()?) }.ok()?;
    let (header, records) = Header::read(&file).ok()?;
    let (mut start, mut end) = (u64::MAX, 0);
    let walk = records.each(|record, _| {
        let time = || header.events[header.event_of(record)?].time_of_other(record.body);
        match record.kind {
            COMM if record.misc & MISC_EXEC != 0 => start = start.min(time()?),
            EXIT => end = end.max(time()?),
            // perf stops recording at Ctrl-C, before the program exits.
            SAMPLE => {
                end = end.max(
                    header.events[header.event_of(record)?]
                        .sample(record.body)?
                        .time?,
                )
            }
            _ => {}
        }
        Some(())
    });
    walk.ok()?;
    (start < u64::MAX).then(|| end.saturating_sub(start) as f64 / 1e9)
}
