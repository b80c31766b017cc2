//! What one iteration of a loop reads and writes, in order.

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Effect;
use super::polynomial::Polynomial;
use super::routine::{Declaration, Routine};
use super::syntax::{Expr, Form, Jump, Loop, Statement, are_related, expressions_in, written};
use super::types::{Number, Type};
use crate::source::directive::identifiers;

pub struct Trace<'s, 'a> {
    pub routine: &'s Routine<'a>,
    pub subject: &'s Loop<'a>,
    /// Of the plain variables that the body assigns to.
    pub scalars: Vec<Use<'s, 'a>>,
    /// Of elements, members and whatever else lies in memory that outlives an iteration.
    pub memory: Vec<Use<'s, 'a>>,
    /// Those of the loops around it, its own, and those of the loops inside it.
    pub ranges: Vec<Range>,
    /// Each with the test that leads to it. Those that stay inside an inner loop are left out.
    pub jumps: Vec<(Jump, &'s Expr<'a>, Option<&'s Expr<'a>>)>,
    /// The sums that stand as one name in a product, as `(n + 2)` does.
    pub sums: FxHashMap<String, Polynomial>,
    /// The paths of all that changes in the loop, its counters and local variables included.
    pub changed: FxHashSet<Vec<String>>,
    /// The names among them that change as a whole, and not only in elements or members.
    pub replaced: FxHashSet<&'s str>,
    /// Whether a value that follows a counter is converted to a type that may not hold it.
    pub may_narrow: bool,
    /// An inner loop's counter, where it is read before that loop has set it.
    pub stale_counter: Option<&'s Expr<'a>>,
}

#[derive(Clone)]
pub struct Use<'s, 'a> {
    pub path: Vec<String>,
    pub subscripts: Vec<Subscript>,
    pub expr: &'s Expr<'a>,
    pub role: Role<'a>,
    /// The position in the loop's body of the statement that holds it.
    pub statement: usize,
    pub is_conditional: bool,
    /// Whether no assignment of this iteration is sure to come before it.
    pub is_exposed: bool,
    /// Whether it goes through a pointer that can lead anywhere.
    pub is_wild: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role<'a> {
    Read,
    Write,
    /// It is read only to be written again, with this operator.
    Accumulate(&'a str, Amount),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Amount {
    Fixed,
    Varying,
    /// A minimum or maximum, beside which other things are noted.
    WithPosition,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Subscript {
    Known(Polynomial),
    Section,
    Unknown,
}

/// The values that a counter takes.
pub struct Range {
    /// That of an inner loop has its line added, as in `j@12`.
    pub name: String,
    pub is_inner: bool,
    pub least: Option<Polynomial>,
    pub greatest: Option<Polynomial>,
}

impl Use<'_, '_> {
    pub fn writes(&self) -> bool {
        self.role != Role::Read
    }

    pub fn reads(&self) -> bool {
        self.role != Role::Write
    }

    /// The array as the source writes it: `s->out` for `s->out[i]`.
    pub fn array(&self, is_fortran: bool) -> String {
        let text = self.expr.quoted();
        let end = text.find(if is_fortran { ['(', '('] } else { ['[', '('] });
        let name = text[..end.unwrap_or(text.len())].trim_matches(['*', '+', '-', ' ']);
        if name.is_empty() {
            written(&self.path[0])
        } else {
            name
        }
        .to_owned()
    }

    /// Without its last subscript: `a[i]` for `a[i][j]`.
    pub fn row(&self, is_fortran: bool) -> String {
        let (text, mut depth) = (self.expr.quoted(), 0);
        let [open, close] = if is_fortran { ['(', ')'] } else { ['[', ']'] };
        let end = text.rfind(|c| {
            depth += i32::from(c == close) - i32::from(c == open);
            c == open && depth == 0
        });
        text[..end.unwrap_or(text.len())].to_owned()
    }
}

impl<'s, 'a> Trace<'s, 'a> {
    pub fn counter(&self) -> &'s str {
        self.subject.counter_name()
    }

    pub fn declaration(&self, name: &str) -> Option<&'s Declaration> {
        self.routine.declaration(name, self.subject.lines.last)
    }

    pub fn range(&self, name: &str) -> Option<&Range> {
        self.ranges.iter().rfind(|range| range.name == name)
    }

    /// Whether the name is the loop's counter or that of an inner loop.
    pub fn moves(&self, name: &str) -> bool {
        name == self.counter() || self.range(name).is_some_and(|range| range.is_inner)
    }

    pub fn varies(&self, expr: &Expr) -> bool {
        self.varies_apart_from(expr, "")
    }

    /// Whether anything but the variable `name` can give it another value in another iteration.
    pub fn varies_apart_from(&self, expr: &Expr, name: &str) -> bool {
        expr.with_parts().into_iter().any(|part| match &part.form {
            _ if self.hides_change(part) => true,
            Form::Place(place) => {
                part.name() != Some(name)
                    && (self.changed.iter()).any(|path| are_related(path, &place.path))
            }
            // What it measures is not among its parts, since its elements are not read.
            Form::Call(function, _) if function == "size" => identifiers(part.text).any(|word| {
                let is_word = |known: &&str| written(known).eq_ignore_ascii_case(word);
                !is_word(&name) && self.replaced.iter().any(is_word)
            }),
            Form::Call(function, _) => !Effect::of(function).is_pure(),
            Form::Assignment(..) | Form::Unread => true,
            Form::Number(_) | Form::Operation(..) | Form::Cast(..) => false,
        })
    }

    pub fn is_real(&self, name: &str) -> bool {
        self.routine.type_of_name(name) == Type::Number(Number::Real)
    }

    pub fn is_accessor(&self, name: &str) -> bool {
        self.changed.contains(&[name.to_owned()][..]) && !self.is_local(name)
    }

    fn is_local(&self, name: &str) -> bool {
        let declared = self.declaration(name);
        declared.is_some_and(|declared| self.subject.lines.has(declared.line))
    }
}

/// The variables that the body assigns to as a whole or declares, and its counters.
pub fn replaced_in<'s>(subject: &'s Loop) -> FxHashSet<&'s str> {
    let statements = super::syntax::statements_in(&subject.body).into_iter();
    let own = statements.filter_map(|statement| match statement {
        Statement::Declare(name, _) => Some(&**name),
        Statement::Loop(inner) => Some(inner.counter_name()),
        _ => None,
    });
    let assigned = targets_in(&subject.body).filter_map(|(target, _)| target.name());
    own.chain(assigned)
        .chain([subject.counter_name()])
        .collect()
}

/// Their paths, and those of all else that the body assigns to.
pub fn changed_in(subject: &Loop) -> FxHashSet<Vec<String>> {
    let names = replaced_in(subject).into_iter();
    let mut changed = FxHashSet::from_iter(names.map(|name| vec![name.to_owned()]));
    changed.extend(
        targets_in(&subject.body).filter_map(|(target, _)| match &target.form {
            Form::Place(place) => Some(place.path.clone()),
            Form::Call(name, _) => Some(vec![name.clone()]),
            _ => None,
        }),
    );
    changed
}

/// What a block assigns to, each with the operator of a compound assignment.
pub fn targets_in<'s, 'a>(
    block: &'s [Statement<'a>],
) -> impl Iterator<Item = (&'s Expr<'a>, Option<&'a str>)> {
    expressions_in(block).filter_map(|expr| match &expr.form {
        Form::Assignment(target, operator, _) => Some((&**target, *operator)),
        _ => None,
    })
}
