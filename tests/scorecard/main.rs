//! Scores the advice on programs whose fault and fix are known. See `docs/scorecard.md`.

mod case;
mod measure;
mod score;
mod table;
#[path = "../system/workload.rs"]
mod workload;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use rayon::prelude::*;

use case::Case;
use score::Score;

/// Folders of `fixtures/`, each totalled apart.
const SETS: [&str; 2] = ["workloads", "workloads-unseen"];

/// Builds, records and times each workload, and scores the advice on it
#[derive(Parser)]
struct Arguments {
    /// Sets (workloads, workloads-unseen) or cases [default: all]
    names: Vec<String>,
    /// Advise again on the kept recordings, without building or running anything
    #[arg(long)]
    rescore: bool,
    /// `cargo bench` always passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let Arguments { names, rescore, .. } = Arguments::parse();
    let mut cases: Vec<Case> = SETS.into_iter().flat_map(case::read_set).collect();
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
