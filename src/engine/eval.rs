//! Works out expressions. A value that the report lacks is `Missing`, and so is what depends on it.

use std::rc::Rc;
use std::sync::Arc;

use super::table::Table;
use super::value::{Known, Memo, Missing, Row, Rows, Value};
use crate::advice::Level;
use crate::expr::{Expr, Expression, Field, Function, RunField, Term, Type};
use crate::profile::Metric;
use crate::rule::Grading;

/// Evaluates for one finding, or one candidate for a finding, in one run.
pub struct Evaluator<'a> {
    pub tables: &'a [Table<'a>],
    pub table: &'a Table<'a>,
    pub rows: Rows,
    memo: Memo,
}

macro_rules! typed {
    ($($method:ident: $variant:ident($type:ty)),*) => {$(
        pub fn $method(&self, expr: &Expr, subject: &[Row]) -> Known<$type> {
            match self.value(expr, subject)? {
                Value::$variant(value) => Ok(value),
                _ => unreachable!("types are checked at load"),
            }
        }
    )*};
}

impl<'a> Evaluator<'a> {
    /// Judges the last of `tables`, which are the runs so far.
    pub fn new(tables: &'a [Table<'a>]) -> Self {
        Self::of(tables, tables.last().expect("a profile has a run"))
    }

    fn of(tables: &'a [Table<'a>], table: &'a Table<'a>) -> Self {
        Self {
            tables,
            table,
            rows: Rc::new([]),
            memo: Memo::default(),
        }
    }

    /// An evaluator for each run before this one, as if it were the last.
    pub fn earlier(&self) -> impl Iterator<Item = Self> {
        (1..self.tables.len()).map(|count| Self::new(&self.tables[..count]))
    }

    pub fn about(&self, rows: Rows) -> Self {
        Self {
            rows,
            ..Self::of(self.tables, self.table)
        }
    }

    /// Whether the condition is known to hold for the finding's rows. No condition always holds.
    pub fn holds(&self, condition: Option<&Expression>) -> bool {
        condition.is_none_or(|condition| self.truth(&condition.root, &self.rows) == Ok(true))
    }

    pub fn grade(&self, grading: &Grading) -> Level {
        let reached = grading
            .iter()
            .find(|(_, condition)| self.holds(condition.as_ref()));
        reached.map_or(Level::Low, |&(level, _)| level)
    }

    pub fn amount(&self, expression: Option<&Expression>) -> Option<f64> {
        self.number(&expression?.root, &self.rows).ok()
    }

    pub fn selection(&self, expression: &Expression) -> Known<Rows> {
        self.rows_of(&expression.root, &self.rows)
    }

    typed!(number: Number(f64), text: Text(Arc<str>), truth: Bool(bool), rows_of: Rows(Rows));

    pub fn value(&self, expr: &Expr, subject: &[Row]) -> Known {
        let is_costly = matches!(
            expr.term,
            Term::Call(..) | Term::Family(_) | Term::Matches(..)
        );
        if expr.varies.with_subject || !is_costly {
            return self.compute(expr, subject);
        }
        let memo = if expr.varies.with_finding {
            &self.memo
        } else {
            &self.table.memo
        };
        if let Some(known) = memo.borrow().get(&std::ptr::from_ref(expr)) {
            return known.clone();
        }
        let value = self.compute(expr, subject);
        memo.borrow_mut().insert(expr, value.clone());
        value
    }

    fn compute(&self, expr: &Expr, subject: &[Row]) -> Known {
        let table = self.table;
        Ok(match &expr.term {
            Term::Number(number) => Value::Number(*number),
            Term::Text(text) => Value::Text(text.clone()),
            Term::Bool(truth) => Value::Bool(*truth),
            Term::Metric(metric) => Value::Number(
                table
                    .metric(subject, *metric)
                    .ok_or(Missing(metric.name()))?,
            ),
            Term::Ledger(entry) => Value::Number(self.ledger_entry(*entry)?),
            Term::Field(Field::SerialWait) => Value::Number(self.serial_wait(subject)?),
            Term::Field(Field::UnevenWait) => Value::Number(self.uneven_wait(subject)?),
            Term::Field(field) => table.field(subject, *field, &self.rows)?,
            Term::Body(field) => table.body_field(subject, *field)?,
            Term::RunMetric(metric) => Value::Number(
                table
                    .run
                    .metrics
                    .get(*metric)
                    .ok_or(Missing(metric.name()))?,
            ),
            Term::RunField(field) => self.run_field(*field).ok_or(Missing(
                if expr.varies.with_baseline && table.baseline.is_none() {
                    "baseline"
                } else {
                    field.name()
                },
            ))?,
            Term::Named(named) => self.value(&named.root, subject)?,
            Term::Family(families) => Value::Rows(table.family_rows(families)?),
            Term::Variable(name) => {
                let environment = &table.run.context.environment;
                Value::Text(
                    environment
                        .is_recorded()
                        .then(|| environment.get(name).unwrap_or_default().into())
                        .ok_or(Missing("env"))?,
                )
            }
            Term::PartOfShare(portion, pattern) => {
                Value::Number(table.part_of_share(subject, *portion, pattern)?)
            }
            Term::Flags(purposes) => table.lacking_flags(subject, purposes)?,
            Term::HasFlag(purpose) => table.has_flags(subject, purpose)?,
            Term::Matches(text, pattern) => {
                Value::Bool(pattern.is_match(&self.text(text, subject)?))
            }
            Term::Call(function, arguments) => self.call(*function, arguments, subject)?,
        })
    }

    fn run_field(&self, field: RunField) -> Option<Value> {
        let (run, context) = (self.table.run, &self.table.run.context);
        let text = |text: &str| Value::Text(text.into());
        let against = self.table.baseline.as_ref().map(|it| it.against);
        Some(match field {
            RunField::Pairs => Value::Number(against?.pairs.into()),
            RunField::NoisePercent => Value::Number(against?.noise_percent?),
            RunField::GrewAlike => Value::Bool(against?.grew_alike),
            RunField::Count => Value::Number(self.tables.len() as f64),
            RunField::MostThreadsAtOnce => Value::Number(context.most_threads_at_once?.into()),
            RunField::Label => text(&run.label),
            RunField::Profiler => text(context.profiler?.name()),
            RunField::Program => text(context.program.as_ref()?),
            RunField::ProgramLoss => {
                let lost = context.lost_binaries.iter().find(|lost| lost.is_program);
                text(lost.map_or("", |lost| lost.cause.into()))
            }
            RunField::Cpu => text(context.cpu.as_ref()?),
            RunField::Architecture => text(self.table.architecture()?.name()),
            RunField::IsOneThread => Value::Bool(context.is_one_thread),
            RunField::IsWeakScaling => Value::Bool(context.is_weak_scaling),
            RunField::HasUnknownScaling => Value::Bool(context.has_unknown_scaling),
            RunField::HasOtherInput => Value::Bool(context.has_other_input),
            RunField::ShowsSourceLines => Value::Bool(context.shows_source_lines),
            RunField::HasKernelSamples => Value::Bool(context.has_kernel_samples?),
        })
    }

    fn call(&self, function: Function, arguments: &[Expr], subject: &[Row]) -> Known {
        use Function as F;
        let (first, last) = (&arguments[0], &arguments[arguments.len() - 1]);
        let compare = |holds: fn(&f64, &f64) -> bool| {
            Ok(Value::Bool(holds(
                &self.number(first, subject)?,
                &self.number(last, subject)?,
            )))
        };
        let calculate = |operation: fn(f64, f64) -> f64| {
            let result = operation(self.number(first, subject)?, self.number(last, subject)?);
            if result.is_finite() {
                Ok(Value::Number(result))
            } else {
                Err(Missing("division"))
            }
        };
        match function {
            F::And => self.connect(false, first, last, subject),
            F::Or => self.connect(true, first, last, subject),
            F::Except => match self.truth(first, subject) {
                Ok(false) => Ok(false),
                _ if self.truth(last, subject) == Ok(true) => Ok(false),
                unvetoed => unvetoed,
            }
            .map(Value::Bool),
            F::Not => Ok(Value::Bool(!self.truth(first, subject)?)),
            F::Equal | F::In => self.is_among(arguments, subject).map(Value::Bool),
            F::NotEqual => self
                .is_among(arguments, subject)
                .map(|is_equal| Value::Bool(!is_equal)),
            F::Has => {
                let (words, wanted) = (self.text(first, subject)?, self.text(last, subject)?);
                Ok(Value::Bool(
                    words.split_whitespace().any(|word| word == &*wanted),
                ))
            }
            F::Less => compare(f64::lt),
            F::AtMost => compare(f64::le),
            F::Greater => compare(f64::gt),
            F::AtLeast => compare(f64::ge),
            F::Add if first.kind == Type::Rows => self.union(first, last, subject),
            F::Add if first.kind == Type::Text => Ok(Value::Text(
                [self.text(first, subject)?, self.text(last, subject)?]
                    .concat()
                    .into(),
            )),
            F::Add => calculate(|a, b| a + b),
            F::Subtract => calculate(|a, b| a - b),
            F::Multiply => calculate(|a, b| a * b),
            F::Divide => calculate(|a, b| a / b),
            F::Min => calculate(f64::min),
            F::Max => calculate(f64::max),
            F::Negate => Ok(Value::Number(-self.number(first, subject)?)),
            F::Known => Ok(Value::Bool(self.value(first, subject).is_ok())),
            F::Otherwise => self
                .value(first, subject)
                .or_else(|missing| self.value(last, subject).or(Err(missing))),
            F::If => {
                let chosen = arguments
                    .chunks_exact(2)
                    .find(|case| self.truth(&case[0], subject) == Ok(true));
                self.value(chosen.map_or(last, |case| &case[1]), subject)
            }
            F::Of => self.value(last, &self.rows_of(first, subject)?),
            F::Where => self
                .filter(&self.rows_of(first, subject)?, last)
                .map(Value::Rows),
            F::Sum => self
                .sum(&self.rows_of(first, subject)?, last)
                .map(Value::Number),
            F::Top => {
                let count = self.number(last, subject)? as usize;
                Ok(Value::Rows(
                    self.rows_of(first, subject)?
                        .iter()
                        .take(count)
                        .cloned()
                        .collect(),
                ))
            }
            F::Baseline => self.in_baseline(first, subject),
            F::FirstRun => self.in_run(self.tables.first(), first, subject),
            F::FastestRun => {
                let timed = self
                    .tables
                    .iter()
                    .filter_map(|table| Some((table.run.wall_seconds()?, table)));
                self.in_run(
                    timed
                        .min_by(|a, b| a.0.total_cmp(&b.0))
                        .map(|(_, table)| table),
                    first,
                    subject,
                )
            }
        }
    }

    /// Three-valued `and` and `or`: one side that is `decisive` settles it, whatever the other.
    fn connect(&self, decisive: bool, left: &Expr, right: &Expr, subject: &[Row]) -> Known {
        let left = self.truth(left, subject);
        if left == Ok(decisive) {
            return Ok(Value::Bool(decisive));
        }
        let right = self.truth(right, subject);
        if right == Ok(decisive) {
            right
        } else {
            left.and(right)
        }
        .map(Value::Bool)
    }

    fn is_among(&self, sides: &[Expr], subject: &[Row]) -> Known<bool> {
        let value = self.value(&sides[0], subject)?;
        for side in &sides[1..] {
            let is_equal = match (&value, &side.term) {
                // Lists of quoted names are tried on every row, so they are not copied.
                (Value::Text(a), Term::Text(b)) => a == b,
                _ => match (&value, self.value(side, subject)?) {
                    (Value::Number(a), Value::Number(b)) => *a == b,
                    (Value::Text(a), Value::Text(b)) => *a == b,
                    (Value::Bool(a), Value::Bool(b)) => *a == b,
                    _ => unreachable!("types are checked at load"),
                },
            };
            if is_equal {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn union(&self, left: &Expr, right: &Expr, subject: &[Row]) -> Known {
        match (self.rows_of(left, subject), self.rows_of(right, subject)) {
            (Ok(left), Ok(right)) => Ok(self.table.sorted(left.iter().chain(&*right).cloned())),
            (Ok(known), Err(missing)) | (Err(missing), Ok(known)) => {
                Some(known).filter(|rows| !rows.is_empty()).ok_or(missing)
            }
            (missing, _) => missing,
        }
        .map(Value::Rows)
    }

    /// Unknown when no row is known to qualify, but one might.
    fn filter(&self, rows: &[Row], condition: &Expr) -> Known<Rows> {
        let mut doubt = None;
        let qualifies = |row: &&Row| {
            self.truth(condition, std::slice::from_ref(row))
                .unwrap_or_else(|missing| {
                    doubt.get_or_insert(missing);
                    false
                })
        };
        let kept: Rows = self
            .large_enough(rows, condition)
            .iter()
            .filter(qualifies)
            .cloned()
            .collect();
        doubt.filter(|_| kept.is_empty()).map_or(Ok(kept), Err)
    }

    /// Rows come largest first, so a clause such as `share >= 5` rules out most of them unseen.
    fn large_enough<'r>(&self, rows: &'r [Row], condition: &Expr) -> &'r [Row] {
        // `self_share` is at most `share`, but for the rounding in reports.
        const ROUNDING: f64 = 0.02;
        let bounds = condition
            .clauses()
            .into_iter()
            .filter_map(|clause| match &clause.term {
                Term::Call(Function::AtLeast | Function::Greater, sides)
                    if matches!(
                        sides[0].term,
                        Term::Metric(Metric::Share | Metric::SelfShare)
                    ) && !sides[1].varies.with_subject =>
                {
                    self.number(&sides[1], &[]).ok()
                }
                _ => None,
            });
        let least = bounds.fold(f64::MIN, f64::max) - ROUNDING;
        let count = rows.partition_point(|row| self.table.share(row) >= least);
        // A row without a share counts as 0 there, and must still make the result unknown.
        let has_unknown = || {
            rows.last().is_some_and(|row| {
                self.table
                    .metric(std::slice::from_ref(row), Metric::Share)
                    .is_none()
            })
        };
        if count == 0 && has_unknown() {
            rows
        } else {
            &rows[..count]
        }
    }

    /// Unknown when no row's term is known.
    fn sum(&self, rows: &[Row], term: &Expr) -> Known<f64> {
        let terms = rows
            .iter()
            .map(|row| self.number(term, std::slice::from_ref(row)));
        let add = |sum: Known<f64>, term: Known<f64>| {
            sum.and_then(|sum| Ok(sum + term?)).or(sum).or(term)
        };
        terms.reduce(add).unwrap_or(Ok(0.0))
    }

    fn in_run(&self, other: Option<&'a Table<'a>>, expr: &Expr, subject: &[Row]) -> Known {
        let other = other
            .filter(|_| self.tables.len() > 1)
            .ok_or(Missing("first_run"))?;
        let there = |rows: &[Row], is_needed: bool| {
            let found = other.counterparts(self.table, if is_needed { rows } else { &[] });
            if is_needed && found.is_empty() {
                Err(Missing("first_run"))
            } else {
                Ok(found)
            }
        };
        let evaluator =
            Self::of(self.tables, other).about(there(&self.rows, expr.varies.with_finding)?);
        evaluator.value(expr, &there(subject, expr.varies.with_subject)?)
    }
}
