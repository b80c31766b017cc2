//! The recorder, live. These tests run as root, and take the part of an ordinary user where they say so.

mod facts;
mod launchers;
mod moves;
mod program;
mod run;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use perf_advisor::profile::Profile;
use tempfile::TempDir;

/// Put in front of a command.
const AS_NOBODY: &str = "setpriv --reuid=65534 --regid=65534 --clear-groups";
const USERS: [&str; 2] = ["", AS_NOBODY];

fn build(source: &str, program: &Path) {
    let source = format!("{}/fixtures/sources/{source}", env!("CARGO_MANIFEST_DIR"));
    let mut gcc = Command::new("gcc");
    gcc.args(["-O2", "-g", "-pthread", &source, "-o"])
        .arg(program);
    assert!(gcc.status().unwrap().success());
}

/// Builds a program that spends half a second in `memmove`, called from line 10.
pub fn build_churn(folder: &Path) -> String {
    build("churn.c", &folder.join("churn"));
    folder.join("churn").display().to_string()
}

/// A folder that anyone can use, with `perf-advisor` on the path and `recorded.c` built as `app`.
struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        let bench = Self(TempDir::new().unwrap());
        fs::set_permissions(&bench.0, fs::Permissions::from_mode(0o777)).unwrap();
        build("recorded.c", &bench.path("app"));
        // The build directory may be closed to other users. A perf that fails shows that none is needed.
        let product = env!("CARGO_BIN_EXE_perf-advisor");
        bench.succeeds(&format!(
            "mkdir bin; cp '{product}' bin; ln -s /bin/false bin/perf"
        ));
        bench
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    /// It must be in `advice.json`.
    fn finding(&self, rule: &str) -> serde_json::Value {
        let advice = self.json("advice.json");
        let mut findings = advice["findings"].as_array().unwrap().iter();
        let finding = findings.find(|finding| finding["rule"] == rule);
        finding
            .unwrap_or_else(|| panic!("no {rule} in {advice}"))
            .clone()
    }

    fn profile(&self, name: &str) -> Profile {
        perf_advisor::read_report(&self.path(name)).unwrap()
    }

    /// The script can call `await FILE`, which waits until that exists.
    fn shell(&self, script: &str) -> Output {
        let path = format!(
            "{}:{}",
            self.path("bin").display(),
            std::env::var("PATH").unwrap()
        );
        let waiting = r#"await() { for _ in {1..1200}; do [ -e "$1" ] && return; sleep 0.05; done; exit 99; }"#;
        let mut shell = Command::new("bash");
        shell
            .current_dir(&self.0)
            .env("PATH", path)
            .env("HOME", "/nonexistent");
        shell
            .args(["-c", &format!("{waiting}\n{script}")])
            .output()
            .unwrap()
    }

    /// What the script printed.
    fn succeeds(&self, script: &str) -> String {
        let output = self.shell(script);
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The script ends with status 2, and says this on standard error.
    fn fails(&self, script: &str, message: &str) {
        let output = self.shell(script);
        let errors = String::from_utf8_lossy(&output.stderr);
        let words = Vec::from_iter(errors.split_whitespace().filter(|word| *word != "│"));
        let is_right = output.status.code() == Some(2) && words.join(" ").contains(message);
        assert!(is_right, "{script}: {}: {errors}", output.status);
    }
}
