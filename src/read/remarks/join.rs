//! Gives each remark to the loops or functions that it is about.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::parse::Remark;
use crate::profile::{Kind, Node, NodeId, Note, Run};

/// A loop's `for` or `do` line often has no code, so its range can begin this much later.
const HEADER_LINES: u32 = 2;

/// The remarks of each file, by the file's name and then by the parts of its path.
pub struct Remarks<'a>(FxHashMap<&'a str, BTreeMap<Vec<&'a str>, Vec<&'a Remark>>>);

/// Lines that a node covers.
struct Covered {
    node: NodeId,
    lines: RangeInclusive<u32>,
}

impl<'a> Remarks<'a> {
    pub fn new(remarks: &'a [Remark]) -> Self {
        let mut files: FxHashMap<_, BTreeMap<_, Vec<_>>> = FxHashMap::default();
        for remark in remarks {
            let parts = parts_from_name(&remark.path);
            if let Some(&name) = parts.first() {
                files
                    .entry(name)
                    .or_default()
                    .entry(parts)
                    .or_default()
                    .push(remark);
            }
        }
        Self(files)
    }

    /// Returns whether any remark found its node.
    pub fn add_to(&self, run: &mut Run) -> bool {
        let has_loops = run.nodes_of(Kind::Loop).next().is_some();
        let mut notes = BTreeSet::new();
        for (path, ranges) in ranges_by_file(&run.nodes) {
            let of_kind = |kind| {
                ranges
                    .iter()
                    .filter(|range| run.nodes[range.node].kind == kind)
                    .collect::<Vec<_>>()
            };
            let (loops, functions) = (of_kind(Kind::Loop), of_kind(Kind::Function));
            for remark in self.about(&path) {
                let nodes = if remark.is_array_temporary() {
                    holding(&loops, remark.line, 0).or_else(|| holding(&functions, remark.line, 0))
                } else {
                    let ranges = if has_loops { &loops } else { &functions };
                    holding(ranges, remark.line, 0)
                        .or_else(|| holding(ranges, remark.line, HEADER_LINES))
                };
                let is_about = |&node: &NodeId| {
                    remark.is_array_temporary() || run.nodes[node].innermost != Some(false)
                };
                notes.extend(
                    nodes
                        .into_iter()
                        .flatten()
                        .filter(is_about)
                        .map(|node| (node, &remark.text)),
                );
            }
        }
        for &(node, text) in &notes {
            let (notes, note) = (&mut run.nodes[node].notes, (Note::Remark, text.clone()));
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        !notes.is_empty()
    }

    /// Paths are compared from the name backwards, since a compiler gives them as it was called.
    /// If different files match equally well, none is taken.
    fn about(&self, path: &[&str]) -> Vec<&'a Remark> {
        let shared = |other: &[&str]| path.iter().zip(other).take_while(|(a, b)| a == b).count();
        let files = path
            .first()
            .and_then(|name| self.0.get(*name))
            .into_iter()
            .flatten();
        let best = files
            .clone()
            .map(|(other, _)| shared(other))
            .max()
            .unwrap_or(0);
        let files: Vec<_> = files
            .filter(|(other, _)| {
                shared(other) == best && (best > 1 || path.len().min(other.len()) == 1)
            })
            .collect();
        let is_one_file = files
            .windows(2)
            .all(|pair| pair[1].0.starts_with(pair[0].0));
        let files = files.into_iter().filter(|_| is_one_file);
        files
            .flat_map(|(_, remarks)| remarks.iter().copied())
            .collect()
    }
}

/// The name, then its directories outwards, as far as they are known.
fn parts_from_name(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.reverse();
    parts
}

/// A node without lines covers the lines from its first sampled one to its last.
fn ranges_by_file(nodes: &[Node]) -> BTreeMap<Vec<&str>, Vec<Covered>> {
    let mut files: BTreeMap<_, Vec<Covered>> = BTreeMap::new();
    for (id, node) in nodes.iter().enumerate() {
        let is_sampled = node.lines.is_empty();
        let sampled = node
            .sites
            .iter()
            .filter(|_| is_sampled)
            .flat_map(|site| &site.lines);
        for part in node.lines.iter().chain(sampled) {
            let ranges = files.entry(parts_from_name(&part.path)).or_default();
            let mut lines = part.start_line..=part.end_line;
            if let Some(known) = ranges.pop_if(|range| is_sampled && range.node == id) {
                lines = part.start_line.min(*known.lines.start())
                    ..=part.end_line.max(*known.lines.end());
            }
            ranges.push(Covered { node: id, lines });
        }
    }
    files
}

/// The nodes whose ranges hold `line`, or begin up to `lead` lines after it. One source loop can
/// be several, but a range far wider than the narrowest is of code around it.
fn holding(ranges: &[&Covered], line: u32, lead: u32) -> Option<Vec<NodeId>> {
    let width = |range: &Covered| u64::from(range.lines.end().saturating_sub(*range.lines.start()));
    let holding = ranges.iter().filter(|range| {
        line.saturating_add(lead) >= *range.lines.start() && line <= *range.lines.end()
    });
    let widest = holding.clone().map(|range| width(range)).min()? * 2 + u64::from(HEADER_LINES);
    Some(
        holding
            .filter(|range| width(range) <= widest)
            .map(|range| range.node)
            .collect(),
    )
}
