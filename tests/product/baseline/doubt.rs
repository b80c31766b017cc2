//! What one of the runs cannot show is neither new nor resolved.

use perf_advisor::{Advisor, Config};

use super::{BAD, COMPARE, REST, bad, project, statuses};
use crate::made_up::{SUMMED_RULE, report};
use crate::project::{Project, assert_says};

#[test]
fn only_a_finding_that_was_checked_and_is_gone_is_resolved() {
    let gone = |path: &str, text: &str| {
        let project = project(&[BAD, REST], &[bad(2.0), REST])
            .saved()
            .with(path, text);
        let advice = project.against("old.json");
        let reason = advice["comparison"]["unconfirmed"][0]["reason"]
            .as_str()
            .map(str::to_owned);
        (
            advice["resolved"].as_array().unwrap().len(),
            reason.unwrap_or_default(),
        )
    };
    let rule = ".perf-advisor/rules/summed.yaml";
    assert_eq!(
        gone(rule, &format!("{SUMMED_RULE}applies: run.threads > 1")),
        (1, String::new())
    );
    let unchecked = SUMMED_RULE.replace("share >= 20", "vectorization_ratio < 5");
    assert_eq!(
        gone(rule, &unchecked),
        (0, "It could not be checked this time.".into())
    );
    assert_eq!(
        gone("perf-advisor.yaml", "rules: { summed: { enabled: false } }"),
        (0, "Its rule is turned off.".into())
    );
    let cause = SUMMED_RULE.replace("id: summed", "id: cause\nexplains: [summed]");
    assert_eq!(
        gone(".perf-advisor/rules/cause.yaml", &cause),
        (0, "`cause` now accounts for it.".into())
    );
    assert_eq!(
        gone(
            "perf-advisor.yaml",
            "accept: [{ rule: summed, reason: known }]"
        ),
        (0, String::new())
    );
}

#[test]
fn what_the_baseline_could_not_check_is_never_new() {
    let unchecked = format!("{SUMMED_RULE}applies: run.samples > 1");
    let rule = ".perf-advisor/rules/summed.yaml";
    for (old, status) in [
        ([BAD, REST], "unchanged"),
        ([("inlined_here", "b.c:1-2", 4.0), REST], "unchanged"),
        ([bad(0.1), REST], "worse"),
    ] {
        let project = project(&old, &[BAD, REST]).with(rule, &unchecked).saved();
        let advice = project.with(rule, SUMMED_RULE).against("old.json");
        assert_eq!(statuses(&advice), [format!("{status} summed a.c:2-4")]);
        assert_says(
            &advice["warnings"].to_string(),
            "In the baseline: `summed` could not be checked",
        );
    }
}

#[test]
fn a_library_function_is_new_only_if_the_baseline_would_have_named_it() {
    let status = |event: &str, module: &str, function: &str| {
        let table = |event, rows: &str| format!("# Samples: 9K of event '{event}'\n{rows}");
        let old = table(event, "100.00% app app [.] solve\n");
        let new = table(
            "cpu-clock",
            &format!("60.00% app {module} {function}\n40.00% app app [.] solve\n"),
        );
        let project = Project::new().with("old.txt", old).with("new.txt", new);
        statuses(&project.against("old.txt")).remove(0)
    };
    assert_eq!(
        status("cpu-clock", "app", "[.] __aarch64_cas8_relax"),
        "new atomic-contention"
    );
    assert_eq!(
        status("cpu-clock:u", "[kernel.kallsyms]", "[k] clear_page_erms"),
        "unchanged page-faults"
    );
}

#[test]
fn code_that_one_run_has_no_names_for_is_neither_new_nor_resolved() {
    for share in [40, 80] {
        let table = |symbol| {
            let rest = 100 - share;
            format!("{share}.00% app app [.] {symbol}\n{rest}.00% app libsolver.so [.] solve\n")
        };
        let (named, unnamed) = (table("__aarch64_cas8_relax"), table("0x0000000000001234"));
        let compared = |old: &str, new: &str| {
            let project = Project::new().with("old.txt", old).with("new.txt", new);
            project.against("old.txt")
        };
        let advice = compared(&unnamed, &named);
        assert_eq!(statuses(&advice)[0], "unchanged atomic-contention");
        assert!(advice["findings"][0]["baseline"].is_null(), "{advice:#}");
        assert_eq!(
            compared(&named, &unnamed)["resolved"],
            serde_json::json!([])
        );
    }
}

