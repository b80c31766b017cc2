//! Reads `perf.data`, as a file or as perf writes it to a pipe, in two passes: processes, then samples.
//!
//! The decoder is our own because the published one copies and sorts every record, rejects
//! `{a,b}:S` groups, and allocates whatever a damaged size asks for.

mod attribute;
mod call_sites;
mod callers;
mod copies;
mod cuts;
mod described;
mod header;
mod job;
mod jumps;
mod kernel;
mod lifetime;
mod missing;
mod modules;
mod moves;
mod overruns;
mod pace;
mod placement;
mod processes;
mod proof;
mod reading;
mod records;
mod regions;
mod registers;
mod roles;
mod sampling;
mod stacks;
mod stays;
mod survey;
mod switches;
mod symbolize;
mod tail_calls;

use std::path::Path;

use crate::Result;
use crate::profile::Profile;
use crate::progress::Progress;
pub use header::is_recording;
pub use job::read as read_job;
use reading::Reading;
use survey::Surveyed;

/// `path` is where the recording lies, if it is a file.
pub fn read(file: &[u8], path: Option<&Path>) -> Result<Profile> {
    let progress = Progress::start();
    let recording = Surveyed::of(file, &progress)?;
    let lone_rank = job::lone_rank(&recording.header);
    let mut reading = Reading::default();
    reading.add(recording, path, None, &progress)?;
    let mut profile = reading.finish(&progress)?;
    profile.warnings.extend(lone_rank);
    Ok(profile)
}
