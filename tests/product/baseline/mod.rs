//! `--baseline`: which findings are new, worse, improved or resolved, and which are not.

mod doubt;
mod input;
mod page;
mod places;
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
