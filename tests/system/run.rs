use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

use crate::record::build_churn;

fn run(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_perf-advisor"));
    command.current_dir(folder).arg("run").args(arguments);
    command
}

fn failure(output: Output) -> String {
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_program_keeps_its_streams_and_the_advice_its_file() {
    let folder = TempDir::new().unwrap();
    let script = format!(
        "read word; echo warning >&2; exec {} $word",
        build_churn(folder.path())
    );
    let mut command = run(
        folder.path(),
        &["-o", "advice.md", "--", "sh", "-c", &script],
    );
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"input\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && output.stderr.starts_with(b"warning\n"),
        "{output:?}"
    );
    assert_eq!(output.stdout, b"program output input\n");
    let advice = fs::read_to_string(folder.path().join("advice.md")).unwrap();
    assert!(
        advice.contains("mem") && !advice.contains("program output"),
        "{advice}"
    );
    assert!(folder.path().join("perf.data").exists());
}

#[test]
fn piped_advice_holds_none_of_the_programs_output() {
    let folder = TempDir::new().unwrap();
    let program = build_churn(folder.path());
    let output = run(folder.path(), &["--format", "json", "--", &program, "word"])
        .output()
        .unwrap();
    assert!(
        serde_json::from_slice::<serde_json::Value>(&output.stdout).is_ok(),
        "{output:?}"
    );
    assert!(
        output.stderr.starts_with(b"program output word\n"),
        "{output:?}"
    );
}

#[test]
fn an_ordinary_user_can_record() {
    let folder = TempDir::new().unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
    // The build directory may be closed to other users.
    let product = folder.path().join("perf-advisor");
    assert!(
        Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_perf-advisor"))
            .arg(&product)
            .status()
            .unwrap()
            .success()
    );
    let mut command = Command::new(product);
    command
        .current_dir(&folder)
        .env("HOME", folder.path())
        .args(["run", "--", &build_churn(folder.path())]);
    if folder.path().metadata().unwrap().uid() == 0 {
        const NOBODY: u32 = 65534;
        command.uid(NOBODY).gid(NOBODY);
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_failed_program_gets_no_advice() {
    let folder = TempDir::new().unwrap();
    let output = run(folder.path(), &["-o", "advice.md", "--", "false"])
        .output()
        .unwrap();
    assert!(failure(output).contains("false ended with exit status 1"));
    assert!(!folder.path().join("advice.md").exists());
}

#[test]
fn a_missing_perf_is_named_with_its_package() {
    let folder = TempDir::new().unwrap();
    let output = run(folder.path(), &["--", "/bin/true"])
        .env("PATH", folder.path())
        .output()
        .unwrap();
    let message = failure(output);
    assert!(
        message.contains("perf is not installed") && message.contains("linux-perf"),
        "{message}"
    );
}
