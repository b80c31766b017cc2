//! What becomes of the plain variables that a loop assigns to, and which of its arrays may overlap.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::dependence::{Cause, Tie};
use super::syntax::{
    Declaration, Expr, Form, Loop, Statement, Storage, are_related, expressions_in, loops_in,
    statements_in,
};
use super::trace::{Amount, Role, Trace, Use};
use crate::source::directive::LineRange;

enum Fate<'a> {
    /// Declared in the body.
    Local,
    Private,
    /// Private, but needed after the loop.
    Last,
    Reduction(&'a str),
    Tied(Cause),
}

impl<'s, 'a> Trace<'s, 'a> {
    fn variables(&self) -> IndexMap<&str, Vec<&Use<'s, 'a>>> {
        let mut variables = IndexMap::<_, Vec<_>>::new();
        for found in &self.scalars {
            variables.entry(&*found.path[0]).or_default().push(found);
        }
        variables
    }

    fn fate(&self, name: &str, uses: &[&Use<'s, 'a>]) -> Fate<'a> {
        let mut writes = uses.iter().filter(|found| found.writes());
        let is_always_written = writes.clone().any(|write| !write.is_conditional);
        if name == self.counter() {
            return Fate::Tied(Cause::Recurrence);
        } else if !uses.iter().any(|found| found.is_exposed) {
            return Fate::Local;
        } else if !uses.iter().any(|found| found.is_exposed && found.reads()) {
            let is_read = uses.iter().any(|found| found.reads());
            return match (is_read && !self.is_needed_later(name), is_always_written) {
                (true, _) => Fate::Private,
                (false, true) => Fate::Last,
                (false, false) => Fate::Tied(Cause::LastValue),
            };
        }
        // An inner loop sets it before it is read, if that loop runs at all.
        if uses[0].role == Role::Write && !uses[0].is_conditional {
            return Fate::Tied(Cause::Scratch);
        }
        let Some(Role::Accumulate(operator, _)) = writes.clone().next().map(|write| write.role)
        else {
            return Fate::Tied(Cause::Previous);
        };
        let has_operator = |u: &&Use| matches!(u.role, Role::Accumulate(own, _) if own == operator);
        let has = |amount| move |u: &&Use| u.role == Role::Accumulate(operator, amount);
        match uses.iter().all(has_operator) {
            true if uses.iter().any(has(Amount::WithPosition)) => Fate::Tied(Cause::Position),
            // OpenMP has no reduction for a class such as `std::complex<double>`.
            true if self.declaration(name).is_some_and(is_class) => Fate::Tied(Cause::Call),
            true => Fate::Reduction(operator),
            false if operator != "+" || !writes.clone().all(has(Amount::Fixed)) => {
                Fate::Tied(Cause::Recurrence)
            }
            false if writes.any(|write| write.is_conditional) => Fate::Tied(Cause::Packing),
            false => Fate::Tied(Cause::SecondCounter),
        }
    }

    /// Unless it is the routine's own, and what runs after the loop first assigns to it or never names it.
    fn is_needed_later(&self, name: &str) -> bool {
        let is_read_first = |lines: LineRange| {
            let mut code = expressions_in(&self.routine.body).filter(|e| lines.has(e.line));
            code.find_map(|expr| match &expr.form {
                Form::Assignment(target, None, value) if target.name() == Some(name) => {
                    let reads = (value.with_parts().iter()).any(|part| part.name() == Some(name));
                    Some(reads || self.is_under_test(expr, lines))
                }
                Form::Place(place) if place.path[0] == name => Some(true),
                _ => None,
            })
        };
        let own = self.subject.lines;
        let is_own = self.declaration(name).is_some_and(|known| known.is_local);
        let mut around = self.routine.loops_around(own).into_iter();
        is_read_first(LineRange::new(own.last + 1, u32::MAX)).unwrap_or(!is_own)
            || around
                .any(|l| is_read_first(LineRange::new(l.lines.first, own.first - 1)) == Some(true))
    }

    /// Whether a test in these lines can skip `expr`.
    fn is_under_test(&self, expr: &Expr, lines: LineRange) -> bool {
        let holds = |arm: &Vec<_>| expressions_in(arm).any(|part| std::ptr::eq(part, expr));
        statements_in(&self.routine.body)
            .into_iter()
            .any(|statement| {
                matches!(statement, Statement::Branch(test, arms)
                if lines.has(test.line) && test.line <= expr.line && arms.iter().any(holds))
            })
    }

    /// `after` has, for each statement, those that must run after it.
    pub fn scalar_ties(&self, after: &[FxHashSet<usize>]) -> Vec<Tie<'s, 'a>> {
        let ties = self.variables().into_iter().filter_map(|(name, uses)| {
            let Fate::Tied(mut cause) = self.fate(name, &uses) else {
                return None;
            };
            let mut writes = uses.iter().filter(|found| found.writes());
            let write = writes.clone().next_back()?;
            // A value that is handed on can be worked out anew, unless it depends on itself or on what is overwritten, or is old.
            let feeds = |load: &&Use| {
                load.statement == write.statement
                    || after[load.statement].contains(&write.statement)
            };
            let is_stored = |load: &Use| {
                (self.memory.iter()).any(|u| u.writes() && are_related(&u.path, &load.path))
            };
            let mut loads = self.memory.iter().filter(|u| u.reads()).filter(feeds);
            let is_renewed = writes.clone().any(|write| !write.is_conditional)
                && !loads.any(is_stored)
                && !writes.any(|write| after[write.statement].contains(&write.statement));
            if cause == Cause::Previous && !is_renewed {
                cause = Cause::Recurrence;
            }
            let read = uses.iter().find(|u| u.role == Role::Read && u.is_exposed);
            Some(Tie::new(cause, write.expr, read.map(|read| read.expr)))
        });
        ties.collect()
    }

    pub fn has_tied_scalars(&self) -> bool {
        let mut variables = self.variables().into_iter();
        variables.any(|(name, uses)| matches!(self.fate(name, &uses), Fate::Tied(_)))
    }

    /// Such as `reduction(+:sum) reduction(max:top)`.
    pub fn reduction_clauses(&self) -> String {
        self.clauses(Vec::new(), |fate| match (fate, self.routine.is_fortran) {
            (Fate::Reduction("&&"), true) => Some("reduction(.and.:".into()),
            (Fate::Reduction("||"), true) => Some("reduction(.or.:".into()),
            (Fate::Reduction(operator), _) => Some(format!("reduction({operator}:")),
            _ => None,
        })
    }

    /// Such as `private(j, t) lastprivate(x)`.
    pub fn private_clauses(&self) -> String {
        let counters = loops_in(&self.subject.body).filter_map(|inner| inner.counter.as_ref());
        let is_outside = |name: &&str| {
            (self.declaration(name)).is_none_or(|known| !self.subject.lines.has(known.line))
        };
        let counters = counters.filter(|counter| !counter.is_declared);
        let counters = counters.map(|counter| &*counter.name).filter(is_outside);
        self.clauses(counters.collect(), |fate| match fate {
            Fate::Private => Some("private(".into()),
            Fate::Last => Some("lastprivate(".into()),
            _ => None,
        })
    }

    fn clauses(&self, private: Vec<&str>, opening: impl Fn(Fate) -> Option<String>) -> String {
        let variables = self.variables();
        let named = (variables.iter()).filter_map(|(n, u)| Some((*n, opening(self.fate(n, u))?)));
        let private = private.into_iter().map(|name| (name, "private(".into()));
        let mut clauses = IndexMap::<String, Vec<&str>>::new();
        for (name, opening) in private.chain(named).collect::<IndexMap<_, _>>() {
            clauses.entry(opening).or_default().push(name);
        }
        let clauses = clauses.iter().map(|(o, n)| format!("{o}{})", n.join(", ")));
        Vec::from_iter(clauses).join(" ")
    }

    /// The variables that keep a value from outside the loop `inner`, or hand one out of it.
    pub fn crossing(&self, inner: &Loop) -> Vec<&str> {
        let crosses = |(name, uses): &(&str, Vec<&Use>)| {
            let is_inside = |found: &&Use| inner.lines.has(found.expr.line);
            matches!(
                self.fate(name, uses),
                Fate::Local | Fate::Private | Fate::Last
            ) && uses.iter().any(is_inside)
                && !uses.iter().all(is_inside)
                && (self.routine.declaration(name, inner.lines.last))
                    .is_none_or(|known| !inner.lines.has(known.line))
        };
        let variables = self.variables().into_iter();
        variables.filter(crosses).map(|(name, _)| name).collect()
    }

    /// Each store with an access under another name that may reach the same memory.
    pub fn overlaps(&self) -> Vec<(&Use<'s, 'a>, &Use<'s, 'a>)> {
        let stores = self.memory.iter().filter(|access| access.writes());
        let pairs = stores.flat_map(|a| self.memory.iter().map(move |b| (a, b)));
        pairs.filter(|(a, b)| self.may_overlap(a, b)).collect()
    }

    pub fn may_overlap(&self, a: &Use, b: &Use) -> bool {
        const NUMBERS: [&str; 5] = ["double", "float", "int", "long", "short"];
        let declared = [a, b].map(|access| self.declaration(&access.path[0]));
        let is = |storage| declared.map(|known| known.is_some_and(|d| d.storage == storage));
        if are_related(&a.path, &b.path) {
            return false;
        } else if self.routine.is_fortran {
            let members = [a, b].into_iter().flat_map(|access| &access.path[1..]);
            let mut members = members.filter_map(|name| self.declaration(&format!("%{name}")));
            // The variables of another file's module may be pointers.
            return is(Storage::Pointer).contains(&true)
                || declared.iter().all(Option::is_none)
                || members.any(|member| member.storage == Storage::Pointer);
        }
        // A member without a subscript of its own lies in its structure.
        let is_member = |access: &Use| access.path.len() > 1 && !access.expr.text.ends_with(']');
        if a.path[0] == b.path[0] {
            let are_siblings = a.path[..a.path.len() - 1] == b.path[..b.path.len() - 1];
            return !(is_member(a) && is_member(b) && are_siblings);
        }
        let is_direct = |access: &Use| access.path.len() == 1 || is_member(access);
        // A pointer of the routine's own can be worked out from a restricted one.
        let is_derived =
            |d: &Declaration| d.is_local && d.storage != Storage::Array && !d.is_restricted;
        let is_restricted = |at: usize| {
            declared[at].is_some_and(|known| known.is_restricted)
                && !declared[1 - at].is_some_and(is_derived)
        };
        let numbers = declared.map(|known| {
            NUMBERS
                .iter()
                .find(|n| known.is_some_and(|d| d.element == **n))
        });
        let are_apart = is(Storage::Array) == [true; 2] && is_direct(a) && is_direct(b)
            || is_restricted(0) && is_direct(a)
            || is_restricted(1) && is_direct(b)
            || matches!(numbers, [Some(x), Some(y)] if x != y);
        !are_apart
    }
}

fn is_class(declared: &Declaration) -> bool {
    declared.element.contains('<') || declared.element.ends_with("string")
}
