//! Scores the advice on programs whose fault and fix are known. See `docs/maintainers/scoring.md`.

mod case;
mod measure;
mod score;
mod table;
mod workload;

use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use rayon::prelude::*;

use case::Case;
use score::Score;
use workload::SETS;

/// Builds, records and times each workload, and scores the advice on it
#[derive(Parser)]
struct Arguments {
    /// Sets (workloads, workloads-unseen) or cases [default: all]
    names: Vec<String>,
    /// Advise again on the kept recordings, without building or running anything
    #[arg(long)]
    rescore: bool,
    /// Take the recordings from FOLDER/SET/CASE/FORM, which is only read
    #[arg(long, value_name = "FOLDER", requires = "rescore")]
    recordings: Option<PathBuf>,
    /// `cargo bench` always passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let Arguments {
        names,
        rescore,
        recordings,
        ..
    } = Arguments::parse();
    let scratch = recordings.unwrap_or(Path::new(env!("CARGO_TARGET_TMPDIR")).join("scorecard"));
    let mut cases: Vec<Case> = SETS
        .into_iter()
        .flat_map(|set| case::read_set(set, &scratch))
        .collect();
    if let Some(name) = names
        .iter()
        .find(|name| !cases.iter().any(|case| case.answers_to(name)))
    {
        let message = format!("no set or case is named {name}");
        Arguments::command()
            .error(ErrorKind::InvalidValue, message)
            .exit();
    }
    cases.retain(|case| names.is_empty() || names.iter().any(|name| case.answers_to(name)));

    if !rescore {
        for case in &cases {
            eprintln!("Measuring {}", case.name);
            measure::take(case);
        }
    }
    for set in cases.chunk_by(|a, b| a.set == b.set) {
        let scores: Vec<_> = set.par_iter().map(Score::of).collect();
        table::print(set, &scores);
    }
}
