//! The changes that `try` can make, and what it measured.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::wording::shell_word;

/// A change that needs no edit of the source.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tweak {
    pub env: BTreeMap<String, String>,
    /// They follow the build's own compiler flags.
    pub flags: Vec<String>,
}

impl Tweak {
    /// Each as a shell reads it: `NAME=value`.
    pub(crate) fn assignments(&self) -> Vec<String> {
        let assignment =
            |(name, value): (&String, &String)| format!("{name}={}", shell_word(value));
        self.env.iter().map(assignment).collect()
    }

    /// Each as a shell reads it, since that is how the compiler got it.
    pub(crate) fn quoted_flags(&self) -> Vec<String> {
        self.flags.iter().map(|flag| shell_word(flag)).collect()
    }
}

impl fmt::Display for Tweak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&[self.assignments(), self.quoted_flags()].concat().join(" "))
    }
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Experiment {
    /// The first of `rules`.
    pub rule: String,
    /// The rules whose steps suggest the change, or a part of it.
    pub rules: Vec<String>,
    /// `tweak` in one line.
    pub change: String,
    #[serde(flatten)]
    pub tweak: Tweak,
    /// The unchanged program's time over the changed one's.
    pub speedup: Option<f64>,
    pub speedup_low: Option<f64>,
    pub speedup_high: Option<f64>,
    /// How often each of the two ran.
    pub pairs: u32,
    pub result: Outcome,
    pub output: Output,
    /// The first lines that differ.
    pub output_changes: Vec<LineChange>,
    /// Why there is no speedup, in Markdown.
    pub note: Option<String>,
    /// Whether it is known to gain little or nothing, so that its steps are left out.
    pub is_useless: bool,
    /// Whether it is the fastest of all, or of those that are not known to change the output.
    pub is_best: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    Faster,
    Same,
    Slower,
    Undecided,
    /// The change could not be applied, or the program did not survive it.
    Failed,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What a changed program prints, apart from what varies by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Output {
    Same,
    Differs,
    Unchecked,
}

/// A line that only one of the programs prints lacks the other side.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LineChange {
    pub before: Option<String>,
    pub after: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_can_be_pasted_into_a_shell() {
        let tweak = Tweak {
            env: [("PLACES".into(), "{0},{1}".into())].into(),
            flags: vec!["-O3".into(), "-DN=(1<<4)".into()],
        };
        assert_eq!(tweak.to_string(), "PLACES='{0},{1}' -O3 '-DN=(1<<4)'");
    }
}
