//! A function's basic blocks and the edges between them.

use std::ops::Range;

use super::instruction::{Class, Flow, Instruction, Target};

/// Blocks are numbered in reverse postorder, so only an edge that closes a loop goes backwards.
pub type BlockId = usize;

#[derive(Debug, Default)]
pub struct Block {
    pub instructions: Range<usize>,
    pub successors: Vec<BlockId>,
    pub predecessors: Vec<BlockId>,
    /// Whether it can branch out of the function, as to a `.cold` part.
    pub escapes: bool,
    /// The depth-first visits to it and to the blocks first reached through it.
    pub visits: Range<usize>,
}

/// The blocks that can be reached from the first instruction.
pub fn blocks(instructions: &[Instruction]) -> Vec<Block> {
    let mut blocks = split(instructions);
    add_switch_cases(&mut blocks, instructions);
    in_reverse_postorder(blocks)
}

fn split(instructions: &[Instruction]) -> Vec<Block> {
    let destination = |instruction: &Instruction| match instruction.flow {
        Flow::Branch { to, .. } | Flow::Jump(Target::Address(to)) => instructions
            .binary_search_by_key(&to, |other| other.address)
            .ok(),
        _ => None,
    };
    let mut starts = vec![0, instructions.len()];
    for (index, instruction) in instructions.iter().enumerate() {
        if !matches!(instruction.flow, Flow::Next | Flow::Call(_)) {
            starts.push(index + 1);
            starts.extend(destination(instruction));
        }
    }
    starts.sort_unstable();
    starts.dedup();
    let block = |bounds: &[usize]| {
        let last = &instructions[bounds[1] - 1];
        let goes_on =
            !matches!(last.flow, Flow::Jump(_) | Flow::Stop) && bounds[1] < instructions.len();
        let successors = destination(last)
            .into_iter()
            .chain(goes_on.then_some(bounds[1]));
        let mut successors: Vec<_> = successors
            .filter_map(|start| starts.binary_search(&start).ok())
            .collect();
        successors.dedup();
        Block {
            instructions: bounds[0]..bounds[1],
            successors,
            escapes: matches!(last.flow, Flow::Branch { .. }) && destination(last).is_none(),
            ..Block::default()
        }
    };
    starts.windows(2).map(block).collect()
}

/// Jump tables are not read: code that nothing else reaches is a case of the last computed jump.
fn add_switch_cases(blocks: &mut [Block], instructions: &[Instruction]) {
    let code = |block: &Block| &instructions[block.instructions.clone()];
    let is_switch = |block: &Block| {
        code(block)
            .last()
            .is_some_and(|last| last.flow == Flow::Jump(Target::Computed))
    };
    let Some(mut switch) = blocks.iter().position(is_switch) else {
        return;
    };
    let mut is_reached = vec![false; blocks.len()];
    for id in 0..blocks.len() {
        if !is_reached[id]
            && (id == 0
                || code(&blocks[id])
                    .iter()
                    .any(|it| it.class != Class::Padding))
        {
            if id > 0 {
                blocks[switch].successors.push(id);
            }
            let mut pending = vec![id];
            while let Some(next) = pending.pop() {
                if !std::mem::replace(&mut is_reached[next], true) {
                    pending.extend(&blocks[next].successors);
                }
            }
        }
        if is_switch(&blocks[id]) {
            switch = id;
        }
    }
}

fn in_reverse_postorder(mut blocks: Vec<Block>) -> Vec<Block> {
    let mut order = Vec::new();
    let mut first_visit = vec![None; blocks.len()];
    let mut visits = 0;
    let mut path = Vec::from_iter((!blocks.is_empty()).then_some((0, 0)));
    while let Some((id, taken)) = path.pop() {
        let first = *first_visit[id].get_or_insert(visits);
        visits += 1;
        if let Some(&next) = blocks[id].successors.get(taken) {
            path.push((id, taken + 1));
            path.extend(first_visit[next].is_none().then_some((next, 0)));
        } else {
            blocks[id].visits = first..visits;
            order.push(id);
        }
    }
    order.reverse();
    let mut renumbered = vec![0; blocks.len()];
    for (new, &old) in order.iter().enumerate() {
        renumbered[old] = new;
    }
    let mut ordered: Vec<_> = order
        .iter()
        .map(|&old| std::mem::take(&mut blocks[old]))
        .collect();
    for id in 0..ordered.len() {
        for n in 0..ordered[id].successors.len() {
            let successor = renumbered[ordered[id].successors[n]];
            ordered[id].successors[n] = successor;
            ordered[successor].predecessors.push(id);
        }
    }
    ordered
}
