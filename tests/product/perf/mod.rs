//! perf input, from the recordings in `fixtures/perf` and from made-up ones.

mod cut;
mod data;
mod job;
mod links;
mod made_up;
mod pastes;
mod recording;
mod report;
mod script;

use std::fs;
use std::path::{Path, PathBuf};

use perf_advisor::Result;
use perf_advisor::profile::{Kind, Metric, Node, Profile, Run, RunMetric, SiteKind};
use perf_advisor::read_report as read;
use proptest::prelude::*;
use proptest::sample::Index;
use tempfile::NamedTempFile;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures/perf")
        .join(name)
}

fn fixture_run(name: &str) -> Run {
    read(&fixture(name)).unwrap().runs.remove(0)
}

fn read_bytes(bytes: impl AsRef<[u8]>) -> Result<Profile> {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    read(file.path())
}

fn run_of(bytes: impl AsRef<[u8]>) -> Run {
    read_bytes(bytes).unwrap().runs.remove(0)
}

fn warnings(text: impl AsRef<[u8]>) -> String {
    read_bytes(text).unwrap().warnings.join(" ")
}

fn text_of(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap()
}

/// In the order of their findings.
fn rules_that_fire(report: &Path) -> Vec<String> {
    let mut advise = std::process::Command::new(env!("CARGO_BIN_EXE_perf-advisor"));
    let output = advise
        .args(["advise", "--format", "json"])
        .arg(report)
        .output()
        .unwrap();
    let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let findings = json["findings"].as_array().unwrap().iter();
    findings
        .map(|finding| finding["rule"].as_str().unwrap().to_owned())
        .collect()
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, cause: &str) {
    let error = read_bytes(bytes).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

/// `share name [module]`, hottest first.
fn rows(run: &Run) -> Vec<String> {
    let row = |node: &Node| {
        format!(
            "{:.2} {} [{}]",
            node.metrics.get(Metric::Share).unwrap(),
            node.name,
            node.module
        )
    };
    run.nodes_of(Kind::Function).map(row).collect()
}

fn function<'a>(run: &'a Run, name: &str) -> &'a Node {
    run.nodes_of(Kind::Function)
        .find(|node| &*node.name == name)
        .unwrap()
}

/// Each call path as `caller line < its caller line`, with its share.
fn callers(run: &Run, name: &str) -> Vec<(String, f64)> {
    let frame = |id: &u32| {
        let frame = &run.frames[*id as usize];
        frame
            .line
            .as_ref()
            .map_or(frame.function.to_string(), |line| {
                format!("{} {line}", frame.function)
            })
    };
    let paths = function(run, name).callers.iter();
    paths
        .map(|path| {
            (
                path.frames
                    .iter()
                    .map(frame)
                    .collect::<Vec<_>>()
                    .join(" < "),
                (path.share * 100.0).round() / 100.0,
            )
        })
        .collect()
}

/// Each sampled line as `line < line it was inlined at`, with its share.
fn sampled_lines(run: &Run) -> Vec<(String, f64)> {
    let sites = run
        .nodes
        .iter()
        .flat_map(|node| &node.sites)
        .filter(|site| site.kind == SiteKind::Sampled);
    sites
        .map(|site| {
            (
                site.lines
                    .iter()
                    .map(ToString::to_string)
                    .collect::<Vec<_>>()
                    .join(" < "),
                site.share,
            )
        })
        .collect()
}

fn threads(run: &Run) -> Vec<(u32, bool)> {
    run.threads
        .iter()
        .map(|thread| (thread.process, thread.is_main))
        .collect()
}

fn metric(run: &Run, metric: RunMetric) -> Option<f64> {
    run.metrics
        .get(metric)
        .map(|value| (value * 1e6).round() / 1e6)
}

