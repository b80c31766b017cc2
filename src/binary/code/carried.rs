//! What an iteration needs from the ones before it.

use super::instruction::Operator;
use super::trace::{Touch, Trace};
use super::value::{Storage, Term, TermId, Value};

/// A store that is loaded more iterations later than this leaves room for a vector.
const MAX_DISTANCE: i64 = 4;

#[derive(Debug, Default)]
pub struct Carried {
    pub recurrences: usize,
    pub fp_reductions: usize,
}

enum Cycle {
    Harmless,
    FpReduction,
    Recurrence,
}

/// For each term, whether it is in the set.
type Terms = Vec<bool>;

/// Most sets hold few of a large loop's terms, so this skips the rest in blocks.
fn members(terms: &Terms) -> impl Iterator<Item = TermId> {
    let blocks = terms.chunks(64).zip((0..).step_by(64));
    let blocks = blocks.filter(|(block, _)| block.iter().fold(false, |any, is_in| any | is_in));
    blocks.flat_map(|(block, first)| (first..first + block.len()).filter(|&id| terms[id]))
}

pub fn carried(trace: &Trace) -> Carried {
    let mut cycles: Vec<(TermId, Terms)> = Vec::new();
    // Cycles that hand on two values, each made from the other, as a compensated sum does.
    let mut entangled = Vec::new();
    for start in (0..trace.terms.len()).filter(|&id| !trace.is_regular(id)) {
        if let Some(end) = trace.handed_on(start) {
            let sources = sources(trace, end, true);
            if !sources[start] {
                continue;
            }
            // The places on one cycle have the same sources.
            let is_same = |known: &Terms| known[start] && *known == sources;
            match cycles.iter().find(|(_, known)| is_same(known)) {
                None => cycles.push((start, sources)),
                Some(&(first, _)) if trace.handed_on(first) != Some(end) => entangled.push(first),
                Some(_) => {}
            }
        }
    }
    let stores = trace
        .touches
        .iter()
        .filter(|touch| touch.is_own && is_loaded_again(trace, touch));
    let mut carried = Carried {
        recurrences: stores.count() + usize::from(ends_by_data(trace)),
        fp_reductions: 0,
    };
    for (start, _) in &cycles {
        match classify(trace, *start, &cycles) {
            Cycle::FpReduction if entangled.contains(start) => carried.recurrences += 1,
            Cycle::Harmless => {}
            Cycle::FpReduction => carried.fp_reductions += 1,
            Cycle::Recurrence => carried.recurrences += 1,
        }
    }
    carried
}

/// The terms that `value` is made from, in this iteration or also in earlier ones.
fn sources(trace: &Trace, value: &Value, looks_back: bool) -> Terms {
    let mut found = vec![false; trace.terms.len()];
    let mut pending: Vec<_> = value.ids().collect();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut found[id], true) {
            pending.extend(trace.terms[id].input_ids());
            pending.extend(
                trace
                    .handed_on(id)
                    .filter(|_| looks_back)
                    .into_iter()
                    .flat_map(Value::ids),
            );
        }
    }
    found
}

/// The terms of this iteration that are made from `start`.
fn dependents(trace: &Trace, start: TermId) -> Terms {
    let mut found = vec![false; trace.terms.len()];
    for (id, term) in trace.terms.iter().enumerate().skip(start) {
        found[id] = id == start || term.input_ids().any(|input| found[input]);
    }
    found
}

fn classify(trace: &Trace, start: TermId, cycles: &[(TermId, Terms)]) -> Cycle {
    let Some(end) = trace.handed_on(start) else {
        return Cycle::Recurrence;
    };
    let chain = sources(trace, end, false);
    if !chain[start] {
        return Cycle::Recurrence;
    }
    let dependents = dependents(trace, start);
    let depends = |value: &Value| value.ids().any(|id| dependents[id]);
    let chain: Vec<_> = members(&chain)
        .filter(|&id| id > start && dependents[id])
        .map(|id| &trace.terms[id])
        .collect();
    let Some(operators) = operators(end, &chain, &dependents) else {
        return Cycle::Recurrence;
    };
    let mut inputs = chain.iter().flat_map(|term| term.inputs());
    let is_vector_counter = operators == [Operator::Add]
        && matches!(chain[..], [Term::Computed(..), ..])
        && inputs.all(|input| depends(input) || trace.is_invariant(input));
    let is_used_midway = cycles
        .iter()
        .any(|(other, sources)| *other != start && sources[start])
        || trace.touches.iter().any(|touch| {
            depends(&touch.address)
                || touch.stored.as_ref().is_some_and(depends) && !trace.is_invariant(&touch.address)
        });
    let is_compared = || {
        let mut terms = trace.terms.iter().zip(&dependents);
        terms.any(|(term, &depends)| {
            depends && matches!(term, Term::Computed(Operator::FpCompare, _))
        })
    };
    match operators[..] {
        _ if is_vector_counter => Cycle::Harmless,
        _ if is_used_midway => Cycle::Recurrence,
        [Operator::FpAdd | Operator::FpMultiply | Operator::FpMinOrMax] => Cycle::FpReduction,
        [] if is_compared() => Cycle::FpReduction,
        [] | [_] => Cycle::Harmless,
        _ => Cycle::Recurrence,
    }
}

