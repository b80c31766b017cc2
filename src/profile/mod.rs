//! The one model between readers and rules. What a report does not say is absent, never 0.

mod build;
mod complete;
mod context;
mod gaps;
mod idle;
mod metric;
mod node;
mod origin;
mod validate;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

pub use build::{Build, Compiler};
pub use context::{Architecture, Context, Environment, Profiler};
pub(crate) use gaps::Gaps;
pub use metric::{Metric, Metrics, RunMetric, Unit};
pub use node::{CallPath, Category, Frame, Kind, Lines, Node, Note, Site, SiteKind};
pub use origin::{Landmarks, Loss, LostBinary};

pub use crate::platform::Language;
pub use crate::platform::path::file_name;
#[doc(hidden)]
pub use crate::platform::suffix::is_source;

#[deprecated = "it is now called `Lines`"]
pub type Region = Lines;

/// One program, profiled once or several times.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Profile {
    pub runs: Vec<Run>,
    /// What was dropped or inferred while reading. Each is one sentence, printed on the page.
    pub warnings: Vec<String>,
}

/// One execution. Percentages compare only within a run.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Run {
    /// A short name such as `O3` or `8T`: no directory, user or host.
    pub label: String,
    pub context: Context,
    pub metrics: Metrics<RunMetric>,
    /// Functions and loops. A parent comes before its children.
    pub nodes: Vec<Node>,
    /// Every thread that `Node::per_thread` refers to.
    pub threads: Vec<Thread>,
    /// For each process, where a job states it.
    pub ranks: Vec<Rank>,
    /// Where threads were blocked. Absent if that was not recorded.
    pub blocks: Option<Vec<Block>>,
    /// Every frame that `Node::callers` and `blocks` refer to.
    pub frames: Vec<Frame>,
    pub(crate) gaps: Gaps,
    /// The linker's names of all functions in the user's binaries, one a line, where those were at hand.
    pub(crate) symbols: Arc<str>,
    /// The programs and libraries that its processes loaded, where a recording tells. Never print them.
    pub(crate) loaded: Vec<PathBuf>,
    /// By the path of a source file, where the binary was at hand.
    pub(crate) landmarks: BTreeMap<Arc<str>, Arc<Landmarks>>,
    /// When the report was saved, if it is a file.
    pub(crate) saved: Option<SystemTime>,
    /// Whether `complete` has run.
    pub(crate) is_complete: bool,
}

/// An index into `Run::nodes`.
pub type NodeId = usize;
/// An index into `Run::threads`.
pub type ThreadId = u32;
/// An index into `Run::frames`.
pub type FrameId = u32;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Thread {
    /// The process or MPI rank, counted from 0 within the run.
    pub process: u32,
    /// Whether the process started on this thread.
    pub is_main: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rank {
    /// As the launcher numbered it.
    pub number: u32,
    /// Its node, counted from 0 within the run.
    pub host: u32,
}

/// The time for which one thread was blocked at one stack.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Block {
    /// Absent for a thread that did next to no work.
    pub thread: Option<ThreadId>,
    /// From the function that waited outwards, without the kernel's.
    pub frames: Vec<FrameId>,
    pub seconds: f64,
}

impl From<Vec<Run>> for Profile {
    fn from(runs: Vec<Run>) -> Self {
        Self {
            runs,
            warnings: Vec::new(),
        }
    }
}

impl Run {
    pub fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Where a report gives no wall time, its busiest thread's time stands for it.
    pub fn wall_seconds(&self) -> Option<f64> {
        self.metrics
            .get(RunMetric::WallSeconds)
            .or(self.metrics.get(RunMetric::ProfiledSeconds))
    }

    pub fn nodes_of(&self, kind: Kind) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(move |node| node.kind == kind)
    }
}
