//! What the writers of rules need: lists, pages, tests, schemas and files to start from.

mod baseline;
mod case;
mod check;
mod overview;
mod page;
mod reference;
mod trace;

use serde::Serialize;

pub use check::TestReport;
pub use reference::{SchemaOf, schema};

use crate::advisor::Advisor;
use crate::error::{Error, Result};
use crate::rule::check_id;

/// A commented `perf-advisor.yaml` that changes nothing yet.
pub const STARTER_CONFIG: &str = include_str!("../../templates/starter-config.yaml");

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct RuleListing<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub enabled: bool,
    /// The file that defines it.
    pub source: &'a str,
    pub changes: Vec<Change<'a>>,
}

/// A setting that the project changed, and the file that changes it.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Change<'a> {
    pub setting: &'a str,
    pub source: &'a str,
}

impl Advisor {
    pub fn list_rules(&self) -> Vec<RuleListing<'_>> {
        let listings = self.rules.by_id().into_iter().map(|rule| RuleListing {
            id: &rule.id,
            title: &rule.title,
            enabled: rule.is_enabled,
            source: &rule.origin.document.name,
            changes: rule
                .origin
                .changes
                .iter()
                .map(|(setting, source)| Change { setting, source })
                .collect(),
        });
        listings.collect()
    }

    /// The text of a working rule, with tests, under an id that is still free.
    pub fn starter_rule(&self, id: &str) -> Result<String> {
        check_id(id)?;
        if let Ok(taken) = self.rules.get(id) {
            let error = Error::new(format!(
                "the id `{id}` is taken by {}",
                taken.origin.document.name
            ));
            return Err(error.advise(
                "choose another id, or adjust that rule under `rules:` in perf-advisor.yaml",
            ));
        }
        Ok(include_str!("../../templates/starter-rule.yaml").replace("RULE-ID", id))
    }
}
