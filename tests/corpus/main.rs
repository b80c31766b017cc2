//! Tests on the reports in `../shared`, many of which are other people's and so stay outside the repository.

mod counters;
mod diagnoses;
mod maqao;
mod perf;
#[path = "../product/project.rs"]
#[allow(dead_code, reason = "shared with the product tests")]
mod project;
#[path = "../system/perf/shares.rs"]
mod shares;
#[path = "../scorecard/workload.rs"]
#[allow(dead_code, reason = "shared with the scorecard")]
mod workload;

use std::path::{Path, PathBuf};

/// A file or folder of the corpus, such as `reports/maqao/NAME`.
pub fn shared(path: &str) -> String {
    let path = project::in_repository(&format!("../shared/{path}"));
    assert!(Path::new(&path).exists(), "the corpus has no {path}");
    path
}

/// The folders in a folder, of which there is at least one.
pub fn folders(parent: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(&parent).unwrap();
    let mut folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    folders.retain(|path| path.is_dir() && !path.ends_with("_expected"));
    assert!(!folders.is_empty(), "{:?} is empty", parent.as_ref());
    folders
}
