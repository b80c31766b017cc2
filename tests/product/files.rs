//! Nothing that is written replaces a file of the user's, and a refusal comes before the program starts.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::made_up::report;
use crate::project::{Outcome, Project, assert_says, pasted};

const RECORDING: &str = "PERFILE2 earlier";

/// `./app` leaves the file `ran` behind.
fn project() -> Project {
    let project = Project::new().with("app", "#!/bin/sh\ntouch ran\n");
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(project.path("app"), executable).unwrap();
    project
}

#[track_caller]
fn assert_kept(project: &Project, command: &str, file: &str, reason: &str) {
    let before = std::fs::read(project.path(file)).unwrap();
    let outcome = Outcome::of(
        project
            .command("sh")
            .args(["-c", &format!("perf-advisor {command}")]),
    );
    assert_eq!(outcome.status, Some(2), "{command}");
    assert_says(&outcome.stderr, reason);
    assert_eq!(std::fs::read(project.path(file)).unwrap(), before);
    assert!(!project.path("ran").exists(), "{command}");
}

#[test]
fn sources_programs_and_data_are_not_replaced_under_any_name() {
    for (file, content, kind) in [
        ("src/a.c", "int a;", "is a source file"),
        ("src/a.H", "int a;", "is a source file"),
        ("src/A.F90", "end", "is a source file"),
        ("src/grid.f90.in", "end", "is a source file"),
        ("src/fit.R", "x <- 1", "is a source file"),
        ("src/job.slurm", "srun app", "is a source file"),
        ("src/meson.build", "project('a')", "settings"),
        ("src/Makefile", "all:", "settings"),
        ("src/Makefile.local", "CC = cc", "settings"),
        ("src/make.linux", "CC = cc", "settings"),
        (
            "src/a.txt",
            "app 40 5.1: 9 cycles: 1100 f+0x1 (/app)\n",
            "from perf",
        ),
        (
            "src/b.txt",
            "# Samples: 1K of event 'cycles'\n99.00%  app  app  [.] f\n",
            "from perf",
        ),
        ("src/solver", "\x7fELF\x02", "is a program"),
        ("src/job", "#!/bin/sh", "is a program"),
        ("src/other.data", "PERFILE2\0\0", "not a text file"),
    ] {
        let project = project().with(file, content);
        symlink(file, project.path("page.md")).unwrap();
        let absolute = project.path(file).display().to_string();
        for name in [
            file,
            &format!("src/../{file}"),
            "page.md",
            &format!("/dev/..{absolute}"),
        ] {
            let advise = format!("advise '{}' -o '{name}'", pasted("kripke"));
            assert_kept(&project, &advise, file, kind);
            assert_kept(
                &project,
                &format!("run --also 'json={name}' -- ./app"),
                file,
                kind,
            );
        }
    }
}

#[test]
fn a_source_file_with_any_suffix_is_known_from_the_profile() {
    let project = project()
        .with("report.txt", report(&[("f", "/far/kernel.tmpl:2-4", 4.0)]))
        .with("kernel.tmpl", "void f() {}");
    assert_kept(
        &project,
        "advise report.txt -o kernel.tmpl",
        "kernel.tmpl",
        "is a source file",
    );
}

#[test]
fn what_the_profiled_command_names_is_not_replaced() {
    let project = project()
        .with("mesh.txt", "1 2 3")
        .with("in.data", RECORDING);
    for (option, file) in [("-o", "mesh.txt"), ("--recording", "in.data")] {
        for command in [
            "./app F",
            "./app --mesh=./F",
            "sh -c './app <F'",
            "./app <F",
        ] {
            let command = format!("run {option} {file} -- {}", command.replace('F', file));
            assert_kept(&project, &command, file, "a file of the profiled command");
        }
    }
}

#[test]
fn only_recordings_that_nothing_names_are_rotated() {
    for file in ["case", "case.old", "case.failed"] {
        let project = project().with("case", RECORDING).with(file, "notes");
        let run = |options: &str| format!("run --recording case {options} -- ./app");
        assert_kept(&project, &run(""), file, "it is not a perf recording");

        let project = project.with(file, RECORDING);
        symlink(file, project.path("link")).unwrap();
        for name in [file, "link"] {
            let baseline = run(&format!("--baseline {name}"));
            assert_kept(&project, &baseline, file, "would replace the baseline");
            assert_kept(
                &project,
                &run(&format!("-o {name}")),
                file,
                "would replace a recording",
            );
        }
    }
    let project = project().with("main/perf.data", RECORDING);
    let command = "run --baseline main --recording main/perf.data -- ./app";
    assert_kept(
        &project,
        command,
        "main/perf.data",
        "would replace the baseline",
    );
}

#[test]
fn a_file_that_an_input_folder_holds_or_links_to_is_not_replaced() {
    let remark = "a.c:3:5: missed: couldn't vectorize loop\n";
    let project = project()
        .with("team/halo.txt", "id: halo")
        .with("rules/notes.md", "")
        .with("build/vec.txt", remark)
        .with("build/advice.txt", "earlier advice");
    symlink("../team/halo.txt", project.path("rules/halo.yaml")).unwrap();
    let advise = |options| format!("advise '{}' {options}", pasted("kripke"));
    let rule = advise("--rules rules -o team/halo.txt");
    assert_kept(&project, &rule, "team/halo.txt", "would replace a rule");
    let remarks = advise("--remarks build -o build/vec.txt");
    assert_kept(
        &project,
        &remarks,
        "build/vec.txt",
        "would replace the remarks",
    );
    project.output(&[
        "advise",
        &pasted("kripke"),
        "--remarks",
        "build",
        "-o",
        "build/advice.txt",
    ]);
}

#[test]
fn mistakes_in_the_options_are_found_before_the_program_starts() {
    for (option, cause) in [
        ("--source-root nonesuch", "source root nonesuch"),
        ("-o nonesuch/advice.md", "cannot write nonesuch/advice.md"),
        ("-o app/advice.md", "Not a directory"),
        (
            "--recording nonesuch/perf.data",
            "cannot write nonesuch/perf.data",
        ),
    ] {
        assert_kept(&project(), &format!("run {option} -- ./app"), "app", cause);
    }
}

#[test]
fn a_stream_or_a_neighbour_of_the_remarks_is_no_input() {
    let project = project()
        .with("vec.txt", "a.c:3:5: missed: couldn't vectorize loop\n")
        .with("perf.data", RECORDING)
        .with("out/advice.json", "{}");
    for options in ["-o /dev/null", "--remarks . -o out/advice.json"] {
        // The source root is checked after the files.
        let command = format!("run {options} --source-root nonesuch -- sh -c './app >/dev/null'");
        assert_kept(&project, &command, "perf.data", "source root nonesuch");
    }
}
