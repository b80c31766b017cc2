//! Puts what a function's code shows into the profile model.

use std::collections::BTreeMap;

use super::function::Function;
use super::instruction::Class;
use super::nest::{BodyId, FUNCTION};
use super::trace::Trace;
use super::{Sample, facts, lines, skid};
use crate::binary::Binary;
use crate::profile::{Metric, Node, NodeId, Note, Region, Run, RunMetric, Site, SiteKind};

/// Slow instructions, the metric of their time, and the kind of site that marks them.
const COSTS: [(&[Class], Metric, Option<SiteKind>); 3] = [
    (
        &[Class::Atomic, Class::CompareAndSwap, Class::ExclusiveLoad],
        Metric::AtomicShare,
        Some(SiteKind::Atomic),
    ),
    (
        &[Class::IntegerDivision],
        Metric::DivisionShare,
        Some(SiteKind::IntegerDivision),
    ),
    (
        &[Class::FpDivision, Class::SquareRoot],
        Metric::FpDivisionShare,
        None,
    ),
];

pub struct Sampled<'a> {
    pub binary: &'a Binary,
    pub function: Function,
    pub samples: &'a [Sample],
    /// The percent of the run that one sample stands for.
    pub sample_share: f64,
}

impl Sampled<'_> {
    /// Describes the function at `node`, and adds a node for each of its loops that has samples.
    pub fn add_to(&self, run: &mut Run, node: NodeId) {
        let nest = &self.function.nest;
        let (own, total) = self.samples_by_body();
        let is_sampled = |id: BodyId| id != FUNCTION && !total[id].is_empty();
        let ids = 0..nest.bodies.len();
        let traces: Vec<_> = ids
            .clone()
            .map(|id| {
                is_sampled(id)
                    .then(|| Trace::of(&self.function, id))
                    .flatten()
            })
            .collect();
        let chains = self.chains(is_sampled);
        let cpu_bits = run.metrics.get(RunMetric::VectorBits);

        let mut nodes = vec![node; nest.bodies.len()];
        for id in ids.filter(|&id| id == FUNCTION || is_sampled(id)) {
            if let Some(parent) = nest.bodies[id].parent.map(|parent| nodes[parent]) {
                let header = self.function.indices(nest.bodies[id].blocks[0]).start;
                let threads = sums(
                    total[id]
                        .iter()
                        .filter_map(|sample| Some((sample.thread?, sample.share))),
                );
                nodes[id] = run.add(Node {
                    loop_id: Some(self.function.instructions[header].address as u32),
                    innermost: Some(nest.is_innermost(id)),
                    regions: lines::regions(&self.function, id, &chains),
                    per_thread: threads
                        .map(|(thread, share)| (thread, share as f32))
                        .collect(),
                    ..Node::loop_in(parent, &run.nodes[parent])
                });
            }
            let node = &mut run.nodes[nodes[id]];
            node.metrics.fill(Metric::Share, share_of(&total[id]));
            node.metrics.set(Metric::SelfShare, share_of(&own[id]));
            for (metric, value) in facts::metrics(&self.function, id, &traces, cpu_bits).iter() {
                node.metrics.set(metric, value);
            }
            node.sites = self.sites(
                SiteKind::Sampled,
                own[id].iter().map(|sample| (sample.address, sample.share)),
            );
            self.add_costs(id, traces[id].as_ref(), node);
            self.add_callees(id, node);
        }
    }

    /// For each body, its own samples, and those together with its inner loops'.
    fn samples_by_body(&self) -> (Vec<Vec<&Sample>>, Vec<Vec<&Sample>>) {
        let function = &self.function;
        let mut own = vec![Vec::new(); function.nest.bodies.len()];
        let mut total = own.clone();
        for sample in self.samples {
            let id = function
                .index_at(sample.address)
                .map_or(FUNCTION, |index| function.body_of(index));
            own[id].push(sample);
            function
                .nest
                .outwards(id)
                .for_each(|id| total[id].push(sample));
        }
        (own, total)
    }

    /// The inline chains, outermost first, of the first instruction and of those in wanted loops.
    fn chains(&self, is_wanted: impl Fn(BodyId) -> bool) -> Vec<Vec<Region>> {
        let function = &self.function;
        let chain = |index: usize| {
            let instruction = &function.instructions[index];
            let is_wanted = function
                .nest
                .outwards(function.body_of(index))
                .any(&is_wanted);
            if index > 0 && (!is_wanted || instruction.class == Class::Padding) {
                return Vec::new();
            }
            self.binary
                .lines_at(instruction.address)
                .into_iter()
                .rev()
                .collect()
        };
        (0..function.instructions.len()).map(chain).collect()
    }

    fn add_costs(&self, id: BodyId, trace: Option<&Trace>, node: &mut Node) {
        for (classes, metric, kind) in COSTS {
            let costs = skid::costs(&self.function, id, trace, classes);
            let costs = costs.iter().map(|&(index, samples)| {
                (
                    self.function.instructions[index].address,
                    samples * self.sample_share,
                )
            });
            let is_known =
                kind == Some(SiteKind::Atomic) || node.metrics.get(Metric::FpDivisions).is_some();
            node.metrics.set(
                metric,
                is_known.then(|| costs.clone().fold(0.0, |sum, cost| sum + cost.1)),
            );
            node.sites.extend(
                kind.map(|kind| self.sites(kind, costs))
                    .into_iter()
                    .flatten(),
            );
        }
    }

    fn add_callees(&self, id: BodyId, node: &mut Node) {
        let mut names: Vec<_> = self
            .function
            .warm_indices(id)
            .filter_map(|index| self.function.callees[index].as_deref())
            .collect();
        names.sort_unstable();
        names.dedup();
        node.notes.extend(
            names
                .into_iter()
                .map(|name| (Note::Callee, name.to_owned())),
        );
    }

    /// One site for each line, hottest first.
    fn sites(&self, kind: SiteKind, shares: impl Iterator<Item = (u64, f64)>) -> Vec<Site> {
        let lines =
            sums(sums(shares).map(|(address, share)| (self.binary.lines_at(address), share)));
        let lines = lines.filter(|(lines, _)| !lines.is_empty());
        let mut sites: Vec<_> = lines
            .map(|(lines, share)| Site { kind, lines, share })
            .collect();
        sites.sort_by(|a, b| b.share.total_cmp(&a.share));
        sites
    }
}

fn share_of(samples: &[&Sample]) -> f64 {
    samples.iter().fold(0.0, |sum, sample| sum + sample.share)
}

fn sums<K: Ord>(shares: impl Iterator<Item = (K, f64)>) -> impl Iterator<Item = (K, f64)> {
    let mut sums = BTreeMap::new();
    for (key, share) in shares {
        *sums.entry(key).or_default() += share;
    }
    sums.into_iter()
}
