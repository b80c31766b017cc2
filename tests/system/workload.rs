//! Builds the programs of `fixtures/workloads`, for the system tests and the scorecard.

use std::path::Path;
use std::process::Command;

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

/// Copies one form of a workload into `folder`, and builds it there.
pub fn build(form: &Path, folder: &Path) -> Result<(), String> {
    output(Command::new("cp").arg("-r").arg(form.join(".")).arg(folder))?;
    output(Command::new("sh").arg("build.sh").current_dir(folder)).map(drop)
}
