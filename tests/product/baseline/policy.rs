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
            "select: functions where 'gone' == name\nwhen: share > 10",
            "No function of this run matches `gone`",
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

/// What a required rule with these keys lacks, or nothing.
fn lack(project: Project, keys: &str) -> String {
    let advice = project.with_rule(keys).advice(&["run.txt"]);
    let mut unchecked = advice["not_checked"].as_array().unwrap().iter();
    let ours = unchecked.find(|it| it["rule"] == "team");
    ours.map_or("", |it| it["needs"].as_str().unwrap())
        .to_owned()
}

#[test]
fn what_a_required_rule_forbids_need_not_run_but_must_exist() {
    let settings = "families: { logs: { names: ['log_.*'] }, gone: { names: [trace] }, fft: { modules: ['libfftw.*'] } }";
    let (nowhere, idle) = ("No function of the program", "No function of this run");
    for (keys, cause) in [
        ("select: functions where name == 'log_line'", ""),
        ("select: functions where name matches '^log_'", ""),
        ("select: functions where name == 'write_line'", nowhere),
        ("select: functions where name matches '^trace_'", nowhere),
        ("select: functions where full_name == 'write_line'", nowhere),
        ("select: functions where name in ['malloc', 'pow']", ""),
        ("select: family('logs', 'fft', 'io')", ""),
        ("select: family('gone')", nowhere),
        ("select: functions where family == 'gone'", nowhere),
        ("select: family('logs')\nwhen: share > 5", idle),
        ("select: family('mpi')\nwhen: share > 5", ""),
        (
            "select: functions where full_name == 'rest'\nwhen: share > 100",
            "",
        ),
        (
            "select: functions where full_name matches '^gone'\nwhen: share > 5",
            idle,
        ),
        (
            "select: functions where module == 'libold.so'\nwhen: share > 5",
            "No program or library",
        ),
    ] {
        let project = || {
            Project::new()
                .with("perf-advisor.yaml", settings)
                .with(
                    "log.c",
                    "/* write_line() { } */\nvoid log_line(void) { put(); }\n",
                )
                .with("run.txt", report(&[REST]))
        };
        let needs = lack(project(), &format!("{keys}\nrequired: true"));
        assert_eq!(needs.is_empty(), cause.is_empty(), "{keys}: {needs}");
        assert_says(&needs, cause);
        assert_eq!(lack(project(), &format!("{keys}\nrequired: []")), "");
    }
}

#[test]
fn a_required_rule_needs_its_callers_and_must_see_what_it_forbids() {
    let under = "select: functions where name == 'log_line'\nwhen: inclusive_share_under('^solve$') > 0\nrequired: ";
    let own = "select: functions where name == 'log_line'\nrequired: ";
    for (rule, required, cause) in [
        (under, "true", "matches `^solve$`"),
        (under, "[flux, setup]", "matches `setup`"),
        (own, "true", "only in what it calls"),
    ] {
        let stacks = "main;advance;flux 900\nmain;log_line;put 100\n";
        let project = Project::new().with("run.txt", stacks);
        assert_says(&lack(project, &format!("{rule}{required}")), cause);
    }
}

#[test]
fn perfs_text_can_break_a_budget_but_not_keep_it() {
    let stacks = |halo| format!("main;halo;pack {halo}\nmain;pack 900\n");
    let budget = "select: functions where name == 'halo'\nwhen: inclusive_share >= 10";
    let under = "select: functions\nwhen: share_under('^halo$') >= 10\nrequired: true";
    for keys in [budget, under] {
        let project = Project::new().with("run.txt", stacks(30));
        assert_says(&lack(project, keys), "inlined functions and tail calls");
    }
    let status = |old, new| {
        let project = Project::new().with("old.txt", stacks(old));
        let project = project.with("new.txt", stacks(new)).with_rule(budget);
        project.status_of("team").unwrap_or_default()
    };
    assert_says(&status(99, 101), "new team");
    assert!(!status(300, 30).contains("resolved"));
}

#[test]
fn one_more_place_counts_however_many_there_are() {
    let places = Vec::from_iter((0..60).map(|n| (format!("log_{n}"), format!("log{n}.c:2-3"))));
    let mut loops = vec![REST];
    loops.extend(places.iter().map(|(name, lines)| (&**name, &**lines, 0.01)));
    let more = [&loops[..], &[("log_more", "more.c:5-6", 0.001)]].concat();
    let status = plain(&loops, &more).with_rule(FORBIDS).status_of("team");
    assert_eq!(status.unwrap(), "worse team more.c:5-6");
}

