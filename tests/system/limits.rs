//! What limits a loop, in live recordings of kernels whose limit is known by construction.

use std::path::Path;
use std::process::Command;

use perf_advisor::profile::{Kind, Metric, Node, Profile};
use perf_advisor::{Advisor, Config, read_report};
use tempfile::TempDir;

use crate::workload::output;

struct Kernels(TempDir);

impl Kernels {
    fn build(compiler: &str, flags: &[&str], source: &str) -> Self {
        let (folder, source) = (
            TempDir::new().unwrap(),
            Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("fixtures/kernels")
                .join(source),
        );
        let mut build = Command::new(compiler);
        output(
            build
                .args(flags)
                .args(["-g", "-o", "limits"])
                .arg(source)
                .current_dir(folder.path()),
        )
        .unwrap();
        Self(folder)
    }

    fn record(&self, arguments: &[&str]) -> Profile {
        let mut run = Command::new(env!("CARGO_BIN_EXE_perf-advisor"));
        run.args(["run", "--recording", "perf.data", "--", "./limits"])
            .args(arguments);
        output(
            run.env("XDG_CACHE_HOME", self.0.path())
                .current_dir(self.0.path()),
        )
        .unwrap();
        read_report(&self.0.path().join("perf.data")).unwrap()
    }
}

fn hottest_loop(profile: &Profile) -> &Node {
    let share = |node: &Node| node.metrics.get(Metric::SelfShare).unwrap();
    let loops = profile.runs[0].nodes_of(Kind::Loop);
    loops.max_by(|a, b| share(a).total_cmp(&share(b))).unwrap()
}

fn assert_near(profile: &Profile, metric: Metric, expected: f64) {
    let found = hottest_loop(profile).metrics.get(metric);
    assert!(
        found.is_some_and(|found| (found / expected - 1.0).abs() <= 0.1),
        "{metric:?} is {found:?}, not {expected}"
    );
}

/// Which of the rules on a loop's limits fire. Those that go by a measured rate are left to the scorecard.
fn limits(profile: &Profile) -> Vec<String> {
    const LIMITS: [&str; 5] = [
        "memory-latency",
        "cache-conflict",
        "dependency-chain",
        "float-division",
        "short-loop",
    ];
    let mut profile = profile.clone();
    // How much a busy machine slows a loop, and how large its cache is, must not decide the test.
    let run = &mut profile.runs[0];
    run.metrics
        .set(perf_advisor::profile::RunMetric::CacheBytes, 32e6);
    for node in &mut run.nodes {
        let known = std::mem::take(&mut node.metrics);
        let kept = known
            .iter()
            .filter(|(metric, _)| *metric != Metric::IterationNanoseconds);
        kept.for_each(|(metric, value)| node.metrics.set(metric, value));
    }
    let advice = Advisor::new(Config::default())
        .unwrap()
        .advise(&profile)
        .unwrap();
    let rules = advice.findings.into_iter().map(|finding| finding.rule);
    rules
        .filter(|rule| LIMITS.contains(&rule.as_str()))
        .collect()
}

#[test]
fn each_kernel_gets_its_limit_and_the_controls_get_none() {
    for (compiler, level) in [("gcc", "-O2"), ("clang", "-O3")] {
        let kernels = Kernels::build(compiler, &[level], "limits.c");
        assert_eq!(
            limits(&kernels.record(&["hash"])),
            ["dependency-chain"],
            "{compiler}"
        );
        assert_eq!(
            limits(&kernels.record(&["quotient"])),
            ["float-division"],
            "{compiler}"
        );
        let add = kernels.record(&["add"]);
        assert_eq!(limits(&add), [""; 0], "{compiler}");
        assert_near(&add, Metric::FootprintBytes, 16.0 * 8192.0);
    }
    let kernels = Kernels::build("gcc", &["-O2"], "limits.c");
    let look_up = kernels.record(&["look_up"]);
    assert_eq!(limits(&look_up), ["memory-latency"]);
    assert_near(&look_up, Metric::RandomBytes, 4.0 * f64::from(1 << 27));
    assert_eq!(limits(&kernels.record(&["find"])), ["memory-latency"]);
    assert_eq!(limits(&kernels.record(&["rows"])), ["memory-latency"]);
    assert_eq!(limits(&kernels.record(&["conflict"])), ["cache-conflict"]);
    assert_eq!(limits(&kernels.record(&["padded"])), [""; 0]);
}

