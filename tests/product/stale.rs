//! Binaries that were rebuilt, and sources that were edited, since the recording.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::made_up::report;
use crate::project::{Project, assert_says, findings, in_repository};

const PAIR: &str = include_str!("../../fixtures/perf/pair.c");
const RULE: &str = "
id: scrambled
title: Scrambling
select: loops where name == 'scramble'
severity: high
locate: [rows]
seen: 'At {{ rows }}.'
advice: Less.
";

fn fixture(name: &str) -> Vec<u8> {
    fs::read(in_repository(&format!("fixtures/perf/{name}"))).unwrap()
}

/// The sources are written last, so they are newer than the binary, as in a fresh clone.
fn project(source: &str) -> Project {
    Project::new()
        .with(".perf-advisor/rules/scrambled.yaml", RULE)
        .with("perf.data", fixture("frame_pointers.data"))
        .with("pair", fixture("pair"))
        .with("pair.c", source)
        .with("mix.h", fixture("mix.h"))
}

fn finding<'a>(advice: &'a Value, rule: &str) -> &'a Value {
    let found = findings(advice).iter().find(|it| it["rule"] == rule);
    found.unwrap_or_else(|| panic!("no {rule} in {advice:#}"))
}

/// The link of the loop in `scramble`, which was built on lines 16 and 17, and the warnings.
fn link(source: &str) -> (Option<String>, String) {
    let advice = project(source).advice(&["perf.data"]);
    let url = finding(&advice, "scrambled")["locations"][0]["url"].as_str();
    (url.map(Into::into), advice["warnings"].to_string())
}

fn with_lines(above: usize, text: &str) -> String {
    let mut lines: Vec<_> = PAIR.lines().collect();
    lines.insert(above - 1, text);
    lines.join("\n")
}

#[test]
fn the_same_text_is_not_stale_however_new_its_file() {
    let below = format!("{PAIR}int unused;\n");
    for source in [PAIR, &PAIR.replace('\n', "\r\n"), &below] {
        assert_eq!(link(source), (Some("pair.c#L16-L17".into()), "[]".into()));
    }
}

#[test]
fn lines_that_an_edit_moved_are_followed() {
    for added in 1..=12 {
        let source = with_lines(2, &vec!["#include <math.h>"; added].join("\n"));
        let (url, warnings) = link(&source);
        assert_eq!(url, Some(format!("pair.c#L{}-L{}", 16 + added, 17 + added)));
        assert_says(&warnings, "`pair.c` has changed since the build");
    }
    let page =
        project(&PAIR.replace("#include <pthread.h>\n", "")).output(&["advise", "perf.data"]);
    assert_says(&page, "(pair.c#L15-L16)");
    assert!(!page.contains("pair.c:16-17"), "{page}");
}

#[test]
fn a_file_that_was_saved_after_the_build_keeps_its_links_and_facts_with_a_note() {
    let rule = RULE.replace("At {{ rows }}.", "Over {{ hottest.loop_counter }}.");
    let project = project(PAIR).with(".perf-advisor/rules/scrambled.yaml", rule);
    let source = fs::File::open(project.path("pair.c")).unwrap();
    let later = SystemTime::now() + Duration::from_secs(60);
    source.set_modified(later).unwrap();
    let advice = project.advice(&["perf.data"]);
    let found = finding(&advice, "scrambled");
    assert_eq!(found["seen"], "Over `i`.");
    assert_eq!(found["locations"][0]["url"], "pair.c#L16-L17");
    assert_says(&advice["warnings"].to_string(), "changed since the build");
}

#[test]
fn lines_that_were_rewritten_get_no_link_and_the_headline_says_so() {
    let other_loop = "    for (long k = 0; k < 4; k++)\n        sink += k;";
    let source = with_lines(16, other_loop);
    assert_eq!(link(&source).0, None);
    let page = project(&source).output(&["advise", "perf.data"]);
    assert_says(&page, "`pair.c:16-17` (the file has changed since)");
}

