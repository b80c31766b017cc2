//! Readers and rules agree on whose code a library or a path is.

use crate::project::{Project, findings};

const ON_HEADER: &str = "id: on-header
title: Own lines
select: functions
when: callers.share >= 50
locate: [rows]
advice: [Look here.]
";

/// Whether a call on a line of `path` counts as the project's.
fn is_own(path: &str, settings: &str) -> bool {
    let sample = format!(
        "app 700 1.0: 1 cycles:\n\t9a0 malloc+0x1 (/lib/libc.so.6)\n\t11d6 reduce+0x1 (/x/app)\n  {path}:12\n\n"
    );
    let project = Project::new()
        .with("script.txt", sample.repeat(200))
        .with(".perf-advisor/rules/on-header.yaml", ON_HEADER)
        .with("perf-advisor.yaml", settings);
    let advice = project.advice(&["script.txt"]);
    findings(&advice)
        .iter()
        .any(|finding| finding["rule"] == "on-header")
}

#[test]
fn the_headers_of_every_vendor_are_foreign() {
    for root in [
        "/opt/intel",
        "/opt/nvidia",
        "/opt/cray",
        "/usr/include",
        "/opt/app/../nvidia",
    ] {
        assert!(!is_own(&format!("{root}/pe/reduce.h"), "{}"), "{root}");
    }
    assert!(is_own("/opt/app/reduce.h", "{}"));
    assert!(is_own("/usr/src/app/reduce.h", "{}"));
}

#[test]
fn a_project_overrules_both_ways() {
    assert!(is_own("/opt/cray/reduce.h", "own_paths: ['/opt/cray/.*']"));
    assert!(!is_own(
        "/opt/app/reduce.h",
        "foreign_paths: ['/opt/app/.*']"
    ));
}

#[test]
fn a_family_names_a_runtime_and_adds_modules_of_its_own() {
    let rule =
        "{ id: ours, title: Ours, select: \"family('talk')\", when: share > 0, advice: [Look.] }";
    let project = Project::new()
        .with(
            "stacks.txt",
            "main;[libmpich.so.12] 30\nmain;[libwire.so] 20\nmain;[libgomp.so.1] 50\n",
        )
        .with(".perf-advisor/rules/ours.yaml", rule)
        .with(
            "perf-advisor.yaml",
            "families: { talk: { runtimes: [mpi], modules: ['libwire.*'] } }",
        );
    let advice = project.advice(&["stacks.txt"]);
    let ours = findings(&advice)
        .iter()
        .find(|finding| finding["rule"] == "ours");
    assert_eq!(ours.unwrap()["share_percent"], 50.0);
}
