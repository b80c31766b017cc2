//! What ties a run to the binaries and the source text that it was made from.

use std::hash::{Hash, Hasher};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// A binary whose recorded build is not at hand, so that its code has no names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LostBinary {
    /// As in `Node::module`.
    pub name: String,
    pub cause: Loss,
    pub share_percent: f64,
    pub is_program: bool,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Loss {
    #[default]
    Missing,
    Rebuilt,
    Unreadable,
}

impl Loss {
    /// Completes a sentence that starts with the binary's name.
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::Missing => "was not found",
            Self::Rebuilt => "was rebuilt or replaced after the recording",
            Self::Unreadable => "cannot be read",
        }
    }
}

/// Where the compiler saw code in one source file. Other text hardly has its tokens in the same places.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Landmarks {
    /// Lines and columns, counted from 1, in order. Column 0 is unknown.
    pub(crate) positions: Vec<(u32, u32)>,
    /// A time by which the file had been compiled.
    pub(crate) built: Option<SystemTime>,
}

impl Landmarks {
    /// Some compilers give only lines, as GCC did before version 8.
    pub(crate) fn has_columns(&self) -> bool {
        self.positions.iter().any(|&(_, column)| column > 0)
    }
}

/// They are part of the key of each lookup, and there can be thousands.
impl Hash for Landmarks {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.positions.len().hash(state);
    }
}
