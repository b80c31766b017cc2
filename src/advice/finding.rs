//! A rule that fired, with its evidence and its steps.

use serde::{Deserialize, Serialize};

use super::{Level, Location, NamedFunction, Status};
use crate::source::Span;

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
    /// What `try` measured for the best of its steps, if one of them helped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speedup: Option<f64>,
    /// The same cost in each run, when there are several.
    pub runs: Vec<RunCost>,
    /// Ids of the symptom rules that this finding accounts for.
    pub explains: Vec<String>,
    /// Best first.
    pub locations: Vec<Location>,
    /// Functions that it points at, but whose lines are unknown.
    pub functions: Vec<NamedFunction>,
    pub evidence: Evidence,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bars: Option<Bars>,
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
    /// Whether it counts whatever its size, and also between runs that are not comparable.
    #[serde(skip_deserializing, skip_serializing_if = "std::ops::Not::not")]
    pub is_policy: bool,
    /// Whether it only says that a required rule could not be checked.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unchecked: bool,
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
    /// A link to the project's code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip)]
    pub(crate) span: Option<Span>,
}

/// Each thread's or rank's time in the code of a finding.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Bars {
    pub of: Worker,
    pub values: Vec<Bar>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Worker {
    #[default]
    Thread,
    Rank,
    /// A rank whose number the report does not give.
    Process,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Bar {
    pub number: u32,
    pub seconds: f64,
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
    /// How `try` can measure it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub experiment: Option<super::Tweak>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Example {
    pub language: String,
    pub before: String,
    pub after: String,
}
