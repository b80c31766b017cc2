//! A required rule that could not be checked is a finding, so that no gate passes on it.

use crate::advice::{Advice, Finding, Level, NotChecked, Remedy};
use crate::rule::{Requirement, Rule};
use crate::unmatched::Names;

const WAY_OUT: &str =
    " If a good run can lack it, write `required: []` in the rule, which asks only for its data.";

/// Counts a rule as not checked if code that it watches is not in the run.
pub fn check_watched(rules: &[&Rule], names: &Names, advice: &mut Advice) {
    for rule in rules.iter().filter(|rule| rule.is_required()) {
        let has_applied =
            advice.passed.contains(&rule.id) || advice.findings.iter().any(|it| it.rule == rule.id);
        let mut watched = rule.watched().into_iter().filter(|_| has_applied);
        let is_implied = matches!(rule.required, Requirement::Implied);
        let lack = |mention| match names.absence(mention) {
            Some(absence) => Some(format!(
                "{} It may have been renamed or inlined, or have run too briefly.{}",
                absence.text,
                if is_implied { WAY_OUT } else { "" }
            )),
            None if is_implied => names.out_of_reach(rule, mention),
            None => None,
        };
        let Some(lack) = watched.find_map(lack) else {
            continue;
        };
        advice.passed.retain(|id| *id != rule.id);
        advice.checked.retain(|cost| cost.rule != rule.id);
        advice.not_checked.push(NotChecked {
            rule: rule.id.clone(),
            needs: format!("the code that it watches. {lack}"),
        });
        advice.not_checked.sort_by(|a, b| a.rule.cmp(&b.rule));
    }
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