#[test]
fn a_miss_whose_address_is_overwritten_is_not_called_a_chain() {
    let look_up = Kernels::build("clang", &["-O3"], "limits.c").record(&["look_up"]);
    assert!(limits(&look_up).iter().all(|rule| rule == "memory-latency"));
}

#[test]
fn unrolling_changes_neither_the_stride_nor_the_footprint() {
    let profile = Kernels::build("clang", &["-O2"], "limits.c").record(&["every_third"]);
    assert_near(&profile, Metric::RuntimeStrideBytes, 24.0);
    assert_near(&profile, Metric::FootprintBytes, 24.0 * 8192.0);
}

#[test]
fn a_fortran_sweep_over_assumed_shapes_has_its_footprint_and_trip_count() {
    let profile = Kernels::build("gfortran", &["-O2", "-fno-inline"], "limits.f90").record(&[]);
    assert_near(&profile, Metric::FootprintBytes, 16.0 * 400.0 * 500.0);
    assert_near(&profile, Metric::TripCount, 400.0);
}

#[test]
fn a_sweep_beyond_the_cache_leaves_the_machines_bandwidth_in_the_recording() {
    let kernels = Kernels::build("gcc", &["-O2"], "limits.c");
    let bandwidth = |name| {
        kernels.record(&[name]).runs[0]
            .metrics
            .get(perf_advisor::profile::RunMetric::MemoryBandwidth)
    };
    assert_eq!(bandwidth("add"), None);
    assert!(bandwidth("sweep") > Some(0.0));
    let mut report = Command::new("perf");
    let listed = output(
        report
            .args(["report", "--stdio", "-g", "none"])
            .current_dir(kernels.0.path()),
    );
    assert!(listed.unwrap().contains("add"));
}

/// The cycles for an iteration of the loop that starts at `address`, by LLVM's model of a Zen 3 core.
fn modelled_cycles(kernels: &Kernels, address: u32) -> f64 {
    let script = format!(
        "llvm-objdump -d --no-show-raw-insn --no-leading-addr --start-address={address} limits \
         | sed -n '/^[[:space:]]/p' | sed '/^[[:space:]]*j/,$d' \
         | llvm-mca -mtriple=x86_64 -mcpu=znver3 -iterations=1000 | sed -n 's/^Total Cycles: *//p'"
    );
    let cycles = output(
        Command::new("sh")
            .args(["-c", &script])
            .current_dir(kernels.0.path()),
    )
    .unwrap();
    cycles.trim().parse::<f64>().unwrap() / 1000.0
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_bounds_stay_below_llvms_model_and_near_it() {
    for compiler in ["gcc", "clang"] {
        let kernels = Kernels::build(compiler, &["-O2"], "limits.c");
        for name in ["hash", "quotient", "add"] {
            let profile = kernels.record(&[name]);
            let hottest = hottest_loop(&profile);
            let bounds = [
                Metric::ChainCycles,
                Metric::DividerCycles,
                Metric::IssueCycles,
            ];
            let bound = bounds
                .map(|metric| hottest.metrics.get(metric).unwrap())
                .into_iter()
                .fold(0.0, f64::max);
            let modelled = modelled_cycles(&kernels, hottest.loop_id.unwrap());
            assert!(
                bound <= 1.05 * modelled && bound >= 0.3 * modelled,
                "{compiler} {name}: {bound} against {modelled}"
            );
        }
    }
}
