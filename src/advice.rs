//! The result, as JSON and templates show it. These names are stable: add to them, never rename.
//!
//! Saved JSON is read back as a baseline by later releases, so every field has a default.

use serde::{Deserialize, Serialize};

pub use crate::level::{Level, RunVerdict};
use crate::profile::LostBinary;
use crate::source::{Linker, Span};

pub const SCHEMA_VERSION: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Advice {
    pub schema_version: u32,
    /// Absent only in advice that was saved before there were verdicts.
    pub verdict: Option<RunVerdict>,
    /// What a verdict other than `findings` rests on, and what to do about it.
    pub grounds: Option<Finding>,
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
    /// What each rule that could be checked weighs, whether or not it fired.
    pub checked: Vec<RuleCost>,
    pub warnings: Vec<String>,
    /// Present when there is a baseline.
    #[serde(skip_deserializing)]
    pub comparison: Option<Comparison>,
}

/// Tells a later comparison whether a finding appeared, or only crossed its threshold.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RuleCost {
    pub rule: String,
    pub share_percent: Option<f64>,
    pub seconds: Option<f64>,
}

/// The last run against the last run of the baseline.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    pub verdict: Verdict,
    pub baseline: RunSummary,
    /// Why the runs are not comparable, in Markdown.
    pub differences: Vec<String>,
    /// How the wall time changed, if by more than the noise.
    pub time_change_percent: Option<f64>,
    /// The code whose time moved by more than the noise, the largest move first.
    pub moved: Vec<Move>,
    /// Findings of the baseline that are no longer reported, but not shown to be fixed.
    pub unconfirmed: Vec<Unconfirmed>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// A finding is new or worse.
    Worse,
    /// The run takes longer, and no finding says why.
    Slower,
    Better,
    /// Time moved between functions, and nothing else changed.
    Shifted,
    Unchanged,
    NotComparable,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Move {
    pub name: String,
    pub is_family: bool,
    /// Unknown where that run does not list the code.
    pub baseline_seconds: Option<f64>,
    pub seconds: Option<f64>,
    pub change_seconds: f64,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Unconfirmed {
    pub rule: String,
    pub title: String,
    pub subject: Option<String>,
    /// Whether its rule could be checked this time.
    pub was_checked: bool,
    /// Markdown.
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    New,
    Worse,
    Unchanged,
    Improved,
    /// Only in `Advice::resolved`.
    Resolved,
}

impl Status {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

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

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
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
    /// The entries of `RunSummary::time` in which its rows are counted.
    pub spent_in: Vec<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// The same cost in the baseline, if known.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<RunCost>,
}

impl Finding {
    pub fn is_regression(&self) -> bool {
        matches!(self.status, Some(Status::New | Status::Worse))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunCost {
    pub label: String,
    pub share_percent: Option<f64>,
    pub seconds: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Measured,
    #[default]
    Candidate,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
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
    /// Whether the file is there, but has changed so that these lines were not found again.
    pub is_changed: bool,
    pub excerpt: Option<Excerpt>,
    /// A hash of the code on these lines, which finds them again after they have moved.
    pub digest: Option<String>,
    #[serde(skip)]
    pub(crate) span: Option<Span>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Excerpt {
    pub language: Option<String>,
    pub start_line: u32,
    pub lines: Vec<String>,
    /// Whether the location goes on below these lines.
    pub is_cut: bool,
}

impl Excerpt {
    const MAX_LINES: usize = 12;
    const MAX_COLUMNS: usize = 160;

    pub(crate) fn of(span: &Span) -> Self {
        let lines = span.text().lines().take(Self::MAX_LINES);
        Self {
            language: span
                .file
                .language()
                .map(|language| language.name().to_owned()),
            start_line: span.start_line,
            lines: lines
                .map(|line| {
                    line.trim_end()
                        .replace('\t', "    ")
                        .chars()
                        .take(Self::MAX_COLUMNS)
                        .collect()
                })
                .collect(),
            is_cut: (span.end_line - span.start_line) as usize >= Self::MAX_LINES,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NamedFunction {
    pub name: String,
    pub basis: Basis,
}

/// The rows of the report that show a finding.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Evidence {
    /// Metric names.
    pub columns: Vec<String>,
    pub rows: Vec<EvidenceRow>,
    /// How many more rows there are.
    pub omitted: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct EvidenceRow {
    /// Unknown for code without a symbol.
    pub name: Option<String>,
    /// A loop's lines, or a function's module.
    pub place: Option<String>,
    pub values: Vec<Option<f64>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Remedy {
    pub text: String,
    /// Unknown when the rule does not say.
    pub changes_results: Option<bool>,
    pub how_results_change: Option<String>,
    pub example: Option<Example>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Example {
    pub language: String,
    pub before: String,
    pub after: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct EarlierFinding {
    pub rule: String,
    pub title: String,
    /// The labels of the runs in which it fires.
    pub runs: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NotChecked {
    pub rule: String,
    /// The missing data and how to collect it, in Markdown.
    pub needs: String,
}

impl Advice {
    /// Sets the `url` of every location whose file was found.
    pub fn link(&mut self, linker: &Linker) {
        for location in self.locations_mut() {
            location.url = location.span.as_ref().and_then(|span| linker.url(span));
        }
    }

    /// Removes every `url`.
    pub fn unlink(&mut self) {
        self.locations_mut()
            .for_each(|location| location.url = None);
    }

    pub(crate) fn locations(&self) -> impl Iterator<Item = &Location> + Clone {
        let findings = self.findings.iter().chain(&self.accepted);
        let time = self.runs.iter().flat_map(|run| &run.time);
        findings
            .chain(&self.grounds)
            .flat_map(|finding| &finding.locations)
            .chain(time.flat_map(|spent| &spent.location))
    }

    fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        let findings = self.findings.iter_mut().chain(&mut self.accepted);
        let time = self.runs.iter_mut().flat_map(|run| &mut run.time);
        findings
            .chain(&mut self.grounds)
            .flat_map(|finding| &mut finding.locations)
            .chain(time.flat_map(|spent| &mut spent.location))
    }

    /// Whether the report cannot support a verdict, so that no gate may pass on it.
    pub fn is_unusable(&self) -> bool {
        self.verdict == Some(RunVerdict::Unusable)
    }

    /// The code with the most time in the last run.
    pub fn hottest(&self) -> Option<&TimeSpent> {
        self.runs.last()?.time.first()
    }

    /// The findings to act on: all, or with a comparable baseline the new and worse ones.
    pub fn actionable(&self) -> impl Iterator<Item = &Finding> {
        let verdict = self
            .comparison
            .as_ref()
            .map(|comparison| comparison.verdict);
        self.findings.iter().filter(move |finding| {
            verdict.is_none_or(|verdict| verdict == Verdict::Worse && finding.is_regression())
        })
    }

    /// Whether any actionable finding is at least this severe.
    pub fn reaches(&self, severity: Level) -> bool {
        self.actionable()
            .any(|finding| finding.severity >= severity)
    }
}

/// FNV-1a, without white space. Baselines and fingerprints store it, so it must never change.
pub(crate) fn digest(text: &str) -> String {
    let bytes = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{hash:016x}")
}
