//! What a loop can do that its assignments do not show.

use super::calls::Effect;
use super::dependence::{Cause, Tie};
use super::routine::Storage;
use super::syntax::{Expr, Form, Jump, Statement, are_related, expressions_in, statements_in};
use super::trace::Trace;

impl<'s, 'a> Trace<'s, 'a> {
    /// The calls in the body, less the accessors that it assigns to, as in `m(i, j) = 0`.
    pub fn calls(&self) -> impl Iterator<Item = (&'s Expr<'a>, &'s str, Effect)> {
        let statements = statements_in(&self.subject.body);
        expressions_in(&self.subject.body).filter_map(move |expr| match &expr.form {
            Form::Call(name, arguments) if !self.is_accessor(name) => {
                let is_call =
                    |s: &&Statement| matches!(s, Statement::Do(own) if std::ptr::eq(own, expr));
                // A function of the user's own can have the name of a library's.
                let acts = || {
                    statements.iter().any(is_call) || arguments.iter().any(|a| self.is_address(a))
                };
                let effect = Effect::of(name);
                let is_other = effect.is_pure() && name != "assert" && acts();
                Some((
                    expr,
                    &**name,
                    if is_other { Effect::Unknown } else { effect },
                ))
            }
            _ => None,
        })
    }

    fn is_address(&self, argument: &Expr) -> bool {
        match &argument.form {
            _ if self.routine.is_fortran => false,
            Form::Operation("&", parts) => parts.len() == 1,
            Form::Operation("+" | "-", _) | Form::Cast(..) => {
                argument.parts().iter().any(|p| self.is_address(p))
            }
            _ => (argument.name().and_then(|name| self.declaration(name)))
                .is_some_and(|known| matches!(known.storage, Storage::Pointer | Storage::Array)),
        }
    }

    /// Whether it can be worked out before the loop.
    pub fn is_invariant(&self, expr: &Expr) -> bool {
        !self.varies(expr) && !self.may_change_unseen(expr, "")
    }

    /// Whether a call is given a part of it other than `counter`, or a local pointer stores to one.
    pub fn may_change_unseen(&self, expr: &Expr, counter: &str) -> bool {
        let calls = self.calls().filter(|(.., effect)| !effect.is_pure());
        let passed = calls
            .flat_map(|call| call.0.parts())
            .filter_map(|argument| match &argument.form {
                Form::Operation("&", parts) => parts.first()?.place(),
                _ => argument.place(),
            });
        let stores = self.memory.iter().filter(|access| access.writes());
        let mut paths = (passed.map(|place| &place.path)).chain(stores.map(|store| &store.path));
        let mut parts = expr.with_parts();
        parts.retain(|part| {
            part.name()
                .is_none_or(|name| name != counter && self.range(name).is_none())
        });
        let places = || parts.iter().filter_map(|part| part.place());
        paths.any(|path| places().any(|place| are_related(path, &place.path)))
    }

    /// The ties that come from calls, jumps, unread code and the loop's own head.
    pub fn control_ties(&self) -> Vec<Tie<'s, 'a>> {
        let calls = self.calls().filter_map(|(call, _, effect)| {
            let cause = match effect {
                Effect::Random => Cause::Random,
                Effect::InputOutput => Cause::InputOutput,
                Effect::Stops => Cause::Exit,
                Effect::Unknown => Cause::Call,
                Effect::Cheap | Effect::Math | Effect::Reduces => return None,
            };
            Some(Tie::new(cause, call, None))
        });
        let jumps = self.jumps.iter().map(|&(jump, at, test)| match jump {
            Jump::ToLabel => Tie::new(Cause::Jump, at, test),
            _ => Tie::new(Cause::Exit, at, test),
        });
        let unread = expressions_in(&self.subject.body)
            .filter(|expr| is_opaque(expr) || self.is_outer_reference(expr));
        let unread = (unread.chain(self.unsteady_head())).map(|e| Tie::new(Cause::Unread, e, None));
        let pointed_at = self
            .variable_behind_pointer()
            .map(|write| Tie::new(Cause::Pointer, write, None));
        let stale = self
            .stale_counter
            .map(|read| Tie::new(Cause::Unread, read, None));
        (calls
            .chain(jumps)
            .chain(unread)
            .chain(stale)
            .chain(pointed_at)
            .chain(self.unseen_ties()))
        .collect()
    }

    /// A variable that the loop assigns to, and whose address the routine keeps, as in `p = &t`.
    fn variable_behind_pointer(&self) -> Option<&'s Expr<'a>> {
        let values = statements_in(&self.routine.body)
            .into_iter()
            .filter_map(|statement| match statement {
                Statement::Declare(_, value) => value.as_ref(),
                Statement::Do(Expr {
                    form: Form::Assignment(_, None, value),
                    ..
                }) => Some(&**value),
                _ => None,
            });
        let mut kept = values.filter_map(|value| match &value.form {
            Form::Operation("&", parts) if parts.len() == 1 => parts[0].name(),
            _ => None,
        });
        kept.find_map(|name| {
            let mut writes = self
                .scalars
                .iter()
                .filter(|found| found.writes() && found.is_exposed);
            Some(writes.find(|write| write.path[0] == name)?.expr)
        })
    }

    /// A reference that the routine bound before the loop can stand for an element that the loop writes.
    fn is_outer_reference(&self, expr: &Expr) -> bool {
        let declared = expr.name().and_then(|name| self.declaration(name));
        declared.is_some_and(|known| {
            known.storage == Storage::Reference
                && known.is_local
                && !self.subject.lines.has(known.line)
        })
    }

    /// What keeps the iterations from being counted beforehand. Fortran works its bound and step out once.
    fn unsteady_head(&self) -> Option<&'s Expr<'a>> {
        let counter = self.subject.counter.as_ref()?;
        let mut parts = [&counter.bound].into_iter().chain(&counter.increment);
        let moving = parts.find(|part| !self.routine.is_fortran && self.varies(part));
        moving.or(self.is_real(&counter.name).then_some(&counter.bound))
    }
}

fn is_opaque(expr: &Expr) -> bool {
    let assigns = |part: &Expr| matches!(part.form, Form::Assignment(..));
    match &expr.form {
        Form::Unread => true,
        // Nothing shows that an accessor gives different elements for different arguments.
        Form::Assignment(target, ..) => matches!(target.form, Form::Call(..)),
        // The assignment may not run.
        Form::Operation("?" | "&&" | "||", parts) => {
            (parts.iter().skip(1).flat_map(Expr::with_parts)).any(assigns)
        }
        _ => false,
    }
}
