//! A project's rule is policy, and a required one fails the gate when it cannot be checked.

use super::{COMPARE, REST, plain};
use crate::made_up::{Loop, report};
use crate::project::{Project, assert_says};

const LOG: Loop = ("log_line", "log.c:2-3", 0.01);
const FORBIDS: &str = "select: functions where name matches '^log_'\n";

#[test]
fn a_tiny_offence_is_new_then_unchanged_then_resolved() {
    let status = |old: &[Loop], new: &[Loop]| plain(old, new).with_rule(FORBIDS).status_of("team");
    assert_eq!(status(&[REST], &[REST, LOG]).unwrap(), "new team log.c:2-3");
    assert_eq!(
        status(&[REST, LOG], &[REST, LOG]).unwrap(),
        "unchanged team log.c:2-3"
    );
    assert_eq!(
        status(&[REST, LOG], &[REST]).unwrap(),
        "resolved team log.c:2-3"
    );
    let second = ("log_more", "more.c:5-6", 0.001);
    assert_eq!(
        status(&[REST, LOG], &[REST, LOG, second]).unwrap(),
        "worse team more.c:5-6"
    );
}

#[test]
fn only_policy_fails_the_gate_on_a_tiny_offence() {
    let project = plain(&[REST], &[REST, LOG]).with_rule(FORBIDS);
    assert_eq!(project.gate(), Some(1));
    assert_eq!(
        project.with_rule(&format!("{FORBIDS}policy: false")).gate(),
        Some(0)
    );
}

#[test]
fn policy_holds_between_runs_that_are_not_comparable() {
    let threaded = report(&[REST, LOG]).replace("\t1\n", "\t8\n");
    let project = plain(&[REST], &[REST])
        .with("new.txt", threaded)
        .with_rule(FORBIDS);
    assert_eq!(project.gate(), Some(1));
    let page = project.output(&COMPARE);
    assert_says(&page, "not comparable,** but 1 finding counts all the same");
    assert_says(&page, "New: Our rule");
}

#[test]
fn a_required_rule_fails_for_missing_data_or_code_with_any_baseline() {
    for (keys, cause) in [
        (
            "select: functions where name == 'rest'\nwhen: inclusive_share > 10",
            "call stacks",
        ),
        (
            "select: functions where name == 'rests'\nwhen: share > 10",
            "Did you mean `rest`?",
        ),
        (
            "select: loops where name == 'gone'\nwhen: share > 10",
            "No function of this run matches `gone`",
        ),
    ] {
        let project = plain(&[REST], &[REST]).with_rule(keys);
        assert_eq!(project.gate(), Some(0), "{keys}");
        let project = project.with(
            "perf-advisor.yaml",
            "rules: { team: { required: true } }\naccept: [{ rule: team, reason: no }]",
        );
        assert_eq!(project.status_of("team").unwrap(), "new team");
        let outcome = project.run(&["advise", "new.txt", "--fail-on", "high"]);
        assert_eq!(outcome.status, Some(1), "{keys}");
        assert_says(&outcome.stdout, cause);
    }
}

#[test]
fn what_a_required_rule_forbids_may_be_absent_but_not_its_caller() {
    let rule = "select: functions where name == 'log_line'\nwhen: inclusive_share_under('^solve$') > 0\nrequired: ";
    let gate = |stacks: &str, required: &str| {
        let project = Project::new()
            .with("run.txt", stacks)
            .with_rule(&format!("{rule}{required}"));
        project
            .run(&["advise", "run.txt", "--fail-on", "high"])
            .status
    };
    assert_eq!(gate("main;solve;flux 900\n", "true"), Some(0));
    assert_eq!(
        gate("main;solve;flux 900\nmain;solve;log_line;put 1\n", "true"),
        Some(1)
    );
    assert_eq!(gate("main;advance;flux 900\n", "true"), Some(1));
    assert_eq!(gate("main;advance;flux 900\n", "[flux]"), Some(0));
    assert_eq!(gate("main;advance;flux 900\n", "[flux, setup]"), Some(1));
}
