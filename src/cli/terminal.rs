//! What is shown to a person at a terminal: how wide, in which colours, and how far a command has come.

use std::io::{IsTerminal, Write, stderr, stdout};
use std::os::fd::AsFd;
use std::path::PathBuf;

use perf_advisor::Format;

/// Where a terminal does not tell its width, and in a log.
const FALLBACK_COLUMNS: usize = 80;

/// The text view for standard output. In a pipe it does not depend on the terminal.
pub fn view() -> Format {
    match stdout().is_terminal() {
        true => Format::Terminal {
            color: wants_color(),
            columns: columns(stdout()),
        },
        false => Format::Text { color: false },
    }
}

/// The verdict for standard error.
pub fn headline() -> Format {
    Format::Headline {
        color: stderr().is_terminal() && wants_color(),
        columns: columns(stderr()),
    }
}

fn wants_color() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

fn columns(stream: impl AsFd) -> usize {
    let measured = terminal_size::terminal_size_of(stream).map(|(width, _)| width.0.into());
    let stated = || std::env::var("COLUMNS").ok()?.parse().ok();
    measured.or_else(stated).unwrap_or(FALLBACK_COLUMNS)
}

/// A whole line, since the profiled program writes to the same terminal.
pub fn progress(stage: &str) {
    if stderr().is_terminal() {
        let _ = writeln!(stderr(), "perf-advisor: {stage}");
    }
}

pub fn announce(headline: &str, files: &[&PathBuf]) {
    let names = Vec::from_iter(files.iter().map(|file| file.to_string_lossy()));
    let _ = writeln!(stderr(), "{headline}Wrote {}", names.join(", "));
}
