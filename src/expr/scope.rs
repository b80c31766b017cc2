//! What the names in an expression stand for.

use std::sync::Arc;

use super::{BodyField, Entry, Expression, Field, RunField, Term, Type};
use crate::error::Error;
use crate::profile::{Metric, RunMetric};

pub(super) type Meaning = Result<(Term, Type), Error>;

/// The names that an expression can use besides the built-in ones.
#[derive(Debug, Clone, Default)]
pub struct Scope<'a> {
    /// Later names hide earlier ones, and those of `outer`.
    pub names: Vec<(String, Arc<Expression>)>,
    pub outer: &'a [(String, Arc<Expression>)],
    /// A later id hides an earlier one.
    pub families: &'a [String],
    /// What compiler flags can be for. Trusted text is not checked against them.
    pub purposes: &'a [String],
    pub is_trusted: bool,
    /// Whether `functions` includes those that have time only in what they call.
    pub counts_callees: bool,
}

impl Scope<'_> {
    fn all_names(&self) -> impl DoubleEndedIterator<Item = &(String, Arc<Expression>)> {
        self.outer.iter().chain(&self.names)
    }

    pub(super) fn named(&self, name: &str) -> Option<&Arc<Expression>> {
        let found = self.all_names().rfind(|(known, _)| known == name);
        found.map(|(_, expression)| expression)
    }

    /// `is_compared` if the name follows `==`, where it can be text without its quotes.
    pub(super) fn meaning(&self, name: &str, is_compared: bool) -> Meaning {
        // Given names come first, so that a field added later changes no existing rule.
        Ok(if let Some(named) = self.named(name) {
            (Term::Named(named.clone()), named.root.kind)
        } else if name == "functions" && self.counts_callees {
            (Term::Field(Field::AllFunctions), Type::Rows)
        } else if name == "callers" && self.counts_callees {
            (Term::Field(Field::AllCallers), Type::Rows)
        } else if let Some(metric) = Metric::named(name) {
            (Term::Metric(metric), Type::Number)
        } else if let Some(&(field, _, kind, _)) = Field::ALL.iter().find(|field| field.1 == name) {
            (Term::Field(field), kind)
        } else if let Some(&(field, _, kind, _)) = BodyField::ALL.iter().find(|f| f.1 == name) {
            (Term::Body(field), kind)
        } else {
            return Err(self.unknown(name, is_compared));
        })
    }

    fn unknown(&self, name: &str, is_compared: bool) -> Error {
        let known = (Metric::ALL.iter().map(|metric| metric.name()))
            .chain(Field::ALL.iter().map(|field| field.1))
            .chain(BodyField::ALL.iter().map(|field| field.1))
            .chain(self.all_names().map(|(name, _)| name.as_str()));
        let error = Error::unknown("field or name", name, known);
        if run_field(name).is_ok() {
            error.advise(format!("did you mean `run.{name}`?"))
        } else if is_compared {
            error.advise(format!("if it is text, quote it: `'{name}'`"))
        } else {
            error
        }
    }

    /// Hiding one of these is surely a mistake. The list never grows, or stored rules would break.
    pub fn is_reserved(name: &str) -> bool {
        const RESERVED: &str = "run true false rows functions loops share self_share seconds threads count name family source calls paths imbalance";
        RESERVED.split(' ').any(|reserved| reserved == name)
    }
}

pub(super) fn run_field(name: &str) -> Meaning {
    if let Some(metric) = RunMetric::named(name) {
        Ok((Term::RunMetric(metric), Type::Number))
    } else if let Some(&(field, _, kind, _)) = RunField::ALL.iter().find(|field| field.1 == name) {
        Ok((Term::RunField(field), kind))
    } else {
        let metrics = RunMetric::ALL.iter().map(|metric| metric.name());
        let known = metrics.chain(RunField::ALL.iter().map(|field| field.1));
        Err(Error::unknown("field of the run", name, known))
    }
}

pub(super) fn ledger_entry(name: &str) -> Meaning {
    let known = Entry::ALL.iter().map(|entry| entry.1);
    let entry = Entry::ALL.iter().find(|entry| entry.1 == name);
    let entry = entry.ok_or_else(|| Error::unknown("entry of the ledger", name, known))?;
    Ok((Term::Ledger(entry.0), Type::Number))
}
