//! The lines that advice points at.

use serde::{Deserialize, Serialize};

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

/// FNV-1a, without white space. Baselines and fingerprints store it, so it must never change.
pub(crate) fn digest(text: &str) -> String {
    let bytes = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{hash:016x}")
}
