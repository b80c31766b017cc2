//! Public recordings with hardware events. The sums are those of `perf script -F comm,event,period`.

use perf_advisor::profile::{Kind, Metric, Profile, RunMetric};

fn read(name: &str) -> Profile {
    perf_advisor::read_report(crate::shared(&format!("reports/perf-public/{name}.data")).as_ref())
        .unwrap()
}

fn total(profile: &Profile, metric: Metric) -> f64 {
    let functions = profile.runs[0].nodes_of(Kind::Function);
    functions.filter_map(|node| node.metrics.get(metric)).sum()
}

#[test]
fn counters_add_up_to_perfs_own_sums() {
    // Less one sample of each that slipped into the kernel, where the event counts nothing.
    let group = read("group-user-only");
    assert_eq!(total(&group, Metric::Cycles), 540_774.0 - 3075.0);
    assert_eq!(total(&group, Metric::RetiredInstructions), 588_431.0 - 6.0);

    // Without the idle task. Code with no time and under 1% of each event is not listed.
    let six = read("six-events");
    for (metric, expected) in [
        (Metric::Cycles, 97_089_167.0),
        (Metric::RetiredInstructions, 74_704_660.0),
        (Metric::BranchMisses, 681_917.0),
        (Metric::CacheMisses, 45_630.0),
    ] {
        let part = total(&six, metric) / expected;
        assert!((0.98..=1.0).contains(&part), "{metric:?}: {part}");
    }
}

#[test]
fn user_cycles_leave_the_kernel_unsampled_and_fit_in_the_wall_time() {
    let run = &read("cycles-user-only").runs[0];
    assert_eq!(run.context.has_kernel_samples, Some(false));
    let seconds = |metric| run.metrics.get(metric).unwrap();
    let interval = 1.0 / 4000.0;
    assert!(seconds(RunMetric::CpuSeconds) <= seconds(RunMetric::WallSeconds) + interval);
}

#[test]
fn a_hybrid_cpu_gets_no_warning_and_an_arm_cpu_a_name() {
    assert!(!read("hybrid").warnings.concat().contains("left out"));
    assert_eq!(
        read("aarch64-cpuid").runs[0].context.cpu.as_deref(),
        Some("Arm Cortex-A72")
    );
}
