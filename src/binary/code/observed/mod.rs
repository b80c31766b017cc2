//! What the registers at each sample show of a loop's run: its addresses, its counter and its pace.

mod memory;
mod order;
mod pace;
mod solver;
mod statistics;
mod sweep;
mod targets;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::function::Function;
use super::instruction::{Flow, Register, Registers};
use super::nest::BodyId;
use super::trace::Trace;
use super::value::Value;
use crate::quantile::median;
pub use memory::{Access, Finding};
pub use pace::Pace;
use solver::Solver;

/// Fewer values say nothing about a distribution.
pub const MIN_VALUES: usize = 12;

/// A thread's state at one sample.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    /// The next instruction, as an address in its binary.
    pub address: u64,
    pub process: u64,
    pub thread: u64,
    pub seconds: f64,
    /// One more than that of the thread's sample just before, and otherwise further on.
    pub ordinal: u32,
    /// Whether the time before it is missing because the thread did not run, or its samples were not kept.
    pub follows_pause: bool,
    /// The general registers, by the numbers of `Register`.
    pub registers: [u64; 32],
    /// The first words of the stack, and a hash of more. Callers keep their counters there or in registers.
    pub stack: [u64; 32],
    pub stack_hash: Option<u64>,
}

impl Snapshot {
    fn is_followed_by(&self, next: &Self) -> bool {
        self.thread == next.thread && self.ordinal + 1 == next.ordinal
    }
}

/// Values of one quantity, in the order of thread and time.
type Series<'a> = Vec<(&'a Snapshot, i64)>;

/// Reads a loop's symbolic values off its samples.
pub struct Observer<'a> {
    function: &'a Function,
    body: BodyId,
    trace: &'a Trace,
    /// That of the loop around this one.
    outer: Option<&'a Trace>,
    /// Each with its instruction. Those in inner loops are included.
    snapshots: Vec<(usize, &'a Snapshot)>,
    solvers: RefCell<FxHashMap<usize, Solver>>,
}

impl<'a> Observer<'a> {
    /// `snapshots` are those of the function, in the order of thread and time.
    pub fn new(
        function: &'a Function,
        body: BodyId,
        trace: &'a Trace,
        snapshots: &[&'a Snapshot],
    ) -> Option<Self> {
        let inside = snapshots.iter().filter_map(|&snapshot| {
            let index = function.index_at(snapshot.address)?;
            let mut around = function.nest.outwards(function.body_of(index));
            around.any(|id| id == body).then_some((index, snapshot))
        });
        let snapshots: Vec<_> = inside.collect();
        (snapshots.len() >= MIN_VALUES).then(|| Self {
            function,
            body,
            trace,
            outer: None,
            snapshots,
            solvers: RefCell::default(),
        })
    }

    pub fn within(self, outer: Option<&'a Trace>) -> Self {
        Self { outer, ..self }
    }

    /// At each sample whose registers determine one of `forms`, the first that they do.
    fn series(&self, forms: &[&Value]) -> Series<'a> {
        let mut solvers = self.solvers.borrow_mut();
        let mut formulas = FxHashMap::default();
        let values = self.snapshots.iter().filter_map(|&(index, snapshot)| {
            let formula = formulas.entry(index).or_insert_with(|| {
                let solver = solvers
                    .entry(index)
                    .or_insert_with(|| Solver::new(self.trace, index, self.trusted_at(index)));
                forms.iter().find_map(|form| solver.solve(form))
            });
            Some((snapshot, formula.as_ref()?.value(&snapshot.registers)))
        });
        values.collect()
    }

    /// The registers that hold what the trace says. It follows an inner loop for one round only,
    /// and does not know what a callee leaves behind.
    fn trusted_at(&self, index: usize) -> Registers {
        let function = self.function;
        let inner = function.nest.outwards(function.body_of(index));
        let inner = inner.take_while(|&id| id != self.body).last();
        let mut trusted = self.preserved();
        if let Some(block) = function.block_of[index] {
            let block = function.indices(block);
            let is_no_call = |&at: &usize| !matches!(function.instructions[at].flow, Flow::Call(_));
            for at in (block.start..index).rev().take_while(is_no_call) {
                trusted = trusted.union(function.instructions[at].writes());
            }
            for at in (index..block.end).take_while(is_no_call).take(1) {
                let effects = function.instructions[at].effects.iter();
                trusted = effects.fold(trusted, |all, effect| all.union(effect.reads()));
            }
        }
        trusted.without(inner.map_or(Registers::default(), |id| function.written_in(id)))
    }

    /// The general registers that no call in the loop can change.
    fn preserved(&self) -> Registers {
        let function = self.function;
        let blocks = function.nest.bodies[self.body].blocks.iter();
        let mut warm = blocks
            .filter(|&&block| !function.is_cold[block])
            .flat_map(|&block| &function.instructions[function.indices(block)]);
        match warm.any(|instruction| matches!(instruction.flow, Flow::Call(_))) {
            true => function.callee_saved,
            false => (0..32).map(Register).collect(),
        }
    }
}

/// Both values at each sample that has both.
fn joined<'s>(a: &Series<'s>, b: &Series) -> Vec<(&'s Snapshot, i64, i64)> {
    let key = |at: &Snapshot| (at.thread, at.ordinal);
    let mut b = b.iter().peekable();
    let both = a.iter().filter_map(|&(at, value)| {
        while b.next_if(|(other, _)| key(other) < key(at)).is_some() {}
        let (_, other) = b.next_if(|(other, _)| key(other) == key(at))?;
        Some((at, value, *other))
    });
    both.collect()
}

/// The usual one, at the samples that have both values.
fn distance(a: &Series, b: &Series) -> Option<f64> {
    let distances = joined(a, b)
        .into_iter()
        .map(|(_, a, b)| a.abs_diff(b) as f64);
    median(distances)
}
