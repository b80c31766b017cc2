//! How git is called.

use std::path::Path;
use std::process::Command;

pub fn git_in(top: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(top).args(["-c", "core.fsmonitor=false"]);
    git.env("GIT_OPTIONAL_LOCKS", "0");
    forget_repository(&mut git);
    git
}

/// Inside a git hook these variables lead every git command to the hook's repository, wherever it starts.
pub fn forget_repository(command: &mut Command) {
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
}
