//! A job of 1,024 ranks, made of copies of a few that are recorded here.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use regex::bytes::{NoExpand, Regex};
use tempfile::TempDir;

use crate::measure::{self, in_project, product};

const RANKS: u32 = 1024;
const RANKS_PER_NODE: u32 = 64;
/// These have four digits, which leaves room for any other number.
const RECORDED: std::ops::Range<u32> = 1000..1004;

pub fn run() {
    let folder = TempDir::new().unwrap();
    let mut compiler = Command::new("g++");
    compiler
        .args(["-O2", "-g", "-o", "templates"])
        .arg(in_project("fixtures/perf/templates.cpp"));
    assert!(compiler.current_dir(&folder).status().unwrap().success());
    for seconds in ["1", "10"] {
        let job = folder.path().join(format!("job-{seconds}"));
        record(folder.path(), &job, seconds);
        let megabytes = multiply(&job) >> 20;
        let mut advise = product();
        advise.arg("advise").arg(&job).current_dir(&folder);
        let mut json = product();
        json.args(["advise", "--format", "json"])
            .arg(&job)
            .current_dir(&folder);
        let advice: serde_json::Value =
            serde_json::from_slice(&json.output().unwrap().stdout).unwrap();
        assert_eq!(advice["runs"][0]["processes"], RANKS);
        let case = format!("1,024 ranks of {seconds} s each");
        measure::command(&mut advise).print(&case, &format!("{megabytes} MB of files"));
    }
}

fn record(folder: &Path, job: &Path, seconds: &str) {
    for rank in RECORDED {
        let mut recorder = product();
        recorder
            .args(["record", "-o"])
            .arg(job)
            .args(["--", "./templates", seconds]);
        recorder
            .env("SLURM_JOB_ID", "1")
            .env("SLURM_PROCID", rank.to_string());
        recorder.env("SLURM_STEP_NUM_TASKS", RANKS.to_string());
        assert!(
            recorder
                .current_dir(folder)
                .stdout(Stdio::null())
                .status()
                .unwrap()
                .success()
        );
    }
}

/// Replaces the recorded ranks by all of the job's, and gives their size in bytes.
fn multiply(job: &Path) -> usize {
    let paths = fs::read_dir(job)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.is_file()).collect();
    let files: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
    paths.iter().for_each(|path| fs::remove_file(path).unwrap());
    let place = Regex::new(r#""number":\d+,"size":\d+,"host":\d+"#).unwrap();
    let copies = (0..RANKS).zip(files.iter().cycle()).map(|(rank, file)| {
        let width = place.find(file).unwrap().len();
        let own = format!(
            r#""number":{rank},"size":{RANKS},"host":{}"#,
            rank / RANKS_PER_NODE
        );
        let copy = place.replace(file, NoExpand(format!("{own:width$}").as_bytes()));
        fs::write(job.join(format!("1.rank-{rank:05}.data")), &copy).unwrap();
        copy.len()
    });
    copies.sum()
}
