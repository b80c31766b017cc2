//! Lower bounds on the cycles of one iteration, on a wide core of recent years with all data in its cache.

use rustc_hash::FxHashMap;

use super::function::Function;
use super::instruction::{Class, Effect, Flow, Instruction, Operator, Register, Sum};
use super::nest::BodyId;
use super::trace::{Touch, Trace};

const INSTRUCTIONS_PER_CYCLE: f64 = 6.0;
const LOADS_PER_CYCLE: f64 = 3.0;
const STORES_PER_CYCLE: f64 = 2.0;
/// Two multipliers and two adders.
const FP_INSTRUCTIONS_PER_CYCLE: f64 = 4.0;
const LOAD_CYCLES: f64 = 4.0;
/// Enough for a chain that passes through several registers in turn to show its rate.
const ROUNDS: usize = 12;

#[derive(Debug, Clone, Copy)]
pub struct Cycles {
    /// The longest chain of results that each iteration hands to the next.
    pub chain: f64,
    /// Whether that chain loads from an address that it has itself computed.
    pub chases_pointers: bool,
    /// The time that divisions and square roots occupy the divider.
    pub divider: f64,
    /// The time that it takes to start all instructions.
    pub issue: f64,
}

/// For a loop without inner loops or calls.
pub fn cycles(function: &Function, id: BodyId, trace: &Trace) -> Option<Cycles> {
    let path = hottest_path(function, id)?;
    let code: Vec<_> = path
        .iter()
        .map(|&index| &function.instructions[index])
        .collect();
    if code.iter().any(|it| {
        matches!(it.flow, Flow::Call(_)) || it.class == Class::Undecoded || it.hides_dependences()
    }) {
        return None;
    }
    let effects = || code.iter().flat_map(|instruction| &instruction.effects);
    let loads = effects().filter(|effect| matches!(effect, Effect::Load { .. }));
    let stores = effects().filter(|effect| matches!(effect, Effect::Store { .. }));
    let arithmetic = code.iter().filter(|it| it.fp_operations > 0);
    let demands = [
        code.len() as f64 / INSTRUCTIONS_PER_CYCLE,
        loads.count() as f64 / LOADS_PER_CYCLE,
        stores.count() as f64 / STORES_PER_CYCLE,
        arithmetic.count() as f64 / FP_INSTRUCTIONS_PER_CYCLE,
    ];
    let forwarded = forwarding(&path, trace);
    let chain = chain_cycles(function, &path, &forwarded, LOAD_CYCLES);
    Some(Cycles {
        chain,
        chases_pointers: chain_cycles(function, &path, &forwarded, LOAD_CYCLES + 1.0) > chain,
        divider: code.iter().fold(0.0, |sum, it| sum + divider_cycles(it)),
        // The branch back takes a cycle.
        issue: demands.into_iter().fold(1.0, f64::max),
    })
}

/// The instructions of one iteration, which takes the way with more samples at each branch.
fn hottest_path(function: &Function, id: BodyId) -> Option<Vec<usize>> {
    let body = function
        .nest
        .is_innermost(id)
        .then(|| &function.nest.bodies[id])?;
    // For each block, the most samples on a way from it to the end of the iteration, and that way's next block.
    let mut best: Vec<Option<(f64, Option<usize>)>> = vec![None; body.blocks.len()];
    for (position, &block) in body.blocks.iter().enumerate().rev() {
        let successors = function.blocks[block].successors.iter();
        let ways = successors.filter_map(|&next| match body.position(next)? {
            0 => Some((0.0, None)),
            next => Some((best[next].filter(|_| next > position)?.0, Some(next))),
        });
        let way = ways.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
        best[position] = way.map(|(samples, next)| (samples + function.samples_in(block), next));
    }
    best[0]?;
    let positions = std::iter::successors(Some(0), |&position| best[position]?.1);
    let indices = positions.flat_map(|position| function.indices(body.blocks[position]));
    Some(
        indices
            .filter(|&index| function.instructions[index].class != Class::Padding)
            .collect(),
    )
}

