//! A routine: its statements, and what is declared in and around it.

use rustc_hash::FxHashMap;

use super::macros::Expansion;
use super::names::Names;
use super::syntax::{Expr, Form, Loop, Statement, loops_in};
use super::types::Type;
use crate::source::directive::LineRange;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Value,
    /// An array with memory of its own.
    Array,
    Pointer,
    Reference,
}

#[derive(Debug, Clone)]
pub struct Declaration {
    pub name: String,
    pub line: u32,
    pub storage: Storage,
    /// The type without pointers, extents and qualifiers.
    pub element: String,
    pub kind: Type,
    pub is_function: bool,
    pub is_parameter: bool,
    /// Whether its value ends with the routine.
    pub is_local: bool,
    pub is_restricted: bool,
    pub constant: Option<f64>,
    /// The text of a constant's value.
    pub formula: Option<String>,
}

#[derive(Debug)]
pub struct Routine<'a> {
    pub is_fortran: bool,
    pub is_c: bool,
    /// Not so in Fortran, or in a lambda, which sees those of the function around it.
    pub owns_parameters: bool,
    pub names: &'a Names,
    /// Of the macros that it uses.
    pub expansions: FxHashMap<String, Expansion>,
    /// The branches of `#if` that may not have been compiled, and the lines that include other code.
    pub undecided: Vec<LineRange>,
    /// With those of the scopes around it, the outermost first.
    pub declarations: Vec<Declaration>,
    pub body: Vec<Statement<'a>>,
}

impl<'a> Routine<'a> {
    pub fn declaration(&self, name: &str, line: u32) -> Option<&Declaration> {
        let mut all = self.declarations.iter();
        all.rfind(|declared| declared.name == name && declared.line <= line)
    }

    pub fn has_parameter(&self, name: &str) -> bool {
        (self.declaration(name, 0)).is_some_and(|declared| declared.is_parameter)
    }

    /// If the expression begins with a macro.
    pub fn expansion(&self, expr: &Expr) -> Option<&Expansion> {
        match &expr.form {
            Form::Place(place) => self.expansions.get(&place.path[0]),
            Form::Call(name, _) => self.expansions.get(name),
            _ => None,
        }
    }

    pub fn is_undecided(&self, line: u32) -> bool {
        self.undecided.iter().any(|branch| branch.has(line))
    }

    /// From the outermost inwards.
    pub fn loops_around(&self, lines: LineRange) -> Vec<&Loop<'a>> {
        let mut around: Vec<&Loop> = Vec::new();
        for found in loops_in(&self.body) {
            let is_inside = |outer: &&Loop| outer.lines.covers(found.lines);
            if found.lines.covers(lines) && around.last().is_none_or(is_inside) {
                around.push(found);
            }
        }
        around
    }
}
