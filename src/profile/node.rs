//! A function or a loop, and what is known about it.

use std::fmt;
use std::sync::Arc;

use strum::{EnumString, IntoStaticStr, VariantArray, VariantNames};

use super::{Build, FrameId, Metric, Metrics, NodeId, ThreadId};
use crate::platform::{module, path};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    #[default]
    Function,
    Loop,
}

/// Names repeat and get truncated, so a node's identity is its index.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Node {
    pub kind: Kind,
    /// The enclosing loop where the report shows it, else the function. Every loop has one.
    pub parent: Option<NodeId>,
    /// The demangled name, with any clone suffix. A loop has the name of its function.
    pub name: Arc<str>,
    /// The file name of the executable or library; `kernel` for the kernel, empty when unknown.
    pub module: Arc<str>,
    /// The profiler's id for a loop. It changes between builds.
    pub loop_id: Option<u32>,
    /// For a loop: whether no other loop is nested in it.
    pub innermost: Option<bool>,
    /// The category that the profiler gives most of the function's time.
    pub category: Option<Category>,
    pub build: Option<Arc<Build>>,
    /// The source ranges it was compiled from, inlined headers included.
    pub lines: Vec<Lines>,
    /// Whether the report says that there are more ranges than it lists.
    pub has_unlisted_lines: bool,
    pub metrics: Metrics<Metric>,
    /// Each thread's part of `Metric::Share`, in percent of the run.
    pub per_thread: Vec<(ThreadId, f32)>,
    /// The stacks through which a function's own time was reached.
    pub callers: Vec<CallPath>,
    /// A function's own time in code that was inlined into it: the names from the innermost outwards, and the share.
    pub(crate) inlined: Vec<(Vec<Arc<str>>, f64)>,
    /// Whether it is the part of a library's function that excluded code calls for.
    pub(crate) serves_excluded_code: bool,
    /// Lines that matter in the node itself, not in its inner loops.
    pub sites: Vec<Site>,
    pub notes: Vec<(Note, String)>,
}

impl Node {
    /// The module of the operating system's code.
    pub const KERNEL: &str = module::KERNEL;
    /// The name of the samples that have no symbol. Each module can have one such function.
    pub const UNNAMED: &str = "unknown_function";

    /// Whether a function's name only says that it has none, in any profiler's spelling.
    pub fn is_placeholder(name: &str) -> bool {
        matches!(
            name,
            Self::UNNAMED | "Unknown function" | "unknown_kernel_region" | "unknown kernel region"
        )
    }

    pub fn function(name: impl Into<Arc<str>>, module: impl Into<Arc<str>>) -> Self {
        Self {
            name: name.into(),
            module: module.into(),
            ..Self::default()
        }
    }

    /// Adds a note, unless the node has it already.
    pub fn note(&mut self, kind: Note, text: &str) {
        if !self
            .notes
            .iter()
            .any(|note| note.0 == kind && note.1 == text)
        {
            self.notes.push((kind, text.to_owned()));
        }
    }

    /// A loop inside `parent`, which is the node at `parent_id`.
    pub fn loop_in(parent_id: NodeId, parent: &Node) -> Self {
        Self {
            kind: Kind::Loop,
            parent: Some(parent_id),
            build: parent.build.clone(),
            ..Self::function(parent.name.clone(), parent.module.clone())
        }
    }
}

/// Lines of a source file, counted from 1. The path is as the report gave it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lines {
    pub path: Arc<str>,
    pub start_line: u32,
    pub end_line: u32,
}

impl Lines {
    pub fn new(path: impl Into<Arc<str>>, start_line: u32, end_line: u32) -> Self {
        Self {
            path: path.into(),
            start_line,
            end_line,
        }
    }

    pub fn line(path: impl Into<Arc<str>>, line: u32) -> Self {
        Self::new(path, line, line)
    }

    pub fn is_header(&self) -> bool {
        path::is_header(&self.path)
    }

    pub fn file_name(&self) -> &str {
        path::file_name(&self.path)
    }
}

/// `file:a-b`, without the directories, which can name the user.
impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file_name(), self.start_line)?;
        if self.end_line > self.start_line {
            write!(f, "-{}", self.end_line)?;
        }
        Ok(())
    }
}

/// A call on a stack. Each inlined call is a frame of its own.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame {
    pub function: Arc<str>,
    pub module: Arc<str>,
    pub line: Option<Lines>,
}

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct CallPath {
    /// From the direct caller outwards.
    pub frames: Vec<FrameId>,
    /// The time spent in the function when called this way, in percent of the run.
    pub share: f64,
    /// Whether a frame was chosen among several call sites, or its line is otherwise in doubt.
    pub is_inferred: bool,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Site {
    pub kind: SiteKind,
    /// The line itself, then the lines it was inlined at, outwards.
    pub lines: Vec<Lines>,
    /// The samples that belong to it, in percent of the run.
    pub share: f64,
}

impl Site {
    pub fn new(kind: SiteKind, lines: Vec<Lines>, share: f64) -> Self {
        Self { kind, lines, share }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
#[serde(rename_all = "kebab-case")]
pub enum SiteKind {
    /// A line on which samples fell.
    Sampled,
    Atomic,
    IntegerDivision,
    FloatDivision,
    /// A branch on data that goes both ways.
    Branch,
    RandomAccess,
    /// An access to lines that crowd into few cache sets.
    CrowdedAccess,
    /// An access to a line of which another thread uses other bytes.
    FalseSharing,
}

/// Kinds of textual evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// An issue code of MAQAO's Optimizer, such as `L2_DA_1`.
    MaqaoIssue,
    /// What limits a loop according to static analysis, such as `P1, P5`.
    Bottleneck,
    /// A compiler's remark on these lines.
    Remark,
    /// The name of a function that is called from here.
    Callee,
}

/// What the profiler takes a function for. A category is not a module.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray, VariantNames,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Category {
    #[strum(serialize = "exe")]
    Executable,
    Mpi,
    #[strum(serialize = "omp")]
    OpenMp,
    Tbb,
    Math,
    System,
    Pthread,
    Io,
    String,
    Memory,
    /// A library that the user asked to have analysed.
    Library,
    #[strum(serialize = "others")]
    Other,
}

impl Category {
    /// The name that rules use.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    pub(crate) const NAMES: &[&str] = <Self as VariantNames>::VARIANTS;
}
