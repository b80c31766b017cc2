//! `--baseline`: which findings are new, worse, improved or resolved, and which are not.

mod input;
mod policy;
mod slowdown;
mod study;
mod words;

use perf_advisor::advice::{Status, Verdict};
use perf_advisor::profile::Profile;
use perf_advisor::{Advisor, Config, read_reports};
use serde_json::Value;

use crate::made_up::{EACH_RULE, Loop, SUMMED_RULE, report};
use crate::project::{Project, assert_says, findings, pasted};

const REST: Loop = ("rest", "rest.c:3-6", 6.0);
const BAD: Loop = ("bad_a", "a.c:2-4", 4.0);
const COMPARE: [&str; 4] = ["advise", "new.txt", "--baseline", "old.txt"];

fn project(old: &[Loop], new: &[Loop]) -> Project {
    Project::new()
        .with(
            "perf-advisor.yaml",
            "rules: { hotspot: { enabled: false } }",
        )
        .with(
            ".perf-advisor/rules/perf-advisor.yaml",
            "rules: { slowdown: { enabled: false } }",
        )
        .with(".perf-advisor/rules/summed.yaml", SUMMED_RULE)
        .with(".perf-advisor/rules/each.yaml", EACH_RULE)
        .with("old.txt", report(old))
        .with("new.txt", report(new))
}

/// With all the built-in rules, and no others.
fn plain(old: &[Loop], new: &[Loop]) -> Project {
    Project::new()
        .with("old.txt", report(old))
        .with("new.txt", report(new))
}

impl Project {
    fn with_rule(self, keys: &str) -> Self {
        let rule = format!("id: team\ntitle: Our rule\nseverity: high\nadvice: Mend it.\n{keys}");
        self.with(".perf-advisor/rules/team.yaml", rule)
    }

    /// The status of the rule's finding, which is the same against the report and its JSON.
    fn status_of(&self, rule: &str) -> Option<String> {
        self.output(&["advise", "old.txt", "--format", "json", "-o", "old.json"]);
        let [of_report, of_json] = ["old.txt", "old.json"].map(|baseline| {
            let lines = statuses(&self.against(baseline));
            lines
                .into_iter()
                .find(|line| line.split(' ').nth(1) == Some(rule))
        });
        assert_eq!(of_report, of_json);
        of_json
    }

    /// Keeps the advice on `old.txt` as `old.json`.
    fn saved(self) -> Self {
        self.output(&["advise", "old.txt", "--format", "json", "-o", "old.json"]);
        self
    }

    fn against(&self, baseline: &str) -> Value {
        self.advice(&["new.txt", "--baseline", baseline])
    }

    fn gate(&self) -> Option<i32> {
        self.run(&[&COMPARE[..], &["--fail-on", "low"]].concat())
            .status
    }
}

/// `STATUS RULE PLACE` for each finding, the resolved ones last.
fn statuses(advice: &Value) -> Vec<String> {
    let all = findings(advice)
        .iter()
        .chain(advice["resolved"].as_array().unwrap());
    let words = |finding: &Value| {
        let words = [
            &finding["status"],
            &finding["rule"],
            &finding["locations"][0]["label"],
        ];
        Vec::from_iter(words.into_iter().filter_map(Value::as_str)).join(" ")
    };
    all.map(words).collect()
}

/// The same whether the baseline is the report or its JSON.
fn compare(old: &[Loop], new: &[Loop]) -> Vec<String> {
    let project = project(old, new).saved();
    let outcome = statuses(&project.against("old.txt"));
    assert_eq!(outcome, statuses(&project.against("old.json")));
    outcome
}

fn bad(seconds: f64) -> Loop<'static> {
    (BAD.0, BAD.1, seconds)
}

fn rest(seconds: f64) -> Loop<'static> {
    (REST.0, REST.1, seconds)
}

#[test]
fn each_status_follows_the_seconds_and_only_new_and_worse_fail() {
    for (old, new, status, exit) in [
        (0.1, 4.0, "new", 1),
        (4.0, 6.0, "worse", 1),
        (4.0, 4.2, "unchanged", 0),
        (4.0, 2.0, "improved", 0),
        (4.0, 0.1, "resolved", 0),
    ] {
        let (old, new) = ([bad(old), REST], [bad(new), REST]);
        assert_eq!(compare(&old, &new), [format!("{status} summed a.c:2-4")]);
        assert_eq!(project(&old, &new).gate(), Some(exit), "{status}");
    }
}

#[test]
fn a_share_that_rises_because_other_code_got_faster_is_no_regression() {
    assert_eq!(
        compare(&[BAD, REST], &[BAD, rest(1.0)]),
        ["unchanged summed a.c:2-4"]
    );
    assert_eq!(
        compare(&[BAD, rest(60.0)], &[BAD, REST]),
        ["unchanged summed a.c:2-4"]
    );
    let project = project(&[BAD, REST], &[rest(0.1)]);
    let project = project.with("perf-advisor.yaml", "");
    let outcome = statuses(&project.against("old.txt"));
    assert!(
        outcome.contains(&"unchanged short-run".into())
            && outcome.contains(&"improved hotspot rest.c:3-6".into()),
        "{outcome:?}"
    );
    assert_eq!(project.gate(), Some(0));
}

