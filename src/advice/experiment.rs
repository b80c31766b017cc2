//! The changes that `try` can make, and what it measured.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A change that needs no edit of the source.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tweak {
    pub env: BTreeMap<String, String>,
    /// They follow the build's own compiler flags.
    pub flags: Vec<String>,
}
