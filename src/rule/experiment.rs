//! The change by which `try` measures a step of advice.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Prose;
use super::compile::Compiler;
use crate::error::{Error, Result};
use crate::expr::{self, Expression, Type};
use crate::yaml::{Either, Ordered, Scalar};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "an experiment, with `env` or `flags`"
)]
pub struct ExperimentSpec {
    /// A condition, if the change can stand for the step only in some programs.
    when: Option<String>,
    /// Environment variables for the program. `{{ expression }}` inserts a value.
    #[serde(default)]
    #[schemars(with = "Ordered<Scalar>")]
    env: Ordered<String>,
    /// Purposes of compiler flags, as for `flag('purpose')`.
    flags: Option<Either<Vec<String>>>,
}

#[derive(Debug)]
pub struct Experiment {
    pub when: Option<Expression>,
    pub env: Vec<(String, Prose)>,
    /// The flags that the build lacks.
    pub flags: Option<Expression>,
}

impl Compiler<'_> {
    pub fn experiment(&self, path: &str, spec: &ExperimentSpec) -> Result<Experiment> {
        let purposes = spec.flags.as_ref().map_or(&[][..], Either::as_slice);
        if spec.env.is_empty() && purposes.is_empty() {
            let error = Error::new("this experiment changes nothing");
            return Err(self
                .document
                .at(path, error.advise("give `env` or `flags`")));
        }
        let variable = |(name, value): (&String, &String)| {
            let path = format!("{path}.env.{name}");
            check_name(name).map_err(|error| self.document.at_key(&path, error))?;
            Ok((name.clone(), self.prose(&path, value)?))
        };
        let flags = || {
            let source = format!("flag('{}')", purposes.join("', '"));
            expr::parse(&source, &self.scope, Some(Type::Text))
                .map_err(|mistake| self.document.at(&format!("{path}.flags"), mistake.error))
        };
        Ok(Experiment {
            when: self.optional(&format!("{path}.when"), &spec.when, Type::Condition)?,
            env: spec.env.iter().map(variable).collect::<Result<_>>()?,
            flags: (!purposes.is_empty()).then(flags).transpose()?,
        })
    }
}

fn check_name(name: &str) -> Result<()> {
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_name {
        return Err(Error::new(format!("`{name}` is not a variable's name"))
            .advise("use letters, digits and `_`"));
    }
    #[rustfmt::skip]
    const ENDINGS: [&str; 12] = [
        "PATH", "HOME", "ENV", "PRELOAD", "LIBRARIES", "COMMAND", "AGENT", "SHELL", "STARTUP", "OPT", "OPTS", "_OPTIONS",
    ];
    let upper = name.to_ascii_uppercase();
    if upper.starts_with("LD_") || ENDINGS.iter().any(|ending| upper.ends_with(ending)) {
        return Err(
            Error::new(format!("an experiment cannot set `{name}`")).advise(
                "such a variable can choose which code runs, and a rule runs no code of its own",
            ),
        );
    }
    Ok(())
}
