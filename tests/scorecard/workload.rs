//! Builds the scorecard's programs. The system tests use them too.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Folders beside this file, each totalled apart.
pub const SETS: [&str; 2] = ["workloads", "workloads-unseen"];

pub fn set_folder(set: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/scorecard", set]
        .iter()
        .collect()
}

/// The folder of a case, which holds its slow or healthy form, and for a slow one `fixed.patch`.
pub fn sources(case: &str) -> PathBuf {
    let mut folders = SETS.iter().map(|set| set_folder(set).join(case));
    folders
        .find(|folder| folder.is_dir())
        .unwrap_or_else(|| panic!("no case is named {case}"))
}

/// What the command printed, or one line on why it failed.
pub fn output(command: &mut Command) -> Result<String, String> {
    let program = command.get_program().to_owned();
    let program = Path::new(&program).file_name().unwrap_or_default();
    let output = command
        .output()
        .map_err(|cause| format!("cannot start {}: {cause}", program.display()))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let errors = String::from_utf8_lossy(&output.stderr);
    let words: Vec<_> = errors.split_whitespace().take(40).collect();
    Err(format!(
        "{} ended with {}. {}",
        program.display(),
        output.status,
        words.join(" ")
    ))
}

/// Writes the sources of one form into `folder`: `slow`, `fixed` or `healthy`.
pub fn copy(case: &str, form: &str, folder: &Path) -> Result<(), String> {
    output(
        Command::new("cp")
            .arg("-R")
            .arg(sources(case).join("."))
            .arg(folder),
    )?;
    if form == "fixed" {
        let patch = ["--strip=1", "--fuzz=0", "--force", "--input=fixed.patch"];
        output(Command::new("patch").args(patch).current_dir(folder))?;
    }
    Ok(())
}

/// Copies one form into `folder`, and builds it there.
pub fn build(case: &str, form: &str, folder: &Path) -> Result<(), String> {
    copy(case, form, folder)?;
    output(Command::new("sh").arg("build.sh").current_dir(folder)).map(drop)
}
