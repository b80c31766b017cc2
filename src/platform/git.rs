//! How git is called.

use std::path::Path;
use std::process::Command;

pub fn git_in(top: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(top).args(["-c", "core.fsmonitor=false"]);
    git.env("GIT_OPTIONAL_LOCKS", "0");
    // Inside a git hook these would lead a submodule's commands to the outer repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(name);
    }
    git
}
