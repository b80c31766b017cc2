//! The steps of a rule's advice, alone and in groups.

use super::compile::{Compiler, each};
use super::spec::AdviceSpec;
use super::{Examples, Experiment, Prose};
use crate::error::{Error, Result};
use crate::expr::{Expression, Type};
use crate::yaml::Either;

#[derive(Debug)]
pub struct Step {
    pub when: Option<Expression>,
    pub except: Option<Expression>,
    pub content: Content,
}

#[derive(Debug)]
pub enum Content {
    Remedy(Box<Remedy>),
    EachOf(Vec<Step>),
    FirstOf(Vec<Step>),
}

#[derive(Debug)]
pub struct Remedy {
    pub text: Prose,
    /// Absent when the rule does not say.
    pub changes_results: Option<bool>,
    pub how_results_change: Option<String>,
    pub examples: Examples,
    pub experiment: Option<Experiment>,
}

impl Step {
    /// Adds what it advises, until `most` are given. Tells whether that was anything.
    pub(super) fn add_to<'a>(
        &'a self,
        given: &mut Vec<&'a Remedy>,
        most: usize,
        applies: &impl Fn(&Self) -> bool,
    ) -> bool {
        let before = given.len();
        if before >= most || !applies(self) {
            return false;
        }
        match &self.content {
            Content::Remedy(remedy) => given.push(remedy),
            Content::EachOf(steps) => {
                for step in steps {
                    step.add_to(given, most, applies);
                }
            }
            Content::FirstOf(steps) => {
                return steps.iter().any(|step| step.add_to(given, most, applies));
            }
        }
        given.len() > before
    }
}

impl Compiler<'_> {
    pub fn advice(&self, path: &str, specs: &Either<Vec<Either<AdviceSpec>>>) -> Result<Vec<Step>> {
        match specs {
            Either::Short(text) => Ok(vec![self.step(path, &Either::Short(text.clone()), None)?]),
            Either::Full(specs) => each(path, specs, |path, spec| self.step(path, spec, None)),
        }
    }

    /// `results` is what the groups around it say under `changes_results`.
    fn step(&self, path: &str, spec: &Either<AdviceSpec>, results: Option<&str>) -> Result<Step> {
        let (spec, text_path) = match spec {
            Either::Short(text) => (
                &AdviceSpec {
                    text: Some(text.clone()),
                    ..AdviceSpec::default()
                },
                path.to_owned(),
            ),
            Either::Full(spec) => (spec, format!("{path}.text")),
        };
        let results = spec.changes_results.as_deref().or(results);
        let group = |key: &str, specs: &[Either<AdviceSpec>]| {
            let Examples { c, cpp, fortran } = &spec.example;
            if spec.experiment.is_some() || [c, cpp, fortran].iter().any(|it| it.is_some()) {
                let error = Error::new("a group cannot have an `example` or an `experiment`");
                return Err((self.document).at(path, error.advise("move it to one of the steps")));
            }
            let step = |path: &str, spec: &_| self.step(path, spec, results);
            each(&format!("{path}.{key}"), specs, step)
        };
        Ok(Step {
            when: self.optional(&format!("{path}.when"), &spec.when, Type::Condition)?,
            except: self.optional(&format!("{path}.except"), &spec.except, Type::Condition)?,
            content: match (&spec.text, &spec.steps, &spec.first_of) {
                (Some(text), None, None) => {
                    let text = self.prose(&text_path, text)?;
                    Content::Remedy(self.remedy(path, spec, text, results)?.into())
                }
                (None, Some(steps), None) => Content::EachOf(group("steps", steps)?),
                (None, None, Some(steps)) => Content::FirstOf(group("first_of", steps)?),
                _ => {
                    let problem = "a step needs exactly one of `text`, `steps` and `first_of`";
                    return Err(self.document.at(path, Error::new(problem)));
                }
            },
        })
    }

    fn remedy(
        &self,
        path: &str,
        spec: &AdviceSpec,
        text: Prose,
        results: Option<&str>,
    ) -> Result<Remedy> {
        let (changes_results, how_results_change) = match results {
            None => (None, None),
            Some("false" | "False" | "no") => (Some(false), None),
            Some("true" | "True" | "yes") => (Some(true), None),
            Some(how) => (Some(true), Some(how.trim().to_owned())),
        };
        Ok(Remedy {
            text,
            changes_results,
            how_results_change,
            examples: spec.example.clone(),
            experiment: (spec.experiment.as_ref())
                .map(|spec| self.experiment(&format!("{path}.experiment"), spec))
                .transpose()?,
        })
    }
}