#[test]
fn a_wobble_across_the_threshold_is_neither_new_nor_resolved() {
    let (under, over) = ([bad(1.45), REST], [bad(1.55), REST]);
    assert_eq!(compare(&under, &over), ["unchanged summed a.c:2-4"]);
    assert_eq!(compare(&over, &under), [""; 0]);
    for (old, new) in [(&under, &over), (&over, &under)] {
        let page = project(old, new).output(&COMPARE);
        assert!(
            page.lines().count() == 2 && page.contains("no change"),
            "{page}"
        );
    }
}

#[test]
fn a_slower_machine_gets_more_room_and_the_project_sets_the_floor() {
    assert_eq!(
        compare(&[BAD, REST], &[bad(4.6), rest(6.9)]),
        ["unchanged summed a.c:2-4"]
    );
    assert_eq!(
        compare(&[BAD, REST], &[bad(8.0), rest(12.0)]),
        ["worse summed a.c:2-4"]
    );
    let project = project(&[BAD, REST], &[bad(6.0), REST]);
    let project = project.with("perf-advisor.yaml", "noise: { percent: 60 }");
    assert_eq!(project.gate(), Some(0));
    let project = project.with("perf-advisor.yaml", "noise: { percent: -1 }");
    assert_says(&project.refusal(&COMPARE), "from 0 up");
}

#[test]
fn few_samples_widen_the_floor() {
    let project = project(&[BAD, REST], &[bad(5.0), REST]).saved();
    assert_eq!(
        statuses(&project.against("old.json")),
        ["worse summed a.c:2-4"]
    );
    let rough = project
        .read("old.json")
        .replace("\"samples\": null", "\"samples\": 100");
    assert_eq!(
        statuses(&project.with("old.json", rough).against("old.json")),
        ["unchanged summed a.c:2-4"]
    );
}

#[test]
fn lines_ids_clones_folders_and_the_programs_name_may_change() {
    let old = [
        ("each_f(int) [clone .constprop.0]", "/ci/1/a.c:2-4", 4.0),
        (".omp_outlined.#0x44e700", "/ci/1/b.c:8-9", 6.0),
    ];
    let new = [
        (".omp_outlined.#0x44f120", "/home/b.c:18-19", 6.0),
        ("each_f(int) [clone .isra.2]", "/home/a.c:32-34", 4.0),
    ];
    let project = project(&old, &new)
        .with("perf-advisor.yaml", "")
        .with("new.txt", report(&new).replace("app", "solver"));
    let advice = project.against("old.txt");
    assert_eq!(
        statuses(&advice),
        ["unchanged each a.c:32-34", "unchanged hotspot b.c:18-19"]
    );
    assert_eq!(advice["comparison"]["verdict"], "unchanged");
}

#[test]
fn a_second_place_is_worse_and_leads() {
    let second = ("bad_b", "b.c:7-9", 1.5);
    assert_eq!(
        compare(&[BAD, REST], &[BAD, second, REST]),
        ["worse summed b.c:7-9"]
    );
    let small_beside_large = compare(&[bad(20.0), REST], &[bad(20.0), second, REST]);
    assert_eq!(small_beside_large, ["worse summed b.c:7-9"]);
}

#[test]
fn a_fault_that_moves_is_new_there_and_not_resolved_here() {
    let outcome = compare(&[BAD, REST], &[("bad_b", "b.c:7-9", 4.0), REST]);
    assert_eq!(outcome, ["new summed b.c:7-9"]);
    let outcome = compare(
        &[("each_a", "a.c:2-4", 4.0), REST],
        &[("each_b", "b.c:7-9", 9.0), REST],
    );
    assert_eq!(outcome, ["new each b.c:7-9"]);
}

#[test]
fn a_fix_that_moves_the_work_into_a_new_function_is_no_regression() {
    let outcome = compare(&[bad(20.0), REST], &[("bad_helper", "a.c:9-12", 4.0), REST]);
    assert_eq!(outcome, ["improved summed a.c:9-12"]);
    let project = project(&[bad(20.0)], &[("helper", "a.c:9-12", 4.0)]);
    assert_eq!(project.with("perf-advisor.yaml", "").gate(), Some(0));
}

#[test]
fn a_minor_finding_is_not_blamed_for_a_serious_one_in_its_function() {
    let minor = SUMMED_RULE
        .replace("summed", "minor")
        .replace("high", "low");
    let project =
        project(&[BAD, REST], &[bad(9.0), REST]).with(".perf-advisor/rules/minor.yaml", minor);
    assert_eq!(
        statuses(&project.against("old.txt")),
        ["worse summed a.c:2-4", "unchanged minor a.c:2-4"]
    );
}

