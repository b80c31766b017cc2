//! The run as a whole against one earlier run.

use super::{COMPARE, plain, source};
use crate::made_up::Loop;
use crate::project::{Project, assert_says};

fn run(solve: f64, flux: f64) -> [Loop<'static>; 2] {
    [
        ("solve", "solve.c:2-4", solve),
        ("flux", "flux.c:2-4", flux),
    ]
}

fn gate(project: &Project, severity: &str) -> Option<i32> {
    project
        .run(&[&COMPARE[..], &["--fail-on", severity]].concat())
        .status
}

#[test]
fn twice_the_time_fails_and_everything_alike_suggests_a_larger_input() {
    let project = plain(&run(7.0, 3.0), &run(14.0, 6.0));
    assert_eq!(gate(&project, "high"), Some(1));
    let page = project.output(&COMPARE);
    assert_says(&page, "the input may be larger");
    assert!(!page.lines().next().unwrap().contains("Start at"), "{page}");
}

#[test]
fn one_pair_that_cannot_decide_says_so_and_no_change_has_its_bound() {
    let project = plain(&run(7.0, 3.0), &run(8.33, 3.57));
    assert_eq!(gate(&project, "low"), Some(0));
    let page = project.output(&COMPARE);
    assert!(
        page.contains("undecided") && !page.contains("no change"),
        "{page}"
    );
    assert_says(&page, "(+19.0%)");
    assert_says(&page, "`perf-advisor compare`");
    let page = plain(&run(7.0, 3.0), &run(7.1, 3.0)).output(&COMPARE);
    assert_says(&page, "no change beyond the noise of 20.0%");
}

#[test]
fn one_slower_function_is_medium_and_no_noise_is_quoted_above_it() {
    let project = plain(&run(7.0, 3.0), &run(7.0, 4.5));
    assert_eq!(
        [gate(&project, "medium"), gate(&project, "high")],
        [Some(1), Some(0)]
    );
    let page = project.output(&COMPARE);
    assert_says(&page, "Start at `flux.c:2-4`");
    assert!(
        !page.contains("noise") && !page.contains("larger"),
        "{page}"
    );
}

#[test]
fn the_review_starts_at_the_line_that_grew_and_not_at_the_hottest() {
    let old = [("flux", "flux.c:2-4", 6.0), ("flux", "flux.c:5-7", 1.0)];
    let new = [("flux", "flux.c:5-7", 6.0), ("flux", "flux.c:8-10", 4.0)];
    let project = plain(&old, &new)
        .with("flux.c", source("flux", &["big(i)", "small(i)"]))
        .saved()
        .with(
            "flux.c",
            source("flux", &["added(i)", "big(i)", "small(i)"]),
        );
    assert_eq!(
        project.against("old.json")["comparison"]["start"]["label"],
        "flux.c:8-10"
    );
}

#[test]
fn a_rename_is_no_change() {
    let renamed = [run(7.0, 3.0)[0], ("compute_flux", "flux.c:2-4", 3.0)];
    let comparison = &plain(&run(7.0, 3.0), &renamed).against("old.txt")["comparison"];
    assert_eq!(comparison["verdict"], "unchanged", "{comparison:#}");
    assert_eq!(comparison["renamed"]["flux"], "compute_flux");
}

#[test]
fn a_slowdown_in_the_baseline_is_not_resolved_by_the_next_run() {
    let project = plain(&run(7.0, 3.0), &run(7.0, 9.0));
    project.output(&[&COMPARE[..], &["--format=json", "-o", "new.json"]].concat());
    assert!(project.read("new.json").contains("\"rule\": \"slowdown\""));
    assert_eq!(
        project.against("new.json")["comparison"]["verdict"],
        "unchanged"
    );
}
