//! A scratch project in which to run the command as a user does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Project(TempDir);

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn in_repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn pasted(name: &str) -> String {
    in_repository(&format!("fixtures/pasted/{name}.txt"))
}

impl Project {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let file = self.path(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
        self
    }

    /// Copies what is in a folder of the repository. All copies get one date, as no checkout's order should matter.
    pub fn with_copy_of(self, folder: &str) -> Self {
        let copy = r#"cp -R "$0"/. . && find . -exec touch -t 202001010000 {} +"#;
        let mut shell = self.command("sh");
        let outcome = Outcome::of(shell.args(["-c", copy, &in_repository(folder)]));
        assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
        self
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// A program that finds `perf-advisor` on its path, and does not know that it may be in CI.
    pub fn command(&self, program: &str) -> Command {
        let product = Path::new(env!("CARGO_BIN_EXE_perf-advisor"))
            .parent()
            .unwrap();
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_clear();
        command.env(
            "PATH",
            format!("{}:{}", product.display(), std::env::var("PATH").unwrap()),
        );
        command.env("NO_COLOR", "1");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.command("perf-advisor").args(arguments))
    }

    /// Standard output of a run that must succeed.
    pub fn output(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(
            outcome.status,
            Some(0),
            "{arguments:?}: {}{}",
            outcome.stdout,
            outcome.stderr
        );
        outcome.stdout
    }

    /// Standard error of a run that must be refused.
    pub fn refusal(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(
            (outcome.status, &*outcome.stdout),
            (Some(2), ""),
            "{arguments:?}: {}",
            outcome.stderr
        );
        outcome.stderr
    }

    pub fn advice(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.output(&[&["advise", "--format", "json"], arguments].concat()))
            .unwrap()
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

pub fn findings(advice: &Value) -> &[Value] {
    advice["findings"].as_array().unwrap()
}

pub fn finding<'a>(advice: &'a Value, rule: &str) -> &'a Value {
    findings(advice)
        .iter()
        .find(|finding| finding["rule"] == rule)
        .unwrap_or_else(|| panic!("no {rule} in {:?}", rules_of(advice)))
}

pub fn rules_of(advice: &Value) -> Vec<&str> {
    findings(advice)
        .iter()
        .map(|finding| finding["rule"].as_str().unwrap())
        .collect()
}

/// The rules of the findings above `low`.
pub fn serious(advice: &Value) -> Vec<&str> {
    let is_serious =
        |finding: &&Value| finding["severity"] == "high" || finding["severity"] == "medium";
    findings(advice)
        .iter()
        .filter(is_serious)
        .map(|finding| finding["rule"].as_str().unwrap())
        .collect()
}

/// Asserts that `text` holds `part`, however miette wrapped its lines.
#[track_caller]
pub fn assert_says(text: &str, part: &str) {
    let flat = text
        .split_whitespace()
        .filter(|word| *word != "│")
        .collect::<Vec<_>>()
        .join(" ");
    assert!(flat.contains(part), "expected `{part}` in:\n{text}");
}
