//! Runs rules over a profile. It names no report format, and holds no threshold or advice.

mod against;
mod allocations;
mod bars;
mod blocked;
mod body;
mod callers;
mod classify;
mod describe;
mod eval;
mod exclusion;
mod field;
mod figures;
mod guess;
mod hot_loops;
mod inclusive;
mod judge;
mod ledger;
mod line_shares;
mod locate;
mod metric;
mod place;
mod portion;
mod slower;
mod summary;
mod table;
mod teams;
mod toolchain;
mod tweak;
mod unseen;
mod value;
mod wall_time;

use std::cmp::Reverse;

pub use against::Against;
pub use eval::Evaluator;
pub use exclusion::with_excluded_calls_apart;
pub use figures::{figures, restore};
use judge::{EarlierRun, Firing, judge};
pub use judge::{selected, subjects, veto};
pub use table::Table;
pub use unseen::{AboveCuts, is_silent_on};
pub use value::{Known, Missing, Row, Value};

use crate::advice::{Advice, EarlierFinding, Finding, Level, NotChecked, SCHEMA_VERSION};
use crate::profile::Profile;
use crate::rule::{Rule, RuleKind, RuleSet};
use crate::source::Sources;

/// Runs `rules`, which are some of those in `set`, in its order. The profile has at least one run.
pub fn advise(profile: &Profile, set: &RuleSet, rules: &[&Rule], sources: &Sources) -> Advice {
    advise_on(profile, &tables(profile, set, sources, None), set, rules)
}

/// The same, for those who need the profile's `tables` afterwards.
pub fn advise_on(profile: &Profile, tables: &[Table], set: &RuleSet, rules: &[&Rule]) -> Advice {
    let last = &Evaluator::new(tables);
    let verdicts = judge(rules, last);
    let earlier: Vec<_> = last
        .earlier()
        .map(|run| EarlierRun {
            firings: judge(rules, &run).firings,
            evaluator: run,
        })
        .collect();

    let mut warnings = profile.warnings.clone();
    warnings.extend(
        verdicts
            .firings
            .iter()
            .flat_map(|firing| firing.located.warnings.iter().cloned()),
    );
    let (runs, unlinked) = summary::summaries(last);
    warnings.extend(unlinked);
    let mut seen = rustc_hash::FxHashSet::default();
    warnings.retain(|warning| seen.insert(warning.clone()));

    let mut passed: Vec<_> = verdicts
        .passed
        .iter()
        .filter(|rule| rule.kind != RuleKind::Fallback)
        .map(|rule| rule.id.clone())
        .collect();
    passed.sort();
    let unchecked = verdicts
        .not_checked
        .iter()
        .map(|&(rule, missing)| NotChecked {
            rule: rule.id.clone(),
            needs: need(set, missing, last),
        });
    let mut not_checked: Vec<_> = unchecked.collect();
    not_checked.sort_by(|a, b| a.rule.cmp(&b.rule));

    Advice {
        schema_version: SCHEMA_VERSION,
        verdict: None,
        grounds: None,
        runs,
        figures: None,
        hot_loops: hot_loops::hot_loops(last.table, &verdicts.firings),
        earlier: only_earlier(&earlier, &verdicts.passed),
        findings: in_reading_order(verdicts.firings, last, &earlier),
        accepted: Vec::new(),
        resolved: Vec::new(),
        passed,
        not_checked,
        checked: verdicts
            .checked
            .iter()
            .map(|(rule, subjects)| describe::rule_cost(rule, subjects, last))
            .collect(),
        warnings,
        experiments: None,
        comparison: None,
    }
}

/// One for each run. Only the last has a baseline.
pub fn tables<'a>(
    profile: &'a Profile,
    set: &'a RuleSet,
    sources: &'a Sources,
    against: Option<&'a Against>,
) -> Vec<Table<'a>> {
    let mut tables = Vec::from_iter(profile.runs.iter().map(|run| Table::new(run, set, sources)));
    if let Some((last, against)) = tables.last_mut().zip(against) {
        last.set_baseline(against, set);
    }
    tables
}

/// Serious findings first; among them a bad measurement or build, then the largest gain.
fn in_reading_order(firings: Vec<Firing>, run: &Evaluator, earlier: &[EarlierRun]) -> Vec<Finding> {
    let mut findings: Vec<_> = firings
        .into_iter()
        .map(|firing| (firing.rule.kind, describe::finding(firing, run, earlier)))
        .collect();
    let tier = |(kind, finding): &(RuleKind, Finding)| match finding.severity {
        Level::High | Level::Medium => (Reverse(Level::Medium), *kind),
        minor => (Reverse(minor), RuleKind::Code.max(*kind)),
    };
    let gain = |(_, finding): &(RuleKind, Finding)| finding.gain_percent.unwrap_or_default();
    findings.sort_by(|a, b| {
        tier(a)
            .cmp(&tier(b))
            .then(b.1.severity.cmp(&a.1.severity))
            .then(gain(b).total_cmp(&gain(a)))
    });
    findings.into_iter().map(|(_, finding)| finding).collect()
}

fn only_earlier(earlier: &[EarlierRun], passed_last: &[&Rule]) -> Vec<EarlierFinding> {
    let about_code = passed_last
        .iter()
        .filter(|rule| rule.kind != RuleKind::Fallback && rule.select.is_some());
    let findings = about_code.map(|rule| {
        let fired = earlier.iter().filter(|run| run.firing_of(rule).is_some());
        EarlierFinding {
            rule: rule.id.clone(),
            title: rule.title.clone(),
            runs: fired
                .map(|run| run.evaluator.table.run.label.clone())
                .collect(),
        }
    });
    findings
        .filter(|finding| !finding.runs.is_empty())
        .collect()
}

fn need(set: &RuleSet, Missing(field): Missing, run: &Evaluator) -> String {
    let specific = set
        .needs
        .iter()
        .find(|(fields, _)| fields.iter().any(|known| known == field));
    specific.map_or_else(
        || format!("`{field}`, which this report does not give."),
        |(_, text)| run.write(text),
    )
}
