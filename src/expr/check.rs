//! The typing rules, and the limits on an expression's size.

use std::ops::Range;

use super::{Expr, Field, Function, Mistake, RunField, Term, Type, Varies};
use crate::error::Error;

const MAX_SIZE: usize = 10_000;
const MAX_DEPTH: usize = 200;

impl Expr {
    pub(super) fn new(term: Term, kind: Type, span: Range<usize>) -> Result<Self, Mistake> {
        let parts = term.parts();
        let size = 1 + parts.iter().map(|part| part.size).sum::<usize>();
        let depth = 1 + parts.iter().map(|part| part.depth).max().unwrap_or(0);
        if size > MAX_SIZE || depth > MAX_DEPTH {
            let problem = format!(
                "the expression is too large: the limit is {MAX_SIZE} terms, {MAX_DEPTH} deep"
            );
            return Err(Error::new(problem).over(span));
        }
        let with_subject = match &term {
            Term::Field(
                Field::Rows
                | Field::Functions
                | Field::AllFunctions
                | Field::Loops
                | Field::BlockedCalls
                | Field::SlowerLines,
            ) => false,
            Term::Field(_) | Term::Metric(_) | Term::PartOfShare(..) => true,
            Term::Flags(_) | Term::HasFlag(_) | Term::Body(_) => true,
            Term::Call(function, arguments) if function.rebinds_subject() => {
                arguments[0].varies.with_subject
            }
            _ => parts.iter().any(|part| part.varies.with_subject),
        };
        let with_finding = matches!(term, Term::Field(Field::Rows))
            || parts.iter().any(|part| part.varies.with_finding);
        let with_baseline = matches!(
            term,
            Term::Call(Function::Baseline, _)
                | Term::Field(Field::SlowerLines)
                | Term::RunField(RunField::NoisePercent | RunField::Pairs | RunField::GrewAlike)
        ) || parts.iter().any(|part| part.varies.with_baseline);
        let varies = Varies {
            with_baseline,
            with_subject,
            with_finding,
        };
        Ok(Self {
            term,
            kind,
            span,
            varies,
            size,
            depth,
        })
    }

    pub(super) fn require(&self, expected: Type) -> Result<(), Mistake> {
        if self.kind == expected {
            return Ok(());
        }
        let help = match (expected, self.kind) {
            (Type::Condition, Type::Number) => Some("compare it, as in `share >= 5`"),
            (Type::Condition | Type::Number, Type::Rows) => {
                Some("take a field of the rows, as in `(...).share` or `.count`")
            }
            (Type::Condition, Type::Text) => Some("compare it with `==` or `matches`"),
            (Type::Rows, Type::Condition) => Some("pick rows by it, as in `functions where ...`"),
            _ => None,
        };
        let error = Error::new(format!("expected {expected}, but this is {}", self.kind));
        Err(error
            .with_help(help.map(str::to_owned))
            .over(self.span.clone()))
    }
}

pub fn call(
    function: Function,
    arguments: Vec<Expr>,
    span: Range<usize>,
    families: &[String],
) -> Result<Expr, Mistake> {
    use Function as F;
    use Type::{Condition, Number, Rows, Text};
    let (first, last) = (arguments[0].kind, arguments[arguments.len() - 1].kind);
    let (parameters, result) = match function {
        F::Where => (vec![Rows, Condition], Rows),
        F::Except if first == Rows => {
            let error = Error::new("`except` joins two conditions, but this is rows");
            let help = "to leave rows out, write `ROWS where CONDITION except CONDITION`";
            return Err(error.advise(help).over(arguments[0].span.clone()));
        }
        F::Except | F::Or | F::And => (vec![Condition; 2], Condition),
        F::Not => (vec![Condition], Condition),
        F::Equal | F::NotEqual | F::In => {
            check_choices(&arguments, families)?;
            (
                vec![if first == Rows { Number } else { first }; arguments.len()],
                Condition,
            )
        }
        F::Has => {
            check_choices(&arguments, families)?;
            (vec![Text; 2], Condition)
        }
        F::Less | F::AtMost | F::Greater | F::AtLeast => (vec![Number; 2], Condition),
        F::Otherwise => (vec![first; 2], first),
        F::Add if matches!(first, Rows | Text) => (vec![first; 2], first),
        F::Add | F::Subtract | F::Multiply | F::Divide | F::Min | F::Max => {
            (vec![Number; 2], Number)
        }
        F::Negate => (vec![Number], Number),
        F::Of => (vec![Rows, last], last),
        F::If => (
            [
                [Condition, last].repeat((arguments.len() / 2).max(1)),
                vec![last],
            ]
            .concat(),
            last,
        ),
        F::Known => (vec![first], Condition),
        F::Sum => (vec![Rows, Number], Number),
        F::Top => (vec![Rows, Number], Rows),
        F::FirstRun | F::FastestRun | F::Baseline if first == Rows => {
            let error = Error::new("rows cannot be taken out of another run");
            return Err(error
                .advise("take a field of them inside the call")
                .over(span));
        }
        F::Baseline if arguments[0].reads_ledger() => {
            let error = Error::new("a baseline does not keep the ledger");
            return Err(error.advise("compare the `seconds` of the rows").over(span));
        }
        F::FirstRun | F::FastestRun | F::Baseline => (vec![first], first),
    };
    if parameters.len() != arguments.len() {
        let problem = format!(
            "expected {} arguments, but there are {}",
            parameters.len(),
            arguments.len()
        );
        return Err(Error::new(problem).over(span));
    }
    for (argument, parameter) in arguments.iter().zip(parameters) {
        argument.require(parameter)?;
    }
    Expr::new(Term::Call(function, arguments), result, span)
}

/// `compiler == 'gnu'` could never hold.
fn check_choices(sides: &[Expr], families: &[String]) -> Result<(), Mistake> {
    let Some(choices) = choices_of(&sides[0], families) else {
        return Ok(());
    };
    for side in &sides[1..] {
        if let Term::Text(text) = &side.term
            && !choices.contains(&&**text)
        {
            return Err(Error::unknown("value", text, choices).over(side.span.clone()));
        }
    }
    Ok(())
}

fn choices_of<'a>(expr: &Expr, families: &'a [String]) -> Option<Vec<&'a str>> {
    match &expr.term {
        Term::Field(Field::Family) => {
            Some(families.iter().map(String::as_str).chain([""]).collect())
        }
        Term::Field(field) => field.choices(),
        Term::Body(field) => field.choices(),
        Term::RunField(field) => field.choices(),
        Term::Call(Function::Of, sides) => choices_of(&sides[1], families),
        _ => None,
    }
}
