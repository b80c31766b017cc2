//! The doubts that come from outside a loop's text: macros, `#if`, overloaded operators and missing declarations.

use super::calls::may_be_namesake;
use super::dependence::{Cause, Tie};
use super::routine::{Declaration, Storage};
use super::syntax::{Expr, Form, expressions_in, written};
use super::trace::Trace;
use super::types::Type;

impl<'s, 'a> Trace<'s, 'a> {
    pub fn unseen_ties(&self) -> Vec<Tie<'s, 'a>> {
        let all = Vec::from_iter(expressions_in(&self.subject.body));
        let bound = self.subject.counter.as_ref().map(|counter| &counter.bound);
        let mut branches = self.routine.undecided.iter();
        let has_branch = branches.any(|branch| branch.overlaps(self.subject.lines));
        let undecided = all
            .iter()
            .copied()
            .find(|e| self.routine.is_undecided(e.line));
        let undecided = undecided.or(bound).filter(|_| has_branch);
        let hiding = all.iter().copied().find(|expr| self.hides_access(expr));
        let untyped = all.iter().find_map(|expr| self.untyped_in(expr));
        let narrowed = self.memory.iter().find(|access| access.writes());
        let narrowed = narrowed.filter(|_| self.may_narrow).map(|store| store.expr);
        let doubts = [
            (Cause::Unread, undecided),
            (Cause::Unread, hiding),
            (Cause::UnknownType, untyped),
            (Cause::UnknownType, bound.filter(|_| self.makes_objects())),
            (Cause::Subscripts, narrowed),
        ];
        let tie = |(cause, expr): (_, Option<_>)| Some(Tie::new(cause, expr?, None));
        doubts.into_iter().filter_map(tie).collect()
    }

    /// Whether the body declares a structure whose constructor or destructor can do anything.
    fn makes_objects(&self) -> bool {
        let names = self.routine.names;
        let is_object = |declared: &Declaration| {
            let kind = names.resolved(&declared.kind);
            matches!(declared.storage, Storage::Value | Storage::Array)
                && matches!(names.resolved(kind.element().unwrap_or(&kind)), Type::Named(name) if names.has_own_lifecycle(&name))
        };
        let mut all = self.routine.declarations.iter();
        all.any(|declared| self.subject.lines.has(declared.line) && is_object(declared))
    }

    /// Whether it is a macro that names something which the loop changes.
    pub fn hides_change(&self, expr: &Expr) -> bool {
        self.routine.expansion(expr).is_some_and(|expansion| {
            let mut changed = self.changed.iter();
            changed.any(|path| {
                let name = written(&path[0]);
                // The elements of a macro that stands for an array are followed under its name.
                let is_own =
                    expr.place().is_some_and(|own| own.path[0] == name) && expr.name().is_none();
                !is_own && expansion.words.contains(name)
            })
        })
    }

    fn hides_access(&self, expr: &Expr) -> bool {
        let expansion = self.routine.expansion(expr);
        self.hides_change(expr) || expansion.is_some_and(|found| found.follows_pointer)
    }

    /// The expression or an operand of it, if that can be or call anything.
    fn untyped_in(&self, expr: &'s Expr<'a>) -> Option<&'s Expr<'a>> {
        let routine = self.routine;
        if let Form::Call(name, _) = &expr.form
            && (may_be_namesake(name, routine.is_fortran) || routine.has_parameter(name))
            && routine.expansion(expr).is_none()
        {
            return Some(expr);
        } else if routine.is_c {
            // C overloads nothing, and an array that a macro stands for counts as one that may overlap.
            let is_lost = |name| !routine.names.is_complete && !routine.knows(name);
            return expr.name().is_some_and(is_lost).then_some(expr);
        }
        let structure = |part: &Expr| match routine.type_of_place(part.place()?) {
            Type::Named(name) => Some(name),
            _ => None,
        };
        match &expr.form {
            Form::Place(place) => (routine.type_of_place(place) == Type::Unknown).then_some(expr),
            Form::Assignment(target, None, _) => {
                let is_overloaded = routine.names.has_own_lifecycle(&structure(target)?);
                is_overloaded.then_some(&**target)
            }
            Form::Operation("?" | ",", _) => None,
            Form::Operation("&", parts) if parts.len() == 1 => None,
            _ => (expr.parts().into_iter()).find(|part| structure(part).is_some()),
        }
    }
}
