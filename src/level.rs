//! The scales that rules grade on, and that advice shows.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

/// A severity or a confidence.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    #[default]
    Info,
    Low,
    Medium,
    High,
}

impl Level {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }
}

/// What can be said of the last run as a whole. Where several hold, the first is given.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum RunVerdict {
    /// The report cannot support a verdict.
    Unusable,
    /// A finding is above `low`.
    Findings,
    /// Measurement shows that the code is fast.
    Efficient,
    /// No cause was found, and nothing shows that the code is fast.
    Unexplained,
}
