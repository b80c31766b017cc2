//! What changed since a baseline.

use serde::Serialize;

use super::RunSummary;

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
