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
    if path == Path::new("-") {
        read_stream(io::stdin().lock(), path)
    } else if path.is_dir() {
        read::read(path).map(Baseline::Report)
    } else {
        let file = File::open(path).map_err(|cause| Error::io("read", path, cause))?;
        read_stream(file, path)
    }
}

fn read_stream(stream: impl Read, path: &Path) -> Result<Baseline> {
    let shown = read::shown(path);
    let cannot_read = |cause| Error::io("read", shown, cause);
    let (mut stream, mut bytes) = (stream.take(HEAD_BYTES), Vec::new());
    stream.read_to_end(&mut bytes).map_err(cannot_read)?;
    let head = encoding_rs::UTF_8.decode(&bytes).0;
    if !head.trim_start().starts_with('{') {
        // A file is opened again, to be mapped. A pipe can be read only once.
        let profile = if shown == path && path.is_file() {
            read::read(path)
        } else {
            read::read_open(bytes.as_slice().chain(stream.into_inner()), shown)
        };
        return profile.map(Baseline::Report);
    }
    stream.set_limit(MAX_JSON_BYTES + 1 - bytes.len() as u64);
    stream.read_to_end(&mut bytes).map_err(cannot_read)?;
    let saved = if stream.limit() == 0 {
        let megabytes = MAX_JSON_BYTES >> 20;
        Err(Error::new(format!(
            "it is above the limit of {megabytes} MB"
        )))
    } else {
        Advice::from_json(&encoding_rs::UTF_8.decode(&bytes).0)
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
