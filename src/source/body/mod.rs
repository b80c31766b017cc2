//! What the source of a loop shows: what ties its iterations together, and what keeps it scalar.
//!
//! `reader` makes statements of the tree, `walk` makes a trace of one loop, and the rest draw conclusions from traces.

mod access;
mod accumulation;
mod address;
mod arithmetic;
mod branches;
mod c_declaration;
mod c_expression;
mod c_statement;
mod calls;
mod dependence;
mod fortran;
mod fortran_declaration;
mod hidden;
mod later;
mod macros;
mod meeting;
mod names;
mod obstacles;
mod overlap;
mod polynomial;
mod reader;
mod routine;
mod scalars;
mod signs;
mod strides;
mod swap;
mod syntax;
#[cfg(test)]
mod tests;
mod threads;
mod trace;
mod types;
mod typing;
mod unseen;
mod walk;

pub use arithmetic::Arithmetic;
pub use dependence::{Cause, Dependence};
pub(super) use names::Names;
pub use strides::Walks;
pub use swap::{Safety, Swap};

use super::directive::{LineRange, identifiers};
use super::file::Span;
use arithmetic::Code;
use calls::Effect;
use reader::Reader;
use routine::{Routine, Storage};
use syntax::{Expr, Form, Jump, Loop, SECTION, expressions_in, loops_in, written};
use threads::HasClause;
use trace::Trace;

/// Loops further out are not looked at.
const MAX_NEST: usize = 8;

/// What some lines stand for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Focus {
    /// The innermost loop around them.
    Loop,
    /// Their own arithmetic, and that loop.
    Statement,
    /// The loop around them that threads would share.
    Threads,
}

/// Code is quoted from the source, and lists are joined by commas.
#[derive(Debug, Default)]
pub struct Body {
    pub arithmetic: Arithmetic,
    pub needless_barrier: Option<u32>,
    pub around: Option<LoopFacts>,
}

#[derive(Debug)]
pub struct LoopFacts {
    pub line: u32,
    pub counter: String,
    pub bound: Option<String>,
    pub filled_array: Option<String>,
    pub dependence: Dependence,
    pub cause: Option<Cause>,
    /// Each with its line.
    pub write: Option<(String, u32)>,
    pub read: Option<(String, u32)>,
    pub has_other_ties: bool,
    pub distance: Option<i64>,
    pub reduction_clauses: String,
    pub private_clauses: String,
    pub overlapping_arrays: [String; 2],
    pub invariant_loads: String,
    pub invariant_test: Option<String>,
    pub counter_test: Option<String>,
    pub data_test: Option<String>,
    pub exit_test: Option<String>,
    pub other_call: Option<String>,
    pub indirect_access: Option<String>,
    pub uneven_bound: Option<String>,
    pub is_simd: bool,
    pub inner_simd_bound: Option<String>,
    pub independent_counter: Option<String>,
    pub walks: Option<Walks>,
    pub swap: Option<Swap>,
}

