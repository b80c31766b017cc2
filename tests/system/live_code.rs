//! Loops, remarks and repaired callers in live recordings of the workloads.

use std::process::Command;

use perf_advisor::profile::Metric::*;
use perf_advisor::profile::{Kind, Metric, Node, Note, Profile, Run};
use perf_advisor::{attach_remarks, read_report as read};
use tempfile::TempDir;

use crate::workload::{build, output};

/// Records one form of a workload, such as `fir_bank/slow`, with perf's `options`.
fn recorded(form: &str, options: &[&str]) -> (Profile, TempDir) {
    let folder = TempDir::new().unwrap();
    let (case, form) = form.split_once('/').unwrap();
    build(case, form, folder.path()).unwrap();
    let program = folder.path().join(case);
    let mut perf = Command::new("perf");
    perf.args(["record", "-q", "-N", "-F", "4000", "-o", "perf.data"])
        .args(options)
        .arg(program);
    output(perf.env("OMP_NUM_THREADS", "2").current_dir(folder.path())).unwrap();
    (read(&folder.path().join("perf.data")).unwrap(), folder)
}

fn get(node: &Node, metric: Metric) -> f64 {
    node.metrics.get(metric).unwrap()
}

fn hottest_loop(profile: &Profile) -> &Node {
    let loops = profile.runs[0].nodes_of(Kind::Loop);
    loops
        .max_by(|a, b| get(a, SelfShare).total_cmp(&get(b, SelfShare)))
        .unwrap()
}

/// The lines of `file` from which `function` is called, and whether each was inferred.
fn calling_lines(run: &Run, function: &str, file: &str) -> Vec<(u32, bool)> {
    let nodes = run
        .nodes
        .iter()
        .filter(|node| node.name.starts_with(function));
    let paths = nodes.flat_map(|node| &node.callers).filter_map(|path| {
        let mut lines = path
            .frames
            .iter()
            .filter_map(|&id| run.frames[id as usize].line.as_ref());
        Some((
            lines.find(|line| line.file_name() == file)?.start_line,
            path.is_inferred,
        ))
    });
    let mut paths: Vec<_> = paths.collect();
    paths.sort_unstable();
    paths.dedup();
    paths
}

#[test]
fn atomic_updates_are_found_in_the_pair_loop() {
    let (profile, _folder) = recorded("md_pairs/slow", &[]);
    let pairs = hottest_loop(&profile);
    assert_eq!(pairs.lines[0].to_string(), "forces.cpp:12-24");
    assert_eq!(
        (pairs.innermost, get(pairs, CompareAndSwaps)),
        (Some(true), 3.0)
    );
    assert!(get(pairs, AtomicShare) > 0.1 * get(pairs, SelfShare));
}

#[test]
fn swapping_the_loops_makes_the_streams_contiguous() {
    for (form, strided, contiguous) in [("ocean_mix/slow", 3.0, 0.0), ("ocean_mix/fixed", 0.0, 3.0)]
    {
        let (profile, _folder) = recorded(form, &[]);
        let sweep = hottest_loop(&profile);
        assert_eq!(sweep.lines[0].to_string(), "mixing.f90:10-11");
        let found = [StrideUnknown, TransposedStreams, Stride1].map(|metric| get(sweep, metric));
        assert_eq!(found, [strided, strided, contiguous], "{form}");
    }
}

#[test]
fn an_inlined_loop_is_not_stretched_to_its_call() {
    let (profile, _folder) = recorded("channel_drag/slow", &[]);
    let regions = hottest_loop(&profile).lines.iter();
    let lines: Vec<_> = regions.map(ToString::to_string).collect();
    assert_eq!(lines, ["drag.c:6-10"]);
}

#[test]
fn advice_points_where_the_statement_is_written() {
    let in_a_header = ("quake_match/slow", "signal_ops.h", 11);
    let misplaced_by_debug_information = ("eeg_levels/slow", "codec.f90", 18);
    for (form, file, line) in [in_a_header, misplaced_by_debug_information] {
        let (_, folder) = recorded(form, &[]);
        let advice = Command::new(env!("CARGO_BIN_EXE_perf-advisor"))
            .args(["advise", "perf.data", "--format", "json"])
            .current_dir(folder.path())
            .output();
        let advice: serde_json::Value = serde_json::from_slice(&advice.unwrap().stdout).unwrap();
        let findings = advice["findings"].as_array().unwrap().iter();
        let first = findings
            .filter_map(|finding| finding["locations"].get(0))
            .next()
            .unwrap();
        let [start, end] = ["start_line", "end_line"].map(|key| first[key].as_u64().unwrap());
        assert!(
            first["path"] == file && (start..=end).contains(&line),
            "{first}"
        );
    }
}

#[test]
fn a_scalar_filter_gets_each_compilers_reason() {
    let (profile, folder) = recorded("fir_bank/slow", &[]);
    let filter = hottest_loop(&profile);
    assert_eq!(filter.lines[0].to_string(), "filter.c:4-5");
    assert_eq!(
        [VectorizationRatio, Recurrences].map(|metric| get(filter, metric)),
        [0.0; 2]
    );

    for (script, file) in [
        ("gcc -O3 -c filter.c -fopt-info-vec-all=gcc.txt", "gcc.txt"),
        (
            "clang -O3 -c filter.c -Rpass-analysis=loop-vectorize 2>clang.txt",
            "clang.txt",
        ),
        (
            "clang -O3 -c filter.c -fsave-optimization-record",
            "filter.opt.yaml",
        ),
    ] {
        output(
            Command::new("sh")
                .args(["-c", script])
                .current_dir(folder.path()),
        )
        .unwrap();
        let mut profile = profile.clone();
        attach_remarks(&mut profile, &folder.path().join(file)).unwrap();
        let notes = &hottest_loop(&profile).notes;
        let is_reason =
            |(kind, text): &(Note, String)| *kind == Note::Remark && text.contains("iterations");
        assert!(notes.iter().any(is_reason), "{script}: {notes:?}");
    }
}

#[test]
fn a_frameless_runtime_function_gets_its_only_call() {
    let (profile, _folder) = recorded("spectrum/slow", &["-g"]);
    assert_eq!(
        calling_lines(&profile.runs[0], "GOMP_critical_", "spectrum.c"),
        [(24, false)]
    );
}

#[test]
fn without_stacks_malloc_gets_candidates() {
    let (profile, _folder) = recorded("mesh_quad/slow", &[]);
    let lines = calling_lines(&profile.runs[0], "malloc", "element.cpp");
    assert!(
        matches!(lines[..], [(6, true)] | [(6, true), (13, true)]),
        "{lines:?}"
    );
}
