//! Compares advice with earlier advice: what is new, what got worse, and what was fixed.

mod judge;
mod load;
mod noise;
mod pairing;
mod study;

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use judge::{Causes, Judge, Rules};
pub use load::{Baseline, read_baseline};
use noise::Gauge;
pub use noise::Noise;
pub use study::{Diff, Shift, Study, Timing};

use crate::advice::{
    Advice, Comparison, Finding, Level, Location, RunSummary, Status, Unconfirmed, Verdict,
};
use crate::rule::RuleSet;
use crate::wording::{code, list, plain};

/// Gives each finding its status and puts the new and worse ones first.
pub fn compare(advice: &mut Advice, baseline: &Advice, rules: &RuleSet, noise: &Noise) {
    let (Some(before), Some(after)) = (baseline.runs.last(), advice.runs.last().cloned()) else {
        return;
    };
    let rules: Rules = rules.rules.iter().map(|rule| (&*rule.id, rule)).collect();
    let flaws: Vec<_> = flaws(baseline, "the baseline", &rules)
        .chain(flaws(advice, "this run", &rules))
        .collect();
    let is_trusted = flaws.is_empty();
    let differences = [differences(before, &after), flaws].concat();
    // Version 0.1.0, which gave no verdict, did not charge the time that threads sleep to the serial code.
    let is_by_shares = baseline.verdict.is_none() && before.threads > Some(1);
    let gauge = Gauge::new(before, &after, noise, differences.is_empty(), is_by_shares);
    let judge = Judge::new(baseline, advice, gauge, rules, is_trusted);

    let earlier: Vec<_> = baseline.findings.iter().chain(&baseline.accepted).collect();
    let current: Vec<_> = advice.findings.iter().chain(&advice.accepted).collect();
    let partners = pairing::findings(&earlier, &current);
    let causes = Causes::among(&current);
    let mut is_gone = vec![true; earlier.len()];
    let mut hidden = BTreeSet::new();
    for (finding, partner) in (advice.findings.iter_mut().chain(&mut advice.accepted)).zip(partners)
    {
        match partner.filter(|&index| !judge.is_elsewhere(earlier[index], finding)) {
            Some(index) => {
                is_gone[index] = false;
                judge.grade_known(earlier[index], finding);
            }
            None => {
                judge.grade_unknown(finding, partner.is_some());
                if is_trusted && finding.severity > Level::Low && judge.was_hidden(finding) {
                    hidden.insert(code(&finding.rule));
                }
            }
        }
    }

    // An accepted finding that goes away is no news, and those come last in `earlier`.
    let gone = baseline
        .findings
        .iter()
        .zip(is_gone)
        .filter(|(_, is_gone)| *is_gone);
    let mut unconfirmed = Vec::new();
    advice.resolved.clear();
    for (finding, _) in gone {
        match judge.doubt(finding, &causes) {
            None => advice.resolved.push(resolved(finding)),
            Some(reason) => unconfirmed.push(Unconfirmed {
                rule: finding.rule.clone(),
                title: finding.title.clone(),
                subject: finding.subject.clone(),
                was_checked: judge.was_checked(finding),
                reason,
            }),
        }
    }

    add_warnings(advice, baseline, &Vec::from_iter(hidden));
    excuse_bystanders(advice);
    advice
        .findings
        .sort_by_key(|finding| !finding.is_regression());

    let mut comparison = Comparison {
        verdict: Verdict::NotComparable,
        baseline: before.clone(),
        time_change_percent: judge.gauge.time_change_percent(),
        moved: judge.gauge.moved(),
        differences,
        unconfirmed,
    };
    comparison.verdict = verdict(advice, &comparison);
    advice.comparison = Some(comparison);
}

/// `hidden` are the rules whose findings the baseline could not have shown.
fn add_warnings(advice: &mut Advice, baseline: &Advice, hidden: &[String]) {
    const MARK: &str = "In the baseline: ";
    // A baseline can hold the warnings of its own baseline.
    let is_news =
        |warning: &&String| !warning.starts_with(MARK) && !advice.warnings.contains(warning);
    let mut warnings: Vec<_> = baseline.warnings.iter().filter(is_news).cloned().collect();
    if !hidden.is_empty() {
        let rules = list(hidden);
        warnings.push(format!(
            "{rules} could not be checked in full, so what is found now does not count as new."
        ));
    }
    let marked = warnings.iter().map(|warning| format!("{MARK}{warning}"));
    advice.warnings.extend(marked);
}

