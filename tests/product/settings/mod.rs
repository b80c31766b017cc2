//! What a project says about its own code: in settings, packs, comments and the names in its rules.

mod comments;
mod names;

use serde_json::Value;

use crate::made_up::{EACH_RULE, Loop, report};
use crate::project::{Project, assert_says, findings};

const LOOPS: [Loop; 2] = [
    ("each_own", "own.c:2-3", 4.0),
    ("each_lib", "lib.c:2-3", 6.0),
];

fn function(name: &str) -> String {
    format!("void {name}(int n) {{\n  for (int i = 0; i < n; i++)\n    step(i);\n}}\n")
}

fn project(settings: &str) -> Project {
    Project::new()
        .with("perf-advisor.yaml", settings)
        .with(".perf-advisor/rules/each.yaml", EACH_RULE)
        .with("src/own.c", function("each_own"))
        .with("vendor/zip/lib.c", function("each_lib"))
        .with("run.txt", report(&LOOPS))
}

fn paths(advice: &Value) -> Vec<&str> {
    let locations = findings(advice)
        .iter()
        .flat_map(|it| it["locations"].as_array().unwrap());
    locations.map(|it| it["path"].as_str().unwrap()).collect()
}

fn warnings(advice: &Value) -> String {
    let warnings = advice["warnings"].as_array().unwrap().iter();
    Vec::from_iter(warnings.filter_map(Value::as_str)).join("\n")
}

#[test]
fn excluded_code_gets_no_findings_however_the_glob_is_typed() {
    assert_eq!(
        paths(&project("").advice(&["run.txt"])),
        ["vendor/zip/lib.c", "src/own.c"]
    );
    for settings in [
        "exclude: ['vendor/**']",
        "exclude: vendor",
        "exclude: [./vendor/]",
        "exclude: ['**/zip/*.c']",
        "exclude: ['*.c', '!src/**']",
        "foreign_paths: ['.*/vendor/.*']",
    ] {
        let advice = project(settings).advice(&["run.txt"]);
        assert_eq!(
            (paths(&advice), &*warnings(&advice)),
            (vec!["src/own.c"], ""),
            "{settings}"
        );
    }
    assert_says(
        &project("exclude: ['a{b']").refusal(&["advise", "run.txt"]),
        "write a glob",
    );
}

#[test]
fn a_glob_is_relative_to_the_settings_and_holds_in_another_checkout() {
    let other = project("");
    let here = project("").with("ci/perf-advisor.yaml", "exclude: [../vendor]");
    let root = other.path("").display().to_string();
    for more in [&[][..], &["--source-root", &root]] {
        let arguments = [
            "run.txt",
            "--config=ci/perf-advisor.yaml",
            "--rules=.perf-advisor/rules",
        ];
        assert_eq!(
            paths(&here.advice(&[&arguments, more].concat())),
            ["src/own.c"]
        );
    }
}

#[test]
fn a_glob_does_not_exclude_a_whole_project_by_a_folder_above_it() {
    let run = report(&[
        ("each_a", "/srv/build/app/vendor/a.c:2-3", 6.0),
        ("each_b", "/srv/build/app/src/b.c:2-3", 4.0),
    ]);
    let count = |settings| {
        let advice = project(settings).with("run.txt", &run).advice(&["run.txt"]);
        paths(&advice).len()
    };
    assert_eq!(
        ["exclude: ['build/**']", "exclude: ['vendor/**']"].map(count),
        [2, 1]
    );
}

#[test]
fn a_library_that_only_excluded_code_calls_gets_no_finding() {
    let rules = |own_calls| {
        let stacks = format!(
            "main;each_lib;malloc 600\nmain;each_own;malloc {own_calls}\nmain;each_own 100\n"
        );
        let advice = project("exclude: [vendor]")
            .with("run.txt", stacks)
            .advice(&["run.txt"]);
        assert!(!paths(&advice).contains(&"vendor/zip/lib.c"));
        advice["findings"].to_string().contains("allocation-churn")
    };
    assert!(!rules(1) && rules(600));
    let stacks = "main;each_lib;malloc 600\nmain;each_own;malloc 300\nmain;each_own 100\n";
    let project = project("exclude: [vendor]").with("run.txt", stacks);
    let advice = project.advice(&["run.txt"]);
    let churn = findings(&advice)
        .iter()
        .find(|it| it["rule"] == "allocation-churn");
    assert_eq!(churn.unwrap()["share_percent"], 30.0);
    assert_eq!(advice["runs"][0]["time"][0]["share_percent"], 90.0);
}

