//! What becomes of the plain variables that a loop assigns to.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::dependence::{Cause, Tie};
use super::later::Next;
use super::syntax::{Loop, Statement, are_related, loops_in, statements_in, written};
use super::trace::{Amount, Role, Trace, Use};
use super::types::{Number, Type};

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
        } else if self.routine.expansions.contains_key(name) || name.starts_with("this::") {
            // No clause can name it.
            return Fate::Tied(Cause::Unread);
        } else if self.routine.is_fortran
            && matches!(self.routine.type_of_name(name), Type::Pointer(_))
        {
            // What is assigned to is its target, of which `private` makes no copy.
            return Fate::Tied(Cause::Pointer);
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
            // OpenMP has reductions only for the language's own numbers.
            true => match self.routine.type_of_name(name) {
                Type::Number(Number::Complex) => Fate::Tied(Cause::Call),
                Type::Number(_) => Fate::Reduction(operator),
                Type::Unknown if self.routine.is_c => Fate::Reduction(operator),
                Type::Pointer(_) => Fate::Tied(Cause::SecondCounter),
                _ => Fate::Tied(Cause::UnknownType),
            },
            false if operator != "+" || !writes.clone().all(has(Amount::Fixed)) => {
                Fate::Tied(Cause::Recurrence)
            }
            false if writes.any(|write| write.is_conditional) => Fate::Tied(Cause::Packing),
            false => Fate::Tied(Cause::SecondCounter),
        }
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
        ties.chain(self.unsure_counter()).collect()
    }

    /// The counter of an inner loop that is read after this one, though the last iteration may not set it.
    fn unsure_counter(&self) -> Option<Tie<'s, 'a>> {
        let is_statement = |inner: &Loop| {
            let mut body = self
                .subject
                .body
                .iter()
                .take_while(|s| !matches!(s, Statement::Branch(..)));
            body.any(
                |s| matches!(s, Statement::Loop(own) if own.counter_name() == inner.counter_name()),
            )
        };
        let mut unsure = self
            .shared_inner_loops()
            .filter(|inner| !is_statement(inner));
        let inner = unsure.find(|inner| self.next_use(inner.counter_name()) == Some(Next::Read))?;
        Some(Tie::new(
            Cause::LastValue,
            &inner.counter.as_ref()?.bound,
            None,
        ))
    }

    /// Those whose counters are declared outside this loop.
    fn shared_inner_loops(&self) -> impl Iterator<Item = &'s Loop<'a>> {
        let own = statements_in(&self.subject.body)
            .into_iter()
            .filter_map(|s| match s {
                Statement::Declare(name, _) => Some(&**name),
                _ => None,
            });
        let own = FxHashSet::from_iter(own);
        loops_in(&self.subject.body).filter(move |inner| {
            (inner.counter.as_ref()).is_some_and(|c| !c.is_declared && !own.contains(&*c.name))
        })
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
        let inner = self.shared_inner_loops().map(Loop::counter_name);
        let own = self
            .subject
            .counter
            .iter()
            .filter(|counter| !counter.is_declared);
        // OpenMP makes the loop's own counter private unasked, and in Fortran those inside it too.
        let counters = own
            .map(|counter| &*counter.name)
            .chain(inner)
            .filter_map(|name| {
                let is_implied = self.routine.is_fortran || name == self.counter();
                let fate = if self.is_needed_later(name) {
                    Fate::Last
                } else {
                    Fate::Private
                };
                (!is_implied || matches!(fate, Fate::Last)).then_some((name, fate))
            });
        self.clauses(counters.collect(), |fate| match fate {
            Fate::Private => Some("private(".into()),
            Fate::Last => Some("lastprivate(".into()),
            _ => None,
        })
    }

    fn clauses(
        &self,
        counters: Vec<(&str, Fate<'a>)>,
        opening: impl Fn(Fate) -> Option<String>,
    ) -> String {
        let variables = self.variables();
        let fates = variables
            .iter()
            .map(|(name, uses)| (*name, self.fate(name, uses)));
        let named = (counters.into_iter().chain(fates))
            .filter_map(|(name, fate)| Some((written(name), opening(fate)?)));
        let mut clauses = IndexMap::<String, Vec<&str>>::new();
        for (name, opening) in named.collect::<IndexMap<_, _>>() {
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
        variables
            .filter(crosses)
            .map(|(name, _)| written(name))
            .collect()
    }
}
