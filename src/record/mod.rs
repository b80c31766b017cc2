//! Runs a program under `perf record`.

#[allow(dead_code, reason = "the recorder fills it")]
pub mod description;
mod perf;
mod signals;

use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use crate::profile::Environment;
use crate::read::perf::is_complete;
use crate::{Error, Result, Rotation};

#[derive(Debug)]
pub struct Recording {
    pub path: PathBuf,
    pub environment: Environment,
}

/// Records `command`, which writes to `stdout` and gets this process's other streams and its signals.
///
/// An earlier recording at `output` stays until the program has succeeded, and then gets the
/// suffix `.old`, as it would from perf.
pub fn record(command: &[OsString], output: &Path, stdout: Stdio) -> Result<Recording> {
    let program = command.first().ok_or_else(|| {
        Error::new("no program to run").advise("Name it after `--`: perf-advisor run -- ./app")
    })?;
    check_program(program)?;
    let rotation = Rotation::new(output)?;
    let fresh = rotation.draft();

    let mut signals = signals::Forwarder::install();
    let mut perf = perf::recorder(&fresh)?;
    if signals.has_pending() {
        return Err(Error::new("interrupted before the program started"));
    }
    let child = perf
        .args(command)
        .stdout(stdout)
        .spawn()
        .map_err(perf::cannot_start)?;
    let status = signals.wait(child).map_err(perf::cannot_start)?;
    drop(signals);

    let program = Path::new(program).file_name().unwrap_or(program).display();
    if !is_complete(&fresh) {
        let message = format!(
            "perf {} and left no complete recording of {program}",
            ending(status)
        );
        return Err(Error::new(message)
            .advise("Check that the program starts on its own and that the disk has room."));
    }
    if !status.success() {
        let kept = rotation.keep_failed()?;
        return Err(
            Error::new(format!("{program} {}", ending(status))).advise(format!(
                "A failed run may not show the usual work, so there is no advice. \
             To have it anyway: perf-advisor advise {}",
                kept.display()
            )),
        );
    }
    rotation.keep()?;
    Ok(Recording {
        path: output.to_owned(),
        environment: Environment::of_run(std::env::vars_os(), command),
    })
}

/// perf would only say "Workload failed", and with the status of a program that failed.
fn check_program(program: &OsStr) -> Result<()> {
    let path = Path::new(program);
    let candidates: Vec<_> = if program.as_encoded_bytes().contains(&b'/') {
        vec![path.to_owned()]
    } else {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&folders)
            .map(|folder| folder.join(program))
            .collect()
    };
    let files: Vec<_> = candidates
        .iter()
        .filter_map(|path| path.metadata().ok())
        .collect();
    if files
        .iter()
        .any(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    {
        return Ok(());
    }
    let (cause, help) = if !files.is_empty() {
        (
            "not an executable file",
            "Name the built program, or allow it to run with chmod +x.".to_owned(),
        )
    } else if path.is_file() {
        (
            "not found in PATH",
            format!("For the file in this directory, write ./{}", path.display()),
        )
    } else {
        (
            "no such program",
            "Give the program and each argument as a word of its own. No shell reads them."
                .to_owned(),
        )
    };
    Err(Error::io("run", path, cause).advise(help))
}

fn ending(status: ExitStatus) -> String {
    let Some(signal) = status.signal() else {
        return format!("ended with exit status {}", status.code().unwrap_or(1));
    };
    // SAFETY: `strsignal` gives a terminated string for any number, and it is copied at once.
    let name = unsafe { CStr::from_ptr(libc::strsignal(signal)) }.to_string_lossy();
    format!("was killed by signal {signal} ({name})")
}
