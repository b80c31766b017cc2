//! Compiles the expressions and prose in a YAML file. Every mistake is an error that underlines its spot.

use std::sync::Arc;

use super::spec::{GradingSpec, LedgerSpec, LocateSpec, RuleSpec};
use super::{Grading, LedgerTerms, LocateStep, Presentation, Prose};
use crate::error::{Error, Result};
use crate::expr::{self, Expression, Mistake, Pattern, Scope, Type};
use crate::level::Level;
use crate::profile::Metric;
use crate::yaml::{Document, Either, Ordered};

/// Compiles the expressions of one document.
pub struct Compiler<'a> {
    pub document: &'a Document,
    pub scope: Scope<'a>,
    /// Whether there are rows for bare field names to refer to.
    pub has_subject: bool,
}

/// Compiles each item of the list at `path`.
pub fn each<S, T>(
    path: &str,
    items: &[S],
    compile: impl Fn(&str, &S) -> Result<T>,
) -> Result<Vec<T>> {
    items
        .iter()
        .enumerate()
        .map(|(index, item)| compile(&format!("{path}.{index}"), item))
        .collect()
}

impl<'a> Compiler<'a> {
    pub fn new(document: &'a Document, scope: Scope<'a>) -> Self {
        let scope = Scope {
            is_trusted: document.is_trusted,
            ..scope
        };
        Self {
            document,
            scope,
            has_subject: true,
        }
    }

    pub fn in_document(&self, document: &'a Document, families: &'a [String]) -> Self {
        let scope = Scope {
            families,
            ..self.scope.clone()
        };
        Self {
            has_subject: self.has_subject,
            ..Self::new(document, scope)
        }
    }

    pub fn define_all(&mut self, definitions: &Ordered<String>) -> Result<()> {
        definitions.iter().try_for_each(|(name, source)| {
            self.define(&format!("let.{name}"), name, source, None)
                .map(drop)
        })
    }

    /// Each can hide a name that is there, and use that name in its own expression.
    pub fn redefine_all(&mut self, definitions: &Ordered<String>) -> Result<()> {
        for (name, source) in definitions.iter() {
            let expression = self.expression(&format!("let.{name}"), source, None)?;
            self.scope.names.push((name.clone(), Arc::new(expression)));
        }
        Ok(())
    }

    pub fn define(
        &mut self,
        path: &str,
        name: &str,
        source: &str,
        kind: Option<Type>,
    ) -> Result<Arc<Expression>> {
        let is_name = !name.starts_with(|c: char| c.is_ascii_digit())
            && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        if !is_name
            || Scope::is_reserved(name)
            || self.scope.names.iter().any(|(known, _)| known == name)
        {
            let error = Error::new(format!("`{name}` cannot be used as a name"));
            let help =
                "use letters, digits and `_`, in a name that no field, threshold or `let` has";
            return Err(self.document.at_key(path, error.advise(help)));
        }
        let expression = Arc::new(self.expression(path, source, kind)?);
        self.scope.names.push((name.to_owned(), expression.clone()));
        Ok(expression)
    }

    fn expression(&self, path: &str, source: &str, kind: Option<Type>) -> Result<Expression> {
        let expression = expr::parse(source, &self.scope, kind)
            .map_err(|mistake| self.underline(path, source, mistake))?;
        self.check_subject(path, &expression)?;
        Ok(expression)
    }

    pub fn optional(
        &self,
        path: &str,
        source: &Option<String>,
        kind: Type,
    ) -> Result<Option<Expression>> {
        source
            .as_ref()
            .map(|source| self.expression(path, source, Some(kind)))
            .transpose()
    }

    pub fn vetoes(&self, specs: &Ordered<String>) -> Result<Vec<(String, Expression)>> {
        let vetoes = specs.iter().map(|(reason, condition)| {
            let path = format!("except.{reason}");
            let condition = self.expression(&path, condition, Some(Type::Condition))?;
            Ok((reason.to_owned(), condition))
        });
        vetoes.collect()
    }

    pub fn presentation(&self, spec: &RuleSpec) -> Result<Presentation> {
        let own_rows = Vec::from_iter(self.has_subject.then(|| Either::Short("rows".into())));
        let steps = spec.locate.as_ref().unwrap_or(&own_rows);
        Ok(Presentation {
            steps: self.advice("advice", &spec.advice)?,
            max_steps: spec.max_steps,
            evidence: self.optional("evidence", &spec.evidence, Type::Rows)?,
            columns: each("columns", &spec.columns, |path, name| {
                self.metric(path, name)
            })?,
            thread_bars: self.optional("thread_bars", &spec.thread_bars, Type::Rows)?,
            rank_bars: self.optional("rank_bars", &spec.rank_bars, Type::Rows)?,
            limit: spec.limit.clone(),
            locate: each("locate", steps, |path, step| self.locate_step(path, step))?,
            seen: self.optional_prose("seen", &spec.seen)?,
            why: self.optional_prose("why", &spec.why)?,
            unless: self.optional_prose("unless", &spec.unless)?,
            verify: self.optional_prose("verify", &spec.verify)?,
        })
    }

