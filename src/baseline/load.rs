//! Reads a baseline: saved JSON advice, or a report.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::advice::{Advice, SCHEMA_VERSION};
use crate::error::{Error, Result};
use crate::profile::Profile;
use crate::read;

/// Five thousand findings take about 15 MB.
const MAX_JSON_BYTES: u64 = 256 << 20;
const HEAD_BYTES: u64 = 256;
const REMEDY: &str = "Give a report, or the output of `perf-advisor advise --format json`.";

pub enum Baseline {
    Saved(Box<Advice>),
    Report(Profile),
}

/// Tells the two kinds by content. `-` is standard input.
pub fn read_baseline(path: &Path) -> Result<Baseline> {
    let cannot_read = |cause| Error::io("read", path, cause);
    let is_stdin = path == Path::new("-");
    if !is_stdin && (path.is_file() || path.is_dir()) {
        return read_file(path, path);
    }
    // A pipe can be read only once, and its beginning is needed twice.
    let mut copy = tempfile::NamedTempFile::new().map_err(cannot_read)?;
    if is_stdin {
        io::copy(&mut io::stdin().lock(), &mut copy)
    } else {
        File::open(path).and_then(|mut pipe| io::copy(&mut pipe, &mut copy))
    }
    .map_err(cannot_read)?;
    read_file(copy.path(), path)
}

fn read_file(file: &Path, shown: &Path) -> Result<Baseline> {
    let start = |length| {
        let mut bytes = Vec::new();
        let read = File::open(file).and_then(|file| file.take(length).read_to_end(&mut bytes));
        read.map(|_| bytes)
            .map_err(|cause| Error::io("read", shown, cause))
    };
    if file.is_dir()
        || !encoding_rs::UTF_8
            .decode(&start(HEAD_BYTES)?)
            .0
            .trim_start()
            .starts_with('{')
    {
        return read::read_as(file, shown).map(Baseline::Report);
    }
    let saved = if file
        .metadata()
        .is_ok_and(|metadata| metadata.len() > MAX_JSON_BYTES)
    {
        Err(Error::new(format!(
            "it is above the limit of {} MB",
            MAX_JSON_BYTES >> 20
        )))
    } else {
        Advice::from_json(&encoding_rs::UTF_8.decode(&start(MAX_JSON_BYTES)?).0)
    };
    saved
        .map(|advice| Baseline::Saved(advice.into()))
        .map_err(|error| error.within(shown.display()))
}

impl Advice {
    /// Reads the JSON of this release or an earlier one.
    pub fn from_json(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Outline {
            schema_version: Option<u64>,
            findings: Option<IgnoredAny>,
        }
        let damaged = |cause| Error::new(format!("this JSON is damaged: {cause}")).advise(REMEDY);
        let foreign = || Error::new("this JSON is not the advice of perf-advisor").advise(REMEDY);
        // A later version can have any shape, so its number is read first.
        let outline: Outline = serde_json::from_str(text).map_err(damaged)?;
        let version = outline.schema_version.ok_or_else(foreign)?;
        if version > SCHEMA_VERSION.into() {
            let problem = format!(
                "its schema_version is {version}, but this release reads up to {SCHEMA_VERSION}"
            );
            return Err(Error::new(problem)
                .advise("Update perf-advisor, or write the baseline again with this release."));
        }
        let advice: Self = serde_json::from_str(text).map_err(damaged)?;
        let is_whole = outline.findings.is_some() && !advice.runs.is_empty();
        is_whole.then_some(advice).ok_or_else(foreign)
    }
}
