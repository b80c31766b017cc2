//! Runs the inline tests of rules and families.

use super::baseline::against;
use super::case::{Case, Expectation};
use super::trace::trace;
use crate::advice::{Advice, Finding};
use crate::advisor::Advisor;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::profile::Profile;
use crate::rule::{FamilyId, Layer, Rule, RuleSet};
use crate::source::Sources;
use crate::yaml::Ordered;
use crate::{engine, read, verdict};

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct TestReport {
    pub passed: usize,
    pub failures: Vec<Error>,
}

impl Advisor {
    /// Each rule runs alone, or with those that its test names, so that a new rule breaks no other's tests.
    pub fn test_rules(&self) -> Result<TestReport> {
        // A project's thresholds would break the tests that were written for the rule's own.
        let adjustments = &Ordered::default();
        let mut rules = RuleSet::load(&self.config.project_rules().adjusted(adjustments))?;
        let mut report = TestReport::default();
        report.test(&rules, |rule| rule.origin.folder.is_some())?;
        // And its flags would break ours.
        rules.toolchains = RuleSet::load(&Config::default().project_rules())?.toolchains;
        report.test(&rules, |rule| rule.origin.folder.is_none())?;
        for layer in self.rules.catalogue.layers() {
            for id in layer.ids.clone() {
                let examples = &layer.catalogue.families[id].examples;
                examples.iter().for_each(|(function, must_hold)| {
                    report.record(check_example(&layer, id, function, *must_hold))
                });
            }
        }
        Ok(report)
    }

    /// Advice with a finding in it, to try a template on.
    pub(crate) fn sample_advice(&self) -> Result<Advice> {
        for rule in self
            .rules
            .by_id()
            .into_iter()
            .filter(|rule| rule.origin.folder.is_none())
        {
            if let Some(case) = rule
                .cases()?
                .iter()
                .find(|case| case.spec.at.is_some() && !case.spec.sources.is_empty())
            {
                let (profile, sources) = inputs(case)?;
                let mut advice = engine::advise(&profile, &self.rules, &[rule], &sources);
                verdict::decide(&mut advice, &self.rules);
                return Ok(advice);
            }
        }
        Err(Error::new(
            "no built-in rule is left to try the template on",
        ))
    }
}

impl TestReport {
    fn test(&mut self, rules: &RuleSet, is_wanted: fn(&&Rule) -> bool) -> Result<()> {
        for rule in rules.by_id().into_iter().filter(is_wanted) {
            let cases = rule.cases()?;
            self.failures.extend(check_coverage(rule, &cases).err());
            cases
                .iter()
                .for_each(|case| self.record(run_case(rules, rule, case)));
        }
        Ok(())
    }

    fn record(&mut self, outcome: Result<()>) {
        match outcome {
            Ok(()) => self.passed += 1,
            Err(failure) => self.failures.push(failure),
        }
    }
}

/// What the rule alone finds in the input of one of its tests.
pub fn finding_in(rules: &RuleSet, rule: &Rule, case: &Case) -> Result<Option<Finding>> {
    let (profile, sources) = inputs(case)?;
    let against = against(case, &profile, rules, &sources);
    let tables = engine::tables(&profile, rules, &sources, against.as_ref());
    let advice = engine::advise_on(&profile, &tables, rules, &[rule]);
    Ok(advice.findings.into_iter().next())
}

fn run_case(rules: &RuleSet, rule: &Rule, case: &Case) -> Result<()> {
    let (profile, sources) = inputs(case)?;
    let against = against(case, &profile, rules, &sources);
    let tables = engine::tables(&profile, rules, &sources, against.as_ref());
    let advice = engine::advise_on(&profile, &tables, rules, &[rule]);
    let beside_others = || {
        let others: Vec<_> = case.spec.explains.iter().chain(&case.spec.leaves).collect();
        let is_wanted = |other: &&Rule| other.id == rule.id || others.contains(&&other.id);
        let together: Vec<_> = rules.rules.iter().filter(is_wanted).collect();
        // Our tests say nothing about a project's rule that has taken the place of one of ours.
        let is_projects = |rule: &Rule| rule.origin.folder.is_some();
        let is_replaced = !is_projects(rule) && together.iter().copied().any(is_projects);
        let advice = (!others.is_empty() && !is_replaced)
            .then(|| engine::advise_on(&profile, &tables, rules, &together))?;
        wrong_symptom(rule, case, &advice)
    };
    let Some(problem) = mismatch(case, &advice).or_else(beside_others) else {
        return Ok(());
    };
    let error = Error::new(format!("{}: {}: {problem}", rule.id, case.description));
    Err(rule
        .origin
        .document
        .at(&case.path, error.advise(trace(&tables, rule))))
}

