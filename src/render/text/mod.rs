//! The terminal view: the page's parts in the page's order, wrapped to a width.

mod experiments;
mod finding;
mod review;
mod screen;

use screen::{FIXED_SPACE, Screen, Style};

use super::breakdown::{self, Amount};
use super::figures::{bar_within, conditions, rough};
use super::page::lacks_sources;
use super::verdict::{Statement, best_place, place, precision};
use crate::advice::{Advice, Finding, HotLoop, Level, RunSummary, RunVerdict};
use crate::wording::{bytes, code, percent, seconds, times};

/// Where the width is not known.
pub const USUAL_COLUMNS: usize = 100;
/// Narrower text has no room beside its figures, and wider text is hard to read.
const COLUMNS: (usize, usize) = (40, 120);
const COLUMNS_PER_BAR: usize = 8;
const LISTED_FINDINGS: usize = 7;
const SHORT_FACT_BYTES: usize = 24;

pub fn text(advice: &Advice, color: bool, columns: usize) -> String {
    let mut screen = Screen::new(columns.clamp(COLUMNS.0, COLUMNS.1), color);
    match &advice.comparison {
        Some(comparison) => review::write(&mut screen, advice, comparison),
        None => write_page(&mut screen, advice),
    }
    screen.finish()
}

/// For a command that wrote its advice to a file.
pub fn headline(advice: &Advice, color: bool, columns: usize) -> String {
    let mut screen = Screen::new(columns.clamp(COLUMNS.0, COLUMNS.1), color);
    match &advice.comparison {
        Some(comparison) => review::write_verdicts(&mut screen, advice, comparison),
        None => write_verdict(&mut screen, advice),
    }
    screen.finish()
}

fn write_page(screen: &mut Screen, advice: &Advice) {
    write_verdict(screen, advice);
    if let Some(run) = advice.runs.last() {
        let line = screen.inline(&run_line(run, advice.runs.len()));
        screen.wrap("", &screen.styled(&line, Style::Faint));
    }
    let statement = Statement::of(advice);
    if let Some(statement) = &statement {
        write_opening(screen, statement);
    }
    write_summary(screen, advice);
    experiments::write_table(screen, advice);
    write_time(screen, advice);
    write_loops(screen, advice);

    let leading = statement.as_ref().and_then(Statement::leading_finding);
    let is_leading = |finding: &Finding| leading.is_some_and(|it| std::ptr::eq(it, finding));
    for (rank, finding) in (1..).zip(&advice.findings) {
        if finding.severity > Level::Low || is_leading(finding) {
            finding::write(screen, finding, rank);
        }
    }
    if let Some(more) = statement.as_ref().and_then(Statement::further_steps) {
        screen.heading(more.title);
        for step in more.steps {
            screen.item("- ", step);
        }
    }
    write_notes(screen, advice);
    // A terminal shows the end of a long text, so that says where to begin.
    if let Some((finding, at)) = leading.and_then(|it| Some((it, it.locations.first()?))) {
        screen.gap();
        let start = format!("{}: {}.", finding::position(at), finding.title);
        screen.labelled("", "Start at", &start);
    }
}

fn write_verdict(screen: &mut Screen, advice: &Advice) {
    experiments::write_claims(screen, advice);
    if let Some(statement) = Statement::of(advice) {
        let headline = statement.headline();
        let text = match statement.verdict {
            RunVerdict::Findings => headline.lead + &headline.rest,
            _ => headline.rest.trim_start().to_owned(),
        };
        screen.labelled("", &(statement.label() + "."), &text);
    }
}

fn write_opening(screen: &mut Screen, statement: &Statement) {
    screen.gap();
    if let Some(grounds) = statement.evidence() {
        screen.paragraph(&grounds);
        screen.gap();
    }
    if let Some(first) = statement.first_step() {
        first.about.iter().for_each(|about| screen.paragraph(about));
        screen.labelled("", first.label, &first.text);
    }
}

/// A line is broken between short facts, and not within one.
fn joined(facts: impl IntoIterator<Item = Option<String>>) -> String {
    let whole = |fact: String| match fact.len() {
        ..=SHORT_FACT_BYTES => fact.replace(' ', FIXED_SPACE),
        _ => fact,
    };
    Vec::from_iter(facts.into_iter().flatten().map(whole)).join(&format!("{FIXED_SPACE}· "))
}

fn run_line(run: &RunSummary, runs: usize) -> String {
    let start = [
        (runs > 1).then(|| format!("Last of {runs} runs ({})", run.label)),
        run.program.clone(),
        run.wall_seconds.map(seconds),
    ];
    let conditions = conditions(run).into_iter().map(Some);
    joined(start.into_iter().chain(conditions).chain([precision(run)]))
}

