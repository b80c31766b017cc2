//! Notes what the expressions of a loop's body read and write.

use super::accumulation::{self, Accumulation};
use super::syntax::{Expr, Form};
use super::trace::{Amount, Role, Use};
use super::walk::Walk;

impl<'s, 'a> Walk<'s, 'a> {
    pub fn assign(&mut self, target: &'s Expr<'a>, operator: Option<&'a str>, value: &'s Expr<'a>) {
        if let Some(accumulation) = accumulation::of_assignment(target, operator, value) {
            return self.accumulate(target, accumulation, false);
        }
        self.read(value);
        if operator.is_some() {
            self.touch(target, Role::Read);
        }
        self.touch(target, Role::Write);
        if let Some(name) = target.name() {
            self.set(name, operator.is_none().then_some(value));
        }
    }

    pub fn accumulate(
        &mut self,
        target: &'s Expr<'a>,
        (operator, operands): Accumulation<'s, 'a>,
        has_position: bool,
    ) {
        operands.iter().for_each(|operand| self.read(operand));
        let amount = match operands.iter().any(|operand| self.trace.varies(operand)) {
            _ if has_position => Amount::WithPosition,
            true => Amount::Varying,
            false => Amount::Fixed,
        };
        self.touch(target, Role::Accumulate(operator, amount));
        target.name().inspect(|name| self.set(name, None));
    }

    pub fn read(&mut self, expr: &'s Expr<'a>) {
        match &expr.form {
            Form::Assignment(target, operator, value) => {
                self.assign(target, *operator, value);
                self.touch(target, Role::Read);
            }
            Form::Place(_) => self.touch(expr, Role::Read),
            Form::Call(name, _) if self.trace.is_accessor(name) => self.touch(expr, Role::Read),
            _ => expr.parts().into_iter().for_each(|part| self.read(part)),
        }
    }

    /// Taking an address reads its subscripts and pointers, but no element.
    pub fn read_address(&mut self, address: &'s Expr<'a>) {
        let count = self.trace.memory.len();
        self.read(address);
        if self.trace.memory.len() > count && self.pointee("", address).is_some() {
            let own = match &address.form {
                Form::Operation("+", sides) => &sides[0],
                Form::Operation("&", parts) => &parts[0],
                _ => address,
            };
            (self.trace.memory).retain(|known| !std::ptr::eq(known.expr, own));
        }
    }

    fn touch(&mut self, expr: &'s Expr<'a>, role: Role<'a>) {
        if self.is_full() {
            return;
        }
        expr.parts().into_iter().for_each(|part| self.read(part));
        let root = expr.place().map(|place| &*place.path[0]);
        match (root, self.in_memory(expr)) {
            (Some(root), None) => self.note_scalar(root, expr, role),
            (root, Some((path, subscripts, is_wild))) => {
                root.inspect(|root| self.note_scalar(root, expr, Role::Read));
                let found = Use {
                    subscripts,
                    is_wild,
                    ..self.use_of(path, expr, role)
                };
                self.trace.memory.push(found);
            }
            (None, None) => {}
        }
    }

    pub fn note_scalar(&mut self, name: &str, expr: &'s Expr<'a>, role: Role<'a>) {
        let is_local = self.state.locals.contains_key(name);
        if is_local || self.assigned.contains_key(name) {
            let found = Use {
                is_exposed: !is_local && !self.state.defined.contains(name),
                ..self.use_of(vec![name.to_owned()], expr, role)
            };
            self.trace.scalars.push(found);
        }
        let is_stale = role != Role::Write && !is_local && !self.state.defined.contains(name);
        if is_stale && self.inner_counters.contains(name) {
            self.trace.stale_counter.get_or_insert(expr);
        }
        if role == Role::Write {
            self.state.defined.insert(name.to_owned());
        }
    }

    fn use_of(&self, path: Vec<String>, expr: &'s Expr<'a>, role: Role<'a>) -> Use<'s, 'a> {
        Use {
            path,
            subscripts: Vec::new(),
            expr,
            role,
            statement: self.statement,
            is_conditional: self.test.is_some() || self.may_have_skipped,
            is_exposed: true,
            is_wild: false,
        }
    }
}
