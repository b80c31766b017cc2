//! `record`.

use std::ffi::OsString;
use std::path::Path;

use miette::Result;
use perf_advisor::{Recording, Rotation, record_rank};

use super::guard::Inputs;

pub fn run(command: &[OsString], output: &Path) -> Result<()> {
    let mut inputs = Inputs::default();
    inputs.add_command(command);
    // A job's folder only gains files.
    for target in Rotation::targets(output).iter().filter(|it| !it.is_dir()) {
        inputs.check("recording", target)?;
    }
    conclude(record_rank(command, output)?)
}

/// Prints the recording's warning, and fails if the run did.
pub fn conclude(recording: Recording) -> Result<()> {
    if let Some(warning) = recording.warning {
        super::report(&warning.into());
    }
    recording
        .failure
        .map_or(Ok(()), |failure| Err(failure.into()))
}
