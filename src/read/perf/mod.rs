//! Linux perf, as a recording or as text.
//!
//! Each form's reader adds stacks of `Place`s to a `Tally`. `Samples` and `Assembled` then make
//! the same model of it, whatever the form.

mod assemble;
mod data;
mod event;
mod intern;
mod launcher;
mod place;
mod progress;
mod samples;
mod tally;
mod threads;

use std::path::Path;

use crate::Result;
use crate::profile::Profile;
pub use data::lifetime;

/// `None` when `bytes` are not from perf. `path` is where they lie, if in a file.
pub fn read(bytes: &[u8], path: Option<&Path>) -> Option<Result<Profile>> {
    data::is_recording(bytes).then(|| data::read(bytes, path))
}
