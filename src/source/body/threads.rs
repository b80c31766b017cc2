//! Which loop of a nest threads would share, and which barrier they could do without.

use super::dependence::Dependence;
use super::routine::Routine;
use super::syntax::{Loop, Statement, are_related, loops_in, statements_in, written};
use super::trace::{Subscript, Trace, Use};
use crate::source::directive::identifiers;

/// Whether a word stands in the OpenMP directives above a loop.
pub type HasClause<'c> = &'c dyn Fn(&Loop, &str) -> bool;

fn is_shared_out(candidate: &Loop, has: HasClause) -> bool {
    has(candidate, "for") || has(candidate, "do")
}

/// The level of the loop that they share already. Else that of the outermost independent loop, unless it is a small part
/// of a sweep that is not independent. Else that of the sweep.
pub fn level_for_threads(routine: &Routine, nest: &[&Loop], has: HasClause) -> usize {
    if let Some(level) = nest.iter().position(|level| is_shared_out(level, has)) {
        return level;
    }
    let mut sweep = None;
    for level in 0..nest.len() {
        let Some(trace) = Trace::of(routine, &nest[..=level]) else {
            continue;
        };
        let has_inner_loop = loops_in(&nest[level].body).next().is_some();
        let is_independent = trace.ties().are_unlikely();
        if is_independent && (sweep.is_none() || has_inner_loop) {
            return level;
        } else if !trace.only_repeats() {
            sweep.get_or_insert(level);
        }
    }
    sweep.unwrap_or(nest.len() - 1)
}

impl Trace<'_, '_> {
    /// As a loop over time steps does: its counter picks nothing that its inner loops use.
    fn only_repeats(&self) -> bool {
        let inner = Vec::from_iter(loops_in(&self.subject.body));
        // A call such as `IDX(i, j)` stands as one name.
        let has_counter = |name: &str| {
            let arguments = name.split_once('(').map_or("", |(_, rest)| rest);
            name == self.counter()
                || identifiers(arguments).any(|word| word == written(self.counter()))
        };
        let follows_counter = |subscript: &Subscript| match subscript {
            Subscript::Known(value) => value.names().any(has_counter),
            _ => false,
        };
        let is_inner = |access: &&Use| inner.iter().any(|l| l.lines.has(access.expr.line));
        let accesses = self.memory.iter().filter(is_inner);
        self.uneven_bound().is_none() && !accesses.flat_map(|a| &a.subscripts).any(follows_counter)
    }
}

/// The first of two shared loops in a row, of which neither writes an array that the other names.
pub fn needless_barrier(routine: &Routine, has: HasClause) -> Option<u32> {
    const MAX_PAIRS: usize = 32;
    let statements = statements_in(&routine.body).into_iter();
    let blocks = statements
        .flat_map(Statement::blocks)
        .chain([&routine.body]);
    let waits = |l: &Loop| is_shared_out(l, has) && !has(l, "parallel") && !has(l, "reduction");
    let pairs = blocks
        .flat_map(|block| block.windows(2))
        .filter_map(|pair| match pair {
            [Statement::Loop(a), Statement::Loop(b)] if waits(a) && waits(b) => Some([&**a, &**b]),
            _ => None,
        });
    let are_apart = |pair: &[&Loop; 2]| {
        let traces = pair.map(|one| Trace::of(routine, &[one]));
        let [Some(a), Some(b)] = &traces else {
            return false;
        };
        let is_plain = |t: &Trace| {
            t.ties().verdict <= Dependence::Overlap
                && t.reduction_clauses().is_empty()
                && !t.private_clauses().contains("last")
        };
        let clash = |x: &Use, y: &Use| (x.writes() || y.writes()) && are_related(&x.path, &y.path);
        let sets_range = |writer: &Trace, other: &Trace| {
            let counter = other.subject.counter.iter();
            (counter.flat_map(|c| [&c.start, &c.bound])).any(|end| writer.varies(end))
        };
        !sets_range(a, b)
            && !sets_range(b, a)
            && is_plain(a)
            && is_plain(b)
            && !a
                .memory
                .iter()
                .any(|x| b.memory.iter().any(|y| clash(x, y)))
    };
    Some(pairs.take(MAX_PAIRS).find(are_apart)?[0].lines.first)
}
