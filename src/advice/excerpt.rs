//! The user's own lines, as a finding quotes them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::source::Span;
use crate::wording::rounded;

const MAX_LINES: usize = 12;
const MAX_COLUMNS: usize = 160;
const CONTEXT_LINES: u32 = 2;
const MAX_LISTED_LINES: usize = MAX_LINES + 2 * CONTEXT_LINES as usize;
/// Of a long location, these are always listed: a loop's directive and its head.
const HEAD_LINES: u32 = 2;

/// The percentage of the samples on each line of a file.
pub(crate) type LineShares = BTreeMap<u32, f64>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Excerpt {
    pub language: Option<String>,
    pub start_line: u32,
    pub lines: Vec<String>,
    /// Whether the location goes on below these lines.
    pub is_cut: bool,
    /// For a finding: the lines with some around them. Of a long location, its head and its hottest lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub listing: Vec<ListedLine>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ListedLine {
    pub number: u32,
    pub text: String,
    /// With the code inlined there, and the libraries that it calls.
    pub share_percent: Option<f64>,
    /// Whether it only stands near the location.
    pub is_context: bool,
}

impl Excerpt {
    pub(crate) fn of(span: &Span) -> Self {
        Self {
            language: span
                .file
                .language()
                .map(|language| language.name().to_owned()),
            start_line: span.start_line,
            lines: span.text().lines().take(MAX_LINES).map(shown).collect(),
            is_cut: (span.end_line - span.start_line) as usize >= MAX_LINES,
            listing: Vec::new(),
        }
    }

    pub(crate) fn with_listing(span: &Span, shares: &LineShares) -> Self {
        let around = span.with_context(CONTEXT_LINES);
        let wanted = worth_listing(span, &around, shares);
        let lines = (around.start_line..).zip(around.text().lines());
        let listed = lines
            .filter(|(number, _)| wanted.contains(number))
            .map(|(number, text)| ListedLine {
                number,
                text: shown(text),
                share_percent: shares.get(&number).copied().map(rounded),
                is_context: !(span.start_line..=span.end_line).contains(&number),
            });
        let mut listing: Vec<_> = listed.skip_while(|line| line.text.is_empty()).collect();
        while listing.pop_if(|line| line.text.is_empty()).is_some() {}
        Self {
            listing,
            ..Self::of(span)
        }
    }
}

fn shown(line: &str) -> String {
    let line = line.trim_end().replace('\t', "    ");
    line.chars().take(MAX_COLUMNS).collect()
}

fn worth_listing(span: &Span, around: &Span, shares: &LineShares) -> BTreeSet<u32> {
    let all = around.start_line..=around.end_line;
    let mut sampled: Vec<_> = shares.range(span.start_line..=span.end_line).collect();
    if sampled.is_empty() || all.clone().nth(MAX_LISTED_LINES).is_none() {
        return all.take(MAX_LISTED_LINES).collect();
    }
    sampled.sort_by(|a, b| b.1.total_cmp(a.1));
    let mut wanted: BTreeSet<_> = (span.start_line..).take(HEAD_LINES as usize).collect();
    let code = (around.start_line..).zip(around.code().lines());
    let code = code.filter(|(_, text)| !text.trim().is_empty());
    let with_code: BTreeSet<_> = code.map(|(number, _)| number).collect();
    for (&line, _) in sampled {
        if wanted.len() >= MAX_LINES {
            break;
        }
        wanted.extend(with_code.range(line.saturating_sub(1)..=line + 1));
    }
    // The mark of a gap would take as much room as the one line that it stands for.
    let after = wanted.iter().map(|line| line + 1);
    let single_gaps: Vec<_> = after.filter(|line| wanted.contains(&(line + 1))).collect();
    wanted.extend(single_gaps);
    wanted
}
