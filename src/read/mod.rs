//! Reads a report of any known format into the profile model. Formats are told by content.

mod maqao;
pub(crate) mod perf;

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

use crate::profile::Profile;
use crate::{Error, Result};

/// A hundred times the largest page seen.
const MAX_TEXT_BYTES: usize = 256 << 20;

/// Reads a file, a directory, an archive, or standard input when `path` is `-`.
pub fn read(path: &Path) -> Result<Profile> {
    let is_stdin = path == Path::new("-");
    let shown = if is_stdin {
        Path::new("standard input")
    } else {
        path
    };
    let profile = if !is_stdin && path.is_dir() {
        Err(unrecognised())
    } else {
        let content = if is_stdin {
            Content::streamed(io::stdin().lock())
        } else {
            Content::of_file(path)
        };
        let content = content.map_err(|cause| Error::io("read", shown, cause))?;
        read_content(&content, (!is_stdin).then_some(path))
    };
    profile
        .and_then(completed)
        .map_err(|error| error.within(shown.display()))
}

/// Formats that can be gigabytes long come first, before anything is decoded or copied.
fn read_content(bytes: &[u8], path: Option<&Path>) -> Result<Profile> {
    if bytes.is_empty() {
        return Err(Error::new("the report is empty").advise(FORMATS));
    }
    if let Some(profile) = perf::read(bytes, path) {
        return profile;
    }
    if bytes.len() > MAX_TEXT_BYTES {
        return Err(
            Error::new("this is no perf report, and above 256 MB, no MAQAO table").advise(FORMATS),
        );
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    maqao::read_text(&text).unwrap_or_else(|| Err(unrecognised()))
}

fn completed(mut profile: Profile) -> Result<Profile> {
    if profile.runs.iter().all(|run| run.nodes.is_empty()) {
        return Err(Error::new("the report lists no function and no loop")
            .advise("Check that the program ran to its end under the profiler."));
    }
    for run in &mut profile.runs {
        run.complete();
    }
    Ok(profile)
}

const FORMATS: &str = "Give a MAQAO ONE View experiment directory, one of its pages or tables \
    with the header row, a perf.data file, or the output of `perf script` or `perf report`.";

fn unrecognised() -> Error {
    Error::new("this is not a MAQAO or perf report").advise(FORMATS)
}

/// The bytes of a report: mapped where possible, so that a large one costs no copy.
enum Content {
    Mapped(Mmap),
    Streamed(Vec<u8>),
}

impl Content {
    fn of_file(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() || metadata.len() == 0 {
            return Self::streamed(file);
        }
        // SAFETY: the map is only read, and a report is not rewritten while it is advised on.
        unsafe { Mmap::map(&file) }.map(Self::Mapped)
    }

    fn streamed(mut stream: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes)?;
        Ok(Self::Streamed(bytes))
    }
}

impl Deref for Content {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Streamed(bytes) => bytes,
        }
    }
}
