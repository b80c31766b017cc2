//! Turns the samples of any form of perf profile into function nodes, sites and call paths.

use std::ops::Range;

use super::intern::{Map, Set, intern};
use super::point::{Point, PointId};
use super::shares::{Hit, Samples, Stack};
use crate::profile::{
    CallPath, Frame, FrameId, Metric, Node, NodeId, Profile, Run, Site, SiteKind,
};

pub struct Assembled {
    /// Its nodes are the functions, hottest first.
    pub run: Run,
    pub warnings: Vec<String>,
    /// The samples of each of those nodes.
    pub hits: Vec<Vec<Hit>>,
}

impl Assembled {
    pub fn new(samples: Samples, points: &[Point]) -> Self {
        let Samples {
            mut run,
            warnings,
            hits,
            stacks,
        } = samples;
        let hits = by_function(hits, points);
        let mut node_of_point = vec![None; points.len()];
        for hits in &hits {
            let node = run.add(function_node(hits, points));
            hits.iter()
                .for_each(|hit| node_of_point[hit.point as usize] = Some(node));
        }
        add_callers(&mut run, stacks, points, &node_of_point);
        Self {
            run,
            warnings,
            hits,
        }
    }

    pub fn into_profile(self) -> Profile {
        Profile {
            runs: vec![self.run],
            warnings: self.warnings,
        }
    }
}

fn share_of(hits: &[Hit]) -> f64 {
    hits.iter().map(|hit| hit.share).sum()
}

fn by_function(hits: Vec<Hit>, points: &[Point]) -> Vec<Vec<Hit>> {
    let mut functions: Map<_, Vec<Hit>> = Map::default();
    for hit in hits {
        let point = &points[hit.point as usize];
        let function = (&point.module, &point.function, point.function_start);
        functions.entry(function).or_default().push(hit);
    }
    let mut functions: Vec<_> = functions
        .into_values()
        .map(|hits| (share_of(&hits), hits))
        .collect();
    functions.sort_by(|a, b| b.0.total_cmp(&a.0));
    functions.into_iter().map(|(_, hits)| hits).collect()
}

fn function_node(hits: &[Hit], points: &[Point]) -> Node {
    let mut threads: Map<_, f64> = Map::default();
    let mut lines: Map<_, f64> = Map::default();
    for hit in hits {
        if let Some(thread) = hit.thread {
            *threads.entry(thread).or_default() += hit.share;
        }
        *lines.entry(points[hit.point as usize].lines()).or_default() += hit.share;
    }
    threads.sort_keys();
    lines.retain(|lines, _| !lines.is_empty());
    lines.sort_by(|_, a, _, b| b.total_cmp(a));

    let point = &points[hits[0].point as usize];
    let mut node = Node::function(point.name(), point.module.clone());
    node.metrics.set(Metric::Share, share_of(hits));
    node.per_thread = threads
        .into_iter()
        .map(|(thread, share)| (thread, share as f32))
        .collect();
    let site = |(lines, share)| Site {
        kind: SiteKind::Sampled,
        lines,
        share,
    };
    node.sites = lines.into_iter().map(site).collect();
    node
}

fn add_callers(
    run: &mut Run,
    stacks: Vec<Stack>,
    points: &[Point],
    node_of_point: &[Option<NodeId>],
) {
    let mut frames = Frames::new(points);
    let mut paths: Map<_, f64> = Map::default();
    for stack in stacks {
        let Some(node) = node_of_point[stack.points[0] as usize] else {
            continue;
        };
        let path = frames.of_callers(&stack.points[1..]);
        if !path.is_empty() {
            *paths.entry((node, path, stack.is_inferred)).or_default() += stack.share;
        }
    }
    for ((node, frames, is_inferred), share) in paths {
        run.nodes[node].callers.push(CallPath {
            frames,
            share,
            is_inferred,
        });
    }
    for node in &mut run.nodes {
        node.callers.sort_by(|a, b| b.share.total_cmp(&a.share));
    }
    run.frames = frames.distinct.into_iter().collect();
}

/// Expands each point into its frames once.
struct Frames<'a> {
    points: &'a [Point],
    distinct: Set<Frame>,
    /// Each point's part of `expanded`, empty until it is needed.
    spans: Vec<Range<usize>>,
    expanded: Vec<FrameId>,
    path: Vec<FrameId>,
}

impl<'a> Frames<'a> {
    fn new(points: &'a [Point]) -> Self {
        Self {
            points,
            distinct: Set::default(),
            spans: vec![0..0; points.len()],
            expanded: Vec::new(),
            path: Vec::new(),
        }
    }

    fn of_callers(&mut self, callers: &[PointId]) -> Vec<FrameId> {
        let last_known = callers
            .iter()
            .rposition(|id| !self.points[*id as usize].is_nowhere());
        self.path.clear();
        for &id in &callers[..last_known.map_or(0, |index| index + 1)] {
            let span = &mut self.spans[id as usize];
            if span.end == 0 {
                let start = self.expanded.len();
                let frames = self.points[id as usize].frames();
                self.expanded
                    .extend(frames.map(|frame| intern(&mut self.distinct, frame)));
                *span = start..self.expanded.len();
            }
            self.path.extend_from_slice(&self.expanded[span.clone()]);
        }
        self.path.clone()
    }
}
