//! Writing results. A file that exists stays whole unless its replacement is complete.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use miette::{Report, Result, miette};

pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    stream(io::stdout().lock(), text.as_ref())
        .map_err(|cause| miette!("cannot write to standard output: {cause}"))
}

/// A reader that closes the pipe early, as `head` does, has what it wanted.
fn stream(mut target: impl Write, bytes: &[u8]) -> io::Result<()> {
    match target.write_all(bytes).and_then(|()| target.flush()) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Whether writing to `path` adds to a stream, as with /dev/stdout, and replaces no file.
pub fn is_stream(path: &Path) -> bool {
    let stays_there = path.components().all(|part| part != Component::ParentDir);
    path.starts_with("/dev") && !path.starts_with("/dev/shm") && stays_there
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// The same file by any name, whether or not it exists yet. `-` is standard input.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| {
        let path = if path == Path::new("-") {
            Path::new("/dev/stdin")
        } else {
            path
        };
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some((metadata.dev(), metadata.ino()))
    };
    let name = |path: &Path| Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    identity(a).is_some_and(|a| Some(a) == identity(b))
        || name(a).is_some_and(|a| Some(a) == name(b))
}

/// Fails before any work is done if `output` cannot be written.
pub fn check_writable(output: &Path) -> Result<()> {
    let trial = if output.is_dir() {
        Err(io::ErrorKind::IsADirectory.into())
    } else if is_stream(output) {
        fs::metadata(output).map(drop)
    } else {
        tempfile::tempfile_in(folder_of(&real(output))).map(drop)
    };
    trial.map_err(|cause| cannot_write(output, &cause))
}

/// A link stays, and the file that it leads to is replaced.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

pub fn replace(path: &Path, text: &str) -> Result<()> {
    try_replace(path, text).map_err(|cause| cannot_write(path, &cause))
}

fn try_replace(path: &Path, text: &str) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if is_stream(path) {
        return stream(
            fs::OpenOptions::new().append(true).open(path)?,
            text.as_bytes(),
        );
    }
    let target = real(path);
    let mut draft = tempfile::Builder::new()
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(folder_of(&target))?;
    draft.as_file_mut().write_all(text.as_bytes())?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
        // Network file systems report a full disk only when the data is flushed.
        draft.as_file().sync_data()?;
    }
    draft
        .persist(target)
        .map(drop)
        .map_err(|failure| failure.error)
}

/// Writes a file for the user to edit, never over one that exists.
pub fn create(path: &Path, text: &str) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(miette!(
            help = "edit it, or move it away first",
            "{} already exists",
            path.display()
        ));
    }
    fs::create_dir_all(folder_of(path)).map_err(|cause| cannot_write(path, &cause))?;
    replace(path, text)?;
    print(format!("Wrote {}\n", path.display()))
}

fn cannot_write(path: &Path, cause: &io::Error) -> Report {
    miette!("cannot write {}: {cause}", path.display())
}
