//! The findings of MAQAO's own Optimizer, from `summary.html`, which has their words but no codes.

use super::html::Page;
use crate::profile::Note;
use crate::read::maqao::label::{LoopLabel, unmark};
use crate::read::maqao::listing::Listing;

const CODES: [(&str, &str); 13] = [
    ("presence of calls", "L2_CF_1"),
    ("several paths", "L2_CF_2"),
    ("too many paths", "L2_CF_3"),
    ("non innermost loop", "L2_CF_4"),
    ("non unit stride", "L2_DA_1"),
    ("indirect access", "L2_DA_2"),
    ("are unaligned", "L2_DA_3"),
    ("gather", "L2_DA_4"),
    ("on a single port", "L2_DA_5"),
    ("accessing the stack", "L2_DA_6"),
    ("expensive fp instructions", "L2_LC_2"),
    ("performed using fma", "L2_LC_4"),
    ("scalar integer instructions", "L2_LC_6"),
];

/// The analysis is static, so it holds for every run that has the loop.
pub fn add_issues(listings: &mut [Listing], page: &Page) {
    for table in &page.tables {
        let Some((titles, rows)) = table.rows.split_first() else {
            continue;
        };
        let Some(analysis) = titles.position("Analysis") else {
            continue;
        };
        let mut current = None;
        for row in rows {
            if row.depth == Some(0) {
                let label = unmark(row.text(0)).1;
                current = match titles.position("Module") {
                    Some(module) => label.parse().ok().map(|id| (row.text(module), id)),
                    None => LoopLabel::parse(label).map(|label| (label.module, label.id)),
                };
            } else if let (Some((module, id)), Some(code)) = (current, code_of(row.text(analysis)))
            {
                for node in listings
                    .iter_mut()
                    .filter_map(|listing| listing.loop_mut(module, id))
                {
                    node.note(Note::MaqaoIssue, code);
                }
            }
        }
    }
}

/// `[SA] <issue> - <advice>`, where the advice can mention other issues.
fn code_of(analysis: &str) -> Option<&'static str> {
    let issue = analysis.split(" - ").next()?.to_ascii_lowercase();
    let known = CODES.iter().find(|(words, _)| issue.contains(words));
    known.map(|&(_, code)| code)
}
