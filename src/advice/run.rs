//! A run in a few figures, and where its time goes.

use serde::{Deserialize, Serialize};

use super::Location;
use crate::profile::LostBinary;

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
    /// The binaries whose code has no names, because the recorded build was not at hand.
    pub lost_binaries: Vec<LostBinary>,
    /// Whether its code has been rebuilt since. That is no fact of the run, so saved advice has only the warning.
    #[serde(skip)]
    pub is_earlier_build: bool,
    /// Where the time goes, largest first.
    pub time: Vec<TimeSpent>,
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