/// Runs the path on a core without limits, and sees how fast its results fall behind.
fn chain_cycles(
    function: &Function,
    path: &[usize],
    forwarded: &[Option<usize>],
    load_cycles: f64,
) -> f64 {
    let mut ready = [0.0_f64; 128];
    // When the value of each store on the path was ready, most recently.
    let mut stored = vec![0.0; path.len()];
    let mut ends = Vec::new();
    for _ in 0..2 * ROUNDS {
        for (position, &index) in path.iter().enumerate() {
            let instruction = &function.instructions[index];
            for effect in &instruction.effects {
                let inputs = effect
                    .reads()
                    .iter()
                    .map(|register| ready[usize::from(register.0)]);
                let start = inputs.fold(0.0, f64::max);
                let end = match effect {
                    Effect::Store { from, .. } => {
                        stored[position] = ready[usize::from(from.0)];
                        continue;
                    }
                    Effect::Load { .. } => {
                        // Recent cores pass an integer through memory as through a register.
                        let is_vector = instruction.writes().iter().any(Register::is_vector);
                        let delay = if is_vector { LOAD_CYCLES } else { 0.0 };
                        let handed_over =
                            forwarded[position].map_or(0.0, |store| stored[store] + delay);
                        handed_over.max(start + load_cycles)
                    }
                    Effect::Set { sum, .. } => start + f64::from(!is_copy(sum)),
                    Effect::Compute { to, operator, .. } if *to == Register::PRODUCT.into() => {
                        start + product_cycles(*operator)
                    }
                    Effect::Compute { operator, .. } => start + latency(instruction, *operator),
                };
                effect
                    .writes()
                    .iter()
                    .for_each(|register| ready[usize::from(register.0)] = end);
            }
        }
        ends.push(ready);
    }
    let growth = ends[2 * ROUNDS - 1].iter().zip(ends[ROUNDS - 1]);
    growth
        .map(|(late, early)| (late - early) / ROUNDS as f64)
        .fold(0.0, f64::max)
}

/// For each position on the path, that of the store whose value it loads.
fn forwarding(path: &[usize], trace: &Trace) -> Vec<Option<usize>> {
    let positions: FxHashMap<_, _> = path.iter().copied().zip(0..).collect();
    let position = |touch: &Touch| positions.get(&touch.index).copied();
    let (stores, loads): (Vec<_>, Vec<_>) = trace
        .touches
        .iter()
        .partition(|touch| touch.stored.is_some());
    let stores: Vec<_> = stores
        .iter()
        .filter_map(|store| Some((position(store)?, trace.at_entry(&store.address))))
        .collect();
    let mut forwarded = vec![None; path.len()];
    for (load, at) in loads
        .iter()
        .filter_map(|load| Some((load, position(load)?)))
    {
        let address = trace.at_entry(&load.address);
        let next = trace
            .stride(load)
            .map(|step| address.plus(&trace.at_entry(&step), 1));
        let earlier = stores
            .iter()
            .rfind(|(store, to)| *store < at && *to == address);
        let in_last_iteration = || {
            stores
                .iter()
                .rfind(|(store, to)| *store >= at && Some(to) == next.as_ref())
        };
        forwarded[at] = earlier.or_else(in_last_iteration).map(|(store, _)| *store);
    }
    forwarded
}

fn is_copy(sum: &Sum) -> bool {
    matches!(sum.terms, [None | Some((_, 1)), None]) && sum.offset == 0
}

/// What a factor of a multiply-add waits longer than its addend.
fn product_cycles(operator: Operator) -> f64 {
    if operator == Operator::FpMultiply {
        1.0
    } else {
        2.0
    }
}

fn latency(instruction: &Instruction, operator: Operator) -> f64 {
    match (instruction.class, operator) {
        (Class::FpDivision | Class::IntegerDivision, _) => 10.0,
        (Class::SquareRoot, _) => 12.0,
        (_, Operator::FpAdd | Operator::FpMultiply | Operator::Multiply) => 3.0,
        _ => 1.0,
    }
}

fn divider_cycles(instruction: &Instruction) -> f64 {
    match instruction.class {
        Class::FpDivision => 3.0,
        Class::SquareRoot => 4.0,
        _ => 0.0,
    }
}
