//! The verdict in every format, and the hottest code beside it.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::project::{Project, assert_says, pasted, rules_of, serious};

const SOURCE: &str =
    "int scan_bits(int n) {\n  return n & 1;\n}\n\nvoid route(int n) {\n  lookup(n);\n}\n";

/// `perf report` text. Each row is a percentage, a module and a symbol.
fn table(rows: &[(f64, &str, &str)]) -> String {
    let row = |&(share, module, symbol): &(f64, &str, &str)| {
        let mode = if module.starts_with('[') { 'k' } else { '.' };
        format!("    {share:.2}%  app  {module}  [{mode}] {symbol}\n")
    };
    rows.iter().map(row).collect()
}

/// `perf script` text of one thread that is always running. Each stack, innermost frame first, gets so many samples.
fn script(stacks: &[(usize, &[&str])]) -> String {
    let samples = stacks.iter().flat_map(|(count, stack)| vec![stack; *count]);
    let mut text = String::new();
    for (index, stack) in samples.enumerate() {
        let time = 100.0 + index as f64 / 100.0;
        writeln!(text, "app 7/7 {time:.6}: 10000000 cpu-clock:").unwrap();
        stack
            .iter()
            .for_each(|frame| writeln!(text, "\t1000 {frame}").unwrap());
        text.push('\n');
    }
    text
}

fn with_report(report: impl AsRef<[u8]>) -> Project {
    Project::new()
        .with("report.txt", report)
        .with("src/router.c", SOURCE)
}

fn write(project: &Project, format: &str) -> String {
    project.output(&["advise", "report.txt", "--format", format])
}

fn quiet() -> Project {
    with_report(table(&[
        (36.0, "app", "scan_bits"),
        (12.0, "[kernel.kallsyms]", "0xffffffff81001234"),
        (5.1, "libc-2.31.so", "_int_malloc"),
    ]))
}

fn unnamed() -> Project {
    with_report(table(&[
        (45.0, "libfoo.so", "0x0000000000001234"),
        (35.0, "[kernel.kallsyms]", "0xffffffff81001234"),
        (20.0, "libc.so.6", "_int_malloc"),
    ]))
}

fn in_blas() -> Project {
    with_report(script(&[
        (270, &["dgemm_kernel_HASWELL (/usr/lib/libopenblas.so.0)"]),
        (30, &["scan_bits (/tmp/app)"]),
    ]))
}

fn allocating(share: f64) -> Project {
    with_report(table(&[
        (share, "libc.so.6", "_int_malloc"),
        (4.0, "app", "scan_bits"),
    ]))
}

#[test]
fn every_format_has_the_verdict() {
    for (project, verdict) in [
        (allocating(90.0), "findings"),
        (in_blas(), "efficient"),
        (quiet(), "unexplained"),
        (unnamed(), "unusable"),
    ] {
        let parsed = |format| serde_json::from_str::<Value>(&write(&project, format)).unwrap();
        assert_eq!(parsed("json")["verdict"], verdict);
        let run = &parsed("sarif")["runs"][0];
        assert_eq!(run["properties"]["verdict"], verdict);
        assert_eq!(
            run["invocations"][0]["executionSuccessful"],
            verdict != "unusable"
        );

        let label = format!("Verdict: {verdict}");
        for format in ["text", "github"] {
            assert_says(&write(&project, format), &label);
        }
        // There, the findings are the verdict.
        for format in ["markdown", "comment", "gitlab"] {
            assert_eq!(
                write(&project, format).contains(&label),
                verdict != "findings",
                "{format}"
            );
        }
        for format in ["comment", "text", "github"] {
            let review = [
                "advise",
                "report.txt",
                "--baseline=report.txt",
                "--format",
                format,
            ];
            assert_says(&project.output(&review), verdict);
        }
    }
}

