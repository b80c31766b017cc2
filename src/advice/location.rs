//! The lines that advice points at.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Excerpt, LineShares};
use crate::source::Span;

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
    /// That of the row which led here, in percent of the run.
    #[serde(skip)]
    pub(crate) share: Option<f64>,
    #[serde(skip)]
    pub(crate) span: Option<Span>,
    /// What the report calls the file of `span`.
    #[serde(skip)]
    pub(crate) reported_path: Option<Arc<str>>,
    #[serde(skip)]
    pub(crate) line_shares: Arc<LineShares>,
}

impl Location {
    /// Only the first of a finding's locations has an excerpt.
    pub(crate) fn quote_first(locations: &mut [Self]) {
        for (index, location) in locations.iter_mut().enumerate() {
            let span = location.span.as_ref().filter(|_| index == 0);
            location.excerpt = span.map(|span| Excerpt::with_listing(span, &location.line_shares));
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

/// FNV-1a, without white space. Baselines and fingerprints store it, so it must never change.
pub(crate) fn digest(text: &str) -> String {
    let bytes = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{hash:016x}")
}
