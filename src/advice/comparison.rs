//! What changed since a baseline.

use serde::Serialize;

use std::collections::BTreeMap;

use super::{Finding, Location, RunSummary};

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
    /// The wall time, if both runs give it and can be compared.
    pub time: Option<TimeChange>,
    /// Whether all large functions got slower by about the same factor, as with a larger input.
    pub grew_alike: bool,
    /// The line whose time grew most.
    pub start: Option<Location>,
    /// From a function's name in the baseline to today's.
    pub renamed: BTreeMap<String, String>,
    /// The code whose time moved by more than the noise, the largest move first.
    pub moved: Vec<Move>,
    /// Findings of the baseline that are no longer reported, but not shown to be fixed.
    pub unconfirmed: Vec<Unconfirmed>,
}

impl Comparison {
    /// Whether the finding is held against the change. If the runs are not comparable, only policy is.
    pub fn counts(&self, finding: &Finding) -> bool {
        finding.is_regression() && (self.verdict == Verdict::Worse || finding.is_policy)
    }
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
    /// Nothing is shown to have changed, but the runs do not rule it out.
    Undecided,
    NotComparable,
}

/// Percentages are of the baseline's time.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct TimeChange {
    pub baseline_seconds: f64,
    pub seconds: f64,
    pub percent: f64,
    /// The true change lies from here to `high_percent`: as measured, or for one pair by the settings.
    pub low_percent: f64,
    pub high_percent: f64,
    /// How many times both versions ran.
    pub pairs: u32,
}

impl TimeChange {
    /// The largest change, up or down, that is not ruled out.
    pub fn bound_percent(&self) -> f64 {
        self.high_percent.max(-self.low_percent)
    }

    /// How much of the change chance could account for.
    pub fn noise_percent(&self) -> f64 {
        if self.percent < 0.0 {
            self.high_percent - self.percent
        } else {
            self.percent - self.low_percent
        }
    }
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
