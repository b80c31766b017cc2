//! perf input, recorded live and compared with perf's and LLVM's own tools.

mod binaries;
mod corpus;
mod workloads;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use perf_advisor::profile::{Kind, Metric, Node, Profile, Run};
use perf_advisor::read::read;
use tempfile::TempDir;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A scratch folder that is also the home of the commands run in it, and so holds perf's cache.
struct Scratch(TempDir);

impl Scratch {
    fn with_copy_of(folder: &str) -> Self {
        let scratch = Self(TempDir::new().unwrap());
        scratch.sh(&format!(
            "cp '{}'/* . && chmod u+w *",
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

type Sums<K> = BTreeMap<K, f64>;

fn sums<K: Ord>(rows: impl IntoIterator<Item = (K, f64)>) -> Sums<K> {
    let mut sums = Sums::new();
    rows.into_iter()
        .for_each(|(key, value)| *sums.entry(key).or_default() += value);
    sums
}

fn shares_by<K: Ord>(run: &Run, key: impl Fn(&Node) -> K) -> Sums<K> {
    sums(
        run.nodes_of(Kind::Function)
            .map(|node| (key(node), node.metrics.get(Metric::Share).unwrap())),
    )
}

#[track_caller]
fn assert_agree<K: Ord + std::fmt::Debug>(
    ours: &Sums<K>,
    theirs: &Sums<K>,
    tolerance: f64,
    case: &str,
) {
    assert!(!ours.is_empty(), "{case}");
    for key in ours.keys().chain(theirs.keys()) {
        let [a, b] = [ours, theirs].map(|sums| sums.get(key).copied().unwrap_or(0.0));
        assert!(
            (a - b).abs() <= tolerance,
            "{case}: {key:?} is {a} and should be {b}"
        );
    }
}

/// Numbers each module's functions from the hottest down, because tools choose differently among
/// the aliases of a library's function. Stubs count as unnamed, since perf names only some.
fn ranked(shares: &Sums<(String, String)>) -> Sums<(String, usize)> {
    let mut rows: Vec<_> = shares.iter().collect();
    rows.sort_by(|a, b| b.1.total_cmp(a.1));
    let mut counts = BTreeMap::new();
    sums(rows.into_iter().map(|((module, name), share)| {
        let is_named = name != "unknown_function" && !name.ends_with("@plt");
        let count = counts.entry(module).or_insert(0);
        *count += usize::from(is_named);
        ((module.clone(), if is_named { *count } else { 0 }), *share)
    }))
}

fn functions(run: &Run) -> Sums<(String, String)> {
    shares_by(run, |node| (node.module.to_string(), node.name.to_string()))
}
