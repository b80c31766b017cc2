//! Causes and symptoms on recorded programs, and the ledger beneath them.

use crate::project::{Project, findings, in_repository};

/// Each finding in reading order, as `rule` or `rule > what it explains`.
fn diagnosis(profiles: &[&str]) -> Vec<String> {
    let paths: Vec<_> = profiles
        .iter()
        .map(|name| in_repository(&format!("fixtures/profiles/{name}.txt")))
        .collect();
    let advice = Project::new().advice(&paths.iter().map(String::as_str).collect::<Vec<_>>());
    let describe = |finding: &serde_json::Value| {
        let symptoms = finding["explains"].as_array().unwrap();
        let ids = [&finding["rule"]].into_iter().chain(symptoms);
        let ids: Vec<_> = ids.map(|id| id.as_str().unwrap()).collect();
        ids.join(" > ")
    };
    findings(&advice).iter().map(describe).collect()
}

#[test]
fn the_cause_comes_first_and_takes_its_symptoms_along() {
    let cases: [(&str, &[&str]); 15] = [
        ("cov_matrix", &["load-imbalance > omp-barrier-wait"]),
        ("escape_map", &["load-imbalance > omp-barrier-wait"]),
        ("flame_front", &["load-imbalance > omp-barrier-wait"]),
        ("heat_plate", &["serial-section > omp-barrier-wait"]),
        ("sonar_map", &["serial-section > omp-barrier-wait"]),
        ("quake_stack", &["serial-section > omp-barrier-wait"]),
        ("wave_rod", &["omp-region-overhead > omp-barrier-wait"]),
        ("cable_heat", &["omp-region-overhead > omp-barrier-wait"]),
        (
            "isotope_chain",
            &["omp-region-overhead > omp-barrier-wait", "serial-section"],
        ),
        (
            "spectrum",
            &["lock-contention > omp-region-overhead > omp-barrier-wait"],
        ),
        ("drop_spectrum", &["lock-contention > omp-barrier-wait"]),
        ("dust_drift", &["mpi-load-imbalance > mpi-wait"]),
        ("galaxy_corr", &["mpi-load-imbalance > mpi-wait"]),
        ("parcel_clip", &["allocation-churn > container-growth"]),
        ("star_cluster", &["unoptimized-build > scalar-math-calls"]),
    ];
    for (name, expected) in cases {
        assert_eq!(diagnosis(&[name]), expected, "{name}");
    }
    assert_eq!(
        diagnosis(&["photon_walk-1-thread", "photon_walk"]),
        ["false-sharing > poor-scaling", "fastest-run"]
    );
}

const LEDGER_RULE: &str = "
id: ledger
title: The ledger
when: 'true'
seen: >-
  {{ ledger.work }} {{ ledger.serial }} {{ ledger.uneven }} {{ ledger.overhead }} {{ ledger.unexplained }}
advice: None.
";

/// Work, serial, uneven, overhead and unexplained.
fn ledger(project: Project, report: &str) -> Vec<f64> {
    let project = project.with(".perf-advisor/rules/ledger.yaml", LEDGER_RULE);
    let advice = project.advice(&[report]);
    let finding = findings(&advice)
        .iter()
        .find(|found| found["rule"] == "ledger");
    let entries = finding.unwrap()["seen"].as_str().unwrap().split(' ');
    entries.map(|entry| entry.parse().unwrap()).collect()
}

#[test]
fn the_ledger_of_every_recorded_program_adds_up() {
    for entry in std::fs::read_dir(in_repository("fixtures/profiles")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "txt") {
            let sum: f64 = ledger(Project::new(), path.to_str().unwrap()).iter().sum();
            assert!((sum - 100.0).abs() < 0.6, "{path:?}: {sum}");
        }
    }
}

/// Ten seconds on four threads. `code` says where a thread is at each second, if it is awake.
fn ledger_of(code: impl Fn(u32, u32) -> Option<&'static str>) -> Vec<f64> {
    ledger_of_ranks(1, 4, code)
}

