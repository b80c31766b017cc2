//! One finding in full.

use super::screen::{Screen, Style};
use crate::advice::{Example, Finding, Level, Location};
use crate::render::figures;
use crate::render::verdict::{doubt, function_place, step_text};
use crate::wording::{code, one_line, percent, seconds};

const INDENT: &str = "   ";
const OTHER_PLACES: usize = 4;

pub fn write(screen: &mut Screen, finding: &Finding, rank: usize) {
    screen.gap();
    screen.labelled(&number(screen, finding, rank), &finding.title, "");
    let status = finding.status.map(|status| format!("{}: ", status.name()));
    let facts = [
        Some(status.unwrap_or_default() + &finding.rule),
        finding.share_percent.map(percent),
        finding.seconds.map(seconds),
        Some(format!("severity {}", finding.severity.name())),
        Some(format!("confidence {}", finding.confidence.name())),
    ];
    let facts = screen.inline(&super::joined(facts));
    screen.wrap(INDENT, &screen.styled(&facts, Style::Faint));
    if let Some(seen) = &finding.seen {
        screen.item(INDENT, seen);
    }
    if let Some(bars) = &finding.bars {
        screen.gap();
        for line in figures::bars(bars) {
            screen.figure(INDENT, &line);
        }
    }
    write_places(screen, finding);
    screen.gap();
    write_text(screen, "Why:", &finding.why);
    if !finding.advice.is_empty() {
        screen.gap();
        screen.labelled(INDENT, "What to do:", "");
    }
    for (number, step) in (1..).zip(&finding.advice) {
        screen.item(&format!("{INDENT}{number}. "), &step_text(step));
        step.example
            .iter()
            .for_each(|it| write_example(screen, it, finding));
    }
    screen.gap();
    write_text(screen, "When this does not apply:", &finding.unless);
    write_text(screen, "To confirm:", &finding.verify);
}

/// As a diff. What the page would fold away is left out.
fn write_example(screen: &mut Screen, example: &Example, finding: &Finding) {
    let is_quoted = (finding.locations.first()).is_some_and(|at| at.excerpt.is_some());
    if is_quoted && figures::is_long(example) {
        return;
    }
    for (sign, code) in [('-', &example.before), ('+', &example.after)] {
        for line in code.lines() {
            screen.wrap(&format!("{INDENT}{INDENT}{sign} "), &one_line(line));
        }
    }
}

/// The rank, in the colour of the severity.
pub fn number(screen: &Screen, finding: &Finding, rank: usize) -> String {
    let style = match finding.severity {
        Level::High => Style::Red,
        Level::Medium => Style::Yellow,
        Level::Low | Level::Info => Style::Faint,
    };
    screen.styled(&format!("{rank}."), style) + " "
}

fn write_text(screen: &mut Screen, label: &str, text: &Option<String>) {
    if let Some(text) = text {
        screen.labelled(INDENT, label, text);
    }
}

/// In the form that terminals and editors open.
pub fn position(at: &Location) -> String {
    code(&format!("{}:{}", at.path, at.start_line)) + doubt(at)
}

fn write_places(screen: &mut Screen, finding: &Finding) {
    let functions = finding.functions.iter().map(function_place);
    let mut places = finding.locations.iter().map(position).chain(functions);
    let Some(mut best) = places.next() else {
        return;
    };
    let location = finding.locations.first();
    best.extend(location.map(|at| format!(" in {}", code(&at.function))));
    screen.gap();
    screen.labelled(INDENT, "Where:", &best);
    if let Some(at) = location
        && let Some(excerpt) = &at.excerpt
    {
        for line in figures::listing(&excerpt.listing, at.end_line) {
            screen.figure(INDENT, &line);
        }
    }
    let others: Vec<_> = places.by_ref().take(OTHER_PLACES).collect();
    let more = match places.count() {
        0 => String::new(),
        count => format!(", and {count} more"),
    };
    if !others.is_empty() {
        screen.labelled(INDENT, "Also:", &(others.join(", ") + &more));
    }
}
