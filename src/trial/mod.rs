//! Measures by running two programs in turn: the changes that findings suggest, or the working tree against a base.

mod cmake;
mod compare;
mod compilers;
mod conclusion;
mod confinement;
mod edits;
mod experiments;
mod git;
mod imports;
mod lab;
mod outdated;
mod output;
mod relocate;
mod runner;
mod runs;
mod statistics;
mod tree;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::advice::Advice;
use crate::profile::Profile;
use crate::{Advisor, Result, attach_remarks, read_recording};

/// What to run, and for how long.
///
/// While it is carried out, this process catches signals, and ends every child process that it gains.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Plan {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    /// A shell command that builds it.
    pub build: Option<String>,
    pub time_limit: Duration,
    /// The `perf-advisor` program, whose `record` makes the recordings.
    pub recorder: PathBuf,
    /// Files or folders with the compiler's remarks.
    pub remarks: Vec<PathBuf>,
    /// Gets a line of news at each step.
    pub tell: fn(&str),
}

impl Plan {
    pub fn new(command: Vec<OsString>, recorder: PathBuf, time_limit: Duration) -> Self {
        Self {
            command,
            build: None,
            time_limit,
            recorder,
            remarks: Vec::new(),
            tell: |_| {},
        }
    }

    fn profile(&self, recording: &Path) -> Result<Profile> {
        let mut profile = read_recording(recording)?;
        for path in &self.remarks {
            attach_remarks(&mut profile, path)?;
        }
        Ok(profile)
    }
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Measured {
    pub advice: Advice,
    /// The recording that the advice is about.
    pub profile: Profile,
    /// Whether a signal ended the runs early.
    pub is_interrupted: bool,
}

impl Advisor {
    /// Has the lines of a program that was built in `copy` lead to the user's own files.
    fn map_copy(&mut self, copy: &Path, root: &Path) {
        let path_map = &mut self.config.settings.path_map;
        path_map.shift_insert(0, copy.to_string_lossy().into(), root.into());
    }
}

/// Reads any text as a patch, and as the outputs of several runs with `~` between them.
#[cfg(fuzzing)]
pub fn read_any(text: &str) {
    edits::Edits::parse(text).into_diff([["relax"].into(), ["smooth"].into()]);
    let [mut original, mut changed] = <[output::Outputs; 2]>::default();
    for (index, run) in text.split('~').enumerate() {
        let side = if index < 3 {
            &mut original
        } else {
            &mut changed
        };
        side.offer(|| Some(run.into()));
    }
    original.check(&changed, 1.8);
}