#[test]
fn a_comment_on_one_line_does_not_excuse_a_new_one_in_its_function() {
    let source = "void solve(void) {\n  for (;;) a(); // perf-advisor: accept team: known\n  for (;;) b();\n}\n";
    let (known, added) = (("solve", "s.c:2-2", 1.0), ("solve", "s.c:3-3", 0.01));
    let project = plain(&[known, REST], &[known, added, REST])
        .with("s.c", source)
        .with_rule("select: loops where name == 'solve'");
    assert_eq!(project.status_of("team").unwrap(), "worse team s.c:3");
}

#[test]
fn a_required_slowdown_fails_between_runs_that_are_not_comparable() {
    let threaded = report(&[REST]).replace("\t1\n", "\t8\n");
    let required = "rules: { slowdown: { required: true } }";
    let project = plain(&[REST], &[REST]).with("perf-advisor.yaml", required);
    assert_eq!(project.gate(), Some(0));
    let project = project.with("new.txt", threaded);
    assert_eq!(project.gate(), Some(1));
    assert_eq!(project.with("perf-advisor.yaml", "").gate(), Some(0));
}

#[test]
fn a_required_rule_fails_where_it_cannot_reach_its_code() {
    let sample = "app 7 1.0: 1000000 cpu-clock:\n\t110 halo (inlined)\n\t110 solve+0x1 (/bin/app)\n\t210 main+0x1 (/bin/app)\n\n";
    let (stacks, table) = (sample.repeat(100), report(&[REST, LOG]));
    for (run, select, cause) in [
        (&stacks, "functions where name == 'halo'", "was inlined"),
        (&stacks, "functions where name == 'main'", ""),
        (&table, "functions where name == 'log_line'", "exclude"),
        (&table, "loops where name == 'log_line'", "exclude"),
        (&table, "loops where path == 'axpy.h'", "no loop in"),
        (&table, "loops where path == 'rest.c'", ""),
    ] {
        let advice = Project::new()
            .with("perf-advisor.yaml", "exclude: [log.c]")
            .with(
                "log.c",
                "void log_line(void) {\n  for (;;)\n    put();\n}\n",
            )
            .with("axpy.h", "int unused;\n")
            .with(
                "rest.c",
                "void rest(void) {\n\n  for (;;) {\n    a();\n    b();\n  }\n}\n",
            )
            .with("run.txt", run)
            .with_rule(&format!(
                "select: {select}\nwhen: share > 100\nrequired: true"
            ))
            .advice(&["run.txt"]);
        let first = &advice["findings"][0];
        assert_eq!(first["rule"] == "team", !cause.is_empty(), "{select}");
        assert_says(&first.to_string(), cause);
    }
}

#[test]
fn a_rule_is_explained_against_a_baseline() {
    let project = plain(&[REST], &[("rest", "rest.c:3-6", 9.0)])
        .with_rule("select: functions\nwhen: seconds > baseline(seconds)");
    let trace = project.output(&["rules", "explain", "team", "new.txt", "--baseline=old.txt"]);
    assert_says(&trace, "team fires");
    assert_says(&trace, "true seconds > baseline(seconds)");
}

/// Folded stacks of 1,000 samples, in which each function calls `pow` for so many.
fn with_pow(callers: &[(&str, u32)]) -> String {
    let calls = callers
        .iter()
        .map(|(name, count)| format!("main;{name};pow {count}\n"));
    let rest = 1000 - callers.iter().map(|it| it.1).sum::<u32>();
    format!("{}main;solve {rest}\n", String::from_iter(calls))
}

#[test]
fn a_few_samples_neither_worsen_nor_resolve_an_offence() {
    let status = |old: &[_], new: &[_]| {
        let sources =
            ["hot", "cool"].map(|name| format!("void {name}(void) {{\n  pow(x, y);\n}}\n"));
        let project = Project::new()
            .with("a.c", sources.concat())
            .with("old.txt", with_pow(old))
            .with("new.txt", with_pow(new))
            .with_rule("select: functions where name == 'pow'\nlocate: [callers]");
        let line = project.status_of("team");
        line.map(|line| line.split(' ').next().unwrap().to_owned())
    };
    let hot = ("hot", 100);
    assert_eq!(status(&[hot], &[hot, ("cool", 4)]).unwrap(), "unchanged");
    assert_eq!(status(&[hot], &[hot, ("cool", 5)]).unwrap(), "worse");
    assert_eq!(status(&[], &[("cool", 1)]).unwrap(), "new");
    assert_eq!(status(&[("cool", 5)], &[]).unwrap(), "resolved");
    assert_ne!(status(&[("cool", 4)], &[]).as_deref(), Some("resolved"));
}
