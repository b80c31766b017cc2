//! The types of what a routine names.

use rustc_hash::FxHashSet;

use super::calls::Effect;
use super::names::MAX_ALIASES;
use super::routine::Routine;
use super::syntax::{Expr, Form, Place, written};
use super::types::{Number, Type};
use crate::source::directive::identifiers;

/// Aliases can lead round in a circle.
const MAX_LEVELS: usize = 16;

impl Routine<'_> {
    /// Of a plain variable, resolved.
    pub fn type_of_name(&self, name: &str) -> Type {
        let all = self.candidates(name, None).into_iter();
        let all = all.map(|kind| self.names.resolved(&kind));
        all.reduce(Type::or).unwrap_or(Type::Unknown)
    }

    /// Resolved. In Fortran, that of one element. It is unknown if any subscript on the way may be overloaded, or be a call.
    pub fn type_of_place(&self, place: &Place) -> Type {
        let mut whole = None;
        for (level, name) in place.path.iter().enumerate() {
            let count = place.levels.iter().filter(|&&own| own == level).count();
            let all = self.candidates(name, whole.as_ref()).into_iter();
            whole = all.map(|kind| self.element(&kind, count)).reduce(Type::or);
            if matches!(whole, None | Some(Type::Unknown)) {
                break;
            }
        }
        whole.unwrap_or(Type::Unknown)
    }

    /// What `auto` makes of it.
    pub fn type_of(&self, expr: &Expr) -> Type {
        let is_pointer = |kind: &Type| kind.element().is_some();
        let of_operands = |parts: &[Expr]| {
            let kinds = Vec::from_iter(parts.iter().map(|part| self.type_of(part)));
            match kinds.iter().find(|kind| is_pointer(kind)) {
                Some(pointer) if parts.len() == 2 && !kinds.iter().all(is_pointer) => {
                    pointer.clone()
                }
                _ => (kinds.into_iter().map(promoted).reduce(Type::or)).unwrap_or(Type::INTEGER),
            }
        };
        match &expr.form {
            Form::Number(_) if expr.text.contains(['.', 'e']) => Type::Number(Number::Real),
            Form::Number(_) => Type::INTEGER,
            Form::Place(place) => self.type_of_place(place),
            Form::Cast(kind, _) => self.names.resolved(kind),
            Form::Call(name, _) if name == "size" => Type::Number(Number::Long),
            Form::Call(name, parts) if Effect::of(name).is_pure() => of_operands(parts),
            Form::Operation("&", parts) if parts.len() == 1 => {
                // A chain of `auto` could nest types without end.
                let target = self.type_of(&parts[0]);
                let is_deep = target.element().is_some_and(is_pointer);
                Type::Pointer(Box::new(if is_deep { Type::Unknown } else { target }))
            }
            Form::Operation("?", parts) => of_operands(parts.get(1..).unwrap_or_default()),
            Form::Operation(_, parts) => of_operands(parts),
            Form::Call(..) | Form::Assignment(..) | Form::Unread => Type::Unknown,
        }
    }

    /// For each array or pointer along the path, whether it is a pointer. The list ends where a type is unknown.
    pub fn pointers_along(&self, path: &[String]) -> Vec<bool> {
        let (mut levels, mut whole) = (Vec::new(), None);
        for name in path {
            let all = self.candidates(name, whole.as_ref()).into_iter();
            let all = all.map(|kind| self.names.resolved(&kind));
            let mut kind = all.reduce(Type::or).unwrap_or(Type::Unknown);
            while let Some(element) = kind.element().filter(|_| levels.len() < MAX_LEVELS) {
                levels.push(matches!(kind, Type::Pointer(_)));
                kind = self.names.resolved(element);
            }
            if kind == Type::Unknown {
                break;
            }
            whole = Some(kind);
        }
        levels
    }

    /// Whether the name is a constant that is made of positive whole numbers, with nothing taken away.
    pub fn is_positive_constant(&self, name: &str) -> bool {
        let (mut pending, mut seen) = (vec![name], FxHashSet::default());
        while let Some(word) = pending.pop() {
            if seen.len() > MAX_ALIASES {
                return false;
            } else if word.starts_with(|c: char| c.is_ascii_digit()) {
                if word.starts_with('0') {
                    return false;
                }
            } else if seen.insert(word) {
                let formulas = match self.declaration(word, u32::MAX) {
                    Some(declared) => declared.formula.as_deref().map(|formula| vec![formula]),
                    None => self.names.formulas_of(word),
                };
                let only_grows = |formula: &&str| {
                    let is_allowed = |c: char| c.is_alphanumeric() || "_ \t()+*".contains(c);
                    !formula.trim().is_empty() && formula.replace("<<", "").chars().all(is_allowed)
                };
                match formulas.filter(|all| all.iter().all(only_grows)) {
                    Some(all) => pending.extend(all.into_iter().flat_map(identifiers)),
                    None => return false,
                }
            }
        }
        true
    }

    /// Whether its declaration or its `#define` was found.
    pub fn knows(&self, name: &str) -> bool {
        self.declaration(name, u32::MAX).is_some()
            || self.names.macros.has(name)
            || !self.names.globals(name).is_empty()
    }

    /// Of a variable, or of a member of `whole`.
    fn candidates(&self, name: &str, whole: Option<&Type>) -> Vec<Type> {
        let declared = self.declaration(name, u32::MAX);
        let owner = match (whole, declared) {
            (None, Some(declared)) => return vec![declared.kind.clone()],
            // The position in a loop over a range.
            (None, _) if written(name) != name => return vec![Type::Number(Number::Long)],
            (Some(Type::Named(owner)), _) => Some(&**owner),
            _ => None,
        };
        // Only C++ names members without their structure.
        let found = if whole.is_none() && (self.is_fortran || self.is_c) {
            self.names.globals(name)
        } else {
            self.names.types_of(unqualified(name), owner)
        };
        // Fortran types what is not declared, and a name in capitals comes from a standard header or from `-D`.
        let is_implicit = self.is_fortran || !name.contains(char::is_lowercase);
        let is_number = self.names.macros.has(name) || self.names.is_complete && is_implicit;
        if found.is_empty() && whole.is_none() && is_number {
            return vec![Type::INTEGER];
        }
        found.into_iter().cloned().collect()
    }

    /// What is left after `count` subscripts.
    fn element(&self, kind: &Type, count: usize) -> Type {
        let kind = self.names.resolved(kind);
        let count = if self.is_fortran {
            usize::from(count > 0 || kind.element().is_some())
        } else {
            count
        };
        let inner = |kind: Type, _| Some(self.names.resolved(kind.element()?));
        (0..count).try_fold(kind, inner).unwrap_or(Type::Unknown)
    }
}

/// Arithmetic on small integers is done in `int`, and that on structures is overloaded.
fn promoted(kind: Type) -> Type {
    match kind {
        Type::Number(Number::Narrow) => Type::INTEGER,
        Type::Number(_) => kind,
        _ => Type::Unknown,
    }
}

fn unqualified(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}