#[test]
fn without_a_binary_one_misfit_takes_the_links_from_the_whole_file() {
    let source = "void bad(int n) {\n\n\n  for (int i = 0; i < n; i++)\n    f(i);\n}\n";
    let urls = |loops: &[_]| {
        let project = Project::new()
            .with(
                ".perf-advisor/rules/summed.yaml",
                crate::made_up::SUMMED_RULE,
            )
            .with("a.c", source)
            .with("report.txt", report(loops));
        let advice = project.advice(&["report.txt"]);
        let locations = finding(&advice, "summed")["locations"].as_array().unwrap();
        Vec::from_iter(locations.iter().map(|it| it["url"].is_string()))
    };
    let (fits, is_blank) = (("bad", "a.c:4-5", 4.0), ("bad", "a.c:2-3", 3.0));
    assert_eq!(urls(&[fits]), [true]);
    assert_eq!(urls(&[fits, is_blank]), [false, false]);
}

#[test]
fn a_baseline_without_its_program_is_not_comparable_and_says_why() {
    let project = project(PAIR).with("main/perf.data", fixture("frame_pointers.data"));
    project.output(&["advise", "main", "--format", "json", "-o", "main.json"]);
    for baseline in ["main", "main.json"] {
        let advice = project.advice(&["perf.data", "--baseline", baseline, "--fail-on", "low"]);
        assert_eq!(advice["comparison"]["verdict"], "not_comparable");
        assert_eq!(finding(&advice, "scrambled")["status"], "unchanged");
        assert_says(
            &advice["warnings"].to_string(),
            "In the baseline: `pair` was not found",
        );
    }
}

#[test]
fn a_lost_program_is_a_fact_of_the_run_and_is_not_told_to_add_debug_information() {
    let project = Project::new().with("perf.data", fixture("frame_pointers.data"));
    let advice = project.advice(&["perf.data"]);
    let lost = serde_json::json!([{ "name": "pair", "cause": "missing", "share_percent": 100.0, "is_program": true }]);
    assert_eq!(advice["runs"][0]["lost_binaries"], lost);
    assert!(!advice.to_string().contains("`-g`"), "{advice:#}");
}

#[test]
fn the_hottest_code_loses_its_link_too() {
    let source =
        "void bad(int n) {\n  for (int i = 0; i < n; i++)\n    f(i);\n}\n\n\nvoid next() {}\n";
    let rows = [
        ("bad", "a.c:2-3", 4.0),
        ("next", "a.c:5-6", 3.5),
        ("rest", "b.c:1-2", 3.5),
    ];
    let is_linked = |rows: &[_]| {
        let project = Project::new()
            .with("a.c", source)
            .with("report.txt", report(rows));
        let advice = project.advice(&["report.txt"]);
        assert_eq!(findings(&advice).len(), 0);
        advice["runs"][0]["time"][0]["location"]["url"].is_string()
    };
    assert!(is_linked(&[rows[0], ("next", "c.c:1-2", 3.5), rows[2]]));
    assert!(!is_linked(&rows));
}

#[test]
fn without_git_a_file_that_alone_is_newer_than_the_report_has_no_links() {
    let is_linked = |minutes_old: [u64; 3]| {
        let source = "void bad(int n) {\n  for (int i = 0; i < n; i++)\n    f(i);\n}\n";
        let project = Project::new()
            .with(
                ".perf-advisor/rules/summed.yaml",
                crate::made_up::SUMMED_RULE,
            )
            .with("a.c", source)
            .with("b.c", "int b;\n")
            .with("report.txt", report(&[("bad", "a.c:2-3", 4.0)]));
        let now = SystemTime::now();
        for (name, minutes) in ["a.c", "b.c", "report.txt"].into_iter().zip(minutes_old) {
            let file = fs::File::open(project.path(name)).unwrap();
            (file.set_modified(now - Duration::from_secs(60 * minutes))).unwrap();
        }
        finding(&project.advice(&["report.txt"]), "summed")["locations"][0]["url"].is_string()
    };
    let (untouched, copied, edited) = ([9, 9, 5], [1, 1, 5], [1, 9, 5]);
    assert_eq!(
        [untouched, copied, edited].map(is_linked),
        [true, true, false]
    );
}