impl Body {
    pub(super) fn of(
        span: &Span,
        focus: Focus,
        names: &Names,
        is_procedure: &dyn Fn(&str) -> bool,
    ) -> Option<Self> {
        let (file, outline) = (&span.file, span.file.outline());
        // The statements begin below a loop's pragmas.
        let mut lines = LineRange::new(span.start_line, span.end_line);
        let around = outline.loops_around(lines).next_back();
        lines.first = around.map_or(lines.first, |l| lines.first.max(l.head).min(lines.last));
        let routine = Reader::read(file, lines, names, is_procedure)?;
        let has_clause = |found: &Loop, word: &str| {
            let at = outline
                .loops
                .partition_point(|l| l.head < found.lines.first);
            outline.loops.get(at).is_some_and(|known| {
                let pragmas = file.code(LineRange::new(known.lines.first, known.head - 1));
                let has = |word: &str| identifiers(pragmas).any(|w| w.eq_ignore_ascii_case(word));
                has("omp") && has(word)
            })
        };
        let nest = routine.loops_around(lines);
        let mut nest = &nest[nest.len().saturating_sub(MAX_NEST)..];
        if focus == Focus::Threads && !nest.is_empty() {
            nest = &nest[..=threads::level_for_threads(&routine, nest, &has_clause)];
        }
        let own = Trace::of(&routine, nest);
        let outer = Trace::of(&routine, &nest[..nest.len().saturating_sub(1)]);
        let expressions = match &own {
            Some(own) if focus != Focus::Statement => expressions_in(&own.subject.body).collect(),
            _ => (expressions_in(&routine.body).filter(|expr| lines.has(expr.line)))
                .take(walk::MAX_EXPRESSIONS)
                .collect(),
        };
        let code = Code {
            routine: &routine,
            expressions,
            traces: [own.as_ref(), outer.as_ref()],
        };
        // A statement on whole arrays is a loop of its own, and the machine's loop is likely that one.
        let has_sections = (code.expressions.iter()).any(|e| is_on_sections(e, &routine));
        let own = own
            .as_ref()
            .filter(|_| focus == Focus::Threads || !has_sections);
        // A `nowait` elsewhere lets more than two loops run together.
        let may_wait = focus == Focus::Threads
            && !(span.enclosing_function())
                .is_none_or(|f| f.code().to_lowercase().contains("nowait"));
        Some(Self {
            arithmetic: code.arithmetic(),
            needless_barrier: may_wait
                .then(|| threads::needless_barrier(&routine, &has_clause))
                .flatten(),
            around: own.map(|own| LoopFacts::of(own, outer.as_ref(), nest, &has_clause)),
        })
    }
}

fn is_on_sections(expr: &Expr, routine: &Routine) -> bool {
    let is_section = |part: &&Expr| matches!(part.form, Form::Operation(SECTION, _));
    let declared = expr
        .name()
        .and_then(|name| routine.declaration(name, expr.line));
    routine.is_fortran
        && (expr.parts().iter().any(is_section)
            || declared.is_some_and(|declared| declared.storage == Storage::Array))
}

impl LoopFacts {
    fn of<'s, 'a>(
        own: &Trace<'s, 'a>,
        outer: Option<&Trace<'s, 'a>>,
        nest: &[&'s Loop<'a>],
        has_clause: HasClause,
    ) -> Self {
        let ties = own.ties();
        let quoted = |expr: Option<&Expr>| expr.map(Expr::quoted);
        let with_line = |expr: &Expr| (expr.quoted(), expr.line);
        let counter = |trace: &Trace| written(trace.counter()).to_owned();
        let mut exits = own.jumps.iter().filter(|(jump, ..)| *jump != Jump::ToLabel);
        let mut calls = own.calls().filter(|(.., effect)| !effect.is_pure());
        let mut inner_loops = loops_in(&own.subject.body);
        let inner_simd = inner_loops.find(|inner| has_clause(inner, "simd"));
        Self {
            line: own.subject.lines.first,
            counter: counter(own),
            bound: quoted(own.subject.counter.as_ref().map(|counter| &counter.bound)),
            filled_array: own.filled_array(),
            dependence: ties.verdict,
            cause: ties.first.map(|tie| tie.cause),
            write: ties.first.map(|tie| with_line(tie.write)),
            read: ties.first.and_then(|tie| tie.read).map(with_line),
            has_other_ties: ties.has_others,
            distance: ties.first.and_then(|tie| tie.distance),
            reduction_clauses: own.reduction_clauses(),
            private_clauses: own.private_clauses(),
            overlapping_arrays: own.overlapping_arrays(),
            invariant_loads: own.invariant_loads(),
            invariant_test: quoted(own.invariant_test()),
            counter_test: quoted(own.counter_test()),
            data_test: quoted(own.data_test()),
            exit_test: quoted(exits.find_map(|&(.., test)| test)),
            other_call: (calls.find(|(.., effect)| *effect != Effect::Stops))
                .map(|call| written(call.1).into()),
            indirect_access: quoted(own.indirect_access()),
            uneven_bound: quoted(own.uneven_bound()),
            is_simd: has_clause(own.subject, "simd"),
            inner_simd_bound: quoted(inner_simd.and_then(|l| Some(&l.counter.as_ref()?.bound))),
            independent_counter: (outer.filter(|o| o.ties().verdict <= Dependence::Overlap))
                .map(counter),
            walks: Walks::of(own),
            swap: own.swap(nest),
        }
    }
}
