//! Recordings that a machine without hardware counters cannot make, or not on demand.

use super::recording::*;
use super::*;
use crate::project::{Project, rules_of};

#[test]
fn cycles_weigh_by_period_and_give_seconds_by_frequency() {
    let mut recording = Recording::of(&[CYCLES]);
    recording
        .exec(0, 1, "/none/fast")
        .samples(0, 1..101, (1, 1), 3000);
    recording
        .exec(0, 2, "/none/slow")
        .samples(0, 101..201, (2, 2), 1000);
    let run = run_of(&recording.0);
    assert_eq!(
        rows(&run),
        [
            "75.00 unknown_function [fast]",
            "25.00 unknown_function [slow]"
        ]
    );
    assert_eq!(metric(&run, RunMetric::CpuSeconds), Some(0.2));
    assert_eq!(metric(&run, RunMetric::ProfiledSeconds), Some(0.1));
    assert_eq!(metric(&run, RunMetric::WallSeconds), Some(0.199));
    assert_eq!(run.context.program.as_deref(), Some("fast"));
}

#[test]
fn a_sample_sees_the_mappings_of_its_moment_whatever_the_order_of_records() {
    let mut recording = Recording::of(&[CYCLES]);
    recording
        .samples(0, 11..16, (1, 1), 1)
        .samples(0, 21..24, (1, 1), 1)
        .samples(0, 31..33, (2, 2), 1);
    recording
        .map(20, 1, "/none/libplugin.so")
        .fork(10, 1, 2)
        .exec(0, 1, "/none/app");
    assert_eq!(
        rows(&run_of(&recording.0)),
        [
            "70.00 unknown_function [app]",
            "30.00 unknown_function [libplugin.so]"
        ]
    );
}

#[test]
fn launchers_and_idle_helpers_are_left_out() {
    let mut recording = Recording::of(&[CYCLES]);
    recording
        .exec(0, 1, "/none/orterun")
        .samples(0, 1..50, (1, 1), 1);
    assert_eq!(
        run_of(&recording.0).context.program.as_deref(),
        Some("orterun")
    );
    for rank in [2, 3] {
        recording
            .fork(50, 1, rank)
            .samples(0, 51..55, (rank, rank), 1);
        recording
            .exec(60, rank, "/none/app")
            .samples(0, 100..200, (rank, rank), 1)
            .samples(0, 100..101, (rank, rank + 10), 1);
    }
    let run = run_of(&recording.0);
    assert_eq!(rows(&run), ["100.00 unknown_function [app]"]);
    assert_eq!(threads(&run), [(0, true), (1, true)]);
    assert_eq!(metric(&run, RunMetric::Samples), Some(202.0));
    assert_eq!(metric(&run, RunMetric::WallSeconds), Some(0.099));
}

#[test]
fn only_an_event_that_measures_time_is_read() {
    let mut recording = Recording::of(&[CACHE_REFERENCES, CYCLES]);
    recording
        .exec(0, 1, "/none/app")
        .samples(0, 1..50, (1, 1), 1);
    assert_refused(&recording.0, "not time");
    let profile = read_bytes(&recording.samples(1, 1..11, (1, 1), 1).0).unwrap();
    assert_eq!(metric(&profile.runs[0], RunMetric::Samples), Some(10.0));
    assert!(profile.warnings[0].starts_with("Shares come from the event `cycles`"));
}

#[test]
fn lost_samples_are_counted_once() {
    let mut recording = Recording::of(&[CYCLES]);
    recording
        .exec(0, 1, "/none/app")
        .samples(0, 1..76, (1, 1), 1);
    let profile = read_bytes(&recording.record(2, 0, &[0, 20]).record(13, 0, &[25]).0).unwrap();
    assert_eq!(metric(&profile.runs[0], RunMetric::LostSamples), Some(25.0));
    assert!(profile.warnings[0].starts_with("perf lost 25 samples (25%)"));
}

