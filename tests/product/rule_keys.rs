//! Evidence that a report may lack, groups of steps, and the references that are made from rules.

use crate::project::{Project, assert_says, finding, in_repository, pasted, rules_of};

const FORCES: &str = "select: functions where name == 'computeForces'";

fn with_rule(keys: &str) -> Project {
    let rule = format!("id: ours\ntitle: Ours\n{keys}\n");
    Project::new().with(".perf-advisor/rules/ours.yaml", rule)
}

/// The report counts no `calls`.
fn outcome(keys: &str) -> &'static str {
    let advice = with_rule(&format!("{keys}\nadvice: Mend it.")).advice(&[&pasted("particles")]);
    let mut unchecked = advice["not_checked"].as_array().unwrap().iter();
    if rules_of(&advice).contains(&"ours") {
        "fires"
    } else if unchecked.any(|it| it["rule"] == "ours") {
        "not checked"
    } else {
        "silent"
    }
}

#[test]
fn except_in_a_condition_vetoes_only_when_known_to_hold() {
    for (when, expected) in [
        ("share > 1 except calls > 0", "fires"),
        ("share > 1 except threads > 8", "silent"),
        ("share > 99 except threads > 999", "silent"),
        ("calls > 0 except threads > 8", "silent"),
        ("calls > 0 except threads > 999", "not checked"),
        ("true or false except false or true", "silent"),
    ] {
        assert_eq!(
            outcome(&format!("{FORCES}\nwhen: {when}")),
            expected,
            "{when}"
        );
    }
    let as_a_name = format!("let: {{ except: share > 1 }}\n{FORCES}\nwhen: except");
    assert_eq!(outcome(&as_a_name), "fires");
}

#[test]
fn also_adds_rows_but_never_decides_whether_a_rule_is_checked() {
    let (none, unknown, some) = ("share > 100", "calls > 0", "name == 'computeForces'");
    for (select, also, expected) in [
        (none, unknown, "silent"),
        (none, some, "fires"),
        (some, unknown, "fires"),
        (unknown, some, "fires"),
        (unknown, none, "not checked"),
    ] {
        let keys = format!("select: functions where {select}\nalso: functions where {also}");
        assert_eq!(outcome(&keys), expected, "{keys}");
    }
    let twice = format!("{FORCES}\nalso: functions where {some}\nwhen: count == 1");
    assert_eq!(outcome(&twice), "fires");
    let alone = with_rule("also: functions\nwhen: 'true'\nadvice: Mend it.");
    assert_says(&alone.refusal(&["rules", "list"]), "add `select`");
}

#[test]
fn groups_choose_their_steps_and_hand_down_changes_results() {
    let steps = "
max_steps: 3
advice:
  - { except: threads > 8, steps: [vetoed] }
  - changes_results: false
    first_of:
      - { when: calls > 0, text: unknown }
      - steps: [{ when: share > 99, text: empty group }]
      - steps: [first, { text: second, changes_results: true }]
      - too late
  - steps: [third, too many]";
    let project = with_rule(&format!("{FORCES}{steps}"));
    let advice = project.advice(&[&pasted("particles")]);
    let given = finding(&advice, "ours")["advice"]
        .as_array()
        .unwrap()
        .iter();
    let given = given.map(|step| {
        (
            step["text"].as_str().unwrap(),
            step["changes_results"].as_bool(),
        )
    });
    assert_eq!(
        Vec::from_iter(given),
        [
            ("first", Some(false)),
            ("second", Some(true)),
            ("third", None)
        ]
    );
    let page = project.output(&["rules", "explain", "ours"]);
    assert!(page.contains("\n      2. second"), "{page}");
}

#[test]
fn a_malformed_group_is_refused() {
    for (step, problem) in [
        ("{ when: share > 1 }", "exactly one of"),
        ("{ text: a, steps: [b] }", "exactly one of"),
        (
            "{ steps: [b], experiment: { flags: [lto] } }",
            "a group cannot have",
        ),
        (
            "{ first_of: [{ text: b, when: shar > 1 }] }",
            "did you mean `share`?",
        ),
    ] {
        let project = with_rule(&format!("{FORCES}\nadvice: [{step}]"));
        assert_says(&project.refusal(&["rules", "list"]), problem);
    }
}

