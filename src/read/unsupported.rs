//! Names the formats that people give us and we do not read, with what to do instead.

use std::path::Path;

use memchr::memmem;
use regex::bytes::Regex;

use super::folder::Folder;
use crate::Error;

/// Every mark stands this near to the start or the end of its file.
const REACH: usize = 64 << 10;
const PROFILE_AGAIN: &str = "Profile the program with `perf-advisor run -- COMMAND`, \
    or give a perf.data file or a MAQAO experiment.";
const PROFILE_RANKS: &str = "Profile the job with perf or MAQAO ONE View, and give that report.";
const RECORD_SAMPLES: &str = "Its totals do not say where the time goes. Use `perf-advisor run -- COMMAND`, or `perf record`.";

struct Format {
    what: &'static str,
    /// How the file starts.
    magic: &'static [u8],
    /// Parts of its text, or of the names of the files in its folder.
    marks: &'static [&'static str],
    /// A pattern for the start of a row, for a paste without the header.
    row: Option<&'static str>,
    instead: &'static str,
}

impl Format {
    const fn with_row(mut self, pattern: &'static str) -> Self {
        self.row = Some(pattern);
        self
    }
}

const fn packed(what: &'static str, magic: &'static [u8], instead: &'static str) -> Format {
    Format {
        what,
        magic,
        marks: &[],
        row: None,
        instead,
    }
}

const fn marked(
    what: &'static str,
    marks: &'static [&'static str],
    instead: &'static str,
) -> Format {
    Format {
        what,
        magic: b"",
        marks,
        row: None,
        instead,
    }
}

#[rustfmt::skip]
const FORMATS: [Format; 12] = [
    packed("packed with xz", b"\xfd7zXZ\0", "Unpack it with `xz -d`, or `tar xf` for an archive."),
    packed("packed with zstd", b"\x28\xb5\x2f\xfd", "Unpack it with `zstd -d`, or `tar xf` for an archive."),
    packed("packed with bzip2", b"BZh", "Unpack it with `bzip2 -d`, or `tar xf` for an archive."),
    packed("gprof's raw data", b"gmon\x01\0", "Give the output of `gprof PROGRAM gmon.out`."),
    marked("the output of `perf annotate`", &["Source code & Disassembly", "[percent: ", "Disassembly of section"],
        "It shows single functions. Give the perf.data file that it was made from."),
    marked("the output of `perf stat`",
        &["Performance counter stats", "seconds time elapsed", "CPUs utilized", "insn per cycle", "\"counter-value\"", ",,cycles", "msec,task-clock", "msec;task-clock", "counts unit events"],
        RECORD_SAMPLES),
    marked("from VTune", &["vtune: ", "amplxe: ", "Top Hotspots", "CPU Time:Effective Time", "CPU Time:Self", "Function (Full)", ".vtune\n", ".amplxe\n", "% of CPU Time"], PROFILE_AGAIN)
        .with_row(r"[A-Za-z_\[].*  \S+  +\d+\.\d{3}s +\d+\.\d%\s*$"),
    marked("from callgrind or cachegrind", &["# callgrind format", "creator: callgrind", "events: Ir", "PROGRAM TOTALS", "\ncallgrind.out."], PROFILE_AGAIN)
        .with_row(r"\d{1,3}(,\d{3})+ +(\( ?[\d.]+%\) +)?[^\s:]*[.?][^\s:]*:[A-Za-z_(]"),
    // The last mark is an entry in the string table of its binary form.
    marked("from pprof", &["flat%", "Showing nodes accounting for", "\x32\x0bnanoseconds"], PROFILE_AGAIN)
        .with_row(r"[\d.]+[a-zA-Z]* +[\d.]+% +[\d.]+% +[\d.]+[a-zA-Z]* +[\d.]+% +\S"),
    marked("from Score-P", &["Estimated aggregate size of event trace", "max_buf[B]", "</cube>", "anchor.xml", ".cubex\n", "scorep.cfg\n", ".otf2\n"], PROFILE_RANKS),
    marked("from mpiP", &["@ mpiP", "@--- MPI Time", "@--- Aggregate Time"], PROFILE_RANKS),
    marked("from CrayPat", &["CrayPat", "Profile by Function", "Samp% |", ".ap2\n", "xf-files\n"], PROFILE_RANKS),
];

/// For a file that no reader takes.
pub fn in_content(bytes: &[u8]) -> Option<Error> {
    let head = &bytes[..bytes.len().min(REACH)];
    let tail = &bytes[bytes.len().saturating_sub(REACH)..];
    let holds = |mark: &&str| {
        [head, tail]
            .iter()
            .any(|part| memmem::find(part, mark.as_bytes()).is_some())
    };
    let format = FORMATS.iter().find(|format| match format.magic {
        [] => format.marks.iter().any(holds),
        magic => head.starts_with(magic),
    });
    let is_found =
        |row| Regex::new(&format!(r"(?m-u)^[ \t>]*{row}")).is_ok_and(|row| row.is_match(head));
    let format = format.or_else(|| {
        FORMATS
            .iter()
            .find(|format| format.row.is_some_and(is_found))
    })?;
    Some(not_read(format.what, format.instead))
}

pub fn perf_stat_record() -> Error {
    not_read("from `perf stat record`", RECORD_SAMPLES)
}

fn not_read(what: &str, instead: &'static str) -> Error {
    Error::new(format!("this is {what}, which is not read")).advise(instead)
}

/// For a folder that no reader takes.
pub fn in_folder(path: &Path) -> Option<Error> {
    let folder = Folder::on_disk(path).ok()?;
    let names = folder.files().chain(folder.folders());
    let listing: String = names.flat_map(|name| ["\n", name, "\n"]).collect();
    in_content(listing.as_bytes())
}