#[test]
fn the_baseline_of_a_library_leaves_out_excluded_calls_too() {
    let rule = "id: team\ntitle: Ours\nadvice: Mend it.\nselect: functions where name == 'malloc'\nwhen: share > 1.5 * baseline(share)";
    let stacks = |own| {
        format!(
            "main;each_lib;malloc 600\nmain;each_own;malloc {own}\nmain;each_own {}\n",
            400 - own
        )
    };
    let fires = |own: u32| {
        let advice = project("exclude: [vendor]")
            .with(".perf-advisor/rules/team.yaml", rule)
            .with("old.txt", stacks(100))
            .with("run.txt", stacks(own))
            .advice(&["run.txt", "--baseline=old.txt"]);
        findings(&advice).iter().any(|it| it["rule"] == "team")
    };
    assert!(fires(200) && !fires(100));
}

#[test]
fn calls_from_excluded_code_do_not_hide_one_that_breaks_policy() {
    let rule = "id: team\ntitle: Ours\nadvice: Mend it.\nselect: functions where name == 'malloc'";
    let fires = |own: &str| {
        let advice = project("exclude: [vendor]")
            .with(".perf-advisor/rules/team.yaml", rule)
            .with("run.txt", format!("main;each_lib;malloc 600\n{own} 1\n"))
            .advice(&["run.txt"]);
        findings(&advice).iter().any(|it| it["rule"] == "team")
    };
    assert!(fires("main;each_own;malloc") && !fires("main;each_own"));
}

#[test]
fn settings_that_match_nothing_are_reported() {
    for (settings, warning) in [
        (
            "exclude: ['vendors/**']",
            "`vendors/**` under `exclude` matches no file",
        ),
        ("foreign_paths: ['vendor/**']", "`exclude` takes globs"),
        ("own_modules: [libsolver]", "matches no library"),
        (
            "families: { alocation: { names: [each_own] } }",
            "Did you mean `allocation`?",
        ),
        (
            "families: { ours: { names: [each_onw] } }",
            "Did you mean `each_own`?",
        ),
        (
            "families: { ours: { names: [transform] } }",
            "the family `ours` matches no function",
        ),
    ] {
        assert_says(&warnings(&project(settings).advice(&["run.txt"])), warning);
    }
}

#[test]
fn a_pack_brings_settings_and_the_project_has_the_last_word() {
    let pack =
        "exclude: ['vendor/**', 'absent/**']\nrules: { each: { severity: low, advice: Ask us. } }";
    let advice = |settings| {
        project(settings)
            .with("pack/perf-advisor.yaml", pack)
            .advice(&["run.txt", "--rules=pack"])
    };
    let [alone, overruled] = ["", "rules: { each: { severity: high } }"].map(advice);
    assert!(!paths(&alone).contains(&"vendor/zip/lib.c") && warnings(&alone).is_empty());
    let each = |advice: &Value| {
        findings(advice)
            .iter()
            .find(|it| it["rule"] == "each")
            .unwrap()
            .clone()
    };
    assert_eq!(
        [&each(&alone)["severity"], &each(&overruled)["severity"]],
        ["low", "high"]
    );
    assert_eq!(each(&overruled)["advice"][0]["text"], "Ask us.");
    let project = project("").with("pack/perf-advisor.yaml", "template: page.md");
    assert_says(
        &project.refusal(&["advise", "run.txt", "--rules=pack"]),
        "a rule pack cannot set `template`",
    );
}

#[test]
fn a_rule_on_the_projects_code_sees_calls_through_excluded_code() {
    let with_rule = |keys: &str| {
        let rule = format!("id: team\ntitle: Ours\nadvice: Mend it.\n{keys}");
        project("exclude: [vendor]")
            .with(".perf-advisor/rules/team.yaml", rule)
            .with(
                "run.txt",
                "main;each_own;each_lib;pow 600\nmain;each_own 9\n",
            )
    };
    for (select, fires) in [
        (
            "family('scalar-math').callers where share_from('^src/') > 0",
            true,
        ),
        (
            "family('scalar-math') where share_under('^each_own$') > 0\nlocate: [callers]",
            true,
        ),
        (
            "functions where name == 'each_lib' and inclusive_share_under('^each_own$') > 0",
            true,
        ),
        (
            "family('scalar-math').callers where share_from('^vendor/') > 0",
            false,
        ),
        (
            "family('scalar-math') where share_under('^each_own$') < 100",
            false,
        ),
        ("family('scalar-math').callers", false),
    ] {
        let project = with_rule(&format!("select: {select}"));
        let advice = project.advice(&["run.txt"]);
        let finding = findings(&advice).iter().find(|it| it["rule"] == "team");
        let path = finding.map(|it| it["locations"][0]["path"].as_str());
        assert_eq!(path, fires.then_some(Some("src/own.c")), "{select}");
        let trace = project.output(&["rules", "explain", "team", "run.txt"]);
        assert_eq!(trace.contains("exclude: "), !fires, "{trace}");
    }
}
