//! Puts a `Rule` together from its file and from the project's changes to it.

use std::sync::{Arc, OnceLock};

use super::compile::Compiler;
use super::presentation::BuiltInNames;
use super::spec::{Adjustment, GradingSpec, RuleSpec};
use super::{Deferred, Origin, Requirement, Rule, RuleKind, released};
use crate::error::{Error, Result};
use crate::expr::{Scope, Type};
use crate::level::{Level, RunVerdict};
use crate::yaml::{Document, Either};

/// What a rule takes from other files, each with the file it stands in.
pub struct Surroundings<'a> {
    pub scope: Scope<'a>,
    pub built_in: &'a Arc<BuiltInNames>,
    /// For what the project's files say about the rule, even if the rule is ours.
    pub project_families: &'a [String],
    pub default_severity: Option<(&'a GradingSpec, &'a Document)>,
    /// Later ones win.
    pub adjustments: Vec<(&'a Adjustment, &'a Document)>,
}

pub fn rule(mut spec: RuleSpec, mut origin: Origin, surroundings: Surroundings) -> Result<Rule> {
    let Surroundings {
        scope,
        built_in,
        project_families,
        default_severity,
        adjustments,
    } = surroundings;
    let counts_callees = counts_callees(&spec);
    let mut own = Compiler::new(&origin.document, scope);
    own.scope.counts_callees = counts_callees;
    check_shape(&origin.document, &spec)?;
    let settings = format!("rules.{}", spec.id);
    let mut thresholds = Vec::from_iter(std::mem::take(&mut spec.thresholds));
    for &(adjustment, config) in &adjustments {
        adjust_thresholds(&mut thresholds, adjustment, config, &settings)?;
    }
    for (name, value) in &thresholds {
        own.define(
            &format!("thresholds.{name}"),
            name,
            &value.to_string(),
            Some(Type::Number),
        )?;
    }
    own.define_all(&spec.definitions)?;
    let definitions = own.scope.names[thresholds.len()..].to_vec();

    own.has_subject = false;
    let applies = own.optional("applies", &spec.applies, Type::Condition)?;
    let select = own.optional("select", &spec.select, Type::Rows)?;
    let also = own.optional("also", &spec.also, Type::Rows)?;
    own.has_subject = select.is_some();
    let share = if counts_callees {
        "inclusive_share"
    } else {
        "share"
    };
    let cost = spec.cost.as_deref().or(select.as_ref().map(|_| share));
    let cost = cost
        .map(|cost| own.define("cost", "cost", cost, Some(Type::Number)))
        .transpose()?;
    let gain = spec.gain.as_deref().or(cost.as_ref().map(|_| "cost"));
    let gain = gain
        .map(|gain| own.define("gain", "gain", gain, Some(Type::Number)))
        .transpose()?;

    let mut severity = match (&spec.severity, default_severity) {
        (Some(severity), _) => own.grading("severity", severity)?,
        (None, Some((severity, shared))) if gain.is_some() => own
            .in_document(shared, project_families)
            .grading("severity", severity)?,
        (None, _) => vec![(Level::Medium, None)],
    };
    let mut extra_steps = Vec::new();
    for &(adjustment, config) in &adjustments {
        let mut project = own.in_document(config, project_families);
        let has_expressions = adjustment.severity.is_some() || adjustment.advice.is_some();
        if has_expressions
            && origin.folder.is_none()
            && let Some((names, document)) = released::retired_names(&spec.id)
        {
            let mut retired = Compiler::new(document, own.scope.clone());
            retired.redefine_all(names)?;
            project.scope.names = retired.scope.names;
        }
        if let Some(changed) = &adjustment.severity {
            severity = project.grading(&format!("{settings}.severity"), changed)?;
        }
        if let Some(extra) = &adjustment.advice {
            extra_steps.splice(..0, project.advice(&format!("{settings}.advice"), extra)?);
        }
        let changes = changes(adjustment).map(|change| (change, config.name.clone()));
        origin.changes.extend(changes);
    }
    let latest = || adjustments.iter().rev().map(|&(adjustment, _)| adjustment);
    let is_projects_own = origin.folder.is_some() && !spec.replace;
    let policy = latest().find_map(|it| it.policy).or(spec.policy);
    let required = latest().find_map(|it| it.required.as_ref());
    Ok(Rule {
        is_policy: policy.unwrap_or(is_projects_own && spec.kind == RuleKind::Code),
        required: Requirement::of(required.or(spec.required.as_ref())),
        when: own.optional("when", &spec.when, Type::Condition)?,
        vetoes: own.vetoes(&spec.except)?,
        confidence: own.grading(
            "confidence",
            &spec
                .confidence
                .take()
                .unwrap_or(Either::Short("high".into())),
        )?,
        cost_seconds: own.optional("cost_seconds", &spec.cost_seconds, Type::Number)?,
        covers: own.optional("covers", &spec.covers, Type::Rows)?,
        presentation: Deferred::new(&spec, own, built_in)?,
        id: spec.id,
        title: spec.title,
        kind: spec.kind,
        area: spec.area,
        is_enabled: latest().find_map(|it| it.enabled).unwrap_or(true),
        each: spec.each,
        counts_callees,
        has_estimate: spec.estimate,
        spoils_comparison: spec.spoils_comparison,
        spoils_verdict: spec.spoils_verdict,
        verdict: spec.verdict,
        explains: spec.explains,
        tests: if spec.tests.is_empty() {
            OnceLock::new()
        } else {
            spec.tests.into()
        },
        origin,
        thresholds,
        definitions,
        applies,
        select,
        also,
        cost,
        gain,
        severity,
        extra_steps,
    })
}

