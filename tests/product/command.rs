//! Exit statuses, bad input, and what happens to files.

use std::process::Stdio;

use crate::project::{Outcome, Project, assert_says, pasted};

#[test]
fn fail_on_sets_the_exit_status_and_the_flag_wins_over_the_file() {
    let project = Project::new().with("perf-advisor.yaml", "fail_on: medium");
    assert_eq!(project.run(&["advise", &pasted("kripke")]).status, Some(1));
    assert_eq!(
        project
            .run(&["advise", &pasted("kripke"), "--fail-on", "high"])
            .status,
        Some(0)
    );
}

#[test]
fn bad_input_is_named_and_leaves_the_output_whole() {
    let project = Project::new()
        .with("advice.md", "earlier advice")
        .with("empty.txt", "")
        .with("prose.txt", "Dear team,\nthe code is slow again.\n")
        .with("program", b"\x7fELF\x02\x01\x01\0\0\0\xff\xfe");
    for (report, cause) in [
        ("empty.txt", "empty"),
        ("prose.txt", "not a"),
        ("program", "not a"),
        ("absent.txt", "No such file"),
    ] {
        let message = project.refusal(&["advise", report, "-o", "advice.md"]);
        assert_says(&message, report);
        assert_says(&message, cause);
    }
    assert_eq!(project.read("advice.md"), "earlier advice");
}

#[test]
fn an_input_is_never_overwritten() {
    let report = std::fs::read_to_string(pasted("kripke")).unwrap();
    let project = Project::new().with("report.txt", &report);
    std::os::unix::fs::symlink("report.txt", project.path("link.txt")).unwrap();
    for output in ["report.txt", "./report.txt", "link.txt"] {
        assert_says(
            &project.refusal(&["advise", "report.txt", "-o", output]),
            "also an input",
        );
    }
    assert_eq!(project.read("report.txt"), report);
}

