//! Runs one command at a time, and leaves no process of it behind.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use libc::pid_t;

use crate::platform::git::forget_repository;
use crate::record::description::{Ending, Exit};
use crate::record::{Signals, wait_for_input};
use crate::wording::{one_line, seconds};
use crate::{Error, Result};

/// A launcher gets this long to end its ranks and remove their files.
const GRACE: Duration = Duration::from_secs(2);
const MAX_OUTPUT_BYTES: u64 = 4 << 20;
const TAIL_BYTES: u64 = 4 << 10;
const TAIL_LINES: usize = 12;
const STANDARD_INPUT: &str = "/proc/self/fd/0";

#[derive(Clone)]
pub struct Job {
    pub command: Vec<OsString>,
    pub folder: PathBuf,
    /// Over this process's own variables. A later one wins.
    pub env: Vec<(OsString, OsString)>,
}

impl Job {
    pub fn search_path(&self) -> OsString {
        let own = self.env.iter().rfind(|(name, _)| name == "PATH");
        let own = own.map(|(_, path)| path.clone());
        own.or(std::env::var_os("PATH")).unwrap_or_default()
    }
}

pub enum Stop {
    Interrupted,
    /// `how` completes "The program ...", and `tail` is the end of what it wrote.
    Failed {
        how: String,
        tail: String,
    },
    Hung(Duration),
}

impl Stop {
    /// Completes "The program ...".
    pub fn phrase(&self) -> String {
        match self {
            Self::Interrupted => "was interrupted".into(),
            Self::Failed { how, .. } => how.clone(),
            Self::Hung(time) => format!("did not finish within {}", seconds(time.as_secs_f64())),
        }
    }

    pub fn error(&self, subject: &str) -> Error {
        let help = match self {
            Self::Failed { tail, .. } if !tail.is_empty() => format!("Its last lines:\n{tail}"),
            Self::Hung(_) => "If it only needs longer, raise --time-limit.".into(),
            _ => return Error::new(format!("{subject} {}", self.phrase())),
        };
        Error::new(format!("{subject} {}", self.phrase())).advise(help)
    }
}

pub struct Runner {
    signals: Signals,
    /// For standard output and standard error.
    logs: [PathBuf; 2],
    is_interrupted: bool,
}

impl Runner {
    pub fn new(scratch: &Path) -> Result<Self> {
        let obituary = format!(
            "perf-advisor was killed, and could not remove {}.\n",
            scratch.display()
        );
        let signals = Signals::catch(&obituary)
            .map_err(|cause| Error::new(format!("cannot start a process: {cause}")))?;
        adopt_orphans(true);
        Ok(Self {
            signals,
            logs: ["stdout", "stderr"].map(|name| scratch.join(name)),
            is_interrupted: false,
        })
    }

    pub fn is_interrupted(&mut self) -> bool {
        self.is_interrupted |= !self.signals.take().is_empty();
        self.is_interrupted
    }

    /// The wall time in seconds. A run during which this process was suspended is repeated.
    pub fn time(&mut self, job: &Job, patience: Duration) -> Result<f64, Stop> {
        loop {
            self.signals.was_suspended();
            let outcome = self.run(job, patience);
            if !self.signals.was_suspended() {
                return outcome;
            }
        }
    }

    pub fn run(&mut self, job: &Job, patience: Duration) -> Result<f64, Stop> {
        if self.is_interrupted() {
            return Err(Stop::Interrupted);
        }
        let others = children();
        let mut child = self.start(job).map_err(|cause| Stop::Failed {
            how: format!("could not be started: {cause}"),
            tail: String::new(),
        })?;
        let start = Instant::now();
        let status = self.wait(&mut child, patience, |runner| runner.is_interrupted);
        let elapsed = start.elapsed().as_secs_f64();
        if status.is_none() {
            // SAFETY: the group is that of our child, which has not been waited for.
            unsafe { libc::kill(-(child.id() as pid_t), libc::SIGTERM) };
            self.wait(&mut child, GRACE, |_| false);
        }
        end_children_but(&others);
        match status.map(phrase) {
            // Slurm signals the program too.
            _ if self.is_interrupted() => Err(Stop::Interrupted),
            None => Err(Stop::Hung(patience)),
            Some(None) => Ok(elapsed),
            Some(Some(how)) => Err(Stop::Failed {
                how,
                tail: self.tail(),
            }),
        }
    }

