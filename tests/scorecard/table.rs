//! The scores of one set, as Markdown.

use crate::case::Case;
use crate::score::{Fault, Finding, Score};

pub fn print(cases: &[Case], scores: &[Score]) {
    println!("\n### {}\n", cases[0].set);
    println!(
        "| Case | True cause | First | Line | Gone | Estimate | Measured | Seconds | Notes |\n\
         |---|---|---|---|---|--:|--:|--:|---|"
    );
    for (case, score) in cases.iter().zip(scores) {
        println!("| {} | {} | {} |", case.name, case.rule, cells(case, score));
    }

    let faults = |holds: fn(&Fault) -> bool| {
        let holds = |score: &&Score| matches!(score, Score::Faulty(fault) if holds(fault));
        scores.iter().filter(holds).count()
    };
    let count = |holds: fn(&Case) -> bool| cases.iter().filter(|case| holds(case)).count();
    let (faulty, healthy) = (count(|case| !case.is_healthy()), count(Case::is_healthy));
    let is_quiet = |score: &&Score| matches!(score, Score::Healthy(form) if form.is_quiet());
    println!("\n| Total | Cases | Share |\n|---|--:|--:|");
    total("True cause first", faults(|fault| fault.is_first), faulty);
    total(
        "Right line",
        faults(|fault| fault.has_right_line),
        count(Case::has_lines),
    );
    total("Gone when fixed", faults(|fault| fault.is_gone), faulty);
    total(
        "Healthy, without a false alarm",
        scores.iter().filter(is_quiet).count(),
        healthy,
    );
}

fn total(title: &str, hits: usize, cases: usize) {
    if cases > 0 {
        let percent = 100.0 * hits as f64 / cases as f64;
        println!("| {title} | {hits} of {cases} | {percent:.0}% |");
    }
}

fn cells(case: &Case, score: &Score) -> String {
    match score {
        Score::Failed(reason) => {
            format!("| | | | | | **Not scored**: {}", reason.replace('|', "\\|"))
        }
        Score::Healthy(form) => format!(
            "| | | | | {} | {}{}",
            seconds(form.runs.median_seconds()),
            if form.is_quiet() {
                ""
            } else {
                "**False alarm**: "
            },
            list(&form.findings),
        ),
        Score::Faulty(fault) => {
            let mark = |holds| if holds { "yes" } else { "**no**" };
            let [slow, fixed] = [&fault.slow, &fault.fixed].map(|form| form.runs.median_seconds());
            format!(
                "{} | {} | {} | {} | {} | {} | {}",
                mark(fault.is_first),
                if case.has_lines() {
                    mark(fault.has_right_line)
                } else {
                    "-"
                },
                mark(fault.is_gone),
                times(fault.estimate),
                times(slow.zip(fixed).map(|(slow, fixed)| slow / fixed)),
                seconds(slow),
                notes(case, fault).join(" "),
            )
        }
    }
}

fn times(ratio: Option<f64>) -> String {
    ratio.map_or("-".into(), |ratio| format!("{ratio:.1}x"))
}

fn seconds(seconds: Option<f64>) -> String {
    seconds.map_or("-".into(), |seconds| format!("{seconds:.2}"))
}

/// What was said instead, for each miss.
fn notes(case: &Case, fault: &Fault) -> Vec<String> {
    let mut notes = Vec::new();
    if !fault.is_first {
        notes.push(format!("Slow: {}.", list(&fault.slow.findings)));
    }
    if let Some(first) = fault.slow.findings.first()
        && case.has_lines()
        && !fault.has_right_line
    {
        let labels = first.first_locations().map(|at| at.label.clone());
        notes.push(format!("Lines: {}.", join(labels)));
    }
    let is_left = |finding: &&Finding| finding.is_alarm() || finding.rule == case.rule;
    let left: Vec<_> = fault.fixed.findings.iter().filter(is_left).collect();
    if !left.is_empty() {
        notes.push(format!("Fixed: {}.", list(left)));
    }
    if !fault.prints_the_same {
        notes.push("The forms print different results.".into());
    }
    notes
}

fn list<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let describe = |finding: &Finding| format!("{} ({})", finding.rule, finding.severity.name());
    join(findings.into_iter().map(describe))
}

fn join(items: impl Iterator<Item = String>) -> String {
    items
        .reduce(|all, item| format!("{all}, {item}"))
        .unwrap_or("nothing".into())
}
