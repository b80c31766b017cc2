//! A required rule that could not be checked is a finding, so that no gate passes on it.

use crate::advice::{Advice, Finding, Level, Remedy};
use crate::rule::{Requirement, Rule};
use crate::unmatched::Names;

const WAY_OUT: &str =
    " If a good run can lack it, write `required: []` in the rule, which asks only for its data.";

/// Counts a rule as not checked if code that it watches is not in the run, or code that it forbids is nowhere.
pub fn check_watched(rules: &[&Rule], names: &Names, advice: &mut Advice) {
    for rule in rules.iter().filter(|rule| rule.is_required()) {
        let has_applied =
            advice.passed.contains(&rule.id) || advice.findings.iter().any(|it| it.rule == rule.id);
        if has_applied && let Some(lack) = lack(rule, names) {
            advice.checked.retain(|cost| cost.rule != rule.id);
            advice.leave_unchecked(&rule.id, format!("the code that it watches. {lack}"));
        }
    }
}

fn lack(rule: &Rule, names: &Names) -> Option<String> {
    let is_implied = matches!(rule.required, Requirement::Implied);
    let way_out = if is_implied { WAY_OUT } else { "" };
    let of_watched = |mention| match names.absence(mention) {
        Some(_) if is_implied && rule.is_budget() && names.is_unsampled(mention) => None,
        Some(absence) => Some(format!(
            "{} It may have been renamed or inlined, or have run too briefly.{way_out}",
            absence.text
        )),
        None if is_implied => names.out_of_reach(rule, mention),
        None => None,
    };
    let renamed = |text| format!("{text} It may have been renamed.{way_out}");
    let of_forbidden = |mention| {
        (names.nonexistence(mention).map(renamed)).or_else(|| names.out_of_reach(rule, mention))
    };
    (rule.watched().into_iter().find_map(of_watched))
        .or_else(|| rule.forbidden().into_iter().find_map(of_forbidden))
        .or_else(|| names.empty_families(rule).next().map(renamed))
}

/// Call it once the accepted findings are set aside, since nothing accepts these.
pub fn enforce<'a>(rules: impl Iterator<Item = &'a Rule>, advice: &mut Advice) {
    let findings = rules.filter(|rule| rule.is_required()).filter_map(|rule| {
        let unchecked = advice.not_checked.iter().find(|it| it.rule == rule.id)?;
        Some(Finding {
            rule: rule.id.clone(),
            title: format!("A required rule could not be checked: {}", rule.title),
            severity: Level::High,
            confidence: Level::High,
            advice: vec![Remedy {
                text: format!("The rule needs {}", unchecked.needs),
                ..Remedy::default()
            }],
            is_unchecked: true,
            ..Finding::default()
        })
    });
    let findings = Vec::from_iter(findings);
    advice.findings.splice(..0, findings);
}
