//! The branches that a core may fail to predict, and the samples that show it failing.
//!
//! A sample lands after the oldest unfinished instruction. A quick one is that for a cycle at most,
//! unless the core has thrown its work away and is still fetching it.

use rustc_hash::FxHashSet;

use super::carried::counted_terms;
use super::function::Function;
use super::graph::BlockId;
use super::instruction::{Class, Effect, Flow, Target};
use super::nest::{BodyId, FUNCTION};
use super::trace::Trace;
use super::value::Value;

/// A wait stands out with this multiple of the samples of an average instruction, and a few more.
const STANDS_OUT: (f64, f64) = (1.5, 3.0);
/// A core errs in both directions. In a tight loop that it predicts, one way can draw samples by chance.
const MAX_UNEVENNESS: f64 = 5.0;

/// The branches and `switch` jumps in the loop's own body that depend on data, stay in the loop,
/// and are not known to go one way only.
pub fn on_data(function: &Function, id: BodyId, trace: &Trace) -> Vec<usize> {
    let body = &function.nest.bodies[id];
    let is_open = |way: &BlockId| body.contains(*way) && !function.is_cold[*way];
    let has_two_ways = |&index: &usize| ways(function, index).iter().all(is_open);
    let switches = function.warm_indices(id).filter(|&index| {
        function.instructions[index].flow == Flow::Jump(Target::Computed)
            && ways(function, index)
                .iter()
                .filter(|it| is_open(it))
                .count()
                > 1
    });
    let branches = uncounted(function, id, Some(trace)).into_iter();
    branches.filter(has_two_ways).chain(switches).collect()
}

/// The body's branches after which the core waits on both ways, each with the samples of those waits.
/// `are_mixed` says whether the samples of two instructions alternate along the loop's counter.
pub fn mispredicted(
    function: &Function,
    id: BodyId,
    trace: Option<&Trace>,
    are_mixed: impl Fn([usize; 2]) -> Option<bool>,
) -> Vec<(usize, f64)> {
    let branches = uncounted(function, id, trace).into_iter();
    let mut claimed = FxHashSet::default();
    let cost = |index: usize| {
        let &[a, b] = ways(function, index) else {
            return None;
        };
        let waits = [Wait::at(function, a)?, Wait::at(function, b)?];
        let [a, b] = waits.map(|wait| wait.samples);
        let (less, more) = (a.min(b), a.max(b));
        let is_telling = less >= STANDS_OUT.0 * function.usual_samples + STANDS_OUT.1
            && more <= MAX_UNEVENNESS * less
            && waits.iter().any(|wait| wait.is_quick)
            // On sorted data each way has a phase of its own, in which a slow instruction draws samples.
            && are_mixed(waits.map(|wait| wait.sampled)).unwrap_or(waits.iter().all(|wait| wait.is_quick));
        let unclaimed = waits.iter().filter(|wait| claimed.insert(wait.sampled));
        // The samples in a callee can be those of other callers too.
        let is_call = |wait: &Wait| function.samples_after_call.contains_key(&wait.sampled);
        let samples = unclaimed.map(|wait| match wait.is_quick && !is_call(wait) {
            true => wait.samples,
            false => less,
        });
        is_telling.then(|| (index, samples.sum()))
    };
    branches.filter_map(cost).collect()
}

/// The samples of waiting for the function's first instruction, unless a loop comes back to it.
pub fn entry_samples(function: &Function) -> Option<f64> {
    (*function.nest.owner.first()? == FUNCTION).then_some(())?;
    Wait::at(function, 0)
        .filter(|wait| wait.sampled > 0)
        .map(|wait| wait.samples)
}

/// The wait for the first instruction of a block.
#[derive(Clone, Copy)]
struct Wait {
    /// The instruction that gets its samples, or the call whose callee does.
    sampled: usize,
    samples: f64,
    /// Whether it cannot be slow itself, as a load can, or arithmetic on a denormal number.
    is_quick: bool,
}

impl Wait {
    fn at(function: &Function, block: BlockId) -> Option<Self> {
        let index = function.indices(block).start;
        if let Some(&samples) = function.samples_after_call.get(&index) {
            return Some(Self {
                sampled: index,
                samples,
                is_quick: true,
            });
        }
        let first = &function.instructions[index];
        let sampled = match (first.flow, &function.blocks[block].successors[..]) {
            (Flow::Next, _) => index + 1,
            (Flow::Jump(_), &[next]) => function.indices(next).start,
            _ => return None,
        };
        let loads = |effect: &Effect| matches!(effect, Effect::Load { .. });
        let is_quick = matches!(first.class, Class::Other | Class::Padding)
            && first.width.is_none()
            && !first.effects.iter().any(loads);
        // Where ways join, the samples after a slow instruction can be anyone's.
        let is_telling = function.indices(block).contains(&sampled) || is_quick;
        let samples = *function.samples.get(sampled)?;
        is_telling.then_some(Self {
            sampled,
            samples,
            is_quick,
        })
    }
}

/// The body's own warm branches that no counter decides. Outside loops that is every one.
fn uncounted(function: &Function, id: BodyId, trace: Option<&Trace>) -> Vec<usize> {
    let is_own = |&index: &usize| {
        function.block_of[index]
            .is_some_and(|block| function.nest.owner[block] == id && !function.is_cold[block])
    };
    let Some(trace) = trace else {
        let all = function.warm_indices(id).filter(|_| id == FUNCTION);
        let is_branch =
            |&index: &usize| matches!(function.instructions[index].flow, Flow::Branch { .. });
        return all.filter(is_branch).collect();
    };
    let is_counted = counted_terms(trace);
    let conditions = trace.conditions.iter().filter(|(_, condition)| {
        let mut terms = condition.iter().flat_map(Value::ids);
        !terms.all(|term| is_counted[term])
    });
    conditions.map(|(index, _)| *index).filter(is_own).collect()
}

fn ways(function: &Function, index: usize) -> &[BlockId] {
    function.block_of[index].map_or(&[], |block| &function.blocks[block].successors)
}