/// It goes by the text, since it decides what `functions` in that text means.
fn counts_callees(spec: &RuleSpec) -> bool {
    let conditions = [&spec.applies, &spec.select, &spec.also, &spec.when]
        .into_iter()
        .flatten();
    let texts = conditions.chain(spec.definitions.values());
    ["inclusive_share", "inclusive_seconds"].iter().any(|word| {
        let is_hidden = spec.definitions.contains_key(*word) || spec.thresholds.contains_key(*word);
        !is_hidden && texts.clone().any(|text| text.contains(word))
    })
}

fn check_shape(document: &Document, spec: &RuleSpec) -> Result<()> {
    check_id(&spec.id).map_err(|error| document.at("id", error))?;
    let (key, problem, help) = if spec.select.is_none() && spec.when.is_none() {
        (
            "id",
            "this rule would always fire",
            "add `select`, `when` or both",
        )
    } else if spec.verdict == Some(RunVerdict::Findings) {
        (
            "verdict",
            "any finding above `low` gives this verdict",
            "leave `verdict` out",
        )
    } else if spec.select.is_none() && spec.each {
        (
            "each",
            "there are no rows to take one by one",
            "add `select`",
        )
    } else if spec.select.is_none() && spec.also.is_some() {
        ("also", "there are no rows to add these to", "add `select`")
    } else {
        return Ok(());
    };
    Err(document.at(key, Error::new(problem).advise(help)))
}

pub fn check_id(id: &str) -> Result<()> {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    };
    if id.split('-').all(is_word) {
        return Ok(());
    }
    Err(Error::new(format!("`{id}` is not a rule id"))
        .advise("use lower-case words joined by `-`, as in `halo-pack`"))
}

fn adjust_thresholds(
    thresholds: &mut [(String, f64)],
    adjustment: &Adjustment,
    config: &Document,
    path: &str,
) -> Result<()> {
    for (name, value) in adjustment.thresholds.iter() {
        let path = format!("{path}.thresholds.{name}");
        let Some(index) = thresholds.iter().position(|(known, _)| known == name) else {
            let known = thresholds.iter().map(|(name, _)| name.as_str());
            return Err(config.at_key(&path, Error::unknown("threshold", name, known)));
        };
        if !value.is_finite() {
            return Err(config.at(&path, Error::new("a threshold must be a finite number")));
        }
        thresholds[index].1 = *value;
    }
    Ok(())
}

fn changes(adjustment: &Adjustment) -> impl Iterator<Item = String> {
    let enabled = adjustment
        .enabled
        .map(|enabled| format!("enabled: {enabled}"));
    let severity = adjustment.severity.as_ref().map(|severity| match severity {
        Either::Short(level) => format!("severity: {level}"),
        Either::Full(_) => "severity".to_owned(),
    });
    let thresholds = adjustment
        .thresholds
        .iter()
        .map(|(name, value)| format!("{name}: {value}"));
    let advice = adjustment
        .advice
        .as_ref()
        .map(|_| "extra advice".to_owned());
    let policy = adjustment.policy.map(|policy| format!("policy: {policy}"));
    let required = adjustment.required.as_ref();
    let required = required.map(|it| format!("required: {}", it.as_slice().join(", ")));
    enabled
        .into_iter()
        .chain(policy)
        .chain(required)
        .chain(severity)
        .chain(thresholds)
        .chain(advice)
}
