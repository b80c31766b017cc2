//! The reference of all rules, for those who read findings. It shows each rule by an example, and no expressions.

use serde::Serialize;

use super::case::Expectation;
use super::check::{all_text, finding_in};
use crate::advice::{Finding, RunVerdict};
use crate::advisor::Advisor;
use crate::error::Result;
use crate::rule::Rule;

#[derive(Serialize)]
struct Overview<'a> {
    rules: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    id: &'a str,
    title: &'a str,
    verdict: Option<RunVerdict>,
    example: Option<Finding>,
    vetoes: Vec<&'a str>,
    explains: &'a [String],
    thresholds: Vec<Threshold<'a>>,
}

#[derive(Serialize)]
struct Threshold<'a> {
    name: &'a str,
    value: String,
    meaning: Option<&'a str>,
}

impl Advisor {
    /// Every rule in words, with a finding from one of its tests.
    pub fn rule_reference(&self) -> Result<String> {
        let entries = self.rules.by_id().into_iter().map(|rule| {
            let thresholds = rule.thresholds.iter().map(|(name, value)| Threshold {
                name,
                value: value.to_string(),
                meaning: (rule.origin.document).comment_beside(&format!("thresholds.{name}")),
            });
            Ok(Entry {
                id: &rule.id,
                title: &rule.title,
                verdict: rule.verdict,
                example: self.example_of(rule)?,
                vetoes: rule.vetoes.iter().map(|(reason, _)| &**reason).collect(),
                explains: &rule.explains,
                thresholds: thresholds.collect(),
            })
        });
        let rules = entries.collect::<Result<_>>()?;
        self.templates.rule_reference(&Overview { rules })
    }

    /// The first test that gives every value which the text quotes, or else the first that fires.
    fn example_of(&self, rule: &Rule) -> Result<Option<Finding>> {
        let mut findings = Vec::new();
        for case in rule.cases()? {
            if case.expectation == Expectation::Fires {
                findings.extend(finding_in(&self.rules, rule, &case)?);
            }
        }
        let gaps = |finding: &Finding| all_text(finding).matches("unknown").count();
        Ok(findings.into_iter().min_by_key(gaps))
    }
}
