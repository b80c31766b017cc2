//! A rule's own page, and what the rule makes of a report.

use serde::Serialize;

use super::trace::trace;
use crate::advice::{Advice, RunVerdict};
use crate::advisor::Advisor;
use crate::baseline::{Pair, Study};
use crate::engine;
use crate::error::Result;
use crate::expr::{Expression, Type};
use crate::profile::Profile;
use crate::rule::{Content, Part, Prose, Rule, Step};
use crate::wording::{code, list};

#[derive(Serialize)]
struct RulePage<'a> {
    id: &'a str,
    title: &'a str,
    source: &'a str,
    /// The keys that decide when it fires, as in its file.
    logic: String,
    area: Option<&'a str>,
    vetoes: Vec<VetoView<'a>>,
    explains: &'a [String],
    verdict: Option<RunVerdict>,
    why: Option<String>,
    advice: Vec<StepView<'a>>,
    unless: Option<String>,
    verify: Option<String>,
}

#[derive(Serialize)]
struct VetoView<'a> {
    reason: &'a str,
    when: String,
}

#[derive(Serialize)]
struct StepView<'a> {
    /// Its number, after the blanks that put it inside its groups.
    marker: String,
    when: Option<String>,
    except: Option<String>,
    text: String,
    changes_results: Option<bool>,
    how_results_change: Option<&'a str>,
}

impl Advisor {
    pub fn rule_page(&self, id: &str) -> Result<String> {
        self.templates.rule_page(&page(self.rules.get(id)?))
    }

    /// The rule's outcome on a profile, and each of its clauses with its value.
    pub fn trace_rule(&self, id: &str, profile: &Profile) -> Result<String> {
        self.trace_rule_against(id, profile, None)
    }

    /// The same, for a rule that may read the baseline.
    pub fn trace_rule_against(
        &self,
        id: &str,
        profile: &Profile,
        baseline: Option<&Advice>,
    ) -> Result<String> {
        let (rule, profile, study) = (self.rules.get(id)?, &profile.checked()?, Study::default());
        let advice = match baseline {
            Some(baseline) => self.review(profile, baseline, &study),
            None => self.advise(profile),
        }?;
        let noise = &self.config.settings.noise;
        let against = baseline.and_then(|baseline| {
            Pair::new(&advice, baseline, &study, &self.rules, noise)?.against()
        });
        let sources = self.sources()?;
        let profile = &engine::with_excluded_calls_apart(profile, &self.rules, &sources);
        let tables = engine::tables(profile, &self.rules, &sources, against.as_ref());
        Ok(format!(
            "{id} {}\n\n{}",
            outcome(rule, &advice, against.is_some()),
            trace(&tables, rule)
        ))
    }
}

fn outcome(rule: &Rule, advice: &Advice, has_baseline: bool) -> String {
    let causes = advice
        .findings
        .iter()
        .chain(&advice.accepted)
        .filter(|finding| finding.explains.contains(&rule.id));
    let causes: Vec<_> = causes.map(|finding| finding.rule.clone()).collect();
    if !rule.is_enabled {
        "is turned off.".to_owned()
    } else if rule.compares() && !has_baseline {
        "reads the baseline. To try it, give a comparable one with `--baseline`.".to_owned()
    } else if let Some(verdict) = rule.verdict {
        let is_grounds = advice
            .grounds
            .as_ref()
            .is_some_and(|grounds| grounds.rule == rule.id);
        format!(
            "{} the verdict {verdict}.",
            if is_grounds { "gives" } else { "does not give" }
        )
    } else if let Some(finding) = advice
        .findings
        .iter()
        .find(|finding| finding.rule == rule.id && !finding.is_unchecked)
    {
        format!("fires, with severity {}.", finding.severity.name())
    } else if advice
        .accepted
        .iter()
        .any(|finding| finding.rule == rule.id)
    {
        "fires, and the project has accepted the finding.".to_owned()
    } else if let Some(unchecked) = advice
        .not_checked
        .iter()
        .find(|unchecked| unchecked.rule == rule.id)
    {
        format!("is not checked. It needs: {}", unchecked.needs)
    } else if !causes.is_empty() {
        format!("would fire, but {} accounts for it.", list(&causes))
    } else {
        "does not fire.".to_owned()
    }
}

fn page(rule: &Rule) -> RulePage<'_> {
    let thresholds = rule
        .thresholds
        .iter()
        .map(|(name, value)| format!("{name}: {value}"))
        .collect::<Vec<_>>();
    let thresholds =
        (!thresholds.is_empty()).then(|| format!("thresholds: {{ {} }}", thresholds.join(", ")));
    let definitions = rule
        .definitions
        .iter()
        .map(|(name, expression)| format!("let {name}: {}", source(expression)));
    let keys = [
        ("applies", rule.applies.as_ref()),
        ("select", rule.select.as_ref()),
        ("also", rule.also.as_ref()),
        ("when", rule.when.as_ref()),
    ];
    let conditions = keys
        .into_iter()
        .filter_map(|(key, expression)| Some(format!("{key}: {}", source(expression?))));
    let vetoes = rule.vetoes.iter().map(|(reason, condition)| VetoView {
        reason,
        when: source(condition),
    });
    RulePage {
        id: &rule.id,
        title: &rule.title,
        source: &rule.origin.document.name,
        logic: thresholds
            .into_iter()
            .chain(definitions)
            .chain(conditions)
            .collect::<Vec<_>>()
            .join("\n"),
        area: rule.area.as_deref(),
        vetoes: vetoes.collect(),
        explains: &rule.explains,
        verdict: rule.verdict,
        why: rule.presentation().why.as_ref().map(unfilled),
        advice: step_views(rule.steps(), ""),
        unless: rule.presentation().unless.as_ref().map(unfilled),
        verify: rule.presentation().verify.as_ref().map(unfilled),
    }
}

fn source(expression: &Expression) -> String {
    Vec::from_iter(expression.source.split_whitespace()).join(" ")
}

/// Each group is followed by its steps.
fn step_views<'a>(steps: impl IntoIterator<Item = &'a Step>, margin: &str) -> Vec<StepView<'a>> {
    let mut views = Vec::new();
    for (step, number) in steps.into_iter().zip(1..) {
        let marker = format!("{margin}{number}. ");
        let margin = " ".repeat(marker.len());
        let (text, remedy, inner) = match &step.content {
            Content::Remedy(remedy) => (unfilled(&remedy.text), Some(remedy), &[][..]),
            Content::EachOf(steps) => ("Each of these that applies.".into(), None, &steps[..]),
            Content::FirstOf(steps) => {
                ("The first of these that applies.".into(), None, &steps[..])
            }
        };
        views.push(StepView {
            marker,
            when: step.when.as_ref().map(source),
            except: step.except.as_ref().map(source),
            text: text.replace('\n', &format!("\n{margin}")),
            changes_results: remedy.and_then(|remedy| remedy.changes_results),
            how_results_change: remedy.and_then(|remedy| remedy.how_results_change.as_deref()),
        });
        views.extend(step_views(inner, &margin));
    }
    views
}

/// The text with its expressions in place of their values.
fn unfilled(prose: &Prose) -> String {
    let parts = prose
        .passages
        .iter()
        .flat_map(|passage| &passage.parts)
        .map(|part| match part {
            Part::Written(text) => text.clone(),
            Part::Value(expression, _) => {
                let prefix = if expression.root.kind == Type::Condition {
                    "if "
                } else {
                    ""
                };
                format!("‹{prefix}{}›", code(&expression.text_of(&expression.root)))
            }
        });
    parts.collect::<String>().trim().to_owned()
}