#[test]
fn a_quiet_run_names_its_hottest_code_and_claims_nothing() {
    let page = write(&quiet(), "markdown");
    for part in [
        "No cause was found",
        "The most time goes to `scan_bits` (36.0%), at [`router.c:1-3`](src/router.c#L1-L3).",
        "**First step:** Give `perf.data` itself",
    ] {
        assert_says(&page, part);
    }
    for claim in ["healthy", "No sign of", "passed"] {
        assert!(
            !page.contains(claim) && !write(&quiet(), "text").contains(claim),
            "{claim}"
        );
    }
}

#[test]
fn a_library_shows_its_functions_and_the_line_that_leads_to_them() {
    let (call, library) = (
        "route (/tmp/app)\n  router.c:6",
        "(/usr/lib/libstdc++.so.6)",
    );
    let project = with_report(script(&[
        (200, &[&format!("std::_Rb_tree_increment {library}"), call]),
        (
            90,
            &[
                &format!("std::_Rb_tree_insert_and_rebalance {library}"),
                call,
            ],
        ),
        (10, &["scan_bits (/tmp/app)"]),
    ]));
    assert_says(
        &write(&project, "markdown"),
        "The most time goes to C++ library (96.7%), in `std::_Rb_tree_increment` (66.7%) and \
         `std::_Rb_tree_insert_and_rebalance` (30.0%), reached from `route` at [`router.c:6`](src/router.c#L6)",
    );
    let issues: Value = serde_json::from_str(&write(&project, "gitlab")).unwrap();
    let verdict = issues.as_array().unwrap().last().unwrap();
    assert_eq!(
        verdict["location"],
        json!({"path": "src/router.c", "lines": {"begin": 6}})
    );
}

#[test]
fn a_low_finding_does_not_hide_the_hottest_code() {
    let rule =
        "{id: minor, title: A trifle, select: functions, severity: low, locate: [], advice: None.}";
    let project = quiet().with(".perf-advisor/rules/minor.yaml", rule);
    let page = write(&project, "markdown");
    assert_says(&page, "A trifle");
    assert_says(&page, "The most time goes to `scan_bits` (36.0%), at [");
    let project = project.with("report.txt", table(&[(90.0, "app", "scan_bits")]));
    assert_eq!(
        rules_of(&project.advice(&["report.txt"])),
        ["minor", "hotspot"]
    );
}

#[test]
fn a_tuned_library_is_not_efficient_without_times() {
    let report = table(&[(95.0, "libopenblas.so.0", "dgemm_kernel_HASWELL")]);
    assert_eq!(
        with_report(report).advice(&["report.txt"])["verdict"],
        "unexplained"
    );
}

#[test]
fn an_unusable_report_fails_the_gate_with_status_2_and_is_still_written() {
    let folded = with_report("app;main;[unknown] 900\napp;main;solve 100\n");
    for (project, share) in [(unnamed(), "80.0%"), (folded, "90.0%")] {
        for baseline in [&[][..], &["--baseline=report.txt"]] {
            let arguments = [
                &["advise", "report.txt", "--fail-on=high", "-o", "page.md"],
                baseline,
            ];
            let reason = format!("{share} of the time has no function names");
            assert_says(&project.refusal(&arguments.concat()), &reason);
            let page = project.read("page.md");
            assert_says(&page, &reason);
            assert!(!page.contains("`  `"), "{page}");
        }
    }
}

#[test]
fn a_project_can_move_the_threshold_of_a_verdict() {
    let settings = "rules: { unnamed-time: { thresholds: { max_share: 90 } } }";
    let project = unnamed().with("perf-advisor.yaml", settings);
    assert_eq!(project.advice(&["report.txt"])["verdict"], "findings");
}

