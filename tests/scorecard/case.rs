//! The cases of a set and their answers, from its `expected.tsv`.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::workload::set_folder;

#[derive(Deserialize)]
pub struct Case {
    #[serde(skip)]
    pub set: &'static str,
    /// Where its forms are built and recorded.
    #[serde(skip)]
    pub scratch: PathBuf,
    #[serde(rename = "case")]
    pub name: String,
    /// The true cause, or `none`.
    pub rule: String,
    /// Ranges such as `a.c:3 b.c:5-9`, or `-` when the cause has no line.
    lines: String,
    pub command: String,
}

pub fn read_set(set: &'static str, scratch: &Path) -> Vec<Case> {
    let file = set_folder(set).join("expected.tsv");
    let rows = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .from_path(&file)
        .and_then(|mut table| {
            table
                .deserialize()
                .map(|row| {
                    let case: Case = row?;
                    let scratch = scratch.join(set).join(&case.name);
                    Ok(Case {
                        set,
                        scratch,
                        ..case
                    })
                })
                .collect()
        });
    rows.unwrap_or_else(|cause| panic!("cannot read {}: {cause}", file.display()))
}

impl Case {
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.set == name
    }

    pub fn is_healthy(&self) -> bool {
        self.rule == "none"
    }

    pub fn forms(&self) -> &'static [&'static str] {
        if self.is_healthy() {
            &["healthy"]
        } else {
            &["slow", "fixed"]
        }
    }

    /// Each recording's file and thread count. False sharing shows only beside a one-thread run.
    pub fn recordings(&self) -> &'static [(&'static str, u32)] {
        if self.rule == "false-sharing" {
            &[("one-thread.data", 1), ("perf.data", THREADS)]
        } else {
            &[("perf.data", THREADS)]
        }
    }

    pub fn has_lines(&self) -> bool {
        self.lines != "-"
    }

    /// Whether these lines overlap a listed range.
    pub fn lists(&self, path: &Path, start_line: u32, end_line: u32) -> bool {
        let line = |text: &str| -> u32 {
            text.parse()
                .unwrap_or_else(|_| panic!("{}: {text} is not a line number", self.name))
        };
        self.lines.split_whitespace().any(|range| {
            let (file, lines) = range.split_once(':').unwrap_or(("", range));
            let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
            path.ends_with(file) && line(first) <= end_line && start_line <= line(last)
        })
    }
}

pub const THREADS: u32 = 2;
