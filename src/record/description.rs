//! What one of our recordings says about itself, beyond what perf's format has room for.
//!
//! It is JSON in the file's last section. Readers ignore keys that they do not know, and take the
//! default for those that are absent, so keys can be added but never renamed.

use std::collections::BTreeMap;
use std::ffi::CStr;

use serde::{Deserialize, Serialize};

use crate::platform::machine::{Cpus, Machine};
use crate::profile::{Run, RunMetric};

/// The number of the section. perf skips those that it does not know, and counts its own from 1.
pub const DESCRIPTION_SECTION: u64 = 255;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Description {
    /// Seconds since 1970, by the clock of this node.
    pub started: f64,
    /// From the program's start to its end, or to where the recording was cut, less the time for which it was suspended.
    pub wall_seconds: f64,
    pub ending: Ending,
    /// Whether processes that the program started were still there when it ended.
    pub is_outlived: bool,
    /// The allow-listed variables of the busiest process.
    pub environment: BTreeMap<String, String>,
    pub machine: Machine,
    pub rank: Option<Rank>,
    /// The CPUs on which the program was sampled.
    pub watched_cpus: Cpus,
    /// How many CPUs' worth of time the control group allows, if fewer than the program may use.
    pub cpu_quota: Option<u32>,
    /// Of very many threads, only those that lived longest.
    pub threads: Vec<ThreadTimes>,
    /// The time in which no thread ran or was ready to.
    pub idle_seconds: f64,
    /// For how long each CPU of the node worked during the run, for anyone. Known once the program has ended.
    pub busy_seconds: BTreeMap<u16, f64>,
    /// Known once the program has ended.
    pub usage: Option<Usage>,
    /// For how long each event counted. One that shared its counter has less than `cpu-clock`.
    pub counted_seconds: BTreeMap<String, f64>,
    /// Samples and other records that the kernel delivered, before thinning.
    pub delivered_records: u64,
    /// Those for which its buffers had no room.
    pub lost_records: u64,
    pub ceilings: Ceilings,
    /// The lines of `/proc/kallsyms` that the samples need.
    pub kernel_symbols: String,
}

/// Measured on the recording machine after the run, and only if a loop needed them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ceilings {
    pub gigahertz: Option<f64>,
    /// In GB/s, for as many threads as the run had.
    pub memory_bandwidth: Option<f64>,
}

/// One process of a job that a launcher started.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rank {
    /// The same for all ranks of one launch, and fit for a file's name.
    pub job: String,
    pub number: u32,
    /// How many ranks the job has.
    pub size: u32,
    /// The same for all ranks on one node. It does not give the node's name away.
    pub host: u64,
}

/// The three durations add up to the thread's life.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ThreadTimes {
    pub pid: u32,
    pub tid: u32,
    /// Since the program's start.
    pub start_seconds: f64,
    /// On a CPU, in the kernel too.
    pub running_seconds: f64,
    /// Asleep, or waiting for a file or a lock.
    pub blocked_seconds: f64,
    /// Ready to run, but without a CPU.
    pub preempted_seconds: f64,
    /// Where it was last allowed to run. Unknown for a thread that lived very briefly.
    pub cpus: Option<Cpus>,
}

/// The kernel's totals for the program and the processes that it waited for.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub user_seconds: f64,
    pub kernel_seconds: f64,
    pub page_faults: u64,
    /// The most memory that one of them held.
    pub peak_bytes: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ending {
    /// Absent if the recording stopped before the program did.
    pub exit: Option<Exit>,
    /// The signal that asked the program to stop, whatever it made of that.
    pub interruption: Option<i32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Exit {
    Status(i32),
    Signal(i32),
}

impl Description {
    pub fn host(&self) -> Option<u64> {
        Some(self.rank.as_ref()?.host)
    }
}

impl Ceilings {
    pub fn add_to(self, run: &mut Run) {
        run.metrics.set(RunMetric::Gigahertz, self.gigahertz);
        run.metrics
            .set(RunMetric::MemoryBandwidth, self.memory_bandwidth);
    }
}

impl Ending {
    /// Whether the recording lacks the end of the run.
    pub fn is_cut(&self) -> bool {
        self.exit.is_none()
    }

    /// Completes "The program ...". `None` after an ordinary end.
    pub fn phrase(&self) -> Option<String> {
        Some(match (self.exit, self.interruption) {
            (None, _) => "was still running when the recording stopped".into(),
            (_, Some(signal)) => format!("was interrupted by {}", signal_phrase(signal)),
            (Some(Exit::Signal(signal)), _) => format!("was killed by {}", signal_phrase(signal)),
            (Some(Exit::Status(0)), _) => return None,
            (Some(Exit::Status(status)), _) => format!("ended with exit status {status}"),
        })
    }
}

fn signal_phrase(signal: i32) -> String {
    // SAFETY: `strsignal` gives a terminated string for any number, and it is copied at once.
    let name = unsafe { CStr::from_ptr(libc::strsignal(signal)) }.to_string_lossy();
    format!("signal {signal} ({name})")
}