/// The same for ranks of so many threads each. Threads are numbered through all ranks.
fn ledger_of_ranks(
    ranks: u32,
    each: u32,
    code: impl Fn(u32, u32) -> Option<&'static str>,
) -> Vec<f64> {
    let mut script = String::new();
    for (tick, thread) in
        (0..1000).flat_map(|tick| (0..ranks * each).map(move |thread| (tick, thread)))
    {
        if let Some(code) = code(tick / 100, thread) {
            let (tid, time) = (70 + thread, f64::from(tick) / 100.0);
            let pid = tid - thread % each;
            script += &format!("app {pid}/{tid} {time:.6}: 10000000 cpu-clock: 401000 {code}\n");
        }
    }
    let entries = ledger(Project::new().with("script.txt", script), "script.txt");
    entries.iter().map(|entry| entry.round()).collect()
}

const SERIAL: Option<&str> = Some("setup (/opt/app)");
const PARALLEL: Option<&str> = Some("step._omp_fn.0 (/opt/app)");
const SPINNING: Option<&str> = Some("gomp_barrier_wait_end (/usr/lib/libgomp.so.1)");

#[test]
fn idle_threads_count_the_same_whether_they_spin_or_sleep() {
    for idle in [SPINNING, None] {
        let serial = ledger_of(|second, thread| match (second, thread) {
            (2.., _) => PARALLEL,
            (_, 0) => SERIAL,
            _ => idle,
        });
        assert_eq!(serial, [85.0, 15.0, 0.0, 0.0, 0.0]);
        let uneven = ledger_of(|second, thread| {
            if second < 6 || thread == 0 {
                PARALLEL
            } else {
                idle
            }
        });
        assert_eq!(uneven, [70.0, 0.0, 30.0, 0.0, 0.0]);
    }
}

#[test]
fn what_all_threads_share_is_overhead_or_unexplained() {
    let ledger = ledger_of(|second, _| match second {
        2..4 => SPINNING,
        4..7 => None,
        _ => PARALLEL,
    });
    assert_eq!(ledger, [50.0, 0.0, 0.0, 20.0, 30.0]);
}

#[test]
fn a_first_thread_runs_its_serial_code_before_its_workers() {
    let ledger = ledger_of_ranks(1, 5, |second, thread| match (second, thread) {
        (..4, 0) => SERIAL,
        (4.., 1..) => Some("worker (/opt/app)"),
        _ => None,
    });
    assert_eq!(ledger, [70.0, 30.0, 0.0, 0.0, 0.0]);
}

#[test]
fn ranks_that_wait_for_one_ranks_serial_code_send_no_messages() {
    for idle in [SPINNING, None] {
        let ledger = ledger_of_ranks(4, 4, |second, thread| match (second, thread) {
            (8.., _) => PARALLEL,
            (_, 0) => SERIAL,
            _ if thread % 4 == 0 => Some("opal_progress (/usr/lib/libopen-pal.so.40)"),
            _ => idle,
        });
        // Its own threads would cut the 8 seconds to 2, and those of all ranks to a half.
        assert_eq!(ledger, [25.0, 60.0, 15.0, 0.0, 0.0]);
    }
}

#[test]
fn threads_that_follow_one_another_are_not_asleep() {
    let mut script = String::new();
    for (tick, thread) in (0..1000).flat_map(|tick| (0..4).map(move |thread| (tick, thread))) {
        let (tid, time) = (71 + tick / 200 * 4 + thread, f64::from(tick) / 100.0);
        let code = ["malloc (/usr/lib/libc.so.6)", "worker (/opt/app)"][tick as usize % 2];
        script += &format!("app 70/{tid} {time:.6}: 10000000 cpu-clock: 401000 {code}\n");
    }
    let advice = Project::new()
        .with("script.txt", script)
        .advice(&["script.txt"]);
    let churn = &findings(&advice)[0];
    assert_eq!(churn["rule"], "allocation-churn");
    assert_eq!(churn["gain_percent"].as_f64().unwrap().round(), 50.0);
}
