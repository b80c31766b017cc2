//! The result, as JSON and templates show it. These names are stable: add to them, never rename.

use serde::{Deserialize, Serialize};

use crate::source::{Linker, Span};

pub const SCHEMA_VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize)]
pub struct Advice {
    pub schema_version: u32,
    pub runs: Vec<RunSummary>,
    /// What holds in the last run, in reading order.
    pub findings: Vec<Finding>,
    /// Findings that the project has accepted.
    pub accepted: Vec<Finding>,
    /// Findings of the baseline that are gone.
    pub resolved: Vec<Finding>,
    /// Rules that fire in earlier runs, but not in the last.
    pub earlier: Vec<EarlierFinding>,
    /// Ids of the rules that were checked and found nothing.
    pub passed: Vec<String>,
    pub not_checked: Vec<NotChecked>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct RunSummary {
    pub label: String,
    pub wall_seconds: Option<f64>,
    /// The CPU time of the busiest thread.
    pub profiled_seconds: Option<f64>,
    pub threads: Option<u32>,
    pub processes: Option<u32>,
    pub samples: Option<u64>,
    /// How many points a share of 50% can be off by chance, 19 times in 20.
    pub sampling_error: Option<f64>,
    pub profiler: Option<String>,
    pub program: Option<String>,
    pub compiler: Option<String>,
    pub cpu: Option<String>,
    pub is_one_thread: bool,
    /// Where the time goes, largest first.
    pub time: Vec<TimeSpent>,
}

/// The time in one of the project's functions, or in one family of library functions.
#[derive(Debug, Clone, Serialize)]
pub struct TimeSpent {
    pub name: String,
    pub is_family: bool,
    pub share_percent: f64,
    pub seconds: Option<f64>,
}

/// A severity or a confidence.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Info,
    Low,
    Medium,
    High,
}

impl Level {
    pub fn name(self) -> &'static str {
        ["info", "low", "medium", "high"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Info, Self::Low, Self::Medium, Self::High]
            .into_iter()
            .find(|level| level.name() == name)
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub rule: String,
    pub title: String,
    pub severity: Level,
    pub confidence: Level,
    /// For a rule that judges rows one by one: the function that this finding is about.
    pub subject: Option<String>,
    pub share_percent: Option<f64>,
    pub seconds: Option<f64>,
    /// The percentage of wall time that a fix could win.
    pub gain_percent: Option<f64>,
    /// The speedup if only this cost vanished.
    pub estimate: Option<f64>,
    /// The same cost in each run, when there are several.
    pub runs: Vec<RunCost>,
    /// Ids of the symptom rules that this finding accounts for.
    pub explains: Vec<String>,
    /// Best first.
    pub locations: Vec<Location>,
    /// Functions that it points at, but whose lines are unknown.
    pub functions: Vec<NamedFunction>,
    pub evidence: Evidence,
    /// This and the other texts are Markdown.
    pub seen: Option<String>,
    pub why: Option<String>,
    pub advice: Vec<Remedy>,
    pub unless: Option<String>,
    pub verify: Option<String>,
    /// The project's reason for accepting it.
    pub accepted_because: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct RunCost {
    pub label: String,
    pub share_percent: Option<f64>,
    pub seconds: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Measured,
    Candidate,
}

#[derive(Debug, Clone, Serialize)]
pub struct Location {
    pub path: String,
    pub start_line: u32,
    pub end_line: u32,
    pub url: Option<String>,
    pub basis: Basis,
    /// `file:lines`, without folders.
    pub label: String,
    pub function: String,
    /// Whether the file was found under a source root.
    pub is_found: bool,
    pub excerpt: Option<Excerpt>,
    #[serde(skip)]
    pub(crate) span: Option<Span>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Excerpt {
    pub language: Option<String>,
    pub start_line: u32,
    pub lines: Vec<String>,
    /// Whether the location goes on below these lines.
    pub is_cut: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct NamedFunction {
    pub name: String,
    pub basis: Basis,
}

/// The rows of the report that show a finding.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Evidence {
    /// Metric names.
    pub columns: Vec<String>,
    pub rows: Vec<EvidenceRow>,
    /// How many more rows there are.
    pub omitted: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct EvidenceRow {
    /// Unknown for code without a symbol.
    pub name: Option<String>,
    /// A loop's lines, or a function's module.
    pub place: Option<String>,
    pub values: Vec<Option<f64>>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Remedy {
    pub text: String,
    /// Unknown when the rule does not say.
    pub changes_results: Option<bool>,
    pub how_results_change: Option<String>,
    pub example: Option<Example>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Example {
    pub language: String,
    pub before: String,
    pub after: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct EarlierFinding {
    pub rule: String,
    pub title: String,
    /// The labels of the runs in which it fires.
    pub runs: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct NotChecked {
    pub rule: String,
    /// The missing data and how to collect it, in Markdown.
    pub needs: String,
}

impl Advice {
    /// Sets the `url` of every location whose file was found.
    pub fn link(&mut self, linker: &Linker) {
        let findings = self.findings.iter_mut().chain(&mut self.accepted);
        for location in findings.flat_map(|finding| &mut finding.locations) {
            location.url = location.span.as_ref().and_then(|span| linker.url(span));
        }
    }

    /// Whether any finding is at least this severe.
    pub fn reaches(&self, severity: Level) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.severity >= severity)
    }
}
