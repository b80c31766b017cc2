//! Reviews real commits of a workload, recorded with perf.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use perf_advisor::{Advisor, Config, read_reports};
use serde_json::Value;
use tempfile::TempDir;

use crate::links::git;
use crate::workload;

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A program that finds `perf-advisor` on its path, and does not know that it may be in CI.
pub fn command(folder: &Path, program: impl AsRef<Path>) -> Command {
    let product = Path::new(env!("CARGO_BIN_EXE_perf-advisor"))
        .parent()
        .unwrap();
    let path = format!("{}:{}", product.display(), std::env::var("PATH").unwrap());
    let mut command = Command::new(program.as_ref());
    command
        .current_dir(folder)
        .env_clear()
        .env("PATH", path)
        .env("HOME", folder);
    command
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

pub fn repository() -> TempDir {
    let top = TempDir::new().unwrap();
    git(top.path(), &["init"]);
    git(
        top.path(),
        &[
            "remote",
            "add",
            "origin",
            "https://bot:s3cret@github.com/lab/ocean.git",
        ],
    );
    top
}

/// Gives the commit.
pub fn commit(top: &Path) -> String {
    git(top, &["add", "*.f90"]);
    git(top, &["commit", "-m", "Change"]);
    git(top, &["rev-parse", "HEAD"])
}

fn finding<'a>(advice: &'a Value, list: &str) -> &'a Value {
    let mut findings = advice[list].as_array().unwrap().iter();
    findings
        .find(|finding| finding["rule"] == "strided-access")
        .unwrap_or_else(|| panic!("{advice:#}"))
}

#[test]
fn a_fault_is_new_then_unchanged_by_blank_lines_then_resolved() {
    let repository = repository();
    let top = repository.path();
    let build = |form: &str| workload::build("ocean_mix", form, top).unwrap();
    let review = |name: &str, more: &[&str]| -> (Output, Value) {
        let json = format!("{name}.json");
        let mut run = command(top, "perf-advisor");
        run.args([
            "run",
            "--format",
            "json",
            "-o",
            &json,
            "--also",
            "comment=comment.md",
        ])
        .args(more);
        let output = run.args(["--", "./ocean_mix"]).output().unwrap();
        assert_ne!(output.status.code(), Some(2), "{output:?}");
        (output, read_json(top.join(json)))
    };
    let comment = || fs::read_to_string(top.join("comment.md")).unwrap();
    build("fixed");
    commit(top);
    review("healthy", &[]);

    build("slow");
    let faulty = commit(top);
    let (output, advice) = review(
        "faulty",
        &["--baseline", "healthy.json", "--fail-on", "medium"],
    );
    assert_eq!(output.status.code(), Some(1), "{advice:#}");
    let fault = finding(&advice, "findings");
    let line = fault["locations"][0]["start_line"].as_u64().unwrap();
    assert!(
        fault["status"] == "new" && (9..=11).contains(&line),
        "{fault:#}"
    );
    assert!(
        comment().contains(&format!(
            "](https://github.com/lab/ocean/blob/{faulty}/mixing.f90#L{line}"
        )),
        "{}",
        comment()
    );
    assert!(!comment().contains("s3cret"));

    let source = fs::read_to_string(top.join("mixing.f90")).unwrap();
    fs::write(
        top.join("mixing.f90"),
        source.replace("    do i", "\n\n\n\n\n    do i"),
    )
    .unwrap();
    workload::output(command(top, "sh").arg("build.sh")).unwrap();
    commit(top);
    // This loop waits for memory, so its time follows what else the machine does. A finding that was not matched is new all the same.
    fs::write(top.join("busy.yaml"), "noise: { machine_percent: 10000 }").unwrap();
    let (output, advice) = review(
        "moved",
        &[
            "--baseline",
            "faulty.json",
            "--fail-on",
            "low",
            "--config",
            "busy.yaml",
        ],
    );
    let fault = finding(&advice, "findings");
    assert!(
        fault["status"] == "unchanged" && fault["locations"][0]["start_line"] == line + 5,
        "{fault:#}"
    );
    assert!(
        fault["baseline"]["seconds"].is_number() && output.status.success(),
        "{advice:#}"
    );
    assert_eq!(comment().lines().count(), 2, "{}", comment());

    build("fixed");
    commit(top);
    let (output, advice) = review("mended", &["--baseline", "moved.json", "--fail-on", "low"]);
    assert!(output.status.success(), "{advice:#}");
    assert_eq!(
        finding(&advice, "resolved")["locations"][0]["url"],
        Value::Null
    );
    assert!(comment().contains("resolved"), "{}", comment());
}

/// The recordings of one program share a core and a moment, so other work slows them alike.
#[test]
fn recordings_of_an_unchanged_program_raise_nothing() {
    let core = fs::read_to_string("/proc/self/stat")
        .unwrap()
        .rsplit(' ')
        .nth(13)
        .unwrap()
        .to_owned();
    let mut pairs = 0;
    for (name, form) in [
        ("mesh_quad", "slow"),
        ("fir_bank", "slow"),
        ("orbit_trace", "slow"),
        ("light_curve", "healthy"),
    ] {
        let folder = TempDir::new().unwrap();
        workload::build(name, form, folder.path()).unwrap();
        let files = ["1.data", "2.data", "3.data"].map(|file| folder.path().join(file));
        let recorders = files.each_ref().map(|file| {
            let mut perf = command(folder.path(), "taskset");
            perf.args([
                "-c",
                &core,
                "perf",
                "record",
                "-q",
                "-N",
                "-e",
                "cpu-clock",
                "-F",
                "999",
                "-g",
                "-o",
            ]);
            perf.arg(file)
                .arg(format!("./{name}"))
                .stdout(std::process::Stdio::null())
                .spawn()
                .unwrap()
        });
        assert_eq!(
            recorders.map(|mut perf| perf.wait().unwrap().success()),
            [true; 3]
        );

        let mut config = Config::default();
        config.settings.source_roots = vec![folder.path().into()];
        let advisor = Advisor::new(config).unwrap();
        let runs = files.map(|file| advisor.advise(&read_reports(&[file]).unwrap()).unwrap());
        for (old, new) in [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)] {
            let mut advice = runs[new].clone();
            advisor.compare(&mut advice, &runs[old]);
            let is_quiet = advice.resolved.is_empty()
                && !advice
                    .findings
                    .iter()
                    .any(|finding| finding.is_regression());
            assert!(
                is_quiet && advice.comparison.as_ref().unwrap().differences.is_empty(),
                "{name}: {advice:#?}"
            );
            pairs += 1;
        }
    }
    assert!(pairs >= 20);
}
