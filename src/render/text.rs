//! The terminal view: each finding as a diagnostic with its source lines.

use std::fmt::{self, Write};

use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, NamedSource, Severity,
    SourceCode,
};

use super::filters::bar;
use super::page::{lacks_sources, time_rows};
use super::verdict::{self, Statement};
use crate::advice::{Advice, Basis, Comparison, Finding, Level, Location, RunSummary, Verdict};
use crate::wording::{measure, one_line, percent, seconds, signed, times};

const WIDTH: usize = 100;
const LISTED_PLACES: usize = 5;

pub fn text(advice: &Advice, color: bool) -> String {
    let mut out = String::new();
    match &advice.comparison {
        Some(comparison) => write_review(&mut out, advice, comparison, color),
        None => write_page(&mut out, advice, color),
    }
    .expect("a String takes any text");
    // A name can come to stand at the start of a line, where `::` begins a workflow command.
    let disarmed = out.split_inclusive('\n').map(|line| {
        let count = usize::from(line.trim_start().starts_with("::"));
        line.replacen("::", "·::", count)
    });
    disarmed.collect()
}

fn write_review(
    out: &mut String,
    advice: &Advice,
    comparison: &Comparison,
    color: bool,
) -> fmt::Result {
    let verdict = match comparison.verdict {
        Verdict::Worse => "there are new or worse findings",
        Verdict::Slower => "slower, but no finding is new or worse",
        Verdict::Better => "better, and no finding is new or worse",
        Verdict::Shifted => "time moved between functions, but no finding is new or worse",
        Verdict::Unchanged => "no change",
        Verdict::NotComparable => "the runs are not comparable",
    };
    writeln!(out, "Against the baseline: {verdict}.")?;
    write_verdict(out, advice)?;
    let time = |time: Option<f64>| time.map_or("–".into(), seconds);
    let change = comparison
        .time_change_percent
        .map(|change| format!(" ({})", signed(change, percent)));
    let now = advice.runs.last().and_then(|run| run.wall_seconds);
    writeln!(
        out,
        "Total time {} → {}{}.",
        time(comparison.baseline.wall_seconds),
        time(now),
        change.unwrap_or_default()
    )?;
    for warning in &advice.warnings {
        writeln!(out, "Note: {}", one_line(warning))?;
    }
    if comparison.verdict == Verdict::Unchanged {
        return Ok(());
    }
    comparison
        .differences
        .iter()
        .try_for_each(|difference| writeln!(out, "{difference}"))?;
    write_findings(out, advice, color)?;
    let is_listed =
        |finding: &&Finding| !finding.is_regression() || comparison.verdict != Verdict::Worse;
    for finding in advice
        .resolved
        .iter()
        .chain(advice.findings.iter().filter(is_listed))
    {
        let status = finding.status.map_or("", |status| status.name());
        writeln!(
            out,
            "{status:>12}  {}",
            one_line(&format!("{} ({})", finding.title, finding.rule))
        )?;
    }
    for gone in &comparison.unconfirmed {
        writeln!(
            out,
            "{:>12}  {}",
            "unconfirmed",
            one_line(&format!("{} ({}). {}", gone.title, gone.rule, gone.reason))
        )?;
    }
    for row in &comparison.moved {
        let change = signed(row.change_seconds, seconds);
        writeln!(
            out,
            "{change:>12}  {} ({} → {})",
            one_line(&row.name),
            time(row.baseline_seconds),
            time(row.seconds)
        )?;
    }
    Ok(())
}

fn write_verdict(out: &mut String, advice: &Advice) -> fmt::Result {
    Statement::of(advice).map_or(Ok(()), |statement| {
        writeln!(
            out,
            "{}. {}",
            statement.label(),
            one_line(&statement.reason())
        )
    })
}

fn write_page(out: &mut String, advice: &Advice, color: bool) -> fmt::Result {
    write_verdict(out, advice)?;
    advice.runs.last().map_or(Ok(()), |run| {
        writeln!(out, "{}\n", one_line(&run_line(run)))
    })?;
    for row in time_rows(advice) {
        let words = [verdict::name(row.last), verdict::detail(row.last, false)];
        writeln!(
            out,
            "{:>7} {:<20} {}",
            percent(row.last.share_percent),
            bar(row.last.share_percent),
            one_line(words.join(", ").trim_end_matches(", "))
        )?;
    }
    write_findings(out, advice, color)?;
    for step in Statement::of(advice).iter().flat_map(Statement::steps) {
        writeln!(out, "Next: {}", one_line(step))?;
    }
    for warning in &advice.warnings {
        writeln!(out, "Note: {}", one_line(warning))?;
    }
    if lacks_sources(advice) {
        writeln!(
            out,
            "Note: pass --source-root with the program's source folder to see the lines."
        )?;
    }
    let (passed, unchecked, accepted) = (
        advice.passed.len(),
        advice.not_checked.len(),
        advice.accepted.len(),
    );
    writeln!(
        out,
        "{passed} rules did not fire, {unchecked} lacked data, {accepted} findings are accepted. --format markdown has the details."
    )
}