fn check_example(layer: &Layer, family: FamilyId, function: &str, must_hold: bool) -> Result<()> {
    let (name, module) = function.rsplit_once(" in ").unwrap_or((function, "app"));
    let (found, ids) = (
        layer
            .by_name(name, module)
            .or_else(|| layer.by_module(module)),
        &layer.catalogue.ids,
    );
    if (found == Some(family)) == must_hold {
        return Ok(());
    }
    Err(Error::new(format!(
        "family `{}`: `{function}` is in {}",
        ids[family],
        found.map_or("no family", |found| &ids[found])
    )))
}

fn inputs(case: &Case) -> Result<(Profile, Sources)> {
    let profile = case
        .report
        .as_deref()
        .map_or_else(|| Ok(case.profile.clone()), read::read)?;
    Ok((
        profile,
        Sources::in_memory(case.spec.sources.clone().into_iter().collect()),
    ))
}

/// Without both kinds, a rule that always fires, or never does, would pass.
fn check_coverage(rule: &Rule, cases: &[Case]) -> Result<()> {
    let lacks = |expectation| !cases.iter().any(|case| case.expectation == expectation);
    if lacks(Expectation::Fires) || lacks(Expectation::Silent) {
        let error = Error::new(format!("{} has no tests that can fail", rule.id));
        return Err(rule.origin.document.at(
            "id",
            error.advise("under `tests`, add a case that `fires` and one that is `silent`"),
        ));
    }
    Ok(())
}

fn mismatch(case: &Case, advice: &Advice) -> Option<String> {
    let describe = |outcome| match outcome {
        Expectation::Fires => "fires",
        Expectation::Silent => "is silent",
        Expectation::NotChecked => "is not checked",
    };
    let outcome = match (advice.findings.first(), advice.not_checked.first()) {
        (Some(_), _) => Expectation::Fires,
        (None, Some(_)) => Expectation::NotChecked,
        (None, None) => Expectation::Silent,
    };
    if outcome != case.expectation {
        return Some(format!(
            "expected that it {}, but it {}",
            describe(case.expectation),
            describe(outcome)
        ));
    }
    let (finding, spec) = (advice.findings.first()?, case.spec);
    let (text, place) = (
        all_text(finding),
        finding
            .locations
            .first()
            .map_or("nowhere", |location| &location.label),
    );
    let lacking = spec
        .says
        .iter()
        .filter(|wanted| !text.contains(*wanted))
        .map(|wanted| format!("expected `{wanted}` in: {text}"));
    let unwanted = spec
        .never_says
        .iter()
        .filter(|unwanted| text.contains(*unwanted))
        .map(|unwanted| format!("did not expect `{unwanted}` in: {text}"));
    let misplaced = spec
        .at
        .iter()
        .filter(|wanted| *wanted != place)
        .map(|wanted| format!("expected it at {wanted}, but it is at {place}"));
    let levels = [
        ("severity", spec.severity, finding.severity),
        ("confidence", spec.confidence, finding.confidence),
    ];
    let misjudged = levels.into_iter().filter_map(|(key, wanted, found)| {
        let wanted = wanted.filter(|wanted| *wanted != found)?;
        Some(format!(
            "expected {key} {}, but it is {}",
            wanted.name(),
            found.name()
        ))
    });
    let gain = finding.gain_percent.map(f64::round);
    let misranked = spec
        .gain
        .filter(|wanted| gain != Some(wanted.round()))
        .map(|wanted| {
            let found = gain.map_or("unknown".to_owned(), |gain| gain.to_string());
            format!("expected a gain of {wanted}, but it is {found}")
        });
    lacking
        .chain(unwanted)
        .chain(misplaced)
        .chain(misjudged)
        .chain(misranked)
        .next()
}

fn wrong_symptom(rule: &Rule, case: &Case, advice: &Advice) -> Option<String> {
    let of_rule = |id: &str| -> Vec<_> {
        advice
            .findings
            .iter()
            .filter(|finding| finding.rule == id)
            .collect()
    };
    let is_explained = |id: &String| {
        of_rule(&rule.id)
            .iter()
            .any(|finding| finding.explains.contains(id))
    };
    let unexplained = case
        .spec
        .explains
        .iter()
        .filter(|id| !is_explained(id))
        .map(|id| {
            let fact = if of_rule(id).is_empty() {
                "does not fire here at all"
            } else {
                "still fires"
            };
            format!("expected it to account for {id}, which {fact}")
        });
    let gone = case.spec.leaves.iter().filter(|id| of_rule(id).is_empty());
    unexplained
        .chain(gone.map(|id| format!("expected {id} to fire beside it")))
        .next()
}

pub fn all_text(finding: &Finding) -> String {
    let remedies = finding.advice.iter().map(|remedy| &remedy.text);
    let texts = finding
        .seen
        .iter()
        .chain(&finding.why)
        .chain(remedies)
        .chain(&finding.unless)
        .chain(&finding.verify);
    texts.map(String::as_str).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod catalogue;
