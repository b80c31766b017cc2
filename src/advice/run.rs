//! A run in a few figures, and where its time goes.

use serde::{Deserialize, Serialize};

use super::Location;
use crate::profile::LostBinary;

/// How many entries of `RunSummary::time` a page names, and so how many are located.
pub(crate) const SHOWN_ENTRIES: usize = 6;
/// Below this only the first is, since each can cost a search of the sources.
pub(crate) const LEAST_SHOWN_PERCENT: f64 = 2.0;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunSummary {
    pub label: String,
    pub wall_seconds: Option<f64>,
    /// The CPU time of the busiest thread.
    pub profiled_seconds: Option<f64>,
    pub threads: Option<u32>,
    pub processes: Option<u32>,
    /// CPU time over wall time.
    pub busy_cores: Option<f64>,
    pub samples: Option<u64>,
    /// How many points a share of 50% can be off by chance, 19 times in 20.
    pub sampling_error: Option<f64>,
    pub profiler: Option<String>,
    pub program: Option<String>,
    pub compiler: Option<String>,
    pub cpu: Option<String>,
    pub is_one_thread: bool,
    /// Whether the program failed or was stopped.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_ended_early: bool,
    /// The binaries whose code has no names, because the recorded build was not at hand.
    pub lost_binaries: Vec<LostBinary>,
    /// Whether its code has been rebuilt since. That is no fact of the run, so saved advice has only the warning.
    #[serde(skip)]
    pub is_earlier_build: bool,
    /// Where the time goes, largest first.
    pub time: Vec<TimeSpent>,
    /// The rest of the wall time.
    pub unsampled: Vec<UnsampledTime>,
}

/// The time in one of the project's functions, or in one family of library functions.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TimeSpent {
    pub name: String,
    pub is_family: bool,
    /// Whether it is the project's own code.
    pub is_own: bool,
    /// Whether it is code without names. `name` is then its module, if that is known.
    pub is_unnamed: bool,
    pub share_percent: f64,
    pub seconds: Option<f64>,
    /// Its part of the wall time, where `share_percent` is its part of the samples.
    pub wall_percent: Option<f64>,
    /// A family's hottest functions. This and the rest are given for the largest entries of the last run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<FunctionShare>,
    /// For code that is not the project's: the project's function through which most of it is reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<FunctionShare>,
    /// The caller's line, or else the project's hottest lines in the code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct FunctionShare {
    pub name: String,
    pub share_percent: f64,
}

/// A part of the wall time in which no code was sampled.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct UnsampledTime {
    pub cause: Absence,
    pub wall_percent: f64,
    pub seconds: f64,
    /// For blocked time in the last run: the project's line that waits longest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Absence {
    /// Asleep, or waiting for a file, a pipe or a lock.
    Blocked,
    /// Ready to run, without a CPU.
    Preempted,
    /// In the kernel, where the user may not sample.
    Kernel,
    /// Asleep until other threads are done.
    Waiting,
    #[default]
    #[serde(other)]
    Unknown,
}

/// A loop of the source, with all the copies that the compiler made of it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HotLoop {
    pub function: String,
    /// The profiler's.
    pub id: Option<u32>,
    pub location: Option<Location>,
    /// Without its inner loops and callees.
    pub share_percent: f64,
    pub vectorization_ratio: Option<f64>,
    pub vector_length_use: Option<f64>,
    pub trip_count: Option<f64>,
    pub footprint_bytes: Option<f64>,
    /// Empty when no rule knows.
    pub limits: Vec<Limit>,
}

/// What holds a loop back, in a rule's words.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Limit {
    pub rule: String,
    pub text: String,
}

impl RunSummary {
    /// The entries of `time`. These are enough to see what moved between two runs.
    pub(crate) const MAX_LISTED: usize = 50;
}
