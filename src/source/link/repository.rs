//! What git says about a work tree. It is called four times, however many links there are.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashSet;

use super::forge::{Site, variable};
use crate::platform::git::git_in;
use crate::source::Span;
use crate::source::tree::work_tree;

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
        let changed = changed_paths(top, &[])?;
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

/// The shown paths of the files that were saved after `time`, and differ from the commit or were changed by a later one.
///
/// Either alone proves nothing: a checkout has new times, and code gets profiled before it is committed.
pub fn edited_after<'a>(time: SystemTime, spans: impl Iterator<Item = &'a Span>) -> Vec<String> {
    let files: BTreeMap<_, _> = spans
        .filter_map(|span| Some((span.file.location.as_deref()?, span.file.path())))
        .collect();
    let mut newer = BTreeMap::<_, Vec<_>>::new();
    for (file, shown) in files {
        if saved(file) > Some(time) {
            let in_tree = newer.entry(work_tree(file)).or_default();
            in_tree.push((file, shown));
        }
    }
    let edited = newer.into_iter().flat_map(|(top, mut files)| {
        let Some(top) = top else {
            files.retain(|(file, _)| was_saved_alone(file, time));
            return files;
        };
        let names = files
            .iter()
            .filter_map(|(file, _)| file.strip_prefix(top).ok()?.to_str());
        let names = Vec::from_iter(names);
        let changed = [
            changed_paths(top, &names),
            committed_after(time, top, &names),
        ];
        let untracked = untracked_paths(top, &names);
        files.retain(|(file, _)| {
            let lists_it = |paths: &Vec<u8>| {
                let mut paths = paths.split(|&byte| byte == 0);
                paths.any(|path| top.join(OsStr::from_bytes(path)) == *file)
            };
            changed.iter().flatten().any(lists_it)
                || untracked.iter().any(lists_it) && was_saved_alone(file, time)
        });
        files
    });
    edited.map(|(_, shown)| shown.to_owned()).collect()
}

fn saved(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

/// Where git cannot tell: a copy gives all files of a folder new times, while an edit leaves some from before `time`.
fn was_saved_alone(file: &Path, time: SystemTime) -> bool {
    const COPYING: Duration = Duration::from_secs(1);
    let before_copy = saved(file).and_then(|saved| saved.checked_sub(COPYING));
    let entries = file.parent().and_then(|folder| folder.read_dir().ok());
    let neighbours = entries.into_iter().flatten().flatten();
    neighbours
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
        .filter_map(|entry| saved(&entry.path()))
        .any(|saved| saved < time && Some(saved) < before_copy)
}

/// Like `changed_paths`, for the files that git does not know.
fn untracked_paths(top: &Path, only: &[&str]) -> Option<Vec<u8>> {
    let list = ["--literal-pathspecs", "ls-files", "-z", "--others", "--"];
    git(top, &[&list, only].concat())
}

/// The files, among `only` if that has any, that differ from the commit. A zero byte ends each.
fn changed_paths(top: &Path, only: &[&str]) -> Option<Vec<u8>> {
    #[rustfmt::skip]
    let diff = ["--literal-pathspecs", "diff", "-z", "--name-only", "--no-renames", "--ignore-submodules", "HEAD", "--"];
    git(top, &[&diff, only].concat())
}

/// Like `changed_paths`, for the commits since `time`. The one commit of a shallow clone adds its files, and changes none.
fn committed_after(time: SystemTime, top: &Path, only: &[&str]) -> Option<Vec<u8>> {
    let seconds = time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs();
    let since = format!("--max-age={seconds}");
    #[rustfmt::skip]
    let log = ["--literal-pathspecs", "log", "-z", "--name-only", "--format=", "--no-show-signature", "--diff-filter=M", &since, "--"];
    git(top, &[&log, only].concat())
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
    git_in(top)
        .args(arguments)
        .output()
        .ok()
        .filter(|output| output.status.success())
        .map(|output| output.stdout)
}