    pub fn ledger(&self, spec: &LedgerSpec) -> Result<LedgerTerms> {
        let term = |key: &str, source: &str, kind| {
            let path = format!("ledger.{key}");
            let term = self.expression(&path, source, Some(kind))?;
            if term.root.reads_ledger() {
                return Err(self.document.at(
                    &path,
                    Error::new("the ledger cannot be worked out from itself"),
                ));
            }
            Ok(term)
        };
        Ok(LedgerTerms {
            threads: term("threads", &spec.threads, Type::Number)?,
            work: term("work", &spec.work, Type::Rows)?,
            serial: term("serial", &spec.serial, Type::Rows)?,
            phases: term("phases", &spec.phases, Type::Rows)?,
            waits: term("waits", &spec.waits, Type::Rows)?,
            has_long_waits: term("has_long_waits", &spec.has_long_waits, Type::Condition)?,
            overhead: term("overhead", &spec.overhead, Type::Rows)?,
            messages: term("messages", &spec.messages, Type::Rows)?,
            stalls: term(
                "stalls",
                spec.stalls.as_deref().unwrap_or("blocked_calls"),
                Type::Rows,
            )?,
        })
    }

    pub fn prose(&self, path: &str, source: &str) -> Result<Prose> {
        let prose = Prose::parse(source, &self.scope)
            .map_err(|mistake| self.underline(path, source, mistake))?;
        prose
            .expressions()
            .try_for_each(|expression| self.check_subject(path, expression))?;
        Ok(prose)
    }

    fn optional_prose(&self, path: &str, source: &Option<String>) -> Result<Option<Prose>> {
        source
            .as_ref()
            .map(|source| self.prose(path, source))
            .transpose()
    }

    fn underline(&self, path: &str, source: &str, mistake: Mistake) -> Error {
        self.document
            .inside(path, source, mistake.span, mistake.error)
    }

    fn check_subject(&self, path: &str, expression: &Expression) -> Result<()> {
        let varies = expression.root.varies;
        if self.has_subject || !(varies.with_subject || varies.with_finding) {
            return Ok(());
        }
        let error = Error::new(format!(
            "`{}` is about rows, but none are selected here",
            expression.text_of(&expression.root)
        ));
        Err(self.document.at(
            path,
            error
                .advise("say which rows, as in `select: functions where ...` or `functions.share`"),
        ))
    }

    pub fn grading(&self, path: &str, spec: &GradingSpec) -> Result<Grading> {
        let names = &["high", "medium", "low", "info"][..if path == "confidence" { 3 } else { 4 }];
        let level = |name: &str| {
            let level = Level::named(name).filter(|_| names.contains(&name));
            level.ok_or_else(|| Error::unknown("level", name, names.iter().copied()))
        };
        let conditions = match spec {
            Either::Short(name) => {
                return Ok(vec![(
                    level(name).map_err(|error| self.document.at(path, error))?,
                    None,
                )]);
            }
            Either::Full(conditions) => conditions,
        };
        let mut grading = Grading::new();
        for (name, condition) in conditions.iter() {
            let path = format!("{path}.{name}");
            let level = level(name).map_err(|error| self.document.at_key(&path, error))?;
            grading.push((
                level,
                Some(self.expression(&path, condition, Some(Type::Condition))?),
            ));
        }
        grading.sort_by_key(|(level, _)| std::cmp::Reverse(*level));
        Ok(grading)
    }

    fn metric(&self, path: &str, name: &str) -> Result<Metric> {
        let unknown = || {
            Error::unknown(
                "metric",
                name,
                Metric::ALL.iter().map(|metric| metric.name()),
            )
        };
        Metric::named(name).ok_or_else(|| self.document.at(path, unknown()))
    }

    fn locate_step(&self, path: &str, spec: &Either<LocateSpec>) -> Result<LocateStep> {
        let (spec, rows_path) = match spec {
            Either::Short(at) => (
                &LocateSpec {
                    at: at.clone(),
                    ..LocateSpec::default()
                },
                path.to_owned(),
            ),
            Either::Full(spec) => (spec, format!("{path}.at")),
        };
        let lines = spec
            .lines
            .as_ref()
            .map(|lines| Pattern::new(lines, self.document.is_trusted))
            .transpose();
        Ok(LocateStep {
            at: self.expression(&rows_path, &spec.at, Some(Type::Rows))?,
            lines: lines.map_err(|error| self.document.at(&format!("{path}.lines"), error))?,
            construct: spec.omp,
            sites: spec.sites,
            extent: spec.extent,
            is_candidate: spec.candidate,
            is_additional: spec.also,
        })
    }
}
