//! The formats for pull requests, several outputs at once, and the size limit.

use serde_json::{Value, json};

use crate::made_up::{EACH_RULE, many_loops, report};
use crate::project::{Project, assert_says, pasted};

const SOURCE: &str =
    "void each_f(int n) {\n  for (int i = 0; i < n; i++) {\n    step(i);\n  }\n}\n";

fn with_report(report: &str) -> Project {
    Project::new()
        .with(
            "perf-advisor.yaml",
            "rules: { hotspot: { enabled: false } }",
        )
        .with(".perf-advisor/rules/each.yaml", EACH_RULE)
        .with("report.txt", report)
}

/// One finding, in a file that has `blank_lines` at its top.
fn one_finding(blank_lines: usize) -> Project {
    let lines = format!("a.c:{}-{}", blank_lines + 2, blank_lines + 4);
    with_report(&report(&[
        ("each_f", &lines, 4.0),
        ("rest", "b.c:1-2", 6.0),
    ]))
    .with("my src,1/a.c", "\n".repeat(blank_lines) + SOURCE)
}

fn write(project: &Project, format: &str, more: &[&str]) -> String {
    project.output(&[&["advise", "report.txt", "--format", format], more].concat())
}

fn parsed(project: &Project, format: &str) -> Value {
    serde_json::from_str(&write(project, format, &[])).unwrap()
}

#[test]
fn an_annotation_is_escaped_and_only_news_gets_one() {
    let project = one_finding(0);
    assert_eq!(
        write(&project, "github", &[]),
        "::warning file=my src%2C1/a.c,line=2,endLine=4,title=each::A bad loop (40.0%25, 4.00 s).\
         %0A40.0%25 of the time goes to `a.c:2-4`.%0AMend it.\nperf-advisor: Verdict: findings.\n"
    );
    assert_eq!(
        write(&project, "github", &["--baseline", "report.txt"]),
        "perf-advisor: Verdict: findings.\n"
    );
}

#[test]
fn annotations_stop_at_githubs_limit_and_say_so() {
    let output = write(&with_report(&many_loops(25, 1.0)), "github", &[]);
    assert_eq!(output.matches("::warning ").count(), 10);
    assert_says(&output, "15 more findings");
}

#[test]
fn fingerprints_survive_moved_lines_and_differ_between_findings() {
    let [sarif, moved] =
        [0, 3].map(|blank| parsed(&one_finding(blank), "sarif")["runs"][0]["results"][0].clone());
    assert_eq!(sarif["partialFingerprints"], moved["partialFingerprints"]);
    let edited = one_finding(0).with("my src,1/a.c", SOURCE.replace("step", "leap"));
    let edited = &parsed(&edited, "sarif")["runs"][0]["results"][0];
    let is_same = |key| sarif["partialFingerprints"][key] == edited["partialFingerprints"][key];
    assert!(is_same("perfAdvisor/v1") && !is_same("primaryLocationLineHash"));
    assert_eq!(
        moved["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": { "uri": "my%20src%2C1/a.c" },
            "region": { "startLine": 5, "startColumn": 1, "endLine": 7, "endColumn": 4 },
        })
    );
    let [gitlab, moved] = [0, 3].map(|blank| parsed(&one_finding(blank), "gitlab")[0].clone());
    assert_eq!(gitlab["fingerprint"], moved["fingerprint"]);
    assert_eq!(
        moved["location"],
        json!({ "path": "my src,1/a.c", "lines": { "begin": 5, "end": 7 } })
    );
    assert_eq!(
        (&moved["check_name"], &moved["severity"]),
        (&json!("each"), &json!("major"))
    );

    let issues = parsed(&with_report(&many_loops(30, 1.0)), "gitlab");
    let distinct: std::collections::HashSet<_> = issues
        .as_array()
        .unwrap()
        .iter()
        .map(|issue| &issue["fingerprint"])
        .collect();
    assert_eq!(distinct.len(), 30);
}

#[test]
fn a_finding_without_lines_is_still_reported() {
    let project = with_report(&std::fs::read_to_string(pasted("particles")).unwrap());
    let issue = &parsed(&project, "gitlab")[0];
    assert_eq!(issue["location"]["path"], "profile");
    assert_says(
        issue["description"].as_str().unwrap(),
        "look in `computeForces`",
    );
    let result = &parsed(&project, "sarif")["runs"][0]["results"][0];
    assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_string());
    assert!(write(&project, "github", &[]).starts_with("::error title=atomic-contention::"));
}

