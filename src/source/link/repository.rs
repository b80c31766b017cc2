//! What git says about a work tree. It is called four times, however many links there are.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use rustc_hash::FxHashSet;

use super::forge::{Site, variable};

pub(super) struct Repository {
    pub commit: String,
    pub site: Option<Site>,
    /// The files that are on disk as they are in the commit.
    unchanged: FxHashSet<Vec<u8>>,
}

impl Repository {
    pub fn at(top: &Path) -> Option<Self> {
        let commit = String::from_utf8(git(top, &["rev-parse", "--verify", "HEAD"])?).ok()?;
        let remotes = String::from_utf8(git(top, &["remote", "--verbose"])?).ok()?;
        let tracked = git(top, &["ls-files", "-z", "-v"])?;
        let changed = git(
            top,
            &[
                "diff",
                "-z",
                "--name-only",
                "--no-renames",
                "--ignore-submodules",
                "HEAD",
                "--",
            ],
        )?;
        // Any other tag than `H` is a conflict, or a file whose changes git was told to overlook.
        let watched = tracked
            .split(|&byte| byte == 0)
            .filter_map(|entry| entry.strip_prefix(b"H "));
        let mut unchanged: FxHashSet<_> = watched.map(<[u8]>::to_vec).collect();
        for path in changed.split(|&byte| byte == 0) {
            unchanged.remove(path);
        }
        let site = Site::of(top, remote(&remotes), &variable);
        Some(Self {
            commit: commit.trim().to_owned(),
            site,
            unchanged,
        })
    }

    pub fn is_committed(&self, path: &Path) -> bool {
        self.unchanged.contains(path.as_os_str().as_bytes())
    }
}

/// The URL of `origin`, else of the first remote, from lines like `origin<TAB>URL (fetch)`.
fn remote(listing: &str) -> Option<&str> {
    let remotes = listing
        .lines()
        .filter_map(|line| line.split_once(" (fetch)")?.0.split_once('\t'));
    remotes
        .min_by_key(|(name, _)| *name != "origin")
        .map(|(_, url)| url)
}

fn git(top: &Path, arguments: &[&str]) -> Option<Vec<u8>> {
    let mut git = Command::new("git");
    git.current_dir(top)
        .args(["-c", "core.fsmonitor=false"])
        .args(arguments);
    git.env("GIT_OPTIONAL_LOCKS", "0");
    // Inside a git hook these would lead a submodule's commands to the outer repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(name);
    }
    git.output()
        .ok()
        .filter(|output| output.status.success())
        .map(|output| output.stdout)
}
