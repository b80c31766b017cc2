//! MAQAO reports, read into the model.

mod cut;
mod experiment;
mod files;
mod limits;
mod multirun;
mod pasted;
mod series;
mod variants;

use std::path::{Path, PathBuf};

use perf_advisor::Result;
use perf_advisor::profile::{Kind, Metric, Node, Profile, Run};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures")
        .join(name)
}

fn pasted(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("pasted/{name}.txt"))).unwrap()
}

fn read(content: impl AsRef<[u8]>) -> Result<Profile> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    perf_advisor::read_report(file.path())
}

fn only_run(content: impl AsRef<[u8]>) -> Run {
    let [run] = read(content).unwrap().runs.try_into().unwrap();
    run
}

fn assert_refused(outcome: Result<Profile>, cause: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

fn assert_warns(outcome: Result<Profile>, words: &str) {
    let warnings = outcome.unwrap().warnings.join("\n");
    assert!(warnings.contains(words), "{words}: {warnings}");
}

fn function<'a>(run: &'a Run, start: &str) -> &'a Node {
    let mut functions = run.nodes_of(Kind::Function);
    functions.find(|node| node.name.starts_with(start)).unwrap()
}

fn loop_numbered(run: &Run, id: u32) -> &Node {
    run.nodes
        .iter()
        .find(|node| node.loop_id == Some(id))
        .unwrap()
}

/// The id of the loop around loop `id`; `None` when it is directly in its function.
fn outer_loop(run: &Run, id: u32) -> Option<u32> {
    run.nodes[loop_numbered(run, id).parent.unwrap()].loop_id
}

/// Rounded to 0.01, as reports print figures.
fn figure(node: &Node, metric: Metric) -> Option<f64> {
    node.metrics
        .get(metric)
        .map(|value| (value * 100.0).round() / 100.0)
}

fn total_own_share(run: &Run) -> f64 {
    let shares = run
        .nodes
        .iter()
        .filter_map(|node| node.metrics.get(Metric::SelfShare));
    shares.sum()
}

fn quick_cases() -> Config {
    Config {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Places, how many bytes to remove at each, and what to insert.
type Edits = Vec<(Index, usize, String)>;

fn edits(insertions: &'static str) -> impl Strategy<Value = Edits> {
    prop::collection::vec((any::<Index>(), 0..20_usize, insertions), 1..10)
}

fn apply(edits: Edits, bytes: &mut Vec<u8>) {
    for (place, removed, inserted) in edits {
        let start = place.index(bytes.len() + 1);
        bytes.splice(start..(start + removed).min(bytes.len()), inserted.bytes());
    }
}

fn assert_sound(outcome: Result<Profile>) {
    for run in outcome.map(|profile| profile.runs).unwrap_or_default() {
        for (id, node) in run.nodes.iter().enumerate() {
            assert_eq!(
                node.parent.is_some_and(|parent| parent < id),
                node.kind == Kind::Loop
            );
            assert!(node.metrics.iter().all(|(_, value)| value >= 0.0));
            assert!(
                node.per_thread
                    .iter()
                    .all(|&(id, _)| (id as usize) < run.threads.len())
            );
        }
    }
}
