//! Findings as marks on source lines: GitHub's workflow commands, and GitLab's Code Quality report.

use rustc_hash::FxHashMap;
use serde_json::json;

use super::verdict::Statement;
use crate::advice::{Advice, Basis, Finding, Level, Location, RunVerdict, Verdict, digest};
use crate::platform::symbol::lasting_name;
use crate::wording::{code, one_line, percent, seconds};

/// GitHub shows no more than this of each level in one step.
const ANNOTATIONS_PER_LEVEL: usize = 10;
const MESSAGE_CHARACTERS: usize = 4000;

/// A finding at one place.
pub struct Mark<'a> {
    pub finding: &'a Finding,
    pub location: Option<&'a Location>,
    /// Without a location, the program stands in for the file, since a mark without one is not shown.
    pub path: &'a str,
    /// Stays the same when lines move or are edited.
    pub fingerprint: String,
}

pub fn marks(advice: &Advice) -> Vec<Mark<'_>> {
    let marks = advice.findings.iter().map(|finding| {
        let location = best_location(finding);
        Mark {
            path: location.map_or(stand_in(advice), |location| &location.path),
            fingerprint: String::new(),
            finding,
            location,
        }
    });
    let mut marks: Vec<_> = marks.collect();
    // Findings of one rule in one function are counted from its top, since their rank can change.
    let mut in_source_order: Vec<_> = marks.iter_mut().collect();
    in_source_order.sort_by_key(|mark| mark.start_line());
    let mut counts = FxHashMap::<_, usize>::default();
    for mark in in_source_order {
        let (path, function) = match mark.location {
            Some(location) => (&*location.path, &*location.function),
            None => ("", mark.finding.subject.as_deref().unwrap_or_default()),
        };
        let identity = format!("{}\0{path}\0{}", mark.finding.rule, lasting_name(function));
        let count = counts.entry(identity.clone()).or_default();
        *count += 1;
        mark.fingerprint = digest(&format!("{identity}\0{count}"));
    }
    marks
}

fn stand_in(advice: &Advice) -> &str {
    let program = advice.runs.last().and_then(|run| run.program.as_deref());
    program.unwrap_or("profile")
}

fn best_location(finding: &Finding) -> Option<&Location> {
    let found = finding.locations.iter().find(|location| location.is_found);
    found.or(finding.locations.first())
}

impl Mark<'_> {
    pub fn start_line(&self) -> u32 {
        self.location
            .map_or(1, |location| location.start_line.max(1))
    }

    pub fn end_line(&self) -> u32 {
        let end = self.location.map_or(1, |location| location.end_line);
        end.max(self.start_line())
    }

    /// What was seen and the first thing to do, one sentence or two to a line.
    pub fn message(&self) -> String {
        let finding = self.finding;
        let cost = [
            finding.share_percent.map(percent),
            finding.seconds.map(seconds),
        ];
        let before = finding.baseline.as_ref().and_then(|cost| cost.seconds);
        let before = before
            .filter(|_| finding.is_regression())
            .map(|before| format!("was {}", seconds(before)));
        let cost: Vec<_> = cost.into_iter().chain([before]).flatten().collect();
        let cost = if cost.is_empty() {
            String::new()
        } else {
            format!(" ({})", cost.join(", "))
        };
        let place = match (self.location, finding.functions.first()) {
            (Some(location), _) => (location.basis == Basis::Candidate).then(|| {
                "These lines are a candidate: the profile does not show the place.".into()
            }),
            (None, Some(function)) => Some(format!(
                "No source line is known; look in {}.",
                code(&function.name)
            )),
            (None, None) => None,
        };
        let remedy = finding.advice.first().map(|remedy| {
            let caution = if remedy.changes_results == Some(true) {
                " Results can change."
            } else {
                ""
            };
            format!("{}{caution}", remedy.text)
        });
        let lines = [
            Some(format!("{}{cost}.", finding.title)),
            finding.seen.clone(),
            place,
            remedy,
        ];
        let lines: Vec<_> = lines.iter().flatten().map(|line| one_line(line)).collect();
        lines.join("\n").chars().take(MESSAGE_CHARACTERS).collect()
    }
}