#[test]
fn one_invocation_writes_several_formats_each_with_its_own_links() {
    let project = one_finding(0).with("out/keep", "");
    let printed = write(
        &project,
        "markdown",
        &["--also", "markdown=out/a.md", "--also", "sarif=a.sarif"],
    );
    assert_says(&printed, "](my%20src%2C1/a.c#L2-L4)");
    assert_says(&project.read("out/a.md"), "](../my%20src%2C1/a.c#L2-L4)");
    assert_eq!(project.read("a.sarif"), write(&project, "sarif", &[]));
    assert!(!write(&project, "markdown", &["--links", "none"]).contains("]("));
}

#[test]
fn mistakes_in_the_outputs_are_refused_before_anything_is_written() {
    let project = one_finding(0);
    for (arguments, cause) in [
        (&["--also", "json=./a.md"][..], "two outputs"),
        (&["--also", "json=-", "--also", "text=-"], "two outputs"),
        (&["--also", "xml=a.xml"], "the formats are"),
        (&["--also", "a.json"], "FORMAT=FILE"),
        (&["--also", "json=absent/a.json"], "cannot write"),
        (&["--max-bytes", "10"], "at least 1000"),
        (&["--comment-id", "a-->b"], "comment id"),
        (&["--remarks", "absent.log"], "absent.log"),
    ] {
        assert_says(
            &project.refusal(&[&["advise", "report.txt", "-o", "a.md"], arguments].concat()),
            cause,
        );
        assert!(!project.path("a.md").exists());
    }
    let project = project.with(
        "perf-advisor.yaml",
        "link_pattern: 'https://example.org/{file}'",
    );
    assert_says(&project.refusal(&["advise", "report.txt"]), "needs {path}");
}

#[test]
fn remarks_reach_the_rules_in_advise_and_in_explain() {
    let rule = EACH_RULE.replace("each: true", "each: true\nwhen: remarks matches 'aliasing'");
    let project = one_finding(0)
        .with(".perf-advisor/rules/each.yaml", rule)
        .with(
            "build.log",
            "a.c:2:3: missed: not vectorized: possible aliasing\n",
        );
    assert!(!write(&project, "github", &[]).contains("title=each"));
    assert_says(
        &write(&project, "github", &["--remarks", "build.log"]),
        "title=each",
    );
    assert_says(
        &project.output(&[
            "rules",
            "explain",
            "each",
            "report.txt",
            "--remarks",
            "build.log",
        ]),
        "possible aliasing",
    );
}

#[test]
fn a_comment_fits_its_limit_keeps_the_first_findings_and_says_what_it_drops() {
    let project = with_report(&many_loops(400, 1.0));
    assert!(write(&project, "markdown", &[]).len() > 65_536);
    for (limit, more) in [
        (65_536, &[][..]),
        (3000, &["--max-bytes", "3000"]),
        (1000, &["--max-bytes", "1000"]),
    ] {
        let page = write(
            &project,
            "comment",
            &[more, &["--comment-id", "solver"]].concat(),
        );
        assert!((limit / 8..=limit).contains(&page.len()), "{}", page.len());
        assert!(page.ends_with("\n<!-- perf-advisor solver -->\n"), "{page}");
        assert_says(&page, "**A bad loop**");
        assert_says(&page, "of 400 findings are left out");
        assert_eq!(page.contains("### 1. "), limit > 1000, "{page}");
        assert_eq!(
            page.matches("<details>").count(),
            page.matches("</details>").count()
        );
    }
    assert!(!write(&one_finding(0), "comment", &[]).contains("Shortened"));
}

#[test]
fn a_long_comparison_keeps_what_got_worse() {
    let project = with_report(&many_loops(1200, 100.0)).with("old.txt", many_loops(1200, 1.0));
    let page = write(&project, "markdown", &["--baseline", "old.txt"]);
    assert!(
        page.len() <= 65_536 && page.contains("Shortened"),
        "{}",
        page.len()
    );
    assert_says(&page, "### 10. Worse: A bad loop");
    assert_says(&page, "1190 unchanged findings");
}