    fn start(&self, job: &Job) -> io::Result<Child> {
        let is_file = fs::metadata(STANDARD_INPUT).is_ok_and(|input| input.is_file());
        let input = match is_file {
            true => File::open(STANDARD_INPUT)?.into(),
            false => Stdio::null(),
        };
        let mut command = Command::new(&job.command[0]);
        forget_repository(&mut command);
        command
            .args(&job.command[1..])
            .current_dir(&job.folder)
            .envs(job.env.iter().cloned())
            .stdin(input)
            .stdout(File::create(&self.logs[0])?)
            .stderr(File::create(&self.logs[1])?)
            .process_group(0);
        let restore_signals = self.signals.restorer();
        let before_exec = move || {
            restore_signals();
            // SAFETY: the call touches no memory.
            unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM) };
            Ok(())
        };
        // SAFETY: the closure neither allocates nor locks.
        unsafe { command.pre_exec(before_exec) }.spawn()
    }

    fn wait(
        &mut self,
        child: &mut Child,
        patience: Duration,
        gives_up: fn(&Self) -> bool,
    ) -> Option<ExitStatus> {
        let start = Instant::now();
        loop {
            // This empties the queue of signals first, so that the child's end cannot be missed.
            self.is_interrupted();
            if let Ok(Some(status)) = child.try_wait() {
                return Some(status);
            }
            let left = patience.checked_sub(start.elapsed())?;
            (!gives_up(self)).then_some(())?;
            wait_for_input([self.signals.descriptor()].into_iter(), left);
        }
    }

    /// What the last command wrote, unless that is too much to compare.
    pub fn output(&self) -> Option<String> {
        let read = |log: &PathBuf| {
            (log.metadata().ok()?.len() <= MAX_OUTPUT_BYTES).then_some(())?;
            Some(String::from_utf8_lossy(&fs::read(log).ok()?).into_owned())
        };
        self.logs.iter().map(read).collect()
    }

    fn tail(&self) -> String {
        let read = |log: &PathBuf| {
            let (mut file, mut bytes) = (File::open(log).ok()?, Vec::new());
            let start = file.metadata().ok()?.len().saturating_sub(TAIL_BYTES);
            file.seek(SeekFrom::Start(start)).ok()?;
            file.read_to_end(&mut bytes).ok()?;
            Some(String::from_utf8_lossy(&bytes).into_owned())
        };
        let text: String = self.logs.iter().filter_map(read).collect();
        let lines = Vec::from_iter(text.trim_end().lines().map(one_line));
        lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        adopt_orphans(false);
    }
}

fn phrase(status: ExitStatus) -> Option<String> {
    let exit = (status.code().map(Exit::Status)).or(status.signal().map(Exit::Signal));
    let ending = Ending {
        exit,
        ..Ending::default()
    };
    ending.phrase()
}

/// A process whose parent ends then becomes our child, even if it has left its group or session.
fn adopt_orphans(is_on: bool) {
    // SAFETY: the call touches no memory.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, libc::c_ulong::from(is_on)) };
}

fn children() -> Vec<pid_t> {
    let own = std::process::id().to_string();
    let child = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // `PID (NAME) STATE PARENT`, where the name can hold anything.
        let stat = String::from_utf8_lossy(&stat);
        (stat.rsplit_once(") ")?.1.split(' ').nth(1)? == own).then_some(pid)
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(child).collect()
}

fn end_children_but(others: &[pid_t]) {
    // SAFETY: these are our children, so their numbers stay theirs until they are waited for.
    let end = |&pid: &pid_t| unsafe {
        libc::kill(pid, libc::SIGKILL) == 0 && libc::waitpid(pid, std::ptr::null_mut(), 0) == pid
    };
    // Each round hands us the children of those that it ends.
    while (children().iter())
        .filter(|pid| !others.contains(pid) && end(pid))
        .count()
        > 0
    {}
}
