//! Works out which element an expression means, through the body's own variables and pointers.

use super::calls::Effect;
use super::polynomial::Polynomial;
use super::routine::Storage;
use super::syntax::{ARROW, Expr, Form, SECTION};
use super::trace::{Range, Subscript};
use super::types::{Number, Type};
use super::walk::{Pointee, Walk};

impl<'a> Walk<'_, 'a> {
    /// In terms of the counters and of what does not change in the loop.
    pub fn value(&mut self, expr: &Expr<'a>) -> Option<Polynomial> {
        if let Some(known) = expr.name().and_then(|name| self.state.values.get(name)) {
            return Some(known.clone());
        }
        let value = match &expr.form {
            Form::Number(_) => Polynomial::number(expr.integer()?),
            Form::Operation(ARROW, _) => Polynomial::default(),
            Form::Cast(kind, value) if self.trace.varies(value) => {
                self.converted(value, &self.trace.routine.names.resolved(kind))?
            }
            Form::Cast(_, value) if self.is_whole(value) => self.value(value)?,
            // With a fraction in it, two iterations can give one subscript.
            Form::Place(_) if !self.is_whole(expr) => return None,
            _ if self.is_list(expr) => return None,
            Form::Operation(operator @ ("+" | "-" | "*"), parts) => {
                let mut values = parts.iter().map(|part| self.value(part));
                let (first, second) = (values.next()??, values.next());
                match (*operator, second) {
                    ("-", None) => Polynomial::default().minus(&first),
                    ("+", None) => first,
                    ("+", Some(second)) => first.plus(&second?),
                    ("-", Some(second)) => first.minus(&second?),
                    ("*", Some(second)) => self.product(first, second?)?,
                    _ => return None,
                }
            }
            Form::Call(name, arguments) if self.may_work_out_index(name, arguments) => {
                self.unknown_position(expr)
            }
            _ if self.trace.varies(expr) => return None,
            _ => {
                let constant = (expr.name()).and_then(|n| self.trace.declaration(n)?.constant);
                let text = || expr.text.split_whitespace().collect::<String>();
                match constant.and_then(|c| expr.with_form(Form::Number(c)).integer()) {
                    Some(constant) => Polynomial::number(constant),
                    None => Polynomial::name(&expr.name().map_or_else(text, str::to_owned)),
                }
            }
        };
        Some(value).filter(Polynomial::is_small)
    }

    /// As `IDX(i, j)` does, which is no sign that two iterations meet.
    fn may_work_out_index(&mut self, name: &str, arguments: &[Expr<'a>]) -> bool {
        Effect::of(name) == Effect::Unknown
            && (arguments.len() > 1 || self.trace.routine.names.macros.has(name))
            && arguments.iter().all(|part| self.value(part).is_some())
    }

    /// It moves like the counter of an inner loop whose ends are not known.
    fn unknown_position(&mut self, call: &Expr) -> Polynomial {
        if self.trace.range(call.text).is_none() {
            self.trace.ranges.push(Range {
                name: call.text.to_owned(),
                is_inner: true,
                least: None,
                greatest: None,
            });
        }
        Polynomial::name(call.text)
    }

    /// Its value as one of the type `kind`, unless that gives different iterations the same.
    pub fn converted(&mut self, expr: &Expr<'a>, kind: &Type) -> Option<Polynomial> {
        let value = self.value(expr)?;
        if !value.names().any(|name| self.trace.moves(name)) {
            return Some(value);
        }
        let is_long = |part: &&Expr| {
            part.place().is_some() && self.trace.routine.type_of(part) == Type::Number(Number::Long)
        };
        let may_narrow = match kind {
            Type::Number(Number::Narrow | Number::Real | Number::Complex) => return None,
            Type::Number(Number::Unsigned) => expr.with_parts().iter().any(is_long),
            _ => *kind == Type::Unknown,
        };
        self.trace.may_narrow |= may_narrow;
        Some(value)
    }

    fn is_whole(&self, expr: &Expr) -> bool {
        self.trace.routine.type_of(expr) != Type::Number(Number::Real)
    }

    /// In Fortran a subscript can be an array, and then picks several elements.
    fn is_list(&self, expr: &Expr) -> bool {
        let routine = self.trace.routine;
        let is_section = |part: &&Expr| matches!(part.form, Form::Operation(SECTION, _));
        routine.is_fortran
            && (matches!(expr.form, Form::Operation(",", _))
                || expr.parts().iter().any(is_section)
                || (expr.name()).is_some_and(|name| routine.type_of_name(name).element().is_some()))
    }

    /// A row's length such as `n + 2` stays one factor, so that subscripts can be divided by it.
    fn product(&mut self, a: Polynomial, b: Polynomial) -> Option<Polynomial> {
        const MAX_NAME_BYTES: usize = 1000;
        if a.constant().is_some() || b.constant().is_some() {
            return a.times(&b);
        }
        let [a, b] = [a, b].map(|factor| {
            let has_counter = factor.names().any(|name| self.trace.range(name).is_some());
            if has_counter || factor.term_count() < 2 {
                return Some(factor);
            }
            let name = Some(format!("{factor:?}")).filter(|name| name.len() < MAX_NAME_BYTES)?;
            self.trace.sums.insert(name.clone(), factor);
            Some(Polynomial::name(&name))
        });
        a?.times(&b?)
    }

    fn subscript(&mut self, expr: &Expr<'a>) -> Subscript {
        match &expr.form {
            Form::Operation(SECTION, _) if self.trace.varies(expr) => Subscript::Unknown,
            Form::Operation(SECTION, _) => Subscript::Section,
            _ => (self.value(expr)).map_or(Subscript::Unknown, Subscript::Known),
        }
    }

    /// What the local variable `name` leads to, if it begins as `value`.
    pub fn pointee(&mut self, name: &str, value: &Expr<'a>) -> Option<Pointee> {
        let zero = Subscript::Known(Polynomial::default());
        let (place, offset) = match &value.form {
            Form::Operation("+", sides) if sides.len() == 2 => {
                let inner = self.pointee(name, &sides[0])?;
                let offset = sum(&inner.offset, &self.subscript(&sides[1]));
                return Some(Pointee { offset, ..inner });
            }
            Form::Operation("&", parts) if parts.len() == 1 => (&parts[0], None),
            _ => (value, Some(zero)),
        };
        place.place()?;
        let (path, mut subscripts, is_wild) = self.located(place)?;
        let offset = offset.or_else(|| subscripts.pop())?;
        let declared = self.trace.routine.declaration(name, value.line);
        let is_reference = declared.is_some_and(|known| known.storage == Storage::Reference);
        let offset = match self.assigned.get(name).filter(|_| !is_reference) {
            _ if is_wild => return None,
            None => offset,
            Some(true) => Subscript::Unknown,
            Some(false) => return None,
        };
        Some(Pointee {
            path,
            subscripts,
            offset,
        })
    }

    /// The path and subscripts of what outlives an iteration and is no plain variable, and whether it can be anywhere.
    pub fn in_memory(&mut self, expr: &Expr<'a>) -> Option<(Vec<String>, Vec<Subscript>, bool)> {
        let Some(place) = expr.place() else {
            return self.located(expr);
        };
        let root = &place.path[0];
        let declared = self.trace.routine.declaration(root, expr.line);
        let storage = declared.map(|declared| declared.storage);
        let is_variable = if self.state.locals.contains_key(root) {
            let pointers = self.trace.routine.pointers_along(&place.path);
            let is_own = (0..place.subscripts.len()).all(|at| pointers.get(at) != Some(&true));
            storage == Some(Storage::Array) && is_own
                || place.subscripts.is_empty() && storage != Some(Storage::Reference)
        } else {
            // A module's array is known by the elements that the loop assigns to.
            let has_elements = self.trace.routine.is_fortran
                && self.trace.changed.contains(&place.path)
                && !self.trace.replaced.contains(&**root);
            expr.name().is_some()
                && storage != Some(Storage::Array)
                && !has_elements
                && !self.may_be_element(root)
        };
        (!is_variable).then(|| self.located(expr))?
    }

    /// A number that is passed by reference, or a pointer of Fortran, can stand for an element that the loop writes.
    fn may_be_element(&self, name: &str) -> bool {
        let routine = self.trace.routine;
        let is_alias = match routine.type_of_name(name) {
            Type::Pointer(_) => routine.is_fortran,
            Type::Number(_) => (self.trace.declaration(name))
                .is_some_and(|d| !d.is_local && d.storage == Storage::Reference),
            _ => false,
        };
        is_alias && !self.trace.replaced.contains(name)
    }

    fn located(&mut self, expr: &Expr<'a>) -> Option<(Vec<String>, Vec<Subscript>, bool)> {
        let (path, written) = match &expr.form {
            Form::Place(place) => (place.path.clone(), &place.subscripts),
            Form::Call(accessor, arguments) => (vec![accessor.clone()], arguments),
            _ => return None,
        };
        let mut own = Vec::from_iter(written.iter().map(|part| self.subscript(part)));
        // A Fortran array that no declaration shows is read as a call.
        if self.trace.routine.is_fortran && expr.place().is_none() {
            own.reverse();
        }
        let (root, mut is_wild) = (&path[0], false);
        let (path, mut subscripts) = match self.state.locals.get(root) {
            Some(Some(pointee)) => {
                match own.first_mut() {
                    Some(first) => *first = sum(first, &pointee.offset),
                    None => is_wild = pointee.offset != Subscript::Known(Polynomial::default()),
                }
                let path = [&pointee.path, &path[1..]].concat();
                (path, pointee.subscripts.clone())
            }
            local => {
                is_wild = local.is_some() || self.assigned.contains_key(&**root);
                is_wild &= !written.is_empty() || local.is_some() || path.len() > 1;
                (path, Vec::new())
            }
        };
        // A subscript can add to a map, and the elements of `vector<bool>` share their words.
        let declared = self.trace.routine.declaration(&path[0], expr.line);
        let is_entangled = |kind: &&str| declared.is_some_and(|d| d.element.contains(kind));
        is_wild |= ["map<", "vector<bool", "bitset<"].iter().any(is_entangled);
        // Two iterations can load the same pointer from different places.
        for (subscript, written) in own.into_iter().zip(written) {
            let moves = |earlier: &Subscript| match earlier {
                Subscript::Known(value) => value.names().any(|name| self.trace.moves(name)),
                _ => true,
            };
            is_wild |=
                matches!(written.form, Form::Operation(ARROW, _)) && subscripts.iter().any(moves);
            subscripts.push(subscript);
        }
        Some((path, subscripts, is_wild))
    }
}

fn sum(a: &Subscript, b: &Subscript) -> Subscript {
    match (a, b) {
        (Subscript::Known(a), Subscript::Known(b)) => Subscript::Known(a.plus(b)),
        _ => Subscript::Unknown,
    }
}