#[test]
fn wall_time_is_the_commands_life_if_all_of_it_was_watched() {
    let wall_seconds = |mut recording: Recording, exit: Option<u64>| {
        recording
            .exec(1000, 1, "/none/app")
            .samples(0, 2000..2501, (1, 1), 1);
        if let Some(time) = exit {
            recording.change((4, 0), time, &[1, 1], "");
        }
        metric(&run_of(&recording.0), RunMetric::WallSeconds)
    };
    let watched = || Recording::of(&[CYCLES]).started_at_exec();
    assert_eq!(wall_seconds(watched(), Some(4000)), Some(3.0));
    assert_eq!(wall_seconds(watched(), None), Some(1.5));
    assert_eq!(
        wall_seconds(Recording::of(&[CYCLES]), Some(4000)),
        Some(0.5)
    );
}

#[test]
fn counters_become_figures_of_functions_and_add_up_in_rules() {
    let mut recording = Recording::of(&[CYCLES, INSTRUCTIONS, CACHE_MISSES]);
    recording
        .exec(0, 1, "/none/app")
        .samples(0, 1..101, (1, 1), 3000)
        .samples(1, 1..51, (1, 1), 4000);
    recording
        .map(200, 1, "/none/libsolver.so")
        .samples(0, 201..221, (1, 1), 3000)
        .samples(1, 201..203, (1, 1), 4000)
        .samples(2, 201..211, (1, 1), 70);
    // Neither a launcher's events nor a thread that is known only by a counter changes the run.
    recording
        .exec(0, 2, "/none/mpirun")
        .samples(2, 1..9, (2, 2), 70)
        .samples(1, 201..202, (1, 5), 1000);
    let profile = read_bytes(&recording.0).unwrap();
    assert!(!profile.warnings.concat().contains("left out"));
    let run = &profile.runs[0];
    let counts = |node: &Node| {
        [
            Metric::Cycles,
            Metric::RetiredInstructions,
            Metric::CacheMisses,
            Metric::BranchMisses,
        ]
        .map(|metric| node.metrics.get(metric))
    };
    assert_eq!(
        counts(&run.nodes[0]),
        [Some(3e5), Some(2e5), Some(0.0), None]
    );
    assert_eq!(
        counts(&run.nodes[1]),
        [Some(6e4), Some(9e3), Some(700.0), None]
    );
    assert_eq!(threads(run), [(0, true)]);

    let rule = "{ id: sums, title: Sums, select: functions, when: cycles == 360000 and retired_instructions == 209000, advice: [Look.] }";
    let project = Project::new()
        .with("perf.data", &recording.0)
        .with(".perf-advisor/rules/sums.yaml", rule);
    assert!(rules_of(&project.advice(&["perf.data"])).contains(&"sums"));
}

#[test]
fn events_that_may_take_turns_give_shares_but_no_counts_or_seconds() {
    let read = |events: u64| {
        let mut recording = Recording::of(&Vec::from_iter(CYCLES..events));
        recording
            .exec(0, 1, "/none/app")
            .samples(0, 1..101, (1, 1), 3000)
            .samples(1, 1..51, (1, 1), 4000);
        let profile = read_bytes(&recording.0).unwrap();
        let run = &profile.runs[0];
        let figures = [Metric::Share, Metric::Cycles, Metric::RetiredInstructions];
        (
            figures.map(|figure| run.nodes[0].metrics.get(figure)),
            metric(run, RunMetric::CpuSeconds),
            profile.warnings.concat().contains("count at once"),
        )
    };
    assert_eq!(
        read(5),
        ([Some(100.0), Some(3e5), Some(2e5)], Some(0.1), false)
    );
    assert_eq!(read(6), ([Some(100.0), None, None], None, true));
}

