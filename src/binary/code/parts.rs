//! What a function's code shows about each of its parts: its loops, and the code outside them.

use std::ops::Range;

use super::function::Function;
use super::instruction::Class;
use super::limits::add_observed;
use super::nest::{BodyId, FUNCTION};
use super::observed::{Access, Observer, Snapshot};
use super::trace::Trace;
use super::{decode, facts, lines, skid};
use crate::binary::Binary;
use crate::profile::{Lines, Metric, Metrics, SiteKind};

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
        Some(SiteKind::FloatDivision),
    ),
];

/// A decoded function.
pub struct Code {
    pub(super) function: Function,
    /// For each part, whether it is a loop with samples in it or in its inner loops.
    is_sampled_loop: Vec<bool>,
}

pub struct Part<'a> {
    pub id: BodyId,
    /// Absent for the code outside loops.
    pub as_loop: Option<Loop>,
    pub metrics: Metrics<Metric>,
    pub costs: Vec<Cost>,
    pub callees: Vec<&'a str>,
    pub accesses: Option<Vec<Access>>,
}

pub struct Loop {
    pub parent: BodyId,
    /// That of its first instruction.
    pub address: u64,
    pub is_innermost: bool,
}

/// The slow instructions of one kind.
pub struct Cost {
    /// The metric of their time. Absent where samples do not show it, or code that could not be decoded may hide some.
    pub metric: Option<Metric>,
    pub site: Option<SiteKind>,
    /// The address of each, and the number of samples that it causes.
    pub samples: Vec<(u64, f64)>,
}

impl Code {
    /// `samples` are addresses with the number of samples on each. `at_entry` gives those at the start of another function.
    pub fn decode(
        binary: &Binary,
        addresses: Range<u64>,
        samples: impl Iterator<Item = (u64, f64)> + Clone,
        at_entry: impl Fn(u64) -> Option<f64>,
    ) -> Option<Self> {
        let mut function = decode(binary, addresses, samples.clone())?;
        function.add_callee_samples(at_entry);
        Some(Self::new(function, samples))
    }

    pub(super) fn new(function: Function, samples: impl Iterator<Item = (u64, f64)>) -> Self {
        let mut code = Self {
            function,
            is_sampled_loop: Vec::new(),
        };
        let mut is_sampled_loop = vec![false; code.part_count()];
        for id in samples.flat_map(|(address, _)| code.parts_at(address)) {
            is_sampled_loop[id] = id != FUNCTION;
        }
        code.is_sampled_loop = is_sampled_loop;
        code
    }

    pub fn instruction_count(&self) -> usize {
        self.function.instructions.len()
    }

    /// One more than the largest id of a part.
    pub fn part_count(&self) -> usize {
        self.function.nest.bodies.len()
    }

    /// The part that holds `address`, then those around it.
    pub fn parts_at(&self, address: u64) -> impl Iterator<Item = BodyId> {
        let function = &self.function;
        let id = function
            .index_at(address)
            .map_or(FUNCTION, |index| function.body_of(index));
        function.nest.outwards(id)
    }

    /// The code outside loops, then each sampled loop after its parent.
    /// `cpu_bits` is the CPU's vector width. `snapshots` are in the order of thread and time.
    pub fn parts(&self, cpu_bits: Option<f64>, snapshots: &[&Snapshot]) -> Vec<Part<'_>> {
        let (function, nest) = (&self.function, &self.function.nest);
        let ids = 0..self.part_count();
        let trace = |id: BodyId| {
            self.is_sampled_loop[id]
                .then(|| Trace::of(function, id))
                .flatten()
        };
        let traces: Vec<_> = ids.clone().map(trace).collect();
        let mut paces = vec![None; self.part_count()];
        let part = |id: BodyId| {
            let metrics = facts::metrics(function, id, &traces, cpu_bits);
            let is_decoded = metrics.get(Metric::FpDivisions).is_some();
            let mut part = Part {
                id,
                as_loop: nest.bodies[id].parent.map(|parent| Loop {
                    parent,
                    address: function.instructions
                        [function.indices(nest.bodies[id].blocks[0]).start]
                        .address,
                    is_innermost: nest.is_innermost(id),
                }),
                metrics,
                costs: self.costs(id, traces[id].as_ref(), is_decoded),
                callees: self.callees(id),
                accesses: None,
            };
            if id == FUNCTION && is_decoded {
                self.add_outside_loops(&mut part, snapshots);
            } else if let Some(trace) = traces[id].as_ref().filter(|_| is_decoded) {
                let parent = nest.bodies[id].parent;
                let outer = parent.and_then(|parent| traces[parent].as_ref());
                let observer = Observer::new(function, id, trace, snapshots)
                    .map(|observer| observer.within(outer));
                self.add_bounds(&mut part, trace, observer.as_ref());
                if let Some(observer) = observer {
                    let pace = observer.pace(parent.and_then(|parent| paces[parent]));
                    add_observed(&mut part, &observer, pace);
                    paces[id] = Some(pace);
                }
            }
            part
        };
        ids.filter(|&id| id == FUNCTION || self.is_sampled_loop[id])
            .map(part)
            .collect()
    }

    /// `samples` are by the index of the instruction.
    pub(super) fn cost(
        &self,
        metric: Option<Metric>,
        site: Option<SiteKind>,
        samples: impl IntoIterator<Item = (usize, f64)>,
    ) -> Cost {
        let by_address =
            |(index, samples): (usize, _)| (self.function.instructions[index].address, samples);
        Cost {
            metric,
            site,
            samples: samples.into_iter().map(by_address).collect(),
        }
    }

    /// Gives the source ranges of a sampled loop.
    pub fn loop_lines(&self, binary: &Binary) -> impl Fn(BodyId) -> Vec<Lines> + use<'_> {
        let chains = self.chains(binary);
        move |id| lines::of_loop(&self.function, id, &chains)
    }

    /// The inline chains, outermost first, of the first instruction and of those in sampled loops.
    fn chains(&self, binary: &Binary) -> Vec<Vec<Lines>> {
        let function = &self.function;
        let chain = |index: usize| {
            let instruction = &function.instructions[index];
            let is_wanted = function
                .nest
                .outwards(function.body_of(index))
                .any(|id| self.is_sampled_loop[id]);
            if index > 0 && (!is_wanted || instruction.class == Class::Padding) {
                return Vec::new();
            }
            let mut chain = binary.lines_at(instruction.address);
            chain.reverse();
            chain
        };
        (0..function.instructions.len()).map(chain).collect()
    }

    fn costs(&self, id: BodyId, trace: Option<&Trace>, is_decoded: bool) -> Vec<Cost> {
        let cost = |(classes, metric, site)| {
            let metric = (is_decoded || site == Some(SiteKind::Atomic)).then_some(metric);
            self.cost(
                metric,
                site,
                skid::costs(&self.function, id, trace, classes),
            )
        };
        COSTS.map(cost).into()
    }

    fn callees(&self, id: BodyId) -> Vec<&str> {
        let mut names: Vec<_> = self
            .function
            .warm_indices(id)
            .filter_map(|index| self.function.callees[index].as_deref())
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}
