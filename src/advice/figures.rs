//! What `baseline(...)` can ask of saved advice.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The numbers of the last run, by the names that rules give them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Figures {
    pub run: BTreeMap<String, f64>,
    /// Each function, and then its loops.
    pub rows: Vec<RowFigures>,
    /// Whether code that `rows` lacks took next to no time.
    pub is_complete: bool,
    /// The hottest lines of the largest entries of `RunSummary::time`. A library's are those that call it.
    pub lines: BTreeMap<String, Vec<LineShare>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RowFigures {
    pub name: String,
    pub module: String,
    /// For a loop: the index of the row around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub innermost: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub family: Option<String>,
    /// Whether it is the part of a library's function that excluded code calls for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub serves_excluded_code: bool,
    /// The file, the first line and the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<(String, u32, u32)>,
    pub metrics: BTreeMap<String, f64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LineShare {
    /// As in `Location`.
    pub label: String,
    /// As in `Location`.
    pub digest: Option<String>,
    pub share_percent: f64,
}
