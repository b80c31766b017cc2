//! perf input, recorded live and compared with perf's and LLVM's own tools.

mod binaries;
mod blocked;
mod counters;
mod shares;
mod workloads;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use perf_advisor::profile::Profile;
use perf_advisor::read_report as read;
use tempfile::TempDir;

use shares::*;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A scratch folder that is also the home of the commands run in it, and so holds perf's cache.
struct Scratch(TempDir);

impl Scratch {
    fn with_copy_of(folder: &str) -> Self {
        let scratch = Self(TempDir::new().unwrap());
        scratch.sh(&format!(
            "cp -r '{}'/* . && chmod u+w *",
            in_project(folder).display()
        ));
        scratch
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", script])
            .current_dir(&self.0)
            .env("HOME", self.0.path());
        shell.env("ADVISOR", env!("CARGO_BIN_EXE_perf-advisor"));
        shell.envs([
            ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
            ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ]);
        let output = shell.output().unwrap();
        assert!(
            output.status.success(),
            "{script}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Profile {
        read(&self.path(name)).unwrap()
    }
}