fn write_summary(screen: &mut Screen, advice: &Advice) {
    if !advice.findings.is_empty() {
        screen.heading("Findings");
    }
    for (rank, finding) in (1..).zip(advice.findings.iter().take(LISTED_FINDINGS)) {
        let share = finding.share_percent.map(percent).unwrap_or_default();
        let time = finding.seconds.map(seconds).unwrap_or_default();
        let number = finding::number(screen, finding, rank);
        let minor = if finding.severity > Level::Low {
            ""
        } else {
            " (minor)"
        };
        let prefix = format!("{number}{share:>6} {time:>7}  ");
        screen.item(&prefix, &format!("{}{minor}", finding.title));
        let facts = joined([
            best_place(finding, false),
            (finding.speedup.map(|it| format!("measured {}", times(it))))
                .or((finding.estimate).map(|it| format!("estimate {}", times(it)))),
            Some(format!("confidence {}", finding.confidence.name())),
        ]);
        screen.item(&" ".repeat(textwrap::core::display_width(&prefix)), &facts);
    }
    if let Some(more @ 1..) = advice.findings.len().checked_sub(LISTED_FINDINGS) {
        screen.item("   ", &format!("and {more} more"));
    }
}

fn write_time(screen: &mut Screen, advice: &Advice) {
    screen.heading("Where the time goes");
    let (runs, bar_width) = (&advice.runs, screen.width / COLUMNS_PER_BAR);
    let parts = breakdown::parts(advice, false);
    let time = |amount: &Option<Amount>| match amount {
        Some(it) => it.seconds.map_or_else(|| percent(it.percent), seconds),
        None => "–".to_owned(),
    };
    if runs.len() > 1 {
        // Labels are too long for the heads of columns, so each run gets a line.
        let longest = runs.iter().filter_map(|run| run.wall_seconds);
        let longest = longest.fold(f64::MIN_POSITIVE, f64::max);
        for run in runs {
            let (wall, part) = (run.wall_seconds, |wall| 100.0 * wall / longest);
            let bar = wall.map(|wall| bar_within(part(wall), bar_width));
            let (wall, bar) = (wall.map_or("–".into(), seconds), bar.unwrap_or_default());
            screen.item(&format!("{wall:>9}  {bar:<bar_width$} "), &run.label);
        }
        screen.gap();
    }
    for part in parts {
        let last = part.amounts.last().unwrap_or(&None);
        let each = part.amounts.iter().map(time);
        let runs = (runs.len() > 1).then(|| Vec::from_iter(each).join(" → "));
        let bar = last.map_or_else(String::new, |it| bar_within(it.percent, bar_width));
        let prefix = format!("{:>9}  {bar:<bar_width$} ", time(last));
        screen.row(&prefix, &part.name, &runs.unwrap_or_default());
    }
}

fn write_loops(screen: &mut Screen, advice: &Advice) {
    if !advice.hot_loops.is_empty() {
        screen.heading("Hot loops, without their callees");
    }
    for hot in &advice.hot_loops {
        let at = hot.location.as_ref().map(|at| place(at, false));
        let at = at.or(hot.id.map(|id| format!("loop {id}")));
        let name = format!(
            "{} in {}",
            at.unwrap_or("a loop".into()),
            code(&hot.function)
        );
        let prefix = format!("{:>9}  ", percent(hot.share_percent));
        screen.row(&prefix, &name, &loop_facts(hot));
    }
}

fn loop_facts(hot: &HotLoop) -> String {
    let limits: Vec<_> = hot.limits.iter().map(|limit| &*limit.text).collect();
    joined([
        Some(match limits[..] {
            [] => "limit not known".to_owned(),
            _ => format!("limited by {}", limits.join(", ")),
        }),
        (hot.vectorization_ratio).map(|ratio| format!("{ratio:.0}% vectorized")),
        (hot.trip_count).map(|trips| format!("{} trips", rough(trips))),
        hot.footprint_bytes.map(bytes),
    ])
}

fn write_warnings(screen: &mut Screen, advice: &Advice) {
    for warning in &advice.warnings {
        screen.item("Note: ", &warning.replace('\n', " "));
    }
}

fn write_notes(screen: &mut Screen, advice: &Advice) {
    screen.gap();
    write_warnings(screen, advice);
    if lacks_sources(advice) {
        let note = "To see the lines, name the program's source folder with `--source-root DIR`.";
        screen.item("Note: ", note);
    }
    let accepted = match advice.accepted.len() {
        0 => String::new(),
        count => format!(" Accepted findings: {count}."),
    };
    screen.paragraph(&format!(
        "Rules that did not fire: {}; that lacked data: {}.{accepted} `--format markdown` has the details.",
        advice.passed.len(),
        advice.not_checked.len()
    ));
}
