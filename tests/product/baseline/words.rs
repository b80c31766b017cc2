//! `baseline(...)` in a rule.

use super::{REST, bad, plain, rest};
use crate::made_up::Loop;
use crate::project::{Project, assert_says, in_repository, pasted};

const SLOWER: &str =
    "select: functions where name == 'bad_a'\nwhen: seconds > 1.1 * baseline(seconds)\n";

#[test]
fn a_small_function_that_gets_a_tenth_slower_is_new() {
    let status = |old: &[Loop], new: &[Loop]| plain(old, new).with_rule(SLOWER).status_of("team");
    assert_eq!(
        status(&[bad(0.1), REST], &[bad(0.112), REST]).unwrap(),
        "new team a.c:2-4"
    );
    assert_eq!(status(&[bad(0.1), REST], &[bad(0.108), rest(1.0)]), None);
    assert!(status(&[REST], &[bad(0.1), REST]).is_some());
}

#[test]
fn a_tiny_function_keeps_its_time_in_the_baseline() {
    let run = [bad(0.01), rest(1000.0)];
    assert_eq!(plain(&run, &run).with_rule(SLOWER).status_of("team"), None);
}

#[test]
fn a_loop_is_found_again_after_it_has_moved() {
    let old = [("f", "f.c:2-4", 1.0), ("f", "f.c:6-8", 4.0)];
    let new = [("f", "f.c:12-14", 2.0), ("f", "f.c:16-18", 4.0)];
    let rule = "select: loops where seconds > 1.5 * baseline(seconds)";
    assert_eq!(
        plain(&old, &new).with_rule(rule).status_of("team").unwrap(),
        "new team f.c:12-14"
    );
}

#[test]
fn the_baseline_keeps_the_inclusive_time_of_a_function_without_samples() {
    let stacks = |copied| format!("main;halo;memcpy {copied}\nmain;solve 900\n");
    let rule = "select: functions where name == 'halo'\nwhen: inclusive_share > baseline(inclusive_share) + 5";
    let status = |copied| {
        let project = Project::new()
            .with("old.txt", stacks(100))
            .with("new.txt", stacks(copied));
        project.with_rule(rule).status_of("team")
    };
    assert_eq!(
        (status(110), status(300).unwrap()),
        (None, "new team".into())
    );
}

#[test]
fn a_required_rule_needs_no_baseline_but_fails_on_one_that_lacks_its_figure() {
    let project =
        plain(&[bad(1.0), REST], &[bad(1.0), REST]).with_rule(&format!("{SLOWER}required: true"));
    assert_says(
        &project.output(&["advise", "new.txt", "--fail-on", "high"]),
        "`team` needs a baseline",
    );
    assert_eq!(project.gate(), Some(0));
    let project = project.with_rule("select: loops where baseline(trip_count) > 1\nrequired: true");
    assert_eq!(project.gate(), Some(1));
}

#[test]
fn a_baseline_of_version_1_gives_the_times_that_it_lists_and_no_zero_for_others() {
    let baseline = in_repository("fixtures/baselines/version-1.json");
    let unchecked = |condition: &str| {
        let project = Project::new().with_rule(&format!("when: {condition}"));
        let advice = project.advice(&[&pasted("particles"), "--baseline", &baseline]);
        assert!(
            !advice["findings"].to_string().contains("\"team\""),
            "{advice:#}"
        );
        advice["not_checked"].to_string().contains("\"team\"")
    };
    assert!(!unchecked(
        "family('atomic').seconds > 1.01 * baseline(family('atomic').seconds)"
    ));
    assert!(unchecked("baseline(family('mpi').seconds) == 0"));
}
