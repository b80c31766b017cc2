//! The terminal view with a baseline.

use super::screen::Screen;
use super::{finding, write_warnings};
use crate::advice::{Advice, Comparison, Finding, Verdict};
use crate::render::change::Change;
use crate::render::verdict::Statement;
use crate::wording::{one_line, seconds, signed};

pub fn write_verdicts(screen: &mut Screen, advice: &Advice, comparison: &Comparison) {
    let bound = Change::of(advice, comparison).bound;
    let verdict = match comparison.verdict {
        Verdict::Worse => "there are new or worse findings",
        Verdict::Slower => "slower, but no finding is new or worse",
        Verdict::Better => "better, and no finding is new or worse",
        Verdict::Shifted => "time moved between functions, but no finding is new or worse",
        Verdict::Unchanged => &format!("no change{bound}"),
        Verdict::Undecided => &format!("undecided{bound}"),
        Verdict::NotComparable if advice.actionable().next().is_some() => {
            "the runs are not comparable, but a finding is new all the same"
        }
        Verdict::NotComparable => "the runs are not comparable",
    };
    screen.labelled("", "Against the baseline:", &format!("{verdict}."));
    if let Some(statement) = Statement::of(advice) {
        screen.paragraph(&format!("{}. {}", statement.label(), statement.reason()));
    }
}

pub fn write(screen: &mut Screen, advice: &Advice, comparison: &Comparison) {
    write_verdicts(screen, advice, comparison);
    let time = |time: Option<f64>| time.map_or("–".into(), seconds);
    let change = Change::of(advice, comparison);
    screen.paragraph(&change.total);
    change.suspicion.inspect(|it| screen.paragraph(it));
    if let Some(start) = comparison
        .start
        .as_ref()
        .filter(|_| comparison.verdict == Verdict::Worse)
    {
        screen.labelled("", "Start at", &format!("{}.", finding::position(start)));
    }
    write_warnings(screen, advice);
    let is_quiet = matches!(comparison.verdict, Verdict::Unchanged | Verdict::Undecided);
    if is_quiet && comparison.moved.is_empty() {
        return;
    }
    for difference in &comparison.differences {
        screen.paragraph(difference);
    }
    for (rank, finding) in (1..).zip(advice.actionable()) {
        finding::write(screen, finding, rank);
    }
    screen.gap();
    let mut line = |key: &str, text: String| screen.item(&format!("{key:>12}  "), &one_line(&text));
    let is_listed = |finding: &&Finding| !comparison.counts(finding);
    let listed = advice.findings.iter().filter(is_listed);
    for finding in advice.resolved.iter().chain(listed) {
        let status = finding.status.map_or("", |status| status.name());
        line(status, format!("{} ({})", finding.title, finding.rule));
    }
    for gone in &comparison.unconfirmed {
        let text = format!("{} ({}). {}", gone.title, gone.rule, gone.reason);
        line("unconfirmed", text);
    }
    for row in &comparison.moved {
        let (before, now) = (time(row.baseline_seconds), time(row.seconds));
        let text = format!("{} ({before} → {now})", row.name);
        line(&signed(row.change_seconds, seconds), text);
    }
}