#[test]
fn both_kinds_of_core_count_and_an_event_given_twice_counts_once() {
    let read = |counters: [u64; 2]| {
        let mut recording = Recording::of(&counters);
        recording
            .exec(0, 1, "/none/app")
            .samples(0, 1..101, (1, 1), 1)
            .samples(1, 101..131, (1, 1), 1);
        let profile = read_bytes(&recording.0).unwrap();
        (
            metric(&profile.runs[0], RunMetric::Samples).unwrap(),
            profile.warnings.concat().contains("left out"),
        )
    };
    assert_eq!(
        read([CYCLES | BIG_CORE, CYCLES | SMALL_CORE]),
        (130.0, false)
    );
    assert_eq!(read([CYCLES, CYCLES | USER_ONLY]), (100.0, true));
    assert_eq!(read([CYCLES, CYCLES]), (100.0, true));
}

#[test]
fn a_sample_that_slips_into_the_kernel_does_not_make_it_sampled() {
    let mut recording = Recording::of(&[CYCLES | USER_ONLY]);
    recording
        .exec(0, 1, "/none/app")
        .samples(0, 1..101, (1, 1), 1);
    recording.record(
        9,
        1,
        &[0, 0xffff_ffff_8100_0000, 1 | 1 << 32, 101 * MILLISECOND, 1],
    );
    let run = run_of(&recording.0);
    assert_eq!(run.context.has_kernel_samples, Some(false));
    assert_eq!(
        (
            &*run.nodes[1].module,
            run.nodes[1].metrics.get(Metric::Cycles)
        ),
        ("kernel", None)
    );
}

#[test]
fn time_in_the_kernel_is_not_taken_for_that_of_user_cycles() {
    // For 0.3 s, three quarters of the time go to the kernel, and the period shrinks to keep up the rate.
    let seconds = |counter| {
        let mut recording = Recording::of(&[counter]);
        recording
            .exec(0, 1, "/none/app")
            .samples(0, 1..101, (1, 1), 4_000_000)
            .samples(0, 101..401, (1, 1), 1_000_000);
        (metric(&run_of(&recording.0), RunMetric::CpuSeconds).unwrap() * 1e3).round()
    };
    assert_eq!(seconds(CYCLES | USER_ONLY), 175.0);
    assert_eq!(seconds(CYCLES), 400.0);
}

#[test]
fn the_first_samples_of_a_thread_stand_for_less_than_the_interval() {
    let mut recording = Recording::of(&[CYCLES]);
    recording.exec(0, 1, "/none/app");
    (0..40).for_each(|step| recording.sample(0, 1000 + step * 25_000, (1, 1), 1 << (step / 2)));
    let run = run_of(&recording.samples(0, 2..6, (1, 1), 3_000_000).0);
    let seconds = metric(&run, RunMetric::CpuSeconds).unwrap();
    assert!((0.005..0.006).contains(&seconds), "{seconds}");
}

#[test]
fn context_switches_give_blocked_preempted_and_idle_time() {
    const IN: u64 = 0;
    const BLOCKS: u64 = 1 << 13;
    const IS_PREEMPTED: u64 = 3 << 13;
    let (first, second) = ((1, 1), (1, 2));
    let mut recording = Recording::of(&[CYCLES]);
    recording
        .exec(0, 1, "/none/app")
        .samples(0, 1..101, first, 1)
        .samples(0, 151..251, second, 1);
    // Out of order, as the buffers of two CPUs give them.
    recording
        .switch(600, first, IN)
        .switch(610, first, IS_PREEMPTED)
        .switch(650, first, IN);
    recording
        .switch(100, first, BLOCKS)
        .switch(150, second, IN)
        .switch(250, second, BLOCKS)
        .switch(620, second, IN);
    let run = run_of(&recording.0);
    let milliseconds = |kind| (metric(&run, kind).unwrap() * 1e3).round();
    assert_eq!(milliseconds(RunMetric::BlockedSeconds), 500.0 + 370.0);
    assert_eq!(milliseconds(RunMetric::PreemptedSeconds), 40.0);
    assert_eq!(milliseconds(RunMetric::IdleSeconds), 50.0 + 350.0);
    assert!(run.blocks.is_none());
    assert_eq!(
        metric(&fixture_run("pipe.data"), RunMetric::BlockedSeconds),
        None
    );
}
