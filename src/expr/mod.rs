//! The expression language of rules: parsed and type-checked at load, evaluated by the engine.

mod body_field;
mod check;
mod field;
mod lex;
mod mention;
mod parse;
mod pattern;
mod scope;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub use body_field::BodyField;
pub use field::{Entry, Field, Function, RunField};
pub use mention::{Mention, Mentioned, NameTest};
pub use parse::parse;
pub use pattern::{Pattern, WholeNames};
pub use scope::Scope;

use crate::error::Error;
use crate::profile::{Metric, RunMetric};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Number,
    Text,
    Condition,
    Rows,
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number => "a number",
            Self::Text => "text",
            Self::Condition => "a condition",
            Self::Rows => "rows",
        })
    }
}

/// An expression with the text it was parsed from.
#[derive(Debug)]
pub struct Expression {
    pub source: String,
    pub root: Expr,
}

impl Expression {
    pub fn text_of(&self, part: &Expr) -> String {
        self.source[part.span.clone()]
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }
}

#[derive(Debug)]
pub struct Expr {
    pub term: Term,
    pub kind: Type,
    pub span: Range<usize>,
    pub varies: Varies,
    /// With named expressions written out. Both are capped, which bounds the time and stack used.
    size: usize,
    depth: usize,
}

/// What a value depends on besides the run, which tells how long it can be remembered.
#[derive(Debug, Clone, Copy, Default)]
pub struct Varies {
    /// The rows that bare field names refer to; `where`, `sum` and `.` rebind them.
    pub with_subject: bool,
    /// The rows of the finding: `rows`.
    pub with_finding: bool,
    /// The run that this one is compared with.
    pub with_baseline: bool,
}

#[derive(Debug)]
pub enum Term {
    Number(f64),
    Text(Arc<str>),
    Bool(bool),
    Metric(Metric),
    Field(Field),
    Body(BodyField),
    RunMetric(RunMetric),
    RunField(RunField),
    Ledger(Entry),
    /// A name given under `let`.
    Named(Arc<Expression>),
    /// The functions of these families, by index in the catalogue.
    Family(Vec<usize>),
    Variable(&'static str),
    PartOfShare(Portion, Pattern),
    /// The compiler flags that the build lacks for these purposes.
    Flags(Vec<String>),
    HasFlag(String),
    Matches(Box<Expr>, Pattern),
    /// The operator's left side first. Operators are functions with another spelling.
    Call(Function, Vec<Expr>),
}

impl Term {
    pub fn parts(&self) -> &[Expr] {
        match self {
            Self::Named(named) => std::slice::from_ref(&named.root),
            Self::Matches(text, _) => std::slice::from_ref(text),
            Self::Call(_, arguments) => arguments,
            _ => &[],
        }
    }
}

/// What a pattern is matched against, to pick a part of the rows' time.
#[derive(Debug, Clone, Copy)]
pub enum Portion {
    Caller,
    /// The same for the time of the rows' callees too.
    CallerOfAny,
    /// All but the part that is known to come from such a caller.
    OutsideCaller,
    /// The file of any line on a stack.
    CallersPath,
    SourceLine,
    InlinedFile,
}

impl Expr {
    /// The conditions that are joined by `and` at the top.
    pub fn clauses(&self) -> Vec<&Self> {
        match &self.term {
            Term::Call(Function::And, sides) => sides.iter().flat_map(Self::clauses).collect(),
            _ => vec![self],
        }
    }

    /// Whether it is worked out from the ledger, whose percentages are of the wall time.
    pub fn reads_ledger(&self) -> bool {
        matches!(
            self.term,
            Term::Ledger(_) | Term::Field(Field::SerialWait | Field::UnevenWait)
        ) || self.term.parts().iter().any(Self::reads_ledger)
    }

    /// Whether the value can only be text that the rule's author wrote.
    pub fn is_authored(&self) -> bool {
        match &self.term {
            Term::Text(_) => true,
            Term::Named(named) => named.root.is_authored(),
            Term::Call(Function::If | Function::Otherwise | Function::Add, parts) => parts
                .iter()
                .filter(|part| part.kind == Type::Text)
                .all(Self::is_authored),
            _ => false,
        }
    }
}

/// An error, and the part of the expression it is about.
#[derive(Debug)]
pub struct Mistake {
    pub error: Error,
    pub span: Range<usize>,
}

impl Error {
    pub(crate) fn over(self, span: Range<usize>) -> Mistake {
        Mistake { error: self, span }
    }
}
