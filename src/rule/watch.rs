//! What a rule's conditions look at.

use super::{FamilyId, Rule};
use crate::expr::{Expr, Field, Function, Mention, Mentioned, NameTest, Pattern, Portion, Term};
use crate::profile::Metric;
use crate::yaml::Either;

/// What must be there for a gate to pass.
#[derive(Debug)]
pub enum Requirement {
    Nothing,
    /// The rule's data, and the code that its conditions name.
    Implied,
    /// The rule's data, and these functions.
    Functions(Vec<String>),
}

impl Requirement {
    pub fn of(spec: Option<&Either<Vec<String>>>) -> Self {
        let Some(spec) = spec else {
            return Self::Nothing;
        };
        match spec {
            Either::Short(word) if word == "true" || word == "yes" => Self::Implied,
            Either::Short(word) if word == "false" || word == "no" => Self::Nothing,
            _ => Self::Functions(spec.as_slice().to_vec()),
        }
    }
}

impl Rule {
    pub fn is_required(&self) -> bool {
        !matches!(self.required, Requirement::Nothing)
    }

    fn conditions(&self) -> impl Iterator<Item = &Expr> {
        let conditions = [&self.applies, &self.select, &self.also, &self.when]
            .into_iter()
            .flatten();
        conditions.map(|condition| &condition.root)
    }

    fn reads(&self, is_wanted: impl Fn(&Term) -> bool) -> bool {
        self.conditions().any(|condition| condition.has(&is_wanted))
    }

    /// Whether a baseline decides if it fires.
    pub fn compares(&self) -> bool {
        let vetoes = self.vetoes.iter().map(|(_, veto)| &veto.root);
        (self.conditions().chain(vetoes)).any(|condition| condition.varies.with_baseline)
    }

    /// Whether it does so, or a project's rule uses one in its grades or its text.
    pub fn reads_baseline(&self) -> bool {
        self.compares() || self.origin.folder.is_some() && self.origin.document.holds("baseline(")
    }

    /// The functions and paths that its own file names.
    pub fn mentions(&self) -> Vec<Mention<'_>> {
        let selected = self.select.as_ref().map_or(Mentioned::Function, |select| {
            select.root.holds_names_of(Mentioned::Function)
        });
        let definitions = self.definitions.iter().map(|(_, named)| &named.root);
        let expressions = self.conditions().chain(definitions);
        expressions
            .flat_map(|expr| expr.mentions(selected))
            .collect()
    }

    /// Those that must be there. What a rule forbids is absent from a good run, so it is not among them.
    pub fn watched(&self) -> Vec<Mention<'_>> {
        match &self.required {
            Requirement::Functions(names) => Vec::from_iter(names.iter().map(|name| Mention {
                of: Mentioned::Function,
                test: NameTest::Is(name),
                is_full: false,
            })),
            _ if self.implies_code() => {
                let mut mentions = self.mentions();
                let is_selected =
                    |it: &Mention| matches!(it.of, Mentioned::Function | Mentioned::Module);
                mentions.retain(|mention| !(self.forbids() && is_selected(mention)));
                mentions
            }
            _ => Vec::new(),
        }
    }

    /// The functions that need not run, but must exist.
    pub fn forbidden(&self) -> Vec<Mention<'_>> {
        let mut mentions = self.mentions();
        mentions.retain(|it| it.of == Mentioned::Function && self.implies_code() && self.forbids());
        mentions
    }

    /// The families that must match something.
    pub fn watched_families(&self) -> Vec<FamilyId> {
        let conditions = self.conditions().filter(|_| self.implies_code());
        conditions.flat_map(Expr::families).collect()
    }

    /// Whether it selects code that a good run lacks.
    pub fn forbids(&self) -> bool {
        self.reads_callers() || !self.reads(is_measurement)
    }

    /// Whether it fires only on too much time, so that code without samples keeps it.
    pub fn is_budget(&self) -> bool {
        use Metric::{InclusiveSeconds, InclusiveShare, Seconds, Share};
        let is_time = |term: &Term| {
            matches!(
                term,
                Term::Metric(Share | Seconds | InclusiveShare | InclusiveSeconds)
            )
        };
        let has_floor = self.reads(|term| {
            matches!(term, Term::Call(Function::Less | Function::AtMost, sides) if is_time(&sides[0].term))
        });
        self.capped().into_iter().any(is_time) && !has_floor
    }

    /// The callers beneath which a project's rule limits the time, as in `share_from('^src/') > 0`.
    pub fn guarded_callers(&self) -> Vec<(Portion, &Pattern)> {
        let capped = self.capped().into_iter().filter_map(|term| match term {
            Term::PartOfShare(
                portion @ (Portion::Caller | Portion::CallerOfAny | Portion::CallersPath),
                pattern,
            ) if self.origin.folder.is_some() => Some((*portion, pattern)),
            _ => None,
        });
        capped.collect()
    }

    fn capped(&self) -> Vec<&Term> {
        let conditions = [&self.select, &self.also, &self.when].into_iter().flatten();
        conditions.flat_map(|it| capped(&it.root)).collect()
    }

    fn implies_code(&self) -> bool {
        matches!(self.required, Requirement::Implied) && self.origin.folder.is_some()
    }

    pub fn reads_callers(&self) -> bool {
        self.reads(|term| {
            matches!(
                term,
                Term::Field(Field::Callers | Field::AllCallers)
                    | Term::PartOfShare(
                        Portion::Caller | Portion::CallerOfAny | Portion::CallersPath,
                        _
                    )
            )
        })
    }
}

/// The values that make a condition hold, or a row be selected, by being large.
fn capped(expr: &Expr) -> Vec<&Term> {
    use Function as F;
    fn value(expr: &Expr) -> &Term {
        match &expr.term {
            Term::Named(named) => value(&named.root),
            Term::Call(F::Of, sides) => value(&sides[1]),
            term => term,
        }
    }
    match &expr.term {
        Term::Named(named) => capped(&named.root),
        Term::Call(F::Greater | F::AtLeast, sides) => vec![value(&sides[0])],
        Term::Call(F::Less | F::AtMost, sides) => vec![value(&sides[1])],
        Term::Call(F::Except, sides) => capped(&sides[0]),
        Term::Call(F::And | F::Or | F::Where | F::Of, sides) => {
            sides.iter().flat_map(capped).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether it asks more of a row than which one it is.
fn is_measurement(term: &Term) -> bool {
    use Field as F;
    match term {
        Term::Metric(_) | Term::PartOfShare(..) => true,
        Term::Field(field) => !matches!(
            field,
            F::Functions
                | F::AllFunctions
                | F::Rows
                | F::Count
                | F::Name
                | F::FullName
                | F::Module
                | F::Family
                | F::Own
                | F::Path
                | F::File
        ),
        _ => false,
    }
}
