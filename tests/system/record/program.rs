//! The program runs as it would alone, whatever happens to the recording.

use perf_advisor::profile::RunMetric;

use super::{AS_NOBODY, Bench, USERS};

#[test]
fn it_inherits_exactly_what_it_would_alone() {
    let bench = Bench::new();
    let show = r#"bash -c 'env | grep -v ^_=; ulimit -a; ls /proc/self/fd; grep -E "^(Sig[BI]|Cpus)" /proc/self/status'"#;
    for (user, ignored) in USERS.into_iter().zip(["HUP", "PIPE"]) {
        let setting =
            format!("trap '' {ignored}; ulimit -Sn 99; exec 7</dev/null; PREFIX=out/7 {user}");
        let recorded = format!("rm -f a.data; {setting} perf-advisor record -o a.data -- {show}");
        let alone = bench.succeeds(&format!("true; {setting} {show}"));
        assert_eq!(bench.succeeds(&recorded), alone);
    }
}

#[test]
fn each_signal_reaches_it_once_and_it_finishes_its_checkpoint() {
    let bench = Bench::new();
    for user in USERS {
        let run = format!("{user} perf-advisor run -o advice.md -- ./app checkpoint");
        for (script, signal) in [
            (
                format!(
                    r"(await ready; printf '\3'; await advice.md) | script -qec 'exec env --default-signal=INT {run}' /dev/null >&2"
                ),
                2,
            ),
            (format!("{run} & await ready; kill $!; wait $!"), 15),
            (
                format!("setsid {run} & await ready; kill -- -$!; wait $!"),
                15,
            ),
        ] {
            let message = format!("was interrupted by signal {signal}");
            bench.fails(
                &format!(
                    "rm -f ready checkpoint advice.md perf.data*; export NO_COLOR=1; {script}"
                ),
                &message,
            );
            assert_eq!(bench.text("checkpoint"), "1", "{script}");
            assert!(bench.text("advice.md").contains(&message), "{script}");
        }
    }
    bench.succeeds("rm ready checkpoint; perf-advisor run -- ./app checkpoint & await ready; kill -USR1 $!; wait $!");
    assert_eq!(bench.text("checkpoint"), "1");
}

#[test]
fn it_outlives_a_killed_recorder_whose_file_can_still_be_read() {
    let bench = Bench::new();
    bench.succeeds(
        "perf-advisor record -o a.data -- sh -c './app compute 0.5; sleep 2; rm computed; kill -9 $PPID; ./app compute 0.1' 2> errors
         await computed; mv $(grep -o '[^ ]*perf.data' errors) a.data",
    );
    let profile = bench.profile("a.data");
    assert_eq!(&*profile.runs[0].nodes[0].name, "compute");
    assert!(profile.warnings[0].contains("was still running when the recording stopped"));
}

#[test]
fn a_full_disk_ends_only_the_recording() {
    let bench = Bench::new();
    let on_disk = |script: &str| {
        format!(
            r#"mkdir -p disk; unshare -m sh -c "mount -t tmpfs -o size=1m none disk; {script}""#
        )
    };
    let (fill, run) = (
        "cat /dev/zero > disk/rest 2>&-",
        "perf-advisor run --recording disk/a.data -o advice.md --",
    );
    bench.fails(
        &on_disk(&format!("{fill}; {run} ./app compute 0")),
        "no space left",
    );
    assert!(!bench.path("computed").exists());

    let program = format!(
        "sh -c './app compute 0.3; sleep 2; rm computed; {fill}; sleep 1.5; ./app compute 0.1'"
    );
    bench.fails(
        &on_disk(&format!("{run} {program}")),
        "no space left help: Only the start of the run",
    );
    assert!(bench.path("computed").exists());
    assert!(
        bench
            .text("advice.md")
            .contains("when the recording stopped")
    );

    let limited = "rm computed; ulimit -f 6; perf-advisor record -o b.data -- ./app compute 1.2";
    bench.fails(limited, "File too large");
    assert!(bench.path("computed").exists());
}

#[test]
fn lost_samples_are_counted() {
    let bench = Bench::new();
    let stalled = "kill -STOP $PPID; ./app compute 1.5; kill -CONT $PPID; ./app compute 0.3";
    bench.succeeds(&format!(
        "perf-advisor record -o a.data -- sh -c '{stalled}'"
    ));
    let warnings = bench.profile("a.data").warnings;
    assert!(
        warnings[0].starts_with("The recorder fell behind and lost"),
        "{warnings:?}"
    );
}

#[test]
fn recordings_of_one_user_share_a_little_locked_memory() {
    let bench = Bench::new();
    // The kernel has a pool for each user, so this one is not `nobody`, whom other tests use.
    let user = AS_NOBODY.replace("65534", "65533");
    bench.succeeds(&format!(
        "ulimit -l 64
         for n in 1 2 3 4 5; do
           {user} perf-advisor record -o $n.data -- sh -c \"./app compute 0.2; touch $n; until [ -e 5 ]; do sleep 0.1; done\" &
           await $n
         done
         wait"
    ));
    for number in 1..=5 {
        let profile = bench.profile(&format!("{number}.data"));
        assert_eq!(&*profile.runs[0].nodes[0].name, "compute");
    }
}

#[test]
fn a_later_build_in_the_same_inode_gets_a_copy_of_its_own() {
    let bench = Bench::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/sources/recorded.c");
    bench.succeeds(&format!(
        "set -e; export SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1
         for build in 1 2; do
           gcc -O2 -g -Wl,--build-id=none -Dcompute=build_$build '{source}' -o new; cp new app
           SLURM_JOB_ID=$build perf-advisor record -o job -- ./app compute 0.1
         done
         rm app"
    ));
    assert_eq!(&*bench.profile("job").runs[0].nodes[0].name, "build_2");
}

#[test]
fn the_time_for_which_it_is_suspended_is_no_part_of_the_run() {
    let bench = Bench::new();
    let started = std::time::Instant::now();
    bench.succeeds(
        "setsid perf-advisor record -o a.data -- ./app checkpoint & await ready
         kill -STOP -- -$!; sleep 2; kill -CONT -- -$!; kill -USR1 $!; wait $!",
    );
    let awake = started.elapsed().as_secs_f64() - 1.5;
    let metrics = &bench.profile("a.data").runs[0].metrics;
    assert!(
        metrics.get(RunMetric::WallSeconds).unwrap() < awake,
        "{metrics:?}"
    );
    assert!(
        metrics.get(RunMetric::BlockedSeconds).unwrap() < 0.5,
        "{metrics:?}"
    );
}

#[test]
fn work_that_it_leaves_in_the_background_runs_on_and_is_noted() {
    let bench = Bench::new();
    for (last, is_noted) in [("touch go; wait", false), ("true", true)] {
        bench.succeeds(&format!(
            "rm -f go done
             perf-advisor record -o a.data -- sh -c '(until [ -e go ]; do sleep 0.1; done; touch done) & ./app compute 0.1; {last}'
             touch go; await done"
        ));
        let warnings = bench.profile("a.data").warnings.concat();
        assert_eq!(
            warnings.contains("left processes running"),
            is_noted,
            "{warnings}"
        );
    }
}
