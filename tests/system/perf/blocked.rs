//! Blocked time, against what a program measures itself.

use serde_json::Value;

use super::*;

/// Builds the program, records it by `command` into `perf.data`, and compares its three waits.
fn check_waits(command: &str, times_each_wait: bool) {
    let scratch = Scratch::with_copy_of("fixtures/kernels");
    let printed = scratch.sh(&format!(
        "gcc -O1 -g -w waits.c -o waits && {command} ./waits"
    ));
    let json = |command| {
        serde_json::from_str::<Value>(
            &scratch.sh(&format!("$ADVISOR {command} --format json perf.data")),
        )
        .unwrap()
    };
    let source = std::fs::read_to_string(scratch.path("waits.c")).unwrap();
    let line_of = |code: &str| {
        1 + source
            .lines()
            .position(|line| line.starts_with(code))
            .unwrap()
    };
    let lines = [
        "        usleep(30000)",
        "        read(replies",
        "        double answered",
    ]
    .map(line_of);
    let lines = [lines[0], lines[1], lines[2] + 1];

    let inspection = json("inspect");
    let blocks = inspection["runs"][0]["blocked"].as_array().unwrap();
    let seconds_in = |frame: String| {
        let there = blocks.iter().filter(|block| {
            block["stack"]
                .as_array()
                .unwrap()
                .contains(&frame.as_str().into())
        });
        there
            .map(|block| block["seconds"].as_f64().unwrap())
            .sum::<f64>()
    };
    let truths: Vec<f64> = printed
        .split_whitespace()
        .map(|word| word.parse().unwrap())
        .collect();
    let preempted = inspection["runs"][0]["metrics"]["preempted_seconds"]
        .as_f64()
        .unwrap();
    // On a busy machine, the program's own clock also runs while it is preempted.
    let check = |seconds: f64, truth: f64| {
        assert!(
            (0.9 * truth - preempted..1.1 * truth).contains(&seconds),
            "{seconds} for {truth}"
        );
    };
    let seconds = lines.map(|line| seconds_in(format!("main at waits.c:{line}")));
    assert!(!seconds.contains(&0.0), "{seconds:?}");
    check(seconds.iter().sum(), truths[..3].iter().sum());
    if times_each_wait {
        (0..3).for_each(|wait| check(seconds[wait], truths[wait]));
    }
    assert!(
        !inspection["runs"][0]["blocked"]
            .to_string()
            .contains("tick")
    );

    let advice = json("advise");
    let mut findings = advice["findings"].as_array().unwrap().iter();
    let finding = findings
        .find(|finding| finding["rule"] == "blocked-time")
        .unwrap();
    assert_eq!(finding["locations"][0]["start_line"], lines[0]);
}

#[test]
fn perfs_context_switches_give_each_wait_its_line_and_seconds() {
    check_waits(
        "perf record -q -o perf.data -e cpu-clock -e context-switches/period=1/ --switch-events --call-graph dwarf",
        true,
    );
}

/// How well it splits the time among the lines depends on idle cores.
#[test]
fn our_own_recording_gives_each_wait_its_line() {
    check_waits("$ADVISOR record -o perf.data --", false);
}