#[test]
fn a_projects_rule_can_give_a_verdict_and_is_no_finding() {
    let file = ".perf-advisor/rules/ours.yaml";
    let rule = "{id: ours, title: Scans are at their limit, verdict: efficient, when: functions.share > 1, advice: Scan less.}";
    let project = quiet().with(file, rule);
    let advice = project.advice(&["report.txt"]);
    assert_eq!(
        [&advice["verdict"], &advice["grounds"]["rule"]],
        ["efficient", "ours"]
    );
    assert_eq!(rules_of(&advice), [""; 0]);
    assert_says(
        &project.output(&["rules", "explain", "ours", "report.txt"]),
        "gives the verdict efficient",
    );
    let slow = allocating(90.0).with(file, rule);
    assert_eq!(slow.advice(&["report.txt"])["verdict"], "findings");
    let mistaken = project.with(file, rule.replace("efficient", "findings"));
    assert_says(
        &mistaken.refusal(&["advise", "report.txt"]),
        "leave `verdict` out",
    );
}

#[test]
fn a_run_that_is_mostly_unsampled_is_unusable_unless_that_is_accepted() {
    let samples = script(&[(300, &["scan_bits (/tmp/app)"])]);
    let project = with_report(
        samples + "app 7/7 130.000000: 10000000 cpu-clock:\n\t1000 scan_bits (/tmp/app)\n",
    );
    let advice = project.advice(&["report.txt"]);
    assert_eq!(
        [&advice["verdict"], &advice["grounds"]["rule"]],
        ["unusable", "unsampled-time"]
    );
    let project = project.with(
        "perf-advisor.yaml",
        "accept: [{ rule: unsampled-time, reason: It sleeps. }]",
    );
    assert_eq!(project.advice(&["report.txt"])["verdict"], "unexplained");
}

#[test]
fn an_excerpt_is_unusable_unless_it_shows_a_serious_fault() {
    assert_eq!(
        allocating(30.0).advice(&["report.txt"])["verdict"],
        "findings"
    );
    let project = allocating(3.0);
    assert_says(&write(&project, "markdown"), "**Verdict: unusable.**");
    assert_says(&write(&project, "markdown"), "add up to only 7.0%");
}

#[test]
fn a_missing_program_is_the_headline() {
    let project = Project::new().with_copy_of("fixtures/stored/v0.1/recording");
    std::fs::remove_file(project.path("app")).unwrap();
    let message = project.refusal(&["advise", "perf.data", "--fail-on=high", "-o", "page.md"]);
    assert_says(&message, "`app` was not found");
    let page = project.read("page.md");
    assert_says(page.lines().nth(2).unwrap(), "`app` was not found");
    assert!(!page.contains("`-g`"), "{page}");
}

#[test]
fn accepted_findings_give_no_verdict_and_the_page_says_so() {
    let settings = "accept: [{ rule: allocation-churn, reason: Known. }]";
    let project = allocating(90.0).with("perf-advisor.yaml", settings);
    assert_eq!(project.advice(&["report.txt"])["verdict"], "unexplained");
    assert_says(
        &write(&project, "markdown"),
        "Accepted findings are not counted.",
    );
}

#[test]
fn the_pasted_reports_have_their_verdicts() {
    for name in ["clover-loops", "clover-thread", "kripke", "particles"] {
        assert_eq!(
            Project::new().advice(&[&pasted(name)])["verdict"],
            "findings"
        );
    }
}

#[test]
fn few_samples_lower_the_confidence() {
    for (samples, confidence) in [(18, "low"), (26, "medium"), (90, "medium"), (110, "high")] {
        let project = with_report(script(&[
            (samples, &["_int_malloc (/usr/lib/libc.so.6)"]),
            (80, &["scan_bits (/tmp/app)"]),
        ]));
        let advice = project.advice(&["report.txt"]);
        assert_eq!(serious(&advice), ["allocation-churn"]);
        assert_eq!(advice["findings"][0]["confidence"], confidence, "{samples}");
    }
}

#[test]
fn runs_without_times_are_shown_by_their_shares() {
    let [before, after] = [80.0, 60.0].map(|share| table(&[(share, "app", "scan_bits")]));
    let project = with_report(format!("Before:\n{before}After:\n{after}"));
    assert_says(
        &write(&project, "markdown"),
        "| [`scan_bits`](src/router.c#L1-L3) | 80.0% | 60.0% |",
    );
}