#[test]
fn every_form_of_one_recording_gives_the_same_shares() {
    let recording = fixture_run("frame_pointers.data");
    for text in ["script.txt", "frame_pointers.report.txt"] {
        let run = fixture_run(text);
        assert_eq!(rows(&run), rows(&recording));
        assert_eq!(run.context.program.as_deref(), Some("pair"));
        assert_eq!(run.context.has_kernel_samples, Some(false));
        for total in [RunMetric::Samples, RunMetric::CpuSeconds] {
            assert_eq!(metric(&run, total), metric(&recording, total));
        }
    }
    assert_eq!(
        function(&fixture_run("script.txt"), "blend").per_thread,
        function(&recording, "blend").per_thread
    );
    let without_modules: Vec<_> = rows(&recording)
        .iter()
        .map(|row| row.replace("[pair]", "[]"))
        .collect();
    assert_eq!(rows(&fixture_run("stacks.folded")), without_modules);
}

#[test]
fn text_saved_on_windows_or_pasted_with_a_prompt_reads_the_same() {
    for name in ["script.txt", "frame_pointers.report.txt", "stacks.folded"] {
        let text = fs::read_to_string(fixture(name)).unwrap();
        let utf16 = format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let variants: [Vec<u8>; 7] = [
            utf16,
            format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
            format!("My profile:\n```\n$ cat {name}\n{text}```\n").into(),
            text.replace('\t', "    ").into(),
            text.replace('\n', "\n\n").into(),
            text.replace('\n', "\r").into(),
            text.trim_end().into(),
        ];
        for variant in variants {
            assert_eq!(rows(&run_of(variant)), rows(&fixture_run(name)), "{name}");
        }
    }
}

proptest! {
    #![proptest_config(crate::fixed_cases(300))]

    #[test]
    fn damaged_input_is_refused_or_read_into_a_sound_model(
        name in prop::sample::select(&[
            "frame_pointers.data", "dwarf_compressed.data", "pipe.data", "group.data",
            "script.txt", "stacks.folded", "tree.report.txt",
        ][..]),
        changes in prop::collection::vec((any::<Index>(), prop_oneof![Just(0), Just(255), 32..64_u8, any::<u8>()]), 1..8),
        in_header: bool,
        cut in prop::option::weighted(0.2, any::<Index>()),
    ) {
        let mut bytes = fs::read(fixture(name)).unwrap();
        let reach = if in_header { bytes.len().min(600) } else { bytes.len() };
        changes.iter().for_each(|(at, byte)| bytes[at.index(reach)] = *byte);
        bytes.truncate(cut.map_or(usize::MAX, |at| at.index(bytes.len())));
        if let Ok(profile) = read_bytes(bytes) {
            let functions = profile.runs[0].nodes_of(Kind::Function);
            let total: f64 = functions.map(|node| node.metrics.get(Metric::Share).unwrap()).sum();
            prop_assert!(total > 0.0 && total <= 103.0, "{total}");
        }
    }
}

#[test]
fn a_report_on_a_group_goes_by_its_leader() {
    let report = std::fs::read_to_string(fixture("group.report.txt")).unwrap();
    let grouped = report.replace("'cpu-clock:u'", "'anon group { page-faults, cpu-clock }'");
    assert_refused(grouped, "not time");
}

#[test]
fn folded_stacks_with_process_ids_lose_their_launcher() {
    let run = run_of("app-4012;main;solve 50\nmpirun-4011;main;poll 30\n");
    assert_eq!(run.context.program.as_deref(), Some("app"));
    assert_eq!(
        function(&run, "solve").metrics.get(Metric::Share),
        Some(100.0)
    );
}

#[test]
fn the_first_samples_of_many_threads_do_not_set_the_interval() {
    let mut script = String::new();
    for sample in 0..20 {
        let micros = sample.min(7) + 1000 * (sample.max(7) - 7);
        for thread in 1000..1200 {
            script += &format!("app {thread} 5.{micros:06}: 900 cycles: 1100 solve+0x1 (/app)\n");
        }
    }
    let seconds = metric(&run_of(script), RunMetric::CpuSeconds).unwrap();
    assert!((seconds - 4.0).abs() < 0.01, "{seconds}");
}