fn differences(before: &RunSummary, after: &RunSummary) -> Vec<String> {
    let facts = |run: &RunSummary| {
        let scope = if run.is_one_thread {
            "one thread"
        } else {
            "the whole run"
        };
        [
            ("CPU", run.cpu.as_deref().map(plain)),
            (
                "number of threads",
                run.threads.map(|count| count.to_string()),
            ),
            (
                "number of processes",
                run.processes.map(|count| count.to_string()),
            ),
            ("profiler", run.profiler.as_deref().map(plain)),
            ("scope", Some(scope.to_owned())),
        ]
    };
    let differing =
        facts(before)
            .into_iter()
            .zip(facts(after))
            .filter_map(|((what, old), (_, new))| {
                let (old, new) = (old?, new?);
                (old != new).then(|| format!("The {what} was {old} and is now {new}."))
            });
    differing.collect()
}

/// Why a run's figures do not describe the code.
fn flaws<'a>(advice: &'a Advice, run: &'a str, rules: &'a Rules) -> impl Iterator<Item = String> {
    let fired = advice
        .findings
        .iter()
        .chain(&advice.accepted)
        .chain(
            advice
                .grounds
                .iter()
                .filter(|grounds| advice.findings.iter().all(|it| it.rule != grounds.rule)),
        )
        .filter_map(|finding| rules.get(&*finding.rule).copied());
    let spoilers = fired
        .filter(|rule| rule.spoils_comparison)
        .map(|rule| plain(&rule.title));
    let lost = advice
        .runs
        .last()
        .into_iter()
        .flat_map(|run| &run.lost_binaries);
    let lost_programs = lost
        .filter(|lost| lost.is_program)
        .map(|lost| format!("{} {}", code(&lost.name), lost.cause.phrase()));
    spoilers
        .chain(lost_programs)
        .map(move |flaw| format!("In {run}: {flaw}."))
}

/// A minor finding's cost is often that of its whole function, so it follows any serious fault there.
fn excuse_bystanders(advice: &mut Advice) {
    let direction = |finding: &Finding| {
        (finding.status != Some(Status::Unchanged)).then(|| finding.is_regression())
    };
    let serious = advice
        .findings
        .iter()
        .chain(&advice.resolved)
        .filter(|finding| finding.severity > Level::Low);
    let moved: FxHashSet<_> = serious
        .flat_map(|finding| {
            finding
                .spent_in
                .iter()
                .map(|name| (name.clone(), direction(finding)))
        })
        .collect();
    for finding in &mut advice.findings {
        let follows = |name: &String| moved.contains(&(name.clone(), direction(finding)));
        if finding.severity <= Level::Low
            && matches!(finding.status, Some(Status::Worse | Status::Improved))
            && !finding.spent_in.is_empty()
            && finding.spent_in.iter().all(follows)
        {
            finding.status = Some(Status::Unchanged);
        }
    }
}

/// Its lines are those of the baseline's revision, so a link or an excerpt could show other code.
fn resolved(finding: &Finding) -> Finding {
    let unlinked = |location: &Location| Location {
        url: None,
        excerpt: None,
        span: None,
        ..location.clone()
    };
    let mut gone = Finding {
        status: Some(Status::Resolved),
        locations: finding.locations.iter().map(unlinked).collect(),
        ..finding.clone()
    };
    gone.evidence.rows.iter_mut().for_each(|row| row.url = None);
    gone
}

fn verdict(advice: &Advice, comparison: &Comparison) -> Verdict {
    let is_improved = |finding: &Finding| finding.status == Some(Status::Improved);
    let change = comparison.time_change_percent.unwrap_or_default();
    if !comparison.differences.is_empty() {
        Verdict::NotComparable
    } else if advice.findings.iter().any(Finding::is_regression) {
        Verdict::Worse
    } else if change > 0.0 {
        Verdict::Slower
    } else if change < 0.0 || !advice.resolved.is_empty() || advice.findings.iter().any(is_improved)
    {
        Verdict::Better
    } else if !comparison.moved.is_empty() {
        Verdict::Shifted
    } else {
        Verdict::Unchanged
    }
}
