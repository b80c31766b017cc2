//! What a recording knows, and that it knows it anywhere.

use std::collections::BTreeMap;

use perf_advisor::profile::{Kind, Metric, RunMetric};

use super::{AS_NOBODY, Bench, USERS};
use crate::workload;

#[test]
fn a_rebuild_and_a_move_change_nothing() {
    let bench = Bench::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/sources/recorded.c");
    for flags in ["", "-Wl,--build-id=none"] {
        let inspect = "perf-advisor inspect --format json";
        bench.succeeds(&format!(
            "set -e; mkdir -p far; gcc -O2 -g {flags} '{source}' -o app
             perf-advisor record -o a.data -- env OMP_PLACES=cores ./app touch
             {inspect} a.data > before.json; mv a.data far; gcc -O0 '{source}' -o app
             unshare -m sh -c 'for file in kallsyms cpuinfo; do mount --bind /dev/null /proc/$file; done
                               {inspect} far/a.data > after.json'"
        ));
        let before = bench.json("before.json");
        assert_eq!(before["runs"], bench.json("after.json")["runs"], "{flags}");
        assert!(before.to_string().contains("handle_mm_fault"), "{before}");
    }
    let run = &bench.profile("far/a.data").runs[0];
    assert_eq!(run.context.environment.get("OMP_PLACES"), Some("cores"));
    assert!(run.metrics.get(RunMetric::VectorBits).is_some());
}

#[test]
fn the_digest_says_what_the_records_do() {
    /// The byte of the header that lists the sections from 248 to 255.
    const LAST_SECTIONS: usize = 103;
    let bench = Bench::new();
    bench.succeeds("perf-advisor record -o a.data -- sh -c './app nap & ./app touch; wait'");
    let mut bytes = std::fs::read(bench.path("a.data")).unwrap();
    assert_eq!(bytes[LAST_SECTIONS], 0b1110_0000);
    // The digest gets a number that no reader knows.
    bytes[LAST_SECTIONS] = 0b1101_0000;
    std::fs::write(bench.path("b.data"), bytes).unwrap();
    let read = |file| bench.succeeds(&format!("perf-advisor inspect --format json {file}"));
    assert_eq!(read("a.data"), read("b.data"));
}

#[test]
fn perf_finds_the_callers_in_a_recording() {
    let bench = Bench::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/perf/templates.cpp");
    bench.succeeds(&format!("g++ '{source}' -o with-destructors"));
    for program in ["./app touch", "./with-destructors 0.2"] {
        let stacks = bench.succeeds(&format!(
            "perf-advisor record -o a.data -- {program}
             /usr/bin/perf script -i a.data --no-inline -F ip,sym"
        ));
        let count = |name| stacks.lines().filter(|line| line.ends_with(name)).count();
        assert!(
            2 * count(" _start") > stacks.matches("\n\n").count(),
            "{stacks}"
        );
    }
}

#[test]
fn blocked_seconds_are_those_of_the_sleep_and_lead_to_its_line() {
    let bench = Bench::new();
    for user in USERS {
        let run = "perf-advisor run --format json -o advice.json -- ./app nap";
        bench.succeeds(&format!("rm -f perf.data advice.json; {user} {run}"));
        let blocked = bench.profile("perf.data").runs[0]
            .metrics
            .get(RunMetric::BlockedSeconds);
        assert!((blocked.unwrap() / 0.6 - 1.0).abs() < 0.1, "{blocked:?}");
        assert_eq!(
            bench.finding("blocked-time")["locations"][0]["start_line"],
            line_of("/* sleeps */")
        );
    }
}

#[test]
fn stacks_lead_out_of_the_kernels_code_for_clocks() {
    let bench = Bench::new();
    bench.succeeds("perf-advisor run --format json -o advice.json -- ./app clock");
    let place = &bench.finding("clock-calls")["locations"][0];
    assert_eq!(place["basis"], "measured");
    assert_eq!(place["start_line"], line_of("clock_gettime"));
}