/// The distinct operators that update a carried value, if each could be part of a reduction.
/// Choosing between the old value and a new one is no operator.
fn operators(end: &Value, chain: &[&Term], dependents: &[bool]) -> Option<Vec<Operator>> {
    let mut operators = Vec::new();
    for value in chain.iter().flat_map(|term| term.inputs()).chain([end]) {
        let mut carried = value.terms.iter().filter(|term| dependents[term.0]);
        match (carried.next(), carried.next()) {
            (None, _) => {}
            (Some((_, 1)), None) if value.terms.len() == 1 && value.constant == 0 => {}
            (Some((_, 1)), None) => operators.push(Operator::Add),
            _ => return None,
        }
    }
    for term in chain {
        let inputs = term.inputs();
        let carried = inputs
            .iter()
            .filter(|input| input.ids().any(|id| dependents[id]))
            .count();
        match term {
            Term::Merged(_)
            | Term::Computed(Operator::Compare | Operator::FpCompare | Operator::Select, _) => {}
            Term::Start(_) | Term::Computed(Operator::Other | Operator::Unknown, _) => return None,
            Term::Computed(operator, _) if carried == 1 && inputs.len() > 1 => {
                operators.push(*operator)
            }
            Term::Computed(..) => return None,
        }
    }
    operators.dedup();
    Some(operators)
}

/// Whether a store's value comes from memory that the same store wrote shortly before,
/// or may have written, as in a histogram.
fn is_loaded_again(trace: &Trace, store: &Touch) -> bool {
    let step = trace.stride(store);
    let Some(stored) = store
        .stored
        .as_ref()
        .filter(|_| !trace.is_invariant(&store.address))
    else {
        return false;
    };
    let sources = sources(trace, stored, false);
    members(&sources).any(|id| {
        let Term::Start(Storage::Memory(loaded)) = &trace.terms[id] else {
            return false;
        };
        let Some(step) = &step else {
            return *loaded == store.address;
        };
        let lead = trace
            .at_entry(&store.address)
            .plus(&trace.at_entry(loaded), -1);
        let bytes = trace.at_entry(step);
        trace.step(loaded).as_ref() == Some(step)
            && (1..=MAX_DISTANCE).any(|distance| lead.plus(&bytes, -distance).is_zero())
    })
}

/// The terms that follow from counters and constants alone.
pub fn counted_terms(trace: &Trace) -> Terms {
    let mut is_counted: Terms = Vec::new();
    for (id, term) in trace.terms.iter().enumerate() {
        let is_pure = matches!(term, Term::Computed(operator, _) if *operator != Operator::Unknown);
        is_counted.push(
            trace.is_regular(id) || is_pure && term.input_ids().all(|input| is_counted[input]),
        );
    }
    is_counted
}

/// Whether `value` is made of sums and products of counters, vectors of them included, and of what does not change.
pub fn is_affine(trace: &Trace, value: &Value) -> bool {
    let sources = sources(trace, value, true).into_iter().enumerate();
    let mut moving = sources.filter(|&(id, is_source)| is_source && !trace.is_regular(id));
    moving.all(|(id, _)| {
        matches!(
            trace.terms[id],
            Term::Start(Storage::Register(_))
                | Term::Computed(Operator::Add | Operator::Multiply, _)
        )
    })
}

/// Whether no counter ends the loop, so that each iteration decides if there is another.
fn ends_by_data(trace: &Trace) -> bool {
    let is_counted = counted_terms(trace);
    let is_by_counter = |condition: &Vec<Value>| {
        condition
            .iter()
            .flat_map(Value::ids)
            .all(|id| is_counted[id])
            && !condition.iter().all(|value| trace.is_invariant(value))
    };
    !trace.exit_conditions.iter().any(is_by_counter)
}