#[test]
fn one_form_of_a_key_in_place_of_another_gets_the_right_help() {
    for (keys, help) in [
        ("except: calls > 0\nadvice: a", "give each veto a reason"),
        (
            "advice: [{ text: a, except: { Why: calls > 0 } }]",
            "one condition, without a reason",
        ),
        ("advice: { first_of: [a, b] }", "start each step or group"),
        ("also: share > 5\nadvice: a", "pick rows by it"),
        (
            "also: functions except family('mpi')\nadvice: a",
            "to leave rows out",
        ),
    ] {
        let project = with_rule(&format!("{FORCES}\n{keys}"));
        assert_says(&project.refusal(&["rules", "list"]), help);
    }
}

#[test]
fn the_comment_above_a_shared_name_is_its_meaning() {
    let shared = "# Not this.\nlet:\n  # The first\n  # of two.\n  one: >-\n    1\n  two: 2\n";
    let project = Project::new().with(".perf-advisor/rules/shared.yaml", shared);
    assert_says(
        &project.output(&["rules", "fields"]),
        "| `one` | The first of two. | `1` | | `two` | | `2` |",
    );
}

#[test]
fn the_reference_shows_findings_and_no_expressions() {
    let keys = "thresholds:\n  few: 2 # of the cells\n  many: 9\nadvice: Mend it.";
    let reference = with_rule(&format!("{FORCES}\n{keys}")).output(&["rules", "reference"]);
    assert_says(&reference, "`few` 2 (of the cells), `many` 9.");
    assert_says(&reference, "## ours **Ours.**");
    assert_says(&reference, "> 1. Keep small objects");
    for mark in ["‹", "{{", "??", "known(", " >= ", "functions where"] {
        assert!(!reference.contains(mark), "{mark}");
    }
}

#[test]
fn whoever_used_run_is_not_told_to_use_it() {
    let shared = std::fs::read_to_string(in_repository("rules/shared.yaml")).unwrap();
    let shared: serde_yaml::Value = serde_yaml::from_str(&shared).unwrap();
    let needs = shared["needs"].as_sequence().unwrap().iter();
    // Only other profilers leave libraries out.
    let needs = needs.filter(|need| need["fields"][0] != "libraries");
    let texts = serde_json::json!(Vec::from_iter(needs.map(|need| need["text"].as_str())));
    let tests = "
tests:
  - { fires: ours, run: { profiler: perf, preempted_percent: 0 }, rows: [{ share: 9 }], never_says: perf-advisor run }
  - { fires: another, run: { profiler: perf }, rows: [{ share: 9 }], says: perf-advisor run }
  - { silent: cold, rows: [{ share: 1 }] }";
    let project = with_rule(&format!(
        "when: functions.share > 5\nadvice: {texts}{tests}"
    ));
    assert_says(&project.output(&["rules", "test"]), " 0 failed");
}

#[test]
fn fields_that_make_do_with_what_the_report_has() {
    let rule = "
select: functions where share >= 50
advice: 'rate {{ memory_rate }}, outside {{ share_outside(\"^init\") }}, on {{ run.architecture }}.'
tests:
  - fires: more threads than CPUs
    run: { cpus: 2 }
    rows: [{ share: 60, threads: 4, thread_bandwidth: 5, stack: [init] }, { name: __aarch64_cas8_relax, share: 9 }]
    says: rate 10, outside 0, on `aarch64`
  - fires: no counts of threads, and no stacks
    rows: [{ share: 60, thread_bandwidth: 5 }]
    says: rate 5, outside 60, on unknown
  - { silent: cold, rows: [{ share: 1 }] }";
    assert_says(&with_rule(rule).output(&["rules", "test"]), " 0 failed");
}