/// A file size limit stands for a full disk when its signal is ignored, and for a kill when it is not.
#[test]
fn a_write_that_fails_or_is_killed_leaves_the_old_file_whole() {
    let project = Project::new().with("advice.md", "earlier advice");
    for (trap, status) in [("trap '' XFSZ;", Some(2)), ("", None)] {
        let script = format!(
            "{trap} ulimit -c 0; ulimit -f 1; exec perf-advisor advise '{}' -o advice.md",
            pasted("particles")
        );
        assert_eq!(
            Outcome::of(project.command("sh").args(["-c", &script])).status,
            status
        );
        assert_eq!(project.read("advice.md"), "earlier advice");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let outcome = Outcome::of(
        Project::new()
            .command("perf-advisor")
            .args(["advise", &pasted("kripke")])
            .stdout(writer),
    );
    assert_eq!((outcome.status, &*outcome.stderr), (Some(0), ""));
}

#[test]
fn standard_input_gives_the_same_bytes_as_the_file() {
    let project = Project::new();
    let report = Stdio::from(std::fs::File::open(pasted("particles")).unwrap());
    let piped = Outcome::of(
        project
            .command("perf-advisor")
            .args(["advise", "-"])
            .stdin(report),
    );
    assert_eq!(
        piped.stdout,
        project.output(&["advise", &pasted("particles")])
    );
}

#[test]
fn several_reports_are_runs_named_by_what_tells_them_apart() {
    let report = std::fs::read(pasted("kripke")).unwrap();
    let project = Project::new()
        .with("before/report.txt", &report)
        .with("after/report.txt", &report);
    let advice = project.advice(&["before/report.txt", "after/report.txt"]);
    assert_eq!(
        [&advice["runs"][0]["label"], &advice["runs"][1]["label"]],
        ["before", "after"]
    );
}

#[test]
fn runs_that_no_part_tells_apart_are_numbered_and_users_are_not_named() {
    let report = std::fs::read(pasted("kripke")).unwrap();
    for above in ["home", "lustre", "scratch2", "gpfs/projects"] {
        let [first, second] = ["alice", "bob"].map(|user| format!("{above}/{user}/r.txt"));
        let project = Project::new().with(&first, &report).with(&second, &report);
        let advice = project.advice(&[&first, &second]);
        assert_eq!(
            [&advice["runs"][0]["label"], &advice["runs"][1]["label"]],
            ["run 1", "run 2"]
        );
    }
}

#[test]
fn no_format_names_the_user_wherever_the_sources_and_the_page_are() {
    let source = "void bad(int n) {\n  for (int i = 0; i < n; i++)\n    f(i);\n}\n";
    // Every system has the account `nobody`.
    for user in ["scratch/bob7", "data/runs-ada", "data/nobody"] {
        let (folder, name) = (format!("{user}/app"), user.split_once('/').unwrap().1);
        let reports = [format!("{folder}/r.txt"), "data/other/app/r.txt".into()];
        let report = crate::made_up::report(&[("bad", "a.c:2-3", 4.0)]);
        let project = Project::new()
            .with(
                ".perf-advisor/rules/summed.yaml",
                crate::made_up::SUMMED_RULE,
            )
            .with(&format!("{folder}/a.c"), source)
            .with(&reports[0], &report)
            .with(&reports[1], &report);
        for format in ["markdown", "text", "json", "sarif", "github", "gitlab"] {
            let mut command = project.command("perf-advisor");
            command.args(["advise", "--format", format]).args(&reports);
            let text = Outcome::of(command.env("USER", "ada")).stdout;
            assert!(text.contains("a.c") && !text.contains(name), "{text}");
        }
    }
}

const EACH_RULE: &str = "{ id: halo, title: Halo, select: functions where name == 'halo', when: share >= 30, each: true, advice: Less }";

#[test]
fn two_regions_of_one_function_are_told_apart_in_each_run() {
    let project = Project::new().with(".perf-advisor/rules/halo.yaml", EACH_RULE);
    let project = project.with(
        "run.folded",
        "app;halo._omp_fn.0 400\napp;halo._omp_fn.1 350\napp;rest 250\n",
    );
    let runs = project.advice(&["run.folded", "run.folded"])["findings"][0]["runs"].clone();
    assert_eq!(
        [&runs[0]["share_percent"], &runs[1]["share_percent"]],
        [40.0, 40.0]
    );
}

#[test]
fn a_share_that_only_crossed_its_threshold_is_not_new() {
    let project = Project::new()
        .with(".perf-advisor/rules/halo.yaml", EACH_RULE)
        .with("perf-advisor.yaml", "rules: { halo: { policy: false } }")
        .with("before.folded", "app;halo 2500\napp;a 3750\napp;b 3750\n")
        .with("after.folded", "app;halo 2500\napp;a 2250\napp;b 2250\n");
    project.output(&[
        "advise",
        "after.folded",
        "--baseline",
        "before.folded",
        "--fail-on",
        "low",
    ]);
}

#[test]
fn a_file_of_an_input_folder_is_never_overwritten() {
    let project = Project::new()
        .with("pack/halo.yaml", EACH_RULE)
        .with("pack/advice.md", "");
    let arguments = |output| {
        [
            "advise".into(),
            pasted("kripke"),
            "--rules=pack".into(),
            format!("--output={output}"),
        ]
    };
    assert_says(
        &project.refusal(&arguments("pack/halo.yaml").each_ref().map(String::as_str)),
        "also an input",
    );
    project.output(&arguments("pack/advice.md").each_ref().map(String::as_str));
}

#[test]
fn completions_and_the_man_page_know_the_options() {
    let project = Project::new();
    let complete = "eval \"$(perf-advisor completions bash)\"; COMP_WORDS=(perf-advisor advise --so); COMP_CWORD=2; \
        _perf__advisor perf-advisor --so advise; echo $COMPREPLY";
    assert_eq!(
        Outcome::of(project.command("bash").args(["-c", complete])).stdout,
        "--source-root\n"
    );
    assert_says(&project.output(&["man"]), r"source\-root");
    assert_says(&project.output(&["--help"]), "Examples:");
}

#[test]
fn the_help_of_a_command_has_only_its_own_examples() {
    let help = Project::new().output(&["record", "--help"]);
    assert_says(&help, "srun perf-advisor record -o job");
    assert!(!help.contains("perf-advisor compare"), "{help}");
}
