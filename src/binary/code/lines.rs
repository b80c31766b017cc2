//! The source range of a loop.

use super::function::Function;
use super::nest::BodyId;
use crate::platform::path::is_system;
use crate::profile::Lines;

/// The part of a loop's instructions that an inlined call must hold for the loop to be inside it.
const INLINED_PART: f64 = 0.7;
/// If less than this part of a loop precedes the line of its test, that part is stray code.
const STRAY_PART: f64 = 0.25;

/// The lines where the loop is written, then the lines of other files that inlined it. `chains` holds, for
/// each instruction, the line in the function itself and then the lines inlined there, inwards.
pub fn of_loop(function: &Function, id: BodyId, chains: &[Vec<Lines>]) -> Vec<Lines> {
    let body = &function.nest.bodies[id];
    let warm = body
        .blocks
        .iter()
        .filter(|&&block| !function.is_cold[block]);
    let chain = |index: usize| Some(&chains[index][..]).filter(|chain| !chain.is_empty());
    let mut code: Vec<_> = warm
        .flat_map(|&block| function.indices(block))
        .filter_map(chain)
        .collect();
    let tests = function
        .nest
        .own_blocks(id)
        .map(|block| &function.blocks[block]);
    let tests = tests.filter(|block| body.is_repeated_from(block) || body.is_left_from(block));
    let tests: Vec<_> = tests
        .filter_map(|block| chain(block.instructions.end - 1))
        .collect();
    let Some(&anchor) = tests
        .iter()
        .chain(&code)
        .min_by_key(|chain| (!tests.contains(chain), chain.len()))
    else {
        return Vec::new();
    };

    let mut depth = 0;
    while depth + 1 < anchor.len() {
        let is_inside = |chain: &&[Lines]| chain.len() > depth + 1 && chain[depth] == anchor[depth];
        if (code.iter().copied().filter(is_inside).count() as f64)
            < INLINED_PART * code.len() as f64
        {
            break;
        }
        code.retain(is_inside);
        depth += 1;
    }
    let path = &anchor[depth].path;
    let line = |chain: &&[Lines]| {
        let range = chain
            .get(depth)
            .filter(|range| range.path == *path && chain[..depth] == anchor[..depth]);
        range.map(|range| range.start_line)
    };
    let head = tests
        .iter()
        .filter_map(line)
        .min()
        .unwrap_or(anchor[depth].start_line);
    // Compilers give the function's first line to code that has none of its own.
    let entry = chain(0).as_ref().and_then(line);
    let lines: Vec<_> = code
        .iter()
        .filter_map(line)
        .filter(|&line| Some(line) != entry)
        .collect();
    let before = lines.iter().copied().filter(|&line| line < head);
    let is_stray = (before.clone().count() as f64) < STRAY_PART * lines.len() as f64;
    let start = before.min().filter(|_| !is_stray).unwrap_or(head);
    let own = Lines::new(path.clone(), start, lines.into_iter().fold(head, u32::max));

    let passed_in = (own.path != anchor[0].path)
        .then(|| lambda_body(&code, depth, &anchor[0]))
        .flatten();
    // A call in the loop's own file would be taken for a part of the loop.
    let callers = anchor[..depth].iter().filter(|call| call.path != *path);
    let inner = passed_in.into_iter().chain([own]);
    let mut ranges: Vec<_> = inner.chain(callers.rev().cloned()).collect();
    ranges.sort_by_key(|range| is_system(&range.path));
    ranges
}

/// A loop in a library's header often runs a lambda that is written beside the call.
fn lambda_body(code: &[&[Lines]], depth: usize, call: &Lines) -> Option<Lines> {
    let lines = code
        .iter()
        .filter_map(|chain| chain[depth..].iter().find(|line| line.path == call.path));
    let lines = lines.map(|line| line.start_line);
    Some(Lines::new(
        call.path.clone(),
        lines.clone().min()?,
        lines.max()?,
    ))
}
