//! Compares advice with earlier advice: what is new, what got worse, and what was fixed.

mod gauge;
mod judge;
mod load;
mod noise;
mod pair;
mod pairing;
mod rename;
mod review;
mod study;
mod whole;

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

pub use gauge::is_rare;
use judge::{Causes, Judge};
pub use load::{Baseline, read_baseline};
pub use noise::Noise;
pub use pair::Pair;
pub use study::{Diff, Shift, Study, Timing};

use crate::advice::{Advice, Comparison, Finding, Level, Location, Status, Unconfirmed, Verdict};
use crate::wording::{code, list};

/// Gives each finding its status and puts the new and worse ones first. `start` is the line that grew most.
fn grade(pair: &Pair, advice: &mut Advice, start: Option<Location>) {
    let (baseline, judge) = (&*pair.baseline, Judge::new(pair, advice));
    let is_lasting = |finding: &&Finding| !judge.is_about_the_pair(finding);
    let mut earlier: Vec<_> = baseline.findings.iter().filter(is_lasting).collect();
    // An accepted finding that goes away is no news.
    let reported = earlier.len();
    earlier.extend(baseline.accepted.iter().filter(is_lasting));
    let current: Vec<_> = advice.findings.iter().chain(&advice.accepted).collect();
    let partners = pairing::findings(&earlier, &current);
    let causes = Causes::among(&current);
    let mut is_gone = vec![true; earlier.len()];
    let (mut hidden, mut moved) = (BTreeSet::new(), FxHashSet::default());
    for (finding, partner) in (advice.findings.iter_mut().chain(&mut advice.accepted)).zip(partners)
    {
        finding.is_policy = judge.is_policy(finding);
        let partner = partner.filter(|_| !finding.is_unchecked);
        match partner.filter(|&index| !judge.is_elsewhere(earlier[index], finding)) {
            Some(index) => {
                is_gone[index] = false;
                judge.grade_known(earlier[index], finding);
            }
            None => {
                judge.grade_unknown(finding, partner.is_some());
                moved.extend(partner);
                if pair.is_trusted
                    && finding.severity > Level::Low
                    && finding.status != Some(Status::New)
                    && judge.was_hidden(finding)
                {
                    hidden.insert(code(&finding.rule));
                }
            }
        }
    }

    let new = advice
        .findings
        .iter()
        .filter(|it| it.status == Some(Status::New));
    let new: FxHashSet<_> = new.map(|finding| finding.rule.clone()).collect();
    let mut unconfirmed = Vec::new();
    advice.resolved.clear();
    for index in (0..reported).filter(|&index| is_gone[index]) {
        let finding = earlier[index];
        // Code that is gone may live on under the name of the new finding.
        let is_elsewhere =
            moved.contains(&index) || new.contains(&finding.rule) && !judge.gauge.lists(1, finding);
        let doubt = (is_elsewhere && judge.was_checked(finding))
            .then(|| "The same fault is now found in other code.".to_owned());
        match doubt.or_else(|| judge.doubt(finding, &causes)) {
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

    let gauge = &judge.gauge;
    let mut comparison = Comparison {
        verdict: Verdict::NotComparable,
        baseline: gauge.before.clone(),
        time_change_percent: gauge.time_change_percent(),
        time: gauge.time(),
        grew_alike: gauge.grew_alike(),
        start: start.filter(|_| !gauge.grew_alike()),
        renamed: pair.renames.clone(),
        moved: gauge.moved(),
        differences: pair.differences.clone(),
        unconfirmed,
    };
    comparison.verdict = verdict(advice, &comparison, gauge.is_undecided());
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
            && !finding.is_policy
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

fn verdict(advice: &Advice, comparison: &Comparison, is_undecided: bool) -> Verdict {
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
    } else if is_undecided {
        Verdict::Undecided
    } else if !comparison.moved.is_empty() {
        Verdict::Shifted
    } else {
        Verdict::Unchanged
    }
}