#[test]
fn a_library_that_one_run_lacks_makes_nothing_new_or_resolved() {
    let lost = r#""lost_binaries": [{ "name": "libsolver.so", "share_percent": 40 }]"#;
    let project = project(&[("libsolver.so", "x.c:1-2", 4.0), REST], &[BAD, REST]).saved();
    assert_eq!(
        statuses(&project.against("old.json")),
        ["new summed a.c:2-4"]
    );
    let json = project
        .read("old.json")
        .replace(r#""lost_binaries": []"#, lost);
    let project = project.with("old.json", &json);
    assert_eq!(
        statuses(&project.against("old.json")),
        ["unchanged summed a.c:2-4"]
    );

    let advice = |json: &str| perf_advisor::advice::Advice::from_json(json).unwrap();
    let (mut now, before) = (
        advice(&json),
        advice(&project.advice(&["new.txt"]).to_string()),
    );
    Advisor::new(Config::default())
        .unwrap()
        .compare(&mut now, &before);
    assert!(now.resolved.is_empty() && !now.comparison.unwrap().unconfirmed[0].was_checked);
}

#[test]
fn unlike_runs_are_said_to_be_so_and_never_fail() {
    let new = [bad(40.0), REST];
    let project = project(&[REST], &new).with("new.txt", report(&new).replace("\t1\n", "\t8\n"));
    assert_eq!(project.gate(), Some(0));
    let page = project.output(&COMPARE);
    assert_says(&page, "not comparable");
    assert_says(&page, "The number of threads was 1 and is now 8.");
    assert_says(&page, "Bad loops");
}

#[test]
fn a_spoilt_measurement_shows_nothing_as_new_or_resolved() {
    let rule = "{ id: busy, title: The machine was busy, kind: measurement, when: run.profiled_seconds > 20, spoils_comparison: true, why: Wait., advice: [{ text: Again. }] }";
    let project = project(&[("each_f", "f.c:1-2", 3.0), REST], &[bad(40.0), REST])
        .with(".perf-advisor/rules/busy.yaml", rule);
    let outcome = statuses(&project.against("old.txt"));
    assert!(
        outcome.len() == 2 && outcome.iter().all(|line| line.starts_with("unchanged")),
        "{outcome:?}"
    );
    assert_says(
        &project.output(&COMPARE),
        "In this run: The machine was busy.",
    );
}

#[test]
fn what_an_excerpt_leaves_out_is_neither_new_nor_fixed() {
    let top = "40.00%  app  app  [.] solve\n30.00%  app  app  [.] pack\n";
    let project = Project::new().with("top.txt", top).with(
        "all.txt",
        format!("{top}25.00%  app  libc.so.6  [.] _int_malloc\n5.00%  app  app  [.] main\n"),
    );
    let longer = project.advice(&["all.txt", "--baseline", "top.txt"]);
    let churn =
        (longer["findings"].as_array().unwrap().iter()).find(|it| it["rule"] == "allocation-churn");
    assert_eq!(churn.unwrap()["status"], "unchanged");
    let shorter = project.advice(&["top.txt", "--baseline", "all.txt"]);
    assert_eq!(shorter["resolved"], serde_json::json!([]));
    assert_eq!(
        shorter["comparison"]["unconfirmed"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_whole_report_of_many_functions_is_no_excerpt() {
    let flat = String::from_iter((0..100).map(|it| format!("main;f{it} 100\n")));
    let rule = "{ id: quiet, title: Output, select: \"family('formatted-io', 'io')\", severity: high, advice: Less. }";
    let project = Project::new()
        .with(".perf-advisor/rules/quiet.yaml", rule)
        .with(
            "new.txt",
            format!("{flat}main;fprintf 150\nmain;write 150\n"),
        )
        .with("old.txt", flat);
    let advice = project.advice(&["new.txt", "--baseline", "old.txt"]);
    assert_eq!(advice["findings"][0]["rule"], "quiet");
    assert_eq!(advice["findings"][0]["status"], "new");
}
