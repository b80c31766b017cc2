//! Reads a report of any known format into the profile model. Formats are told by content.

mod archive;
mod bytes;
mod folder;
mod gprof;
mod maqao;
mod paste;
pub mod perf;
mod pipe;
pub mod remarks;
mod unsupported;

use std::cell::LazyCell;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use memmap2::Mmap;

use crate::profile::Profile;
use crate::{Error, Result};
use folder::{Folder, MAX_FILE_BYTES, Unpacked};
use pipe::Pipe;

/// A stream that cannot be read in blocks is held whole, and may have no end.
const MAX_PERF_STREAM_BYTES: u64 = 2 << 30;

/// Reads a file, a directory, an archive, or standard input when `path` is `-`.
pub fn read(path: &Path) -> Result<Profile> {
    if path == Path::new("-") {
        return read_open(Pipe::new(io::stdin().lock()), shown(path));
    }
    let outcome = if path.is_dir() {
        Folder::on_disk(path).map(|folder| {
            let of_perf = || read_file(&perf::recording_in(path)?).ok();
            perf::read_job(path)
                .or_else(|| maqao::read_folder(folder))
                .or_else(of_perf)
                .or_else(|| unsupported::in_folder(path).map(Err))
                .unwrap_or_else(|| Err(holds_no_report("directory")))
        })
    } else {
        read_file(path)
    };
    finished(outcome, path)
}

/// Reads a report from a pipe, which errors call `shown`.
pub(crate) fn read_open(stream: impl Read, shown: &Path) -> Result<Profile> {
    finished(read_stream(stream), shown)
}

/// What errors call the input at `path`.
pub(crate) fn shown(path: &Path) -> &Path {
    if path == Path::new("-") {
        Path::new("standard input")
    } else {
        path
    }
}

fn finished(outcome: io::Result<Result<Profile>>, shown: &Path) -> Result<Profile> {
    let profile = outcome.map_err(|cause| Error::io("read", shown, cause))?;
    profile
        .and_then(completed)
        .map_err(|error| error.within(shown.display()))
}

fn read_content(bytes: &[u8], path: Option<&Path>) -> Result<Profile> {
    match archive::unpack(bytes, maqao::may_be_read) {
        Some(unpacked) => read_unpacked(&unpacked?)
            .map_err(|error| unsupported::in_content(bytes).unwrap_or(error)),
        None => read_report(bytes, path),
    }
}

fn read_unpacked(files: &Unpacked) -> Result<Profile> {
    if let (1, Some(only)) = (files.len(), files.values().next()) {
        return read_report(only, None);
    }
    maqao::read_folder(Folder::in_archive(files, String::new())).unwrap_or_else(|| {
        Err(if files.contains_key("xl/workbook.xml") {
            Error::new("this is a spreadsheet workbook").advise(
                "Give the experiment directory, or save a table of functions or loops as CSV.",
            )
        } else {
            holds_no_report("archive")
        })
    })
}

/// Gives `None` for a report that is not of its format.
enum Reader {
    /// For what can be gigabytes long, and so is neither decoded nor copied. It also gets the file's path.
    Bytes(fn(&[u8], Option<&Path>) -> Option<Result<Profile>>),
    Text(fn(&str) -> Option<Result<Profile>>),
}

/// The first that knows a report reads it.
const READERS: &[Reader] = &[
    Reader::Bytes(perf::read),
    Reader::Text(gprof::read),
    Reader::Text(maqao::read_text),
];

fn read_report(bytes: &[u8], path: Option<&Path>) -> Result<Profile> {
    if bytes.is_empty() {
        return Err(Error::new("the report is empty").advise(FORMATS));
    }
    let text = LazyCell::new(|| encoding_rs::UTF_8.decode(bytes).0);
    let too_long =
        || Error::new("this is no perf report, and above 256 MB, no table of another profiler");
    let read = READERS.iter().find_map(|reader| match reader {
        Reader::Bytes(read) => read(bytes, path),
        Reader::Text(_) if bytes.len() > MAX_FILE_BYTES => Some(Err(unsupported::in_content(
            bytes,
        )
        .unwrap_or_else(|| too_long().advise(FORMATS)))),
        Reader::Text(read) => read(&text),
    });
    read.unwrap_or_else(|| Err(unsupported::in_content(bytes).unwrap_or_else(unrecognised)))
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
    with the header row, a perf.data file, or the output of `perf script`, `perf report` or `gprof`.";

fn unrecognised() -> Error {
    Error::new("this is not a MAQAO or perf report, nor gprof's flat profile").advise(FORMATS)
}

fn holds_no_report(container: &str) -> Error {
    Error::new(format!(
        "this {container} holds no MAQAO experiment or ONE View pages"
    ))
    .advise(FORMATS)
}

/// Maps the file where it can, so that a large report costs no copy.
fn read_file(path: &Path) -> io::Result<Result<Profile>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() == 0 {
        return read_stream(Pipe::new(file));
    }
    // SAFETY: the map is only read, and a report is not rewritten while it is advised on.
    let bytes = unsafe { Mmap::map(&file) }?;
    Ok(read_content(&bytes, Some(path)))
}

fn read_stream(mut stream: impl Read) -> io::Result<Result<Profile>> {
    let mut bytes = Vec::new();
    stream
        .by_ref()
        .take(perf::HEAD_BYTES as u64)
        .read_to_end(&mut bytes)?;
    if let Some(profile) = perf::read_stream(&bytes, &mut stream) {
        return Ok(profile);
    }
    let (limit, size) = if perf::is_start_of_report(&bytes) {
        (MAX_PERF_STREAM_BYTES, "2 GB")
    } else {
        (MAX_FILE_BYTES as u64, "256 MB")
    };
    let room = limit + 1 - bytes.len() as u64;
    if stream.take(room).read_to_end(&mut bytes)? as u64 == room {
        let error = Error::new(format!("the stream is longer than {size}"));
        return Ok(Err(
            error.advise("Save the report to a file, and give that.")
        ));
    }
    Ok(read_content(&bytes, None))
}
