//! Finds the samples that slow instructions cause. They land after the instruction itself.

use rustc_hash::FxHashSet;

use super::function::Function;
use super::instruction::{Class, Effect, Flow, Instruction, Register, Registers};

/// How far past a division its consumers are looked for.
const WINDOW: usize = 16;

/// Each instruction among `indices` that is of one of `classes`, with its samples.
/// A sample counts for one of them only.
pub fn costs(
    function: &Function,
    indices: impl Iterator<Item = usize>,
    classes: &[Class],
) -> Vec<(usize, f64)> {
    let mut culprits: Vec<_> = indices
        .filter(|&index| classes.contains(&function.instructions[index].class))
        .collect();
    // Backwards, so that a sample goes to the nearest one before it.
    culprits.sort_unstable_by(|a, b| b.cmp(a));
    let mut claimed = FxHashSet::default();
    let cost = |index: usize| {
        let unclaimed = shadow(&function.instructions[index..])
            .into_iter()
            .filter(|offset| claimed.insert(index + offset));
        (
            index,
            unclaimed
                .map(|offset| function.samples[index + offset])
                .sum(),
        )
    };
    culprits.into_iter().map(cost).collect()
}

/// The positions in `code` whose samples its first instruction causes.
fn shadow(code: &[Instruction]) -> Vec<usize> {
    if matches!(
        code[0].class,
        Class::Atomic | Class::CompareAndSwap | Class::ExclusiveLoad
    ) {
        return (0..code.len().min(2)).collect();
    }
    let scratch = Registers::from(Register::OPERAND).with(Register::PRODUCT);
    let mut awaited = code[0]
        .effects
        .iter()
        .map(Effect::writes)
        .fold(Registers::default(), Registers::union);
    let mut shadow = vec![0];
    let mut follows_consumer = true;
    for (position, instruction) in code.iter().enumerate().take(WINDOW).skip(1) {
        awaited = awaited.without(scratch);
        let mut consumes = false;
        for effect in &instruction.effects {
            let reads = effect.reads().meets(awaited);
            consumes |= reads;
            // Copies and address arithmetic take no time of their own; other results do.
            awaited = match effect {
                Effect::Set { .. } if reads => awaited.union(effect.writes()),
                _ => awaited.without(effect.writes()),
            };
        }
        if consumes || follows_consumer {
            shadow.push(position);
        }
        // Samples after a memory access can be its cache misses.
        follows_consumer = consumes && instruction.accesses().next().is_none();
        if !matches!(instruction.flow, Flow::Next | Flow::Branch { .. }) {
            break;
        }
    }
    shadow
}
