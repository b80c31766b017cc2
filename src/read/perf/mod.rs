//! Linux perf, as a recording or as text. Each form is decoded into a tally of `crate::samples`.

mod data;
mod event;
mod text;

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::profile::Profile;
pub use data::{is_recording, read_job};
use text::Form;
pub use text::HEAD_BYTES;

/// `None` when `bytes` are not from perf. `path` is where they lie, if in a file.
pub fn read(bytes: &[u8], path: Option<&Path>) -> Option<Result<Profile>> {
    if data::is_recording(bytes) {
        return Some(data::read(bytes, path));
    }
    Some(Form::of(bytes)?.read(bytes))
}

pub fn is_start_of_report(head: &[u8]) -> bool {
    data::is_recording(head) || Form::of(head).is_some()
}

/// Whether `head` starts a text as perf wrote it. Rows alone do not count, since advice can have such rows too.
pub fn is_perf_text(head: &[u8]) -> bool {
    Form::of(head).is_some_and(|form| {
        form == Form::Script || memchr::memmem::find(head, b"# Samples: ").is_some()
    })
}

/// Reads the rest of a stream without holding it, if its first `HEAD_BYTES` show a form that allows this.
pub fn read_stream(head: &[u8], rest: impl Read) -> Option<Result<Profile>> {
    let is_streamed = !data::is_recording(head) && Form::of(head) == Some(Form::Script);
    is_streamed.then(|| text::read_script_stream(head, rest))
}

/// The recording in a directory. `perf record --threads` writes `data`, `data.0`, `data.1` and so on.
pub fn recording_in(directory: &Path) -> Option<PathBuf> {
    let name = if directory.join("data.0").exists() {
        "data"
    } else {
        "perf.data"
    };
    Some(directory.join(name)).filter(|path| path.is_file())
}