pub fn github(advice: &Advice) -> String {
    let mut out = String::new();
    let verdict = advice
        .comparison
        .as_ref()
        .map(|comparison| comparison.verdict);
    if let Some(comparison) = advice
        .comparison
        .as_ref()
        .filter(|_| verdict == Some(Verdict::NotComparable))
    {
        let message = escape(&comparison.differences.join("\n"));
        out += &format!("::notice title=The runs are not comparable::{message}\n");
    }
    let (mut counts, mut left_out) = (FxHashMap::<_, usize>::default(), 0);
    let statement = Statement::of(advice);
    // Findings have annotations of their own, and a pull request that changes nothing gets none.
    let verdict_level = match advice.verdict {
        Some(RunVerdict::Unusable) => Some("warning"),
        Some(RunVerdict::Findings) => None,
        _ => verdict.is_none().then_some("notice"),
    };
    if let Some((level, statement)) = verdict_level.zip(statement.as_ref()) {
        counts.insert(level, 1);
        out += &format!(
            "::{level} title=perf-advisor::{}\n",
            escape(&statement.message())
        );
    }
    for finding in advice.actionable() {
        let level = match finding.severity {
            Level::High => "error",
            Level::Medium => "warning",
            Level::Low | Level::Info => "notice",
        };
        let count = counts.entry(level).or_default();
        *count += 1;
        if *count > ANNOTATIONS_PER_LEVEL {
            left_out += 1;
        } else {
            out += &annotation(level, finding);
        }
    }
    if left_out > 0 {
        out += &format!(
            "perf-advisor: {left_out} more findings do not fit GitHub's limit of annotations.\n"
        );
    }
    if let Some(statement) = statement.filter(|_| verdict_level.is_none()) {
        out += &format!("perf-advisor: {}.\n", statement.label());
    }
    out
}

fn annotation(level: &str, finding: &Finding) -> String {
    let location = best_location(finding);
    let mark = Mark {
        path: location.map_or("", |location| &location.path),
        fingerprint: String::new(),
        finding,
        location,
    };
    let property = |text: &str| {
        escape(&one_line(text))
            .replace(':', "%3A")
            .replace(',', "%2C")
    };
    let place = location.map(|_| {
        format!(
            "file={},line={},endLine={},",
            property(mark.path),
            mark.start_line(),
            mark.end_line()
        )
    });
    let status = finding.status.map(|status| format!(" ({})", status.name()));
    let title = property(&(finding.rule.clone() + &status.unwrap_or_default()));
    format!(
        "::{level} {}title={title}::{}\n",
        place.unwrap_or_default(),
        escape(&mark.message())
    )
}

fn escape(message: &str) -> String {
    message
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

/// Every finding, since GitLab itself compares the report with that of the target branch.
pub fn gitlab(advice: &Advice) -> String {
    let issue = |mark: Mark| {
        json!({
            "description": mark.message().replace('\n', " "),
            "check_name": mark.finding.rule,
            "fingerprint": mark.fingerprint,
            "severity": match mark.finding.severity {
                Level::High => "critical",
                Level::Medium => "major",
                Level::Low => "minor",
                Level::Info => "info",
            },
            "location": { "path": mark.path, "lines": { "begin": mark.start_line(), "end": mark.end_line() } },
        })
    };
    let issues = marks(advice).into_iter().map(issue);
    super::json(&issues.chain(gitlab_verdict(advice)).collect::<Vec<_>>())
}

/// The report is only a list, and a list without serious findings would read as an all-clear.
fn gitlab_verdict(advice: &Advice) -> Option<serde_json::Value> {
    let statement = Statement::of(advice).filter(|it| it.verdict != RunVerdict::Findings)?;
    let hottest = advice.hottest().and_then(|spent| spent.location.as_ref());
    let (path, line) = hottest.map_or((stand_in(advice), 1), |at| (&at.path, at.start_line.max(1)));
    Some(json!({
        "description": statement.message(),
        "check_name": "verdict",
        "fingerprint": digest(&statement.label()),
        "severity": if advice.is_unusable() { "major" } else { "info" },
        "location": { "path": path, "lines": { "begin": line } },
    }))
}
