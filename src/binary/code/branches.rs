//! The branches that a core may fail to predict.

use super::carried::counted_terms;
use super::function::Function;
use super::nest::BodyId;
use super::trace::Trace;
use super::value::Value;

/// The branches in the loop's own body that depend on data, stay in the loop, and are not known to go one way only.
pub fn on_data(function: &Function, id: BodyId, trace: &Trace) -> Vec<usize> {
    let is_counted = counted_terms(trace);
    let body = &function.nest.bodies[id];
    let has_two_ways = |index: usize| {
        function.block_of[index].is_some_and(|block| {
            let mut ways = function.blocks[block].successors.iter().chain([&block]);
            function.nest.owner[block] == id
                && ways.all(|&way| body.contains(way) && !function.is_cold[way])
        })
    };
    let conditions = trace.conditions.iter();
    conditions
        .filter(|(_, condition)| {
            !condition
                .iter()
                .flat_map(Value::ids)
                .all(|term| is_counted[term])
        })
        .map(|(index, _)| *index)
        .filter(|&index| has_two_ways(index))
        .collect()
}