/// Hardware counters are opened, thinned and read in the same way as page faults.
#[test]
fn an_ordinary_user_gets_page_faults_and_the_time_in_the_kernel() {
    let bench = Bench::new();
    bench.succeeds(&format!(
        "{AS_NOBODY} perf-advisor run --format json -o advice.json -- ./app touch"
    ));
    let run = &bench.profile("perf.data").runs[0];
    let touch = run
        .nodes
        .iter()
        .find(|node| &*node.name == "touch")
        .unwrap();
    let faults = touch.metrics.get(Metric::PageFaults).unwrap();
    assert!((faults / 1_024_000.0 - 1.0).abs() < 0.02, "{faults}");
    assert!(
        run.metrics.get(RunMetric::HiddenKernelSeconds) > run.metrics.get(RunMetric::CpuSeconds)
    );
    bench.finding("page-faults");
}

#[test]
fn threads_that_a_launcher_binds_to_one_core_are_seen() {
    let bench = Bench::new();
    bench.succeeds("perf-advisor record -o a.data -- mpirun --allow-run-as-root --bind-to hwthread -n 1 ./app threads");
    let metrics = &bench.profile("a.data").runs[0].metrics;
    assert_eq!(metrics.get(RunMetric::AllowedCpus), Some(1.0));
    assert_eq!(metrics.get(RunMetric::SharingThreads), Some(2.0));
    assert!(
        metrics.get(RunMetric::PreemptedPercent) > Some(40.0),
        "{metrics:?}"
    );
}

fn line_of(mark: &str) -> usize {
    let mut lines = include_str!("../../../fixtures/sources/recorded.c").lines();
    lines.position(|line| line.contains(mark)).unwrap() + 1
}

/// perf samples the same run from outside, so only sampling error tells the two apart.
#[test]
fn shares_agree_with_those_of_perfs_own_recording() {
    #[rustfmt::skip]
    let cases = [
        "mesh_quad", "frame_stack", "orbit_trace", "ocean_mix", "traffic_ring", "charge_grid", "river_gauge",
        "soil_columns", "md_pairs", "heat_plate",
    ];
    for case in cases {
        let bench = Bench::new();
        workload::build(case, "slow", bench.0.path()).unwrap();
        bench.succeeds(&format!(
            "OMP_NUM_THREADS=2 /usr/bin/perf record -q -N -e cpu-clock -F 997 -o theirs.data -- \
             perf-advisor record -o ours.data -- ./{case}"
        ));
        // A library's function has several names, so only the program's own are told apart, by their last word.
        let key = |module: &str, name: &str| match module {
            "[kernel.kallsyms]" => "kernel".to_owned(),
            _ if module == case && !name.contains('@') => {
                let scoped = name
                    .split(['(', '<', '.'])
                    .next()
                    .unwrap()
                    .replace("_MOD_", "::");
                scoped.rsplit([':', ' ']).next().unwrap().to_owned()
            }
            _ => module.to_owned(),
        };
        let reported = |file: &str| {
            let report = bench.succeeds(&format!(
                "/usr/bin/perf script -i {file} -G -F comm,event,ip,sym,dso --comms {case} | grep cpu-clock"
            ));
            let rows = Vec::from_iter(report.lines().map(|line| {
                let (start, module) = line.rsplit_once(" (").unwrap();
                let name = &Vec::from_iter(start.split_whitespace().skip(3)).join(" ");
                key(
                    module.trim_end_matches(')').rsplit('/').next().unwrap(),
                    name,
                )
            }));
            let share = 100.0 / rows.len() as f64;
            (
                rows.len() as f64,
                summed(rows.into_iter().map(|row| (row, share))),
            )
        };
        let (samples, theirs) = reported("theirs.data");
        let run = &bench.profile("ours.data").runs[0];
        let ours = summed(run.nodes_of(Kind::Function).map(|node| {
            (
                key(&node.module, &node.name),
                node.metrics.get(Metric::Share).unwrap(),
            )
        }));
        for (reader, shares) in [("advise", ours), ("perf", reported("ours.data").1)] {
            for (name, share) in &theirs {
                let error = (2.0 * share * (100.0 - share) / samples).sqrt();
                let own = shares.get(name).unwrap_or(&0.0);
                assert!(
                    (own - share).abs() <= 4.0 * error + 1.5,
                    "{case} by {reader}: {shares:?} against {theirs:?}"
                );
            }
        }
    }
}

fn summed(rows: impl Iterator<Item = (String, f64)>) -> BTreeMap<String, f64> {
    let mut sums = BTreeMap::new();
    rows.for_each(|(key, share)| *sums.entry(key).or_default() += share);
    sums
}
