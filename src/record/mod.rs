//! Runs a program and samples it through `perf_event_open`, into a file in perf's format.

pub mod binaries;
mod buffers;
mod ceilings;
pub mod description;
pub mod digest;
mod events;
mod inspect;
mod journal;
mod kernel;
mod launcher;
mod layout;
mod probes;
mod program;
mod ring;
mod session;
mod signals;
mod system;
mod thinning;
mod threads;
mod wire;
mod writer;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::profile::Run;
use crate::{Error, Result, Rotation};
pub use events::{Event, Sampling};
pub use journal::Journal;
use launcher::Launch;
use session::{Outcome, Target};
pub use signals::Signals;
pub use system::wait_for_input;

/// A file that was written, whether or not the run went well.
#[derive(Debug)]
#[non_exhaustive]
pub struct Recording {
    pub path: PathBuf,
    /// How the program failed or was stopped, or why only a part of its run was recorded.
    pub failure: Option<Error>,
    /// What went wrong without failing the run.
    pub warning: Option<Error>,
}

/// Records `command`, which writes to `stdout` and gets this process's other streams and its signals.
///
/// An earlier recording at `output` stays until a run has succeeded, and then gets the suffix
/// `.old`, as it would from perf. The recording of a run that fails gets the suffix `.failed`.
pub fn record(command: &[OsString], output: &Path, stdout: Stdio) -> Result<Recording> {
    Launch::of_this_process().map_or(Ok(()), |launch| launch.check_advising(command))?;
    let program = program_of(command)?;
    launcher::check_stays_here(command)?;
    program::check(program)?;
    let rotation = Rotation::new(output)?;
    let mut signals = catch_signals(&rotation.draft())?;
    let target = Target {
        file: create_private(&rotation.draft())
            .map_err(|cause| Error::io("write", output, cause))?,
        shown: output,
        rank: None,
    };
    let outcome = session::run(command, stdout, &mut signals, target)?;
    let path = match outcome.ending.phrase().is_some() || outcome.cut_by.is_some() {
        true => rotation.keep_failed()?,
        false => rotation.keep().map(|()| output.to_owned())?,
    };
    let mut problems = outcome
        .failure(command, &path)
        .into_iter()
        .chain(outcome.cut(&path));
    Ok(Recording {
        failure: problems.next(),
        warning: problems.next().or_else(|| outcome.lack(&path)),
        path,
    })
}

/// Like [`record`], but under a launcher `output` is a folder, in which each rank makes a file.
pub fn record_rank(command: &[OsString], output: &Path) -> Result<Recording> {
    let Some(launch) = Launch::of_this_process() else {
        return record(command, output, Stdio::inherit());
    };
    program::check(program_of(command)?)?;
    fs::create_dir_all(output).map_err(|cause| {
        Error::io("make the folder", output, cause)
            .advise("Under a launcher, -o names a folder that every node can write to.")
    })?;
    let path = output.join(launch.file_name());
    let mut signals = catch_signals(&path)?;
    let file = create_private(&path).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => Error::io("write", &path, "an earlier job has that file")
            .advise("This launcher gives its jobs no names, so give each job a folder of its own."),
        _ => Error::io("write", &path, cause),
    })?;
    let target = Target {
        file,
        shown: &path,
        rank: Some((launch.rank, output)),
    };
    let outcome = session::run(command, Stdio::inherit(), &mut signals, target)
        .inspect_err(|_| drop(fs::remove_file(&path)))?;
    Ok(Recording {
        failure: outcome.failure(command, &path),
        // A launcher ends the whole job when one rank fails.
        warning: outcome.cut(&path).or_else(|| outcome.lack(&path)),
        path,
    })
}

/// Measures the ceilings that the loops of `run` need, and gives them to it and to its recording.
pub fn add_ceilings(run: &mut Run, recording: &Path) -> Result<()> {
    let amended = writer::amend_last_section(recording, |json| {
        let mut description: description::Description = serde_json::from_slice(json)?;
        description.ceilings = ceilings::measure(run, &description);
        description.ceilings.add_to(run);
        let is_changed = description.ceilings != Default::default();
        Ok(is_changed
            .then(|| serde_json::to_vec(&description))
            .transpose()?)
    });
    amended.map_err(|cause| Error::io("write", recording, cause))
}

pub fn program_of(command: &[OsString]) -> Result<&OsString> {
    command.first().ok_or_else(|| {
        Error::new("no program to run").advise("Name it after `--`: perf-advisor run -- ./app")
    })
}

fn catch_signals(recording: &Path) -> Result<Signals> {
    let obituary = format!(
        "perf-advisor was killed, but did not stop the program. {} holds the run until then.\n",
        recording.display()
    );
    Signals::catch(&obituary)
        .map_err(|cause| Error::new(format!("cannot start a process: {cause}")))
}

/// A recording holds parts of the program's memory, so only its owner may read it.
fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create_new(true).mode(0o600).open(path)
}

impl Outcome {
    fn failure(&self, command: &[OsString], path: &Path) -> Option<Error> {
        let name = Path::new(&command[0]).file_name()?.display();
        let error = Error::new(format!("{name} {}", self.ending.phrase()?));
        let kept = format!(
            "{} holds the run until then, which may not be the usual work.",
            path.display()
        );
        Some(error.advise(kept))
    }

    fn cut(&self, path: &Path) -> Option<Error> {
        let error = Error::io("write all of", path, self.cut_by.as_ref()?);
        Some(error.advise("Only the start of the run is recorded. The program ran on undisturbed."))
    }

    fn lack(&self, path: &Path) -> Option<Error> {
        let cause = self.lacks_binaries.as_ref()?;
        let error = Error::io("keep copies of the binaries with", path, cause);
        Some(error.advise("Advise on the recording before you rebuild the program."))
    }
}
