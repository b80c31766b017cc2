//! Turns the samples of any form of perf profile into function nodes, sites and call paths.

use std::ops::Range;
use std::sync::Arc;

use super::counts::{Count, Counts};
use super::intern::{Map, Set, intern};
use super::off_cpu::BlockedStack;
use super::point::{Point, PointId};
use super::shares::{Hit, Samples, Stack};
use crate::profile::{
    Block, CallPath, Frame, FrameId, Metric, Node, NodeId, Profile, Run, Site, SiteKind,
};

/// A function without time is listed if it has this part of some other event.
const NOTABLE_PART: f64 = 0.01;

pub struct Assembled {
    /// Its nodes are the functions, hottest first.
    pub run: Run,
    pub warnings: Vec<String>,
    /// The samples of each of those nodes that has any.
    pub hits: Vec<Vec<Hit>>,
    /// The other events of the same nodes.
    pub counts: Vec<Vec<(PointId, Count)>>,
}

impl Assembled {
    pub fn new(samples: Samples, points: &[Point]) -> Self {
        let Samples {
            mut run,
            warnings,
            hits,
            stacks,
            counts,
            blocks,
            ..
        } = samples;
        let hits = by_function(hits, points);
        let mut node_of_point = vec![None; points.len()];
        for hits in &hits {
            let node = run.add(function_node(hits, points));
            hits.iter()
                .for_each(|hit| node_of_point[hit.point as usize] = Some(node));
        }
        let counts = add_counts(&mut run, &counts, &hits, points);
        let mut frames = Frames::new(points);
        add_callers(&mut run, stacks, &mut frames, &node_of_point);
        run.blocks = blocks.map(|blocks| {
            blocks
                .iter()
                .map(|stack| block(stack, &mut frames))
                .collect()
        });
        run.frames = frames.distinct.into_iter().collect();
        Self {
            run,
            warnings,
            hits,
            counts,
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

fn function_of(point: &Point) -> (&Arc<str>, &Option<Arc<str>>, Option<u64>) {
    (&point.module, &point.function, point.function_start)
}

fn by_function(hits: Vec<Hit>, points: &[Point]) -> Vec<Vec<Hit>> {
    let mut functions: Map<_, Vec<Hit>> = Map::default();
    for hit in hits {
        let function = function_of(&points[hit.point as usize]);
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
    let mut by_point: Map<_, f64> = Map::default();
    for hit in hits {
        if let Some(thread) = hit.thread {
            *threads.entry(thread).or_default() += hit.share;
        }
        *by_point.entry(hit.point).or_default() += hit.share;
    }
    let (mut lines, mut inlined) = <(Map<_, f64>, Map<_, f64>)>::default();
    for (point, share) in by_point {
        let point = &points[point as usize];
        *lines.entry(point.lines()).or_default() += share;
        *inlined.entry(point.inlined()).or_default() += share;
    }
    inlined.retain(|names, _| !names.is_empty());
    threads.sort_keys();
    lines.retain(|lines, _| !lines.is_empty());
    lines.sort_by(|_, a, _, b| b.total_cmp(a));

    let point = &points[hits[0].point as usize];
    let mut node = Node::function(point.name(), point.module.clone());
    node.metrics.set(Metric::Share, share_of(hits));
    node.inlined = inlined.into_iter().collect();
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

/// Gives every function its events, and returns those of the functions that have `hits`.
fn add_counts(
    run: &mut Run,
    counts: &Counts,
    hits: &[Vec<Hit>],
    points: &[Point],
) -> Vec<Vec<(PointId, Count)>> {
    let key = |point: PointId| function_of(&points[point as usize]);
    let mut functions: Map<_, Vec<_>> = Map::default();
    for (&(point, metric), &events) in &counts.at {
        functions
            .entry(key(point))
            .or_default()
            .push((point, (metric, events)));
    }
    let mut of_nodes = Vec::new();
    for (node, hits) in run.nodes.iter_mut().zip(hits) {
        let events = functions
            .swap_remove(&key(hits[0].point))
            .unwrap_or_default();
        counts.set(node, events.iter().map(|(_, count)| *count));
        of_nodes.push(events);
    }
    for events in functions.values() {
        let point = &points[events[0].0 as usize];
        let mut node = Node::function(point.name(), point.module.clone());
        counts.set(&mut node, events.iter().map(|(_, count)| *count));
        if node
            .metrics
            .iter()
            .any(|(metric, events)| events > NOTABLE_PART * counts.totals[&metric])
        {
            node.metrics.set(Metric::Share, 0.0);
            run.add(node);
        }
    }
    of_nodes
}

fn add_callers(
    run: &mut Run,
    stacks: Vec<Stack>,
    frames: &mut Frames,
    node_of_point: &[Option<NodeId>],
) {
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
}

fn block(stack: &BlockedStack, frames: &mut Frames) -> Block {
    let in_kernel = |point: &&PointId| &*frames.points[**point as usize].module == Node::KERNEL;
    let kernel_depth = stack.points.iter().take_while(in_kernel).count();
    Block {
        thread: stack.thread,
        frames: frames.of_callers(&stack.points[kernel_depth..]),
        seconds: stack.seconds,
    }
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
