//! Reads a repository. Nothing here writes to it: no work tree is added, and its index is not refreshed.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustc_hash::FxHashSet;

use crate::platform::git::git_in;
use crate::wording::one_line;
use crate::{Error, Result};

fn output(git: &mut Command) -> Result<Vec<u8>> {
    let output = (git.output()).map_err(|cause| Error::new(format!("cannot run git: {cause}")))?;
    let complaint = || one_line(String::from_utf8_lossy(&output.stderr).trim());
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(Error::new(format!("git failed: {}", complaint()))),
    }
}

fn line(top: &Path, arguments: &[&str]) -> Result<String> {
    let text = output(git_in(top).args(arguments))?;
    Ok(String::from_utf8_lossy(&text).trim().to_owned())
}

/// For a command that ends each path with a zero byte.
pub fn paths(top: &Path, arguments: &[&str]) -> Result<FxHashSet<PathBuf>> {
    let listing = output(git_in(top).args(arguments))?;
    let paths = listing.split(|&byte| byte == 0);
    Ok(paths.map(|path| OsStr::from_bytes(path).into()).collect())
}

/// The last commit that `HEAD` has in common with `base`.
pub fn merge_base(top: &Path, base: &str) -> Result<String> {
    if !top.join(".git").exists() {
        return Err(
            Error::new("`compare` needs a git repository, and this folder is in none")
                .advise("To compare two recordings, use `advise --baseline`."),
        );
    }
    line(top, &["rev-parse", "--git-dir"])?;
    let commit = |name: &str| {
        let name = format!("{name}^{{commit}}");
        line(top, &["rev-parse", "--verify", "--end-of-options", &name])
    };
    let shown = one_line(base);
    let commit = commit(base).map_err(|_| {
        let help = match commit(&format!("origin/{base}")) {
            Ok(_) => format!("Did you mean `origin/{shown}`?"),
            Err(_) => {
                "Name a branch, a tag or a commit. A checkout in CI may have to fetch it first."
                    .into()
            }
        };
        Error::new(format!(
            "the base `{shown}` does not exist in this repository"
        ))
        .advise(help)
    })?;
    line(top, &["merge-base", &commit, "HEAD"]).map_err(|_| {
        Error::new(format!(
            "the base `{shown}` has no commit in common with HEAD"
        ))
        .advise("A shallow clone needs its history: `git fetch --unshallow`.")
    })
}

/// Writes the files of a commit into `folder`, with those of the submodules that are checked out.
/// `index` is a file for git to use meanwhile.
pub fn export(top: &Path, commit: &str, folder: &Path, index: &Path) -> Result<()> {
    let git = || {
        let mut git = git_in(top);
        git.args([
            "-c",
            "core.splitIndex=false",
            "-c",
            "core.hooksPath=/dev/null",
        ]);
        git.args(["-c", "core.sparseCheckout=false"]);
        git.env("GIT_INDEX_FILE", index);
        git
    };
    output(git().args(["read-tree", commit]))?;
    output((git().args(["checkout-index", "--all", "--prefix"])).arg(folder.join("")))?;
    // `MODE KIND COMMIT<TAB>PATH`
    let listing = output(git().args(["ls-tree", "-r", "-z", commit]))?;
    for entry in String::from_utf8_lossy(&listing).split('\0') {
        let submodule = entry.strip_prefix("160000 commit ");
        if let Some((commit, path)) = submodule.and_then(|it| it.split_once('\t'))
            && top.join(path).join(".git").exists()
        {
            export(&top.join(path), commit, &folder.join(path), index)
                .map_err(|error| error.within(format_args!("the base's submodule {path}")))?;
        }
    }
    Ok(())
}

/// How the folder `b` differs from `a`, both in `parent`: a patch without context that follows moved files.
pub fn patch(parent: &Path) -> Result<String> {
    #[rustfmt::skip]
    let arguments = [
        "-c", "core.quotePath=false", "diff", "--no-index", "--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv",
        "--find-renames", "--unified=0", "--inter-hunk-context=0", "a", "b",
    ];
    // Its exit status is 1 both for a difference and for a failure.
    let output = git_in(parent).args(arguments).output();
    let output = output.map_err(|cause| Error::new(format!("cannot run git: {cause}")))?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
