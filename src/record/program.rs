//! Finds, starts and waits for the program.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{io, mem};

use super::description::{Exit, Usage};
use super::system;
use crate::{Error, Result};

pub struct Program {
    pub pid: libc::pid_t,
}

impl Program {
    /// `restore` undoes in the child what the recorder has changed for itself. It only makes system calls.
    pub fn start(
        command: &[OsString],
        stdout: Stdio,
        restore: impl Fn() + Send + Sync + 'static,
    ) -> Result<Self> {
        let mut child = Command::new(&command[0]);
        child.args(&command[1..]).stdout(stdout);
        let before_exec = move || {
            restore();
            Ok(())
        };
        // SAFETY: the closure neither allocates nor locks.
        unsafe { child.pre_exec(before_exec) };
        let pid = child.spawn().map(|child| child.id() as libc::pid_t);
        let pid = pid.map_err(|cause| {
            let error = Error::io("run", command[0].as_ref(), &cause);
            let help = "The file exists, so the interpreter or loader that it names is missing.";
            error.with_help((cause.kind() == io::ErrorKind::NotFound).then(|| help.into()))
        })?;
        Ok(Self { pid })
    }

    /// `None` while it runs.
    pub fn ending(&self) -> Option<(Exit, Usage)> {
        let mut status = 0;
        // SAFETY: zeroes are a valid `rusage`, and the call only fills that and `status`.
        let (pid, usage) = unsafe {
            let mut usage: libc::rusage = mem::zeroed();
            let pid = libc::wait4(self.pid, &mut status, libc::WNOHANG, &mut usage);
            (pid, usage)
        };
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        let usage = Usage {
            user_seconds: seconds(usage.ru_utime),
            kernel_seconds: seconds(usage.ru_stime),
            page_faults: (usage.ru_minflt + usage.ru_majflt) as u64,
            peak_bytes: Some(usage.ru_maxrss as u64 * 1024),
        };
        let exit = match libc::WIFSIGNALED(status) {
            true => Exit::Signal(libc::WTERMSIG(status)),
            false => Exit::Status(libc::WEXITSTATUS(status)),
        };
        (pid != 0).then_some((exit, usage))
    }
}

/// The files that a shell would try for this name.
fn candidates(program: &OsStr) -> Vec<PathBuf> {
    if program.as_encoded_bytes().contains(&b'/') {
        return vec![program.into()];
    }
    let folders = std::env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    let folders = std::env::split_paths(&folders);
    folders.map(|folder| folder.join(program)).collect()
}

pub fn find(program: &OsStr) -> Option<PathBuf> {
    candidates(program).into_iter().find(|path| {
        let file = path.metadata();
        file.is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
    })
}

pub fn check(program: &OsStr) -> Result<()> {
    let path = Path::new(program);
    if let Some(file) = find(program) {
        return hidden_by_kernel(&file).map_or(Ok(()), |(cause, help)| {
            Err(Error::io("record", path, cause).advise(help))
        });
    }
    let (cause, help) = if candidates(program).iter().any(|path| path.exists()) {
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

/// The kernel ends all sampling when such a program starts.
fn hidden_by_kernel(program: &Path) -> Option<(&'static str, &'static str)> {
    let file = program.metadata().ok()?;
    if file.mode() & libc::S_ISUID != 0 && file.uid() != system::effective_user() {
        return Some((
            "it runs as another user, and the kernel hides such a program",
            "Start perf-advisor as that user, as in `sudo perf-advisor run -- ./app`.",
        ));
    }
    File::open(program).is_err().then_some((
        "you may not read it, and the kernel hides such a program",
        "Ask its owner for `chmod +r`.",
    ))
}
