use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use perf_advisor::Result;
use perf_advisor::internals::{Recording, record};
use perf_advisor::profile::CallPath;
use tempfile::TempDir;

fn run(command: &[&str], output: &Path) -> Result<Recording> {
    record(
        &command.iter().map(OsString::from).collect::<Vec<_>>(),
        output,
        std::process::Stdio::inherit(),
    )
}

#[test]
fn wall_time_covers_sleep_and_arguments_meet_no_shell() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("$HOME; *");
    let started = Instant::now();
    let command = [
        "sh",
        "-c",
        r#"i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; sleep 0.3; touch "$0""#,
        file.to_str().unwrap(),
    ];
    let recording = run(&command, &folder.path().join("perf.data")).unwrap();
    let elapsed = started.elapsed().as_secs_f64();
    let profile = perf_advisor::read_report(&recording.path).unwrap();
    let wall_seconds = profile.runs[0].wall_seconds().unwrap();
    assert!((0.3..elapsed).contains(&wall_seconds), "{wall_seconds}");
    assert!(file.exists() && recording.path.exists());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_failed_program_leaves_the_earlier_recording() {
    let folder = TempDir::new().unwrap();
    let output = folder.path().join("perf.data");
    fs::write(&output, "PERFILE2 earlier").unwrap();
    for (script, message) in [
        ("exit 3", "sh ended with exit status 3"),
        ("kill -KILL $$", "sh was killed by signal 9 (Killed)"),
    ] {
        assert_eq!(
            run(&["sh", "-c", script], &output).unwrap_err().to_string(),
            message
        );
        assert_eq!(fs::read(&output).unwrap(), b"PERFILE2 earlier");
        assert!(folder.path().join("perf.data.failed").exists());
    }
    run(&["true"], &output).unwrap();
    assert_eq!(
        fs::read(folder.path().join("perf.data.old")).unwrap(),
        b"PERFILE2 earlier"
    );
}

#[test]
fn mistakes_are_named_before_anything_runs() {
    let folder = TempDir::new().unwrap();
    let (output, notes) = (folder.path().join("perf.data"), folder.path().join("notes"));
    fs::write(&notes, "precious").unwrap();
    let error = |command: &[&str], output: &Path| run(command, output).unwrap_err().to_string();
    assert_eq!(error(&[], &output), "no program to run");
    assert_eq!(
        error(&["sleep 1"], &output),
        "cannot run sleep 1: no such program"
    );
    assert_eq!(
        error(&["Cargo.toml"], &output),
        "cannot run Cargo.toml: not found in PATH"
    );
    assert!(error(&[notes.to_str().unwrap()], &output).ends_with("not an executable file"));
    assert!(error(&["true"], &notes).ends_with("it is not a perf recording"));
    assert!(error(&["true"], &folder.path().join("absent/perf.data")).starts_with("cannot write"));
}

#[test]
fn a_signal_reaches_the_program_as_it_is() {
    let folder = TempDir::new().unwrap();
    let script = format!(
        "trap 'exit 7' USR1; kill -USR1 {}; for i in $(seq 300); do sleep 0.1; done",
        std::process::id()
    );
    let error = run(&["sh", "-c", &script], &folder.path().join("perf.data")).unwrap_err();
    assert_eq!(error.to_string(), "sh ended with exit status 7");
}

/// Builds a program that spends half a second in `memmove`, called from line 10.
pub fn build_churn(folder: &Path) -> String {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/sources/churn.c");
    let program = folder.join("churn").display().to_string();
    let status = Command::new("gcc")
        .args(["-O2", "-g", source, "-o", &program])
        .status();
    assert!(status.unwrap().success());
    program
}

#[test]
fn under_mpirun_the_stacks_lead_from_the_library_to_the_calling_line() {
    let folder = TempDir::new().unwrap();
    let program = build_churn(folder.path());
    let launcher = "mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo -n 2";
    let command: Vec<_> = launcher.split(' ').chain([&*program]).collect();
    let recording = run(&command, &folder.path().join("perf.data")).unwrap();
    let profile = perf_advisor::read_report(&recording.path).unwrap();
    let run = &profile.runs[0];
    assert_eq!(run.context.program.as_deref(), Some("churn"));
    let is_from_copy = |path: &&CallPath| {
        let line = path
            .frames
            .first()
            .and_then(|&frame| run.frames[frame as usize].line.as_ref());
        line.is_some_and(|line| line.to_string() == "churn.c:10") && !path.is_inferred
    };
    let paths = run.nodes.iter().flat_map(|node| &node.callers);
    let share: f64 = paths.filter(is_from_copy).map(|path| path.share).sum();
    assert!(share > 70.0, "{share}");
    // About a thousand samples, which would take 8 MB without compression.
    assert!(fs::metadata(&recording.path).unwrap().len() < 2 << 20);
}
