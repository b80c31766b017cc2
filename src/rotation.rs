//! Where a recording is kept. Nothing but an earlier recording ever gives way to it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::read::perf::is_recording;
use crate::{Error, Result};

const OTHER_NAME: &str = "Choose another name: `run --recording FILE`, or `record -o FILE`.";
const DRAFT: &str = "perf.data";

/// A recording on its way to its name. It is written beside that, and moved once it is whole.
pub struct Rotation {
    path: PathBuf,
    scratch: TempDir,
}

impl Rotation {
    /// The files that a recording at `path` can write, depending on how the program ends.
    pub fn targets(path: &Path) -> Vec<PathBuf> {
        let earlier = path.exists().then(|| old(path));
        let targets = [Some(path.to_owned()), earlier, Some(failed(path))];
        targets.into_iter().flatten().collect()
    }

    pub(crate) fn new(path: &Path) -> Result<Self> {
        Self::targets(path)
            .iter()
            .try_for_each(|target| check_replaceable(target))?;
        let scratch = tempfile::Builder::new()
            .prefix(".perf-advisor-")
            .tempdir_in(path.parent().unwrap_or(Path::new("")))
            .map_err(|cause| Error::io("write", path, cause).advise(OTHER_NAME))?;
        Ok(Self {
            path: path.to_owned(),
            scratch,
        })
    }

    /// Where to write the recording.
    pub(crate) fn draft(&self) -> PathBuf {
        self.scratch.path().join(DRAFT)
    }

    /// Gives the recording its name, and the earlier one the suffix `.old`, as perf does.
    pub(crate) fn keep(self) -> Result<()> {
        let set_aside = || {
            check_replaceable(&self.path)?;
            replace(&self.path, &old(&self.path))
        };
        let outcome = if self.path.exists() {
            set_aside()
        } else {
            Ok(())
        };
        let outcome = outcome.and_then(|()| replace(&self.draft(), &self.path));
        outcome.map_err(|error| self.rescue(error))
    }

    /// Keeps the recording of a program that failed, and leaves the earlier one as it is.
    pub(crate) fn keep_failed(self) -> Result<PathBuf> {
        let target = failed(&self.path);
        replace(&self.draft(), &target).map_err(|error| self.rescue(error))?;
        Ok(target)
    }

    /// The run may have taken hours, so its recording outlives the error.
    fn rescue(self, error: Error) -> Error {
        let draft = self.scratch.keep().join(DRAFT);
        error.advise(format!("The new recording is {}", draft.display()))
    }
}

/// Checks again, since the program may have written the file meanwhile.
fn replace(from: &Path, target: &Path) -> Result<()> {
    check_replaceable(target)?;
    fs::rename(from, target).map_err(|cause| Error::io("write", target, cause))
}

fn check_replaceable(target: &Path) -> Result<()> {
    let Ok(existing) = target.metadata() else {
        return Ok(());
    };
    let holds_recording = || -> io::Result<bool> {
        let mut magic = Vec::new();
        File::open(target)?.take(8).read_to_end(&mut magic)?;
        Ok(magic.is_empty() || is_recording(&magic))
    };
    let cause = match existing.is_file().then(holds_recording) {
        Some(Ok(true)) => return Ok(()),
        Some(Err(cause)) => cause.to_string(),
        Some(Ok(false)) | None => "it is not a perf recording".into(),
    };
    Err(Error::io("replace", target, cause).advise(OTHER_NAME))
}

fn old(path: &Path) -> PathBuf {
    path.with_added_extension("old")
}

fn failed(path: &Path) -> PathBuf {
    path.with_added_extension("failed")
}

#[cfg(test)]
mod tests {
    use miette::Diagnostic;

    use super::*;

    fn recorded(path: &Path, mark: &str) -> Rotation {
        let rotation = Rotation::new(path).unwrap();
        fs::write(rotation.draft(), format!("PERFILE2{mark}")).unwrap();
        rotation
    }

    #[test]
    fn recordings_move_down_by_one_and_a_failed_run_moves_none() {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("perf.data");
        for mark in ["1", "2", "3"] {
            recorded(&path, mark).keep().unwrap();
        }
        let kept = recorded(&path, "4").keep_failed().unwrap();
        let marks = [&path, &old(&path), &kept].map(|path| fs::read(path).unwrap()[8]);
        assert_eq!(&marks, b"324");
        assert_eq!(folder.path().read_dir().unwrap().count(), 3);
    }

    #[test]
    fn a_file_that_the_program_wrote_meanwhile_stays_and_so_does_the_recording() {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("case");
        let rotation = recorded(&path, "");
        let draft = rotation.draft();
        fs::write(&path, "results").unwrap();
        let help = rotation.keep().unwrap_err().help().unwrap().to_string();
        assert_eq!(fs::read(&path).unwrap(), b"results");
        assert!(draft.is_file() && help.ends_with(draft.to_str().unwrap()));
    }
}
