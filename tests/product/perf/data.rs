use std::collections::BTreeMap;

use perf_advisor::profile::{Architecture, Compiler, Language};
use tempfile::TempDir;

use super::*;

const RECORDINGS: [&str; 4] = ["frame_pointers", "dwarf_compressed", "pipe", "group"];

#[test]
fn shares_are_those_of_perf_report() {
    for name in RECORDINGS {
        let of_program = |run| {
            rows(&run)
                .into_iter()
                .filter(|row| row.ends_with("[pair]"))
                .collect::<Vec<_>>()
        };
        let ours = of_program(fixture_run(&format!("{name}.data")));
        assert_eq!(
            ours,
            of_program(fixture_run(&format!("{name}.report.txt"))),
            "{name}"
        );
        assert!(ours[0].ends_with(" blend [pair]") && ours[1].ends_with(" scramble [pair]"));
    }
}

#[test]
fn lines_are_those_of_llvm_symbolizer() {
    let run = fixture_run("frame_pointers.data");
    let samples = metric(&run, RunMetric::Samples).unwrap();
    let mut ours = BTreeMap::new();
    for (lines, share) in sampled_lines(&run) {
        *ours
            .entry(lines.split(' ').next().unwrap().to_owned())
            .or_default() += (share * samples / 100.0).round() as u32;
    }
    let listing = fs::read_to_string(fixture("lines.txt")).unwrap();
    let counts = listing.lines().filter_map(|row| row.trim().split_once(' '));
    assert_eq!(
        ours,
        counts
            .map(|(count, line)| (line.to_owned(), count.parse::<u32>().unwrap()))
            .collect()
    );
    assert!(
        sampled_lines(&run)
            .iter()
            .any(|(lines, _)| lines == "mix.h:2 < pair.c:10")
    );
}

#[test]
fn dwarf_stacks_give_each_call_its_line() {
    let run = fixture_run("dwarf_compressed.data");
    let paths = callers(&run, "blend");
    assert!(
        paths[0].0.starts_with("phase pair.c:22 < main pair.c:35"),
        "{paths:?}"
    );
    assert!(paths[1].0.starts_with("worker pair.c:28"), "{paths:?}");
}

#[test]
fn a_group_counts_its_other_events_at_each_sample() {
    // `perf script` prints one line of 44 page faults, which start-up caused before the first sample.
    let run = fixture_run("group.data");
    let faults = |kind| {
        run.nodes_of(kind)
            .map(|node| node.metrics.get(Metric::PageFaults).unwrap())
    };
    assert_eq!(faults(Kind::Function).sum::<f64>(), 44.0);
    assert_eq!(faults(Kind::Loop).sum::<f64>(), 44.0);
}

#[test]
fn a_recording_describes_its_run_and_build() {
    let profile = read(&fixture("frame_pointers.data")).unwrap();
    let run = &profile.runs[0];
    assert!(profile.warnings.is_empty());
    assert_eq!(threads(run), [(0, true), (0, false)]);
    assert_eq!(run.context.architecture, Some(Architecture::X86_64));
    assert!(run.context.cpu.is_some() && run.context.shows_source_lines);
    assert_eq!(metric(run, RunMetric::LostSamples), Some(0.0));
    // `perf report --header -I` lists an L3 of 32768K, which both CPUs share.
    assert_eq!(metric(run, RunMetric::CacheBytes), Some(33_554_432.0));
    assert!(metric(run, RunMetric::ProfiledSeconds) < metric(run, RunMetric::CpuSeconds));
    let blend = function(run, "blend");
    let regions: Vec<_> = blend.lines.iter().map(ToString::to_string).collect();
    assert_eq!(regions, ["pair.c:8-12", "mix.h:2"]);
    let build = blend.build.as_ref().unwrap();
    assert_eq!(
        (build.compiler, build.language, build.optimization_level()),
        (Some(Compiler::Gcc), Some(Language::C), Some(1))
    );
    assert_eq!(function(run, "scramble").per_thread.len(), 1);
}

#[test]
fn another_build_beside_the_recording_gives_no_names() {
    let folder = TempDir::new().unwrap();
    let mut recording = fs::read(fixture("frame_pointers.data")).unwrap();
    // The last mention of the program is in the table of build-ids, after 24 bytes for its id.
    let path = b"/tmp/pair-fixture/pair";
    let entry = recording
        .windows(path.len())
        .rposition(|bytes| bytes == path)
        .unwrap();
    recording[entry - 24] ^= 1;
    fs::write(folder.path().join("perf.data"), recording).unwrap();
    fs::copy(fixture("pair"), folder.path().join("pair")).unwrap();
    let profile = read(folder.path()).unwrap();
    assert_eq!(rows(&profile.runs[0]), ["100.00 unknown_function [pair]"]);
    assert!(
        profile.warnings[0].starts_with("`pair` was not found"),
        "{:?}",
        profile.warnings
    );
}

#[test]
fn a_cut_recording_is_refused_wherever_it_ends() {
    for name in ["frame_pointers.data", "dwarf_compressed.data"] {
        let bytes = fs::read(fixture(name)).unwrap();
        for length in (8..bytes.len()).step_by(97) {
            assert_refused(&bytes[..length], "cut short or damaged");
        }
    }
    let pipe = fs::read(fixture("pipe.data")).unwrap();
    assert_refused(
        &pipe[..pipe.len() - 3],
        "cut short or damaged: the record at byte",
    );
    assert_refused(&pipe[..16], "holds no samples");
}

#[test]
fn unsupported_forms_are_named() {
    let changed = |at: usize, bytes: &[u8]| {
        let mut file = fs::read(fixture("frame_pointers.data")).unwrap();
        file[at..at + bytes.len()].copy_from_slice(bytes);
        file
    };
    assert_refused(changed(0, b"2ELIFREP"), "big-endian");
    assert_refused(changed(48, &[0; 8]), "perf did not finish writing");
    assert_refused(changed(48, &[0xff; 8]), "the size of its data");
    assert_refused(changed(75, &[1]), "--threads");
}

proptest! {
    #![proptest_config(crate::fixed_cases(40))]

    #[test]
    fn a_damaged_binary_costs_only_names(changes in prop::collection::vec((any::<Index>(), any::<u8>()), 1..20)) {
        let folder = TempDir::new().unwrap();
        let mut binary = fs::read(fixture("pair")).unwrap();
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut binary) = *byte);
        fs::write(folder.path().join("pair"), binary).unwrap();
        fs::copy(fixture("dwarf_compressed.data"), folder.path().join("perf.data")).unwrap();
        prop_assert!(read(&folder.path().join("perf.data")).is_ok());
    }
}
