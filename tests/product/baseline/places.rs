//! A finding is known again after its code has moved.

use super::{BAD, REST, bad, compare, project, source, statuses};
use crate::made_up::report;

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
fn a_fault_that_spreads_says_so_and_an_inlined_one_has_not_spread() {
    let second = ("bad_b", "b.c:7-9", 1.5);
    let page = project(&[bad(20.0), REST], &[bad(20.0), second, REST]).output(&super::COMPARE);
    assert!(page.contains("it has spread to `bad_b`"), "{page}");
    let host = ("bad_main", "main.c:7-9", 22.0);
    let old = [bad(20.0), ("bad_c", "c.c:7-9", 5.0), REST];
    let outcome = compare(&old, &[host, old[1], REST]);
    assert_eq!(outcome, ["unchanged summed main.c:7-9"]);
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
