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
}

#[test]
fn six_events_on_a_cpu_with_too_few_counters_give_no_counts() {
    let six = read("six-events");
    let mut functions = six.runs[0].nodes_of(Kind::Function);
    assert!(functions.all(|node| node.metrics.get(Metric::Cycles).is_none()));
    assert!(six.warnings.concat().contains("count at once"));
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
