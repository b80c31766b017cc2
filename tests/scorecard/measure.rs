//! The slow half: building, timing and recording. All of it is kept in the case's scratch folder.

use std::fs;
use std::process::Command;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::case::{Case, THREADS};
use crate::workload::{build, output};

pub const ADVISOR: &str = env!("CARGO_BIN_EXE_perf-advisor");
const KEPT: &str = "measured.json";
const TIMED_RUNS: usize = 3;

/// The plain runs of one form.
#[derive(Default, Serialize, Deserialize)]
pub struct Runs {
    seconds: Vec<f64>,
    pub printed: String,
}

impl Runs {
    /// Unknown for recordings that were made elsewhere.
    pub fn median_seconds(&self) -> Option<f64> {
        let mut seconds = self.seconds.clone();
        seconds.sort_by(f64::total_cmp);
        seconds.get(seconds.len() / 2).copied()
    }
}

/// The runs of each form, or why there are none.
type Measured = Result<Vec<Runs>, String>;

pub fn take(case: &Case) {
    let scratch = &case.scratch;
    if scratch.exists() {
        fs::remove_dir_all(scratch).unwrap();
    }
    fs::create_dir_all(scratch).unwrap();
    let json = serde_json::to_vec(&measure(case)).unwrap();
    fs::write(scratch.join(KEPT), json).unwrap();
}

pub fn kept(case: &Case) -> Measured {
    if !case.scratch.exists() {
        return Err("not recorded yet; run once without `--rescore`".into());
    }
    let Ok(json) = fs::read(case.scratch.join(KEPT)) else {
        return Ok(case.forms().iter().map(|_| Runs::default()).collect());
    };
    serde_json::from_slice(&json).map_err(|cause| format!("cannot read {KEPT}: {cause}"))?
}

fn measure(case: &Case) -> Measured {
    let forms = case.forms();
    for form in forms {
        build(&case.name, form, &case.scratch.join(form))
            .map_err(|cause| format!("cannot build {form}: {cause}"))?;
    }
    let mut runs: Vec<Runs> = forms.iter().map(|_| Runs::default()).collect();
    // The forms take turns, so that a change in the machine's load falls on both.
    for _ in 0..TIMED_RUNS {
        for (form, runs) in forms.iter().zip(&mut runs) {
            let start = Instant::now();
            runs.printed = run(case, form, THREADS, &[])
                .map_err(|cause| format!("cannot run {form}: {cause}"))?;
            runs.seconds.push(start.elapsed().as_secs_f64());
        }
    }
    for form in forms {
        for &(file, threads) in case.recordings() {
            let recorder = [ADVISOR, "run", "--source-root=.", "--recording", file, "--"];
            run(case, form, threads, &recorder)
                .map_err(|cause| format!("cannot record {form}: {cause}"))?;
        }
    }
    Ok(runs)
}

fn run(case: &Case, form: &str, threads: u32, launcher: &[&str]) -> Result<String, String> {
    let mut words = launcher
        .iter()
        .copied()
        .chain(case.command.split_whitespace());
    output(
        Command::new(words.next().ok_or("the command is empty")?)
            .args(words)
            .env("OMP_NUM_THREADS", threads.to_string())
            .current_dir(case.scratch.join(form)),
    )
}
