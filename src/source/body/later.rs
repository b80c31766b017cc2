//! Whether the code after a loop needs the value that the loop leaves in a variable.

use super::routine::Storage;
use super::syntax::{Expr, Form, Jump, Statement, statements_in, written};
use super::trace::Trace;
use crate::source::directive::identifiers;

/// What happens to the variable first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    /// It may be read.
    Read,
    /// It is sure to be assigned to.
    Write,
}

impl Trace<'_, '_> {
    /// Unless it is assigned to first, or is the routine's own and never read.
    pub fn is_needed_later(&self, name: &str) -> bool {
        let is_own = match self.declaration(name) {
            Some(declared) if declared.is_parameter => {
                self.routine.owns_parameters && declared.storage != Storage::Reference
            }
            Some(declared) => declared.is_local,
            None => {
                self.routine.is_fortran
                    && !self.routine.knows(name)
                    && self.routine.names.is_complete
            }
        };
        self.next_use(name)
            .map_or(!is_own, |next| next == Next::Read)
    }

    pub fn next_use(&self, name: &str) -> Option<Next> {
        self.after_loop(&self.routine.body, name).flatten()
    }

    /// `None` if the loop is not in the block.
    fn after_loop(&self, block: &[Statement], name: &str) -> Option<Option<Next>> {
        block.iter().enumerate().find_map(|(at, statement)| {
            let within = match statement {
                Statement::Loop(found) if std::ptr::addr_eq(&**found, self.subject) => None,
                Statement::Loop(outer) => {
                    let again = || {
                        self.first_use(&outer.body, name)
                            .filter(|next| *next == Next::Read)
                    };
                    self.after_loop(&outer.body, name)?.or_else(again)
                }
                _ => (statement.blocks().iter()).find_map(|arm| self.after_loop(arm, name))?,
            };
            Some(within.or_else(|| self.first_use(&block[at + 1..], name)))
        })
    }

    fn first_use(&self, block: &[Statement], name: &str) -> Option<Next> {
        let reads = |expr: &Expr| self.mentions(expr, name);
        let is_sure = |line| !self.routine.is_undecided(line);
        let found = block.iter().enumerate().find_map(|(at, statement)| {
            let inside = Vec::from_iter(statement.blocks().iter().map(|b| self.first_use(b, name)));
            let next = match statement {
                Statement::Do(Expr {
                    form: Form::Assignment(target, None, value),
                    line,
                    ..
                }) if target.name() == Some(name) && !reads(value) => {
                    is_sure(*line).then_some(Next::Write)
                }
                _ if statement.expressions().into_iter().any(reads) => Some(Next::Read),
                Statement::Jump(Jump::ToLabel, _) => Some(Next::Read),
                Statement::Loop(next) if next.counter_name() == name => Some(Next::Write),
                _ if inside.contains(&Some(Next::Read)) => Some(Next::Read),
                Statement::Branch(..) if !inside.contains(&None) => Some(Next::Write),
                _ => None,
            };
            Some((at, next?))
        });
        let (at, next) = found?;
        // A jump out of the block can skip the assignment.
        let leaves = |statement: &&Statement| matches!(statement, Statement::Jump(jump, _) if *jump != Jump::OutOfNest);
        let mut before = block[..at]
            .iter()
            .filter(|s| !matches!(s, Statement::Loop(_)));
        let may_skip = before.any(|s| statements_in(std::slice::from_ref(s)).iter().any(leaves));
        Some(next).filter(|next| *next == Next::Read || !may_skip)
    }

    fn mentions(&self, expr: &Expr, name: &str) -> bool {
        let is_name = |word: &str| {
            word == written(name)
                || self.routine.is_fortran && word.eq_ignore_ascii_case(written(name))
        };
        expr.with_parts().into_iter().any(|part| match &part.form {
            _ if (self.routine.expansion(part))
                .is_some_and(|e| e.words.contains(written(name))) =>
            {
                true
            }
            Form::Place(place) => place.path[0] == name,
            // What is printed is not among its parts.
            Form::Call(function, _) if function != "write" => false,
            Form::Call(..) | Form::Unread => identifiers(part.text).any(is_name),
            _ => false,
        })
    }
}