fn write_findings(out: &mut String, advice: &Advice, color: bool) -> fmt::Result {
    let theme = if color {
        GraphicalTheme::unicode()
    } else {
        GraphicalTheme::unicode_nocolor()
    };
    let handler = GraphicalReportHandler::new_themed(theme)
        .with_width(WIDTH)
        .with_context_lines(0)
        .with_break_words(false);
    for finding in advice.actionable() {
        writeln!(out)?;
        handler.render_report(out, &Shown::new(finding))?;
    }
    writeln!(out)
}

fn run_line(run: &RunSummary) -> String {
    let threads = run
        .threads
        .map(|count| format!("{count} thread{}", if count == 1 { "" } else { "s" }));
    let facts = [
        run.program.clone(),
        run.wall_seconds.map(seconds),
        threads,
        run.busy_cores
            .map(|cores| format!("{} cores busy", measure(cores))),
        run.compiler.clone(),
        run.cpu.clone(),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

#[derive(Debug)]
struct Shown<'a> {
    finding: &'a Finding,
    snippet: Option<(NamedSource<String>, LabeledSpan)>,
}

impl<'a> Shown<'a> {
    fn new(finding: &'a Finding) -> Self {
        Self {
            finding,
            snippet: finding.locations.first().and_then(snippet),
        }
    }
}

fn snippet(location: &Location) -> Option<(NamedSource<String>, LabeledSpan)> {
    let excerpt = location.excerpt.as_ref()?;
    // miette numbers lines by counting them.
    let above = "\n".repeat(excerpt.start_line.saturating_sub(1) as usize);
    let lines: Vec<_> = excerpt.lines.iter().map(|line| one_line(line)).collect();
    let text = above + &lines.join("\n");
    let label = if location.basis == Basis::Measured {
        "measured here"
    } else {
        "a candidate"
    };
    let span = LabeledSpan::at(text.len() - text.trim_start().len()..text.len(), label);
    Some((NamedSource::new(one_line(&location.path), text), span))
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let finding = self.finding;
        let estimate = finding
            .estimate
            .map(|estimate| format!("about {} if only this cost vanished", times(estimate)));
        let figures: Vec<_> = [
            finding.share_percent.map(percent),
            finding.seconds.map(seconds),
            estimate,
        ]
        .into_iter()
        .flatten()
        .collect();
        write!(f, "{}", finding.title)?;
        if !figures.is_empty() {
            write!(f, " ({})", figures.join(", "))?;
        }
        [&finding.seen, &finding.why]
            .into_iter()
            .flatten()
            .try_for_each(|text| write!(f, "\n{text}"))?;
        let located = finding.locations.iter().map(|location| {
            let doubt = if location.is_changed {
                " (the file has changed since)"
            } else {
                ""
            };
            (
                format!("{}:{}{doubt}", location.path, location.start_line),
                location.basis,
            )
        });
        let places = located.chain(
            finding
                .functions
                .iter()
                .map(|function| (function.name.clone(), function.basis)),
        );
        for (place, basis) in places
            .take(LISTED_PLACES)
            .skip(usize::from(self.snippet.is_some()))
        {
            write!(
                f,
                "\n→ {}{}",
                one_line(&place),
                if basis == Basis::Candidate {
                    " (candidate)"
                } else {
                    ""
                }
            )?;
        }
        Ok(())
    }
}

impl std::error::Error for Shown<'_> {}

impl Diagnostic for Shown<'_> {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        let finding = self.finding;
        Some(Box::new(format!(
            "{}{} ({}, {} confidence)",
            finding
                .status
                .map(|status| format!("{}: ", status.name()))
                .unwrap_or_default(),
            finding.rule,
            finding.severity.name(),
            finding.confidence.name()
        )))
    }

    fn severity(&self) -> Option<Severity> {
        Some(match self.finding.severity {
            Level::High => Severity::Error,
            Level::Medium => Severity::Warning,
            Level::Low | Level::Info => Severity::Advice,
        })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        let steps = self.finding.advice.iter().map(|remedy| {
            format!(
                "{}{}",
                remedy.text,
                if remedy.changes_results == Some(true) {
                    " (Results can change.)"
                } else {
                    ""
                }
            )
        });
        let help = steps.collect::<Vec<_>>().join("\n");
        (!help.is_empty()).then(|| Box::new(help) as _)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.snippet.as_ref()?.0)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(self.snippet.as_ref()?.1.clone())))
    }
}
