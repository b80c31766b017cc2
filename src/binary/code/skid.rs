//! Finds the samples that slow instructions cause. They land after the instruction itself.

use rustc_hash::FxHashSet;

use super::function::Function;
use super::instruction::{Class, Effect, Flow, Instruction, Register, Registers};
use super::nest::BodyId;
use super::trace::Trace;

/// How far past a division its consumers are looked for.
const WINDOW: usize = 16;

/// How far the wait for a result is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// Floating arithmetic further down takes much time of its own.
    FirstConsumer,
    /// A load from a computed address may miss the cache, which is not the division's doing.
    UpToLoads,
    /// A divided counter gives neighbouring addresses.
    ThroughLoads,
}

/// Each instruction in `body` that is of one of `classes`, with its samples.
/// A sample counts for one of them only.
pub fn costs(
    function: &Function,
    body: BodyId,
    trace: Option<&Trace>,
    classes: &[Class],
) -> Vec<(usize, f64)> {
    let class = |index: usize| function.instructions[index].class;
    let mut culprits: Vec<_> = function
        .warm_indices(body)
        .filter(|&index| classes.contains(&class(index)))
        .collect();
    // Backwards, so that a sample goes to the nearest one before it.
    culprits.sort_unstable_by(|a, b| b.cmp(a));
    let mut claimed = FxHashSet::default();
    let cost = |index: usize| {
        let code = &function.instructions[index..];
        let shadow = match class(index) {
            Class::FpDivision | Class::SquareRoot => waiting(code, Reach::FirstConsumer),
            Class::IntegerDivision if trace.is_some_and(|trace| trace.divides_counter(index)) => {
                waiting(code, Reach::ThroughLoads)
            }
            Class::IntegerDivision => waiting(code, Reach::UpToLoads),
            _ => (0..code.len().min(2)).collect(),
        };
        let shadow = shadow.into_iter().map(|offset| index + offset);
        let unclaimed = shadow.filter(|&at| function.body_of(at) == body && claimed.insert(at));
        (index, unclaimed.map(|at| function.samples[at]).sum())
    };
    culprits.into_iter().map(cost).collect()
}

/// The samples on the body's floating arithmetic and just after it, which is where denormal numbers show.
pub fn on_fp_arithmetic(function: &Function, body: BodyId) -> impl Iterator<Item = (usize, f64)> {
    let is_fp = |index: usize| function.instructions[index].fp_operations > 0;
    function
        .warm_indices(body)
        .filter(move |&index| is_fp(index) || is_fp(index.saturating_sub(1)))
        .map(|index| (index, function.samples[index]))
}

/// The instructions that get the samples of waiting for the memory access at `index`.
pub fn after_access(function: &Function, index: usize) -> Vec<usize> {
    let block = function.block_of[index].map(|block| &function.blocks[block]);
    let end = block.map_or(index + 1, |block| block.instructions.end);
    let mut shadow = waiting(&function.instructions[index..end], Reach::FirstConsumer);
    shadow.iter_mut().for_each(|position| *position += index);
    // A branch ends together with the comparison before it, and the sample falls where it leads.
    if let Some(block) = block.filter(|_| shadow.contains(&(end - 1))) {
        shadow.extend(
            block
                .successors
                .iter()
                .map(|&next| function.indices(next).start),
        );
    }
    shadow
}

/// The positions in `code` that get the samples of waiting for its first instruction's result.
fn waiting(code: &[Instruction], reach: Reach) -> Vec<usize> {
    let scratch = Registers::from(Register::OPERAND).with(Register::PRODUCT);
    let mut awaited = code[0].writes();
    let mut shadow = vec![0];
    let mut follows_consumer = true;
    for (position, instruction) in code.iter().enumerate().take(WINDOW).skip(1) {
        awaited = awaited.without(scratch);
        let mut consumes = false;
        for effect in &instruction.effects {
            let reads = effect.reads().meets(awaited);
            consumes |= reads;
            let passes_on = match effect {
                Effect::Compute { .. } => reach != Reach::FirstConsumer,
                Effect::Load { .. } => reach == Reach::ThroughLoads,
                Effect::Set { .. } | Effect::Store { .. } => true,
            };
            awaited = match reads && passes_on {
                true => awaited.union(effect.writes()),
                false => awaited.without(effect.writes()),
            };
        }
        if consumes || follows_consumer {
            shadow.push(position);
        }
        follows_consumer =
            consumes && (reach == Reach::ThroughLoads || instruction.accesses().next().is_none());
        if !matches!(instruction.flow, Flow::Next | Flow::Branch { .. }) {
            break;
        }
    }
    shadow
}