#[test]
fn reports_without_times_show_a_fault_as_new_and_its_fix_as_no_regression() {
    let project = Project::new()
        .with("fast.txt", "main;work 990\nmain;work;malloc 10\n")
        .with("slow.txt", "main;work 990\nmain;work;malloc 3000\n");
    let outcome = |new, old| statuses(&project.advice(&[new, "--baseline", old]));
    assert_eq!(outcome("slow.txt", "fast.txt"), ["new allocation-churn"]);
    assert_eq!(
        outcome("fast.txt", "slow.txt"),
        ["unchanged hotspot", "resolved allocation-churn"]
    );
}

fn source(function: &str, bodies: &[&str]) -> String {
    let loops = bodies
        .iter()
        .map(|body| format!("  for (int i = 0; i < n; i++) {{\n    {body};\n  }}\n"));
    format!(
        "void {function}(int n) {{\n{}}}\n",
        loops.collect::<String>()
    )
}

#[test]
fn a_loop_put_above_another_in_its_function_is_the_one_that_is_named() {
    for (function, expected) in [
        ("bad_a", &["worse summed a.c:2-4"][..]),
        ("each_a", &["new each a.c:2-4", "unchanged each a.c:5-7"]),
    ] {
        let project = project(
            &[(function, "a.c:2-4", 4.0), REST],
            &[(function, "a.c:5-7", 4.0), (function, "a.c:2-4", 2.0), REST],
        )
        .with("a.c", source(function, &["old(i)"]))
        .saved()
        .with("a.c", source(function, &["added(i)", "old(i)"]));
        let advice = project.against("old.json");
        assert_eq!(statuses(&advice), expected);
        assert_eq!(
            advice["findings"][0]["locations"][0]["excerpt"]["lines"][1],
            "    added(i);"
        );
    }
}

#[test]
fn a_renamed_function_is_known_by_its_code() {
    let project = project(&[BAD, REST], &[("bad_z", "a.c:2-4", 4.0), REST])
        .with("a.c", source("bad_a", &["step(i)"]))
        .saved()
        .with("a.c", source("bad_z", &["step(i)"]));
    assert_eq!(
        statuses(&project.against("old.json")),
        ["unchanged summed a.c:2-4"]
    );
}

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
fn an_accepted_finding_does_not_fail_until_it_spreads() {
    let settings = "rules: { hotspot: { enabled: false } }\naccept: [{ rule: summed, function: bad_a, reason: known }]";
    let gate = |new: &[Loop]| {
        project(&[BAD, REST], new)
            .with("perf-advisor.yaml", settings)
            .gate()
    };
    assert_eq!(gate(&[bad(9.0), REST]), Some(0));
    assert_eq!(gate(&[BAD, ("bad_b", "b.c:7-9", 2.0), REST]), Some(1));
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
fn the_page_goes_from_the_verdict_to_what_is_folded() {
    let steady = ("each_s", "s.c:1-2", 3.0);
    let project = project(
        &[("each_f", "f.c:1-2", 3.0), steady, REST],
        &[bad(9.0), steady, rest(9.0)],
    );
    let page = project.output(&COMPARE);
    let parts = [
        "1 new finding, 1 resolved",
        "Total time 12.0 s → 21.0 s",
        "### 1. New: Bad loops",
        "### Fixed",
        "| `rest` | 6.00 s | 9.00 s | +3.00 s |",
        "<details><summary>1 unchanged finding",
    ];
    let places = parts.map(|part| {
        page.find(part)
            .unwrap_or_else(|| panic!("no {part} in {page}"))
    });
    assert!(places.is_sorted(), "{page}");
    let text = project.output(&[&COMPARE[..], &["--format", "text"]].concat());
    assert_says(&text, "new: summed");
    assert_says(&text, "resolved A bad loop (each)");
}

#[test]
fn a_projects_blocks_apply_to_the_comparison_too() {
    let template =
        "{% extends \"report.md\" %}{% block footer %}Ask the solver team.{% endblock footer %}";
    let project = project(&[REST], &[BAD, REST]).with("page.md", template);
    let page = project.output(&[&COMPARE[..], &["--template", "page.md"]].concat());
    assert!(
        page.contains("1 new finding") && page.contains("Ask the solver team."),
        "{page}"
    );
}

#[test]
fn the_atomics_of_particles_are_unchanged_from_o2_to_ofast() {
    let advisor = Advisor::new(Config::default()).unwrap();
    let runs = read_reports(&[pasted("particles")]).unwrap().runs;
    let [baseline, mut advice] = [0, 2].map(|index| {
        let runs = vec![runs[index].clone()];
        advisor.advise(&Profile::from(runs)).unwrap()
    });
    advisor.compare(&mut advice, &baseline);
    let atomics = &advice.findings[0];
    assert_eq!(
        (&*atomics.rule, atomics.status),
        ("atomic-contention", Some(Status::Unchanged))
    );
    let comparison = advice.comparison.unwrap();
    assert_ne!(comparison.verdict, Verdict::Worse);
    assert_eq!(comparison.moved[0].name, "computeForces");
}
