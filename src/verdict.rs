//! Decides the verdict on a run. The rules supply its grounds, and every format only shows it.

use std::cmp::Reverse;

use crate::advice::{Advice, Finding, Level, RunVerdict};
use crate::rule::RuleSet;

/// Call it once the accepted findings are set aside, since they count for nothing.
pub fn decide(advice: &mut Advice, rules: &RuleSet) {
    let mut candidates = Vec::new();
    for rule in &rules.rules {
        if let Some(verdict) = rule
            .verdict
            .or(rule.spoils_verdict.then_some(RunVerdict::Unusable))
        {
            let fired = advice.findings.iter().find(|fired| fired.rule == rule.id);
            candidates.extend(fired.map(|fired| (verdict, fired.clone())));
        }
        if rule.verdict.is_some() {
            leave_out(&rule.id, advice);
        }
    }
    let is_serious = |finding: &Finding| finding.severity > Level::Low;
    let has_findings = advice.findings.iter().any(is_serious);
    // A minor gap in the report takes nothing from a serious finding.
    candidates.retain(|(verdict, grounds)| {
        !has_findings || *verdict == RunVerdict::Unusable && is_serious(grounds)
    });
    let chosen = candidates
        .into_iter()
        .min_by_key(|(verdict, grounds)| (*verdict, Reverse(grounds.severity)));
    advice.verdict = Some(match chosen {
        Some((verdict, _)) => verdict,
        None if has_findings => RunVerdict::Findings,
        None => RunVerdict::Unexplained,
    });
    advice.grounds = chosen.map(|(_, grounds)| grounds);
}

/// For findings that came after the verdict.
pub fn revise(advice: &mut Advice) {
    if !advice.is_unusable() && advice.findings.iter().any(|it| it.severity > Level::Low) {
        (advice.verdict, advice.grounds) = (Some(RunVerdict::Findings), None);
    }
}

/// A verdict's rule looks for no fault, so it has no place among those that do.
fn leave_out(id: &str, advice: &mut Advice) {
    advice.findings.retain(|finding| finding.rule != id);
    advice.earlier.retain(|finding| finding.rule != id);
    advice.passed.retain(|rule| rule != id);
    advice.not_checked.retain(|unchecked| unchecked.rule != id);
    advice.checked.retain(|cost| cost.rule != id);
}
