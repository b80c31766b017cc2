//! SARIF 2.1.0, with the fields that GitHub's code scanning requires.

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::annotations::{Mark, marks};
use super::line_hash::line_hashes;
use super::verdict::Statement;
use crate::advice::{Advice, Finding, Level, Location, Status};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const UNSAFE_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');
/// GitHub's limits. The results come in reading order, so the least important are dropped.
const MAX_RESULTS: usize = 25_000;
const DESCRIPTION_CHARACTERS: usize = 1024;
const RELATED_LOCATIONS: usize = 9;

/// Every finding, since code scanning closes an alert that an upload leaves out.
pub fn sarif(advice: &Advice) -> String {
    let (mut rules, mut results) = (IndexMap::new(), Vec::new());
    let mut hashes_by_file = FxHashMap::default();
    for mark in marks(advice).into_iter().take(MAX_RESULTS) {
        let span = mark.location.and_then(|location| location.span.as_ref());
        let line_hash = span.and_then(|span| {
            let hashes = hashes_by_file
                .entry(span.file.path())
                .or_insert_with(|| line_hashes(span.file.text()));
            hashes.get(mark.start_line() as usize - 1).cloned()
        });
        let entry = rules.entry(&mark.finding.rule);
        results.push(result(&mark, entry.index(), line_hash));
        entry.or_insert_with(|| rule(mark.finding));
    }
    let mut log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_values().collect::<Vec<_>>(),
            } },
            "columnKind": "unicodeCodePoints",
        }],
    });
    if let Some(statement) = Statement::of(advice) {
        log["runs"][0]["properties"] = json!({ "verdict": statement.verdict });
        log["runs"][0]["invocations"] = json!([{
            "executionSuccessful": !advice.is_unusable(),
            "toolExecutionNotifications": [{
                "level": if advice.is_unusable() { "error" } else { "note" },
                "message": { "text": escape(&statement.message()) },
            }],
        }]);
    }
    // `json!` would copy them.
    log["runs"][0]["results"] = results.into();
    super::json(&log)
}

fn rule(finding: &Finding) -> Value {
    let short = |text: &str| {
        text.chars()
            .take(DESCRIPTION_CHARACTERS)
            .collect::<String>()
    };
    let why = finding
        .why
        .as_ref()
        .filter(|why| !why.is_empty())
        .unwrap_or(&finding.title);
    let remedies = finding.advice.iter().map(|remedy| &remedy.text);
    let help = [why].into_iter().chain(remedies).chain(&finding.verify);
    let help = help.map(String::as_str).collect::<Vec<_>>().join("\n\n");
    json!({
        "id": finding.rule,
        "shortDescription": { "text": short(&finding.title) },
        "fullDescription": { "text": short(why) },
        "help": { "text": help, "markdown": help },
        "properties": { "tags": ["performance"] },
    })
}

fn result(mark: &Mark, rule_index: usize, line_hash: Option<String>) -> Value {
    let finding = mark.finding;
    let is_other = |other: &&Location| {
        other.is_found
            && mark
                .location
                .is_some_and(|best| !std::ptr::eq(best, *other))
    };
    let others = finding
        .locations
        .iter()
        .filter(is_other)
        .take(RELATED_LOCATIONS);
    let (mut message, mut related) = (escape(&mark.message()), Vec::new());
    for (id, other) in (1..).zip(others) {
        message += &format!(
            "{}[{}]({id})",
            if id == 1 { "\nAlso at " } else { ", " },
            escape(&crate::wording::code(&other.label))
        );
        let place = place(&other.path, other.start_line, other.end_line, Some(other));
        related.push(json!({ "id": id, "physicalLocation": place }));
    }
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": match finding.severity {
            Level::High => "error",
            Level::Medium => "warning",
            Level::Low | Level::Info => "note",
        },
        "message": { "text": message },
        "locations": [{ "physicalLocation": place(mark.path, mark.start_line(), mark.end_line(), mark.location) }],
        "relatedLocations": related,
        "partialFingerprints": {
            "primaryLocationLineHash": line_hash.unwrap_or_else(|| format!("{}:1", mark.fingerprint)),
            "perfAdvisor/v1": mark.fingerprint,
        },
    });
    if let Some(status) = finding.status {
        result["baselineState"] = json!(match status {
            Status::New => "new",
            Status::Worse | Status::Improved => "updated",
            Status::Unchanged => "unchanged",
            Status::Resolved => "absent",
        });
    }
    result
}

fn place(path: &str, start_line: u32, end_line: u32, location: Option<&Location>) -> Value {
    let last_line =
        location.and_then(|location| location.span.as_ref()?.text().lines().next_back());
    json!({
        "artifactLocation": { "uri": utf8_percent_encode(path, UNSAFE_IN_URI).to_string() },
        "region": {
            "startLine": start_line,
            "startColumn": 1,
            "endLine": end_line,
            "endColumn": 1 + last_line.map_or(1, |line| line.chars().count()),
        },
    })
}

/// In a message, square brackets make a link, and braces a placeholder.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}")
}
