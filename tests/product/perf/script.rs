//! `perf script` and folded stacks.

use std::io::Write;
use std::ops::Range;
use std::process::{Command, Stdio};

use super::*;

const STACK: &str = "\t4011d6 solve+0x16 (/bin/app)\n\t401300 main+0x20 (/bin/app)\n\n";

#[test]
fn any_thread_name_and_choice_of_fields_starts_a_sample() {
    for header in [
        "app 4211 100.000001: 250000 cycles:ppp: ",
        "Worker #1 [io] 4211/4212 [003] 100.000001: cycles: ",
        "V8 WorkerThread 2 4211 100.000001: 1 cpu-clock:u: ",
        "tmux: server 4211 [001] 100.000001:     250000 cpu_core/cycles/P: ",
        "x 4211 cycles: ",
        "face 4211     250000 cycles: ",
        ":-1 -1 [002] 100.000001: 1 cycles: ",
        "app 4211 100.000001: ",
        "app 4211",
    ] {
        let run = run_of(format!("{header}\n{STACK}").repeat(2));
        assert_eq!(rows(&run), ["100.00 solve [app]"], "{header}");
        assert_eq!(callers(&run, "solve"), [("main".into(), 100.0)], "{header}");
        assert_eq!(metric(&run, RunMetric::Samples), Some(2.0), "{header}");
    }
}

#[test]
fn frames_of_every_shape_give_their_function_and_module() {
    for (frame, row) in [
        (&b"4011d6 solve+0x16 (/x/y (deleted))"[..], "solve [y]"),
        (b"7f01 run (a, b) ([JIT app cache])", "run (a, b) [[JIT]]"),
        (
            b"7f01 Lfoo;::bar (/tmp/perf-4211.map)",
            "Lfoo;::bar [[JIT]]",
        ),
        (
            b"11d6 (anonymous namespace)::f(int (*)(int))+0x1 (/My Files/a b)",
            "(anonymous namespace)::f(int (*)(int)) [a b]",
        ),
        (b"11d6 Grid::operator()(int)", "Grid::operator()(int) []"),
        (
            b"11d6 _Z5solvev._omp_fn.0+0x1 (/bin/app)",
            "solve() [clone ._omp_fn.0] [app]",
        ),
        (
            b"11d6 exp@@GLIBC_2.29+0x1 (/lib/libm.so.6)",
            "exp [libm.so.6]",
        ),
        (
            b"1f7da [unknown] (/lib/libgomp.so.1)",
            "unknown_function [libgomp.so.1]",
        ),
        (
            b"ffffffff8171725a clear_page+0x1a ([kernel.kallsyms])",
            "clear_page [kernel]",
        ),
        (
            b"ffffffffc0123456 ext4_write+0x1a ([ext4])",
            "ext4_write [kernel]",
        ),
        (b"11d6 caf\xe9+0x1 (/bin/app)", "caf\u{fffd} [app]"),
        ("11d6 café".as_bytes(), "café []"),
    ] {
        for between in [&b"\n\t"[..], b"     "] {
            let text = [b"   ap\xff 4211 1.5: 1 cycles: ", between, frame].concat();
            assert_eq!(rows(&run_of(text)), [format!("100.00 {row}")]);
        }
    }
}

#[test]
fn inlined_frames_belong_to_the_function_below_them() {
    let run = run_of(
        "app 7 1.0: 1 cycles:
\t981ba tcache_get+0x16a
  malloc.c:3190 (inlined)
\t981ba __GI___libc_malloc+0x16a
  malloc.c:3307 (inlined)
\t1733 grow+0x43
  pool.h:9 (inlined)
\t1733 solve+0x43 (/bin/app)
  solve.c:13 (discriminator 2)
\t10cb main+0x1b (/bin/app)
\tffffffffffffffff [unknown] ([unknown])

app 7 2.0: 3 cycles:
\t1750 norm+0x60 (inlined)
  vec.h:4
\t1750 solve+0x60 (/bin/app)
  solve.c:15

app 7 3.0: 4 cycles:
\t1800 step+0x10 (inlined)
  ??:0
",
    );
    assert_eq!(
        rows(&run),
        [
            "50.00 step [app]",
            "37.50 solve [app]",
            "12.50 __GI___libc_malloc [libc.so.6]"
        ]
    );
    assert_eq!(sampled_lines(&run), [("vec.h:4 < solve.c:15".into(), 37.5)]);
    assert_eq!(
        callers(&run, "__GI___libc_malloc"),
        [("grow pool.h:9 < solve solve.c:13 < main".into(), 12.5)]
    );
    assert!(run.context.shows_source_lines);
}

#[test]
fn other_events_and_records_are_left_out() {
    let other =
        "app 7 1.1: sched:sched_switch: prev_comm=app\n\t1 schedule ([kernel.kallsyms])\n\n";
    let records = "app 7 1.2: PERF_RECORD_MMAP2 7/7: [0x1(0x2) @ 0]: r-xp /bin/app\napp 7 1.3: PERF_RECORD_LOST lost 3\n";
    let profile = read_bytes(format!("{other}app 7 1.0: 5 cycles:u:\n{STACK}{records}")).unwrap();
    assert_eq!(rows(&profile.runs[0]), ["100.00 solve [app]"]);
    assert_eq!(metric(&profile.runs[0], RunMetric::LostSamples), Some(3.0));
    assert!(profile.warnings[0].contains("`sched:sched_switch` were left out"));
    assert_refused(other, "not time");
    assert_refused(
        "app 7 1.0: 5 cycles:\napp 7 1.1: 5 cycles:\n",
        "names no function",
    );
}

#[test]
fn the_header_describes_the_machine() {
    let header =
        "# hostname : secret\n# arch : aarch64\n# nrcpus online : 64\n# cpudesc : Neoverse V1\n";
    let run = run_of(format!("{header}app 7 1.0: 5 cycles:\n{STACK}"));
    assert_eq!(
        run.context.architecture.map(|name| name.name()),
        Some("aarch64")
    );
    assert_eq!(run.context.cpu.as_deref(), Some("Neoverse V1"));
    assert_eq!(metric(&run, RunMetric::Cpus), Some(64.0));
    assert!(!format!("{run:?}").contains("secret"));
}

#[test]
fn lines_that_perf_can_get_wrong_come_with_a_warning() {
    let warnings = read(&fixture("script.txt")).unwrap().warnings;
    assert!(
        warnings[0].contains("the line after a call"),
        "{warnings:?}"
    );
    let member = "app 7 1.0: 5 cycles: 11d6 Vec::norm+0x1 (/bin/app)\n  gravity.cpp:6\n";
    assert!(read_bytes(member).unwrap().warnings[0].contains("a header's line"));
    let basis = |text: &str| {
        let samples = (0..200).map(|n| text.replace(" 1.0:", &format!(" {n}.0:")));
        let project = crate::project::Project::new().with("script.txt", String::from_iter(samples));
        project.advice(&["script.txt"])["findings"][0]["locations"][0]["basis"].clone()
    };
    assert_eq!(basis(member), "candidate");
    assert_eq!(basis(&member.replace("Vec::", "")), "measured");
}

#[test]
fn cycles_become_seconds_through_the_gap_between_samples() {
    let sample = |time: &str| format!("app 7 {time}: 900000 cycles:\n{STACK}");
    let run = run_of(
        ["1.000", "1.001", "1.002", "9.000", "9.001"]
            .map(sample)
            .concat(),
    );
    assert_eq!(metric(&run, RunMetric::CpuSeconds), Some(0.005));
    assert_eq!(metric(&run, RunMetric::WallSeconds), Some(8.001));
}

#[test]
fn without_process_ids_the_libraries_tell_ranks_from_threads() {
    let roles = |modules: &[&str]| {
        let sample =
            |(module, tid)| format!("app {tid} 1.0: 1 cycles: 11d6 [unknown] (/lib/{module})\n");
        let profile =
            read_bytes(modules.iter().zip(700..).map(sample).collect::<String>()).unwrap();
        (threads(&profile.runs[0]), profile.warnings.len())
    };
    for openmp in ["libgomp.so.1", "libomp.so.5", "libcraymp.so.1"] {
        // An MPI program on one rank is still one process.
        for first in ["app", "libmpi.so.40"] {
            assert_eq!(
                roles(&[first, openmp]),
                (vec![(0, true), (0, false)], 0),
                "{openmp}"
            );
        }
    }
    assert_eq!(
        roles(&["libfabric.so.1", "libuct.so.0"]),
        (vec![(0, true), (1, true)], 0)
    );
    assert_eq!(
        roles(&["app", "libmpi.so.40"]),
        (vec![(0, true), (1, true)], 0)
    );
    let hybrid = roles(&["libmpi.so.40", "libmpi.so.40", "libgomp.so.1", "app"]);
    assert_eq!(
        hybrid,
        (vec![(0, true), (1, true), (0, false), (1, false)], 1)
    );
}

#[test]
fn threads_of_unknown_processes_show_no_uneven_ranks() {
    let rules = |ids: fn(u32, u32) -> String| {
        let mut script = String::new();
        let threads = [
            (700, 700, 90),
            (701, 701, 40),
            (700, 702, 90),
            (701, 703, 40),
        ];
        for ((pid, tid, busy), tick) in threads
            .into_iter()
            .flat_map(|thread| (0..100).map(move |tick| (thread, tick)))
        {
            let place = match (tick < busy, pid == tid) {
                (true, _) => "push._omp_fn.0 (/bin/app)",
                (false, true) => "opal_progress (/lib/libopen-pal.so.40)",
                (false, false) => "gomp_barrier_wait_end (/lib/libgomp.so.1)",
            };
            script += &format!(
                "app {} 1.{tick:02}: 10000000 cpu-clock: 11d6 {place}\n",
                ids(pid, tid)
            );
        }
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, script).unwrap();
        rules_that_fire(file.path()).join(" ")
    };
    assert!(rules(|pid, tid| format!("{pid}/{tid}")).contains("mpi-load-imbalance"));
    assert!(!rules(|_, tid| tid.to_string()).contains("mpi-load-imbalance"));
}

/// Long enough to be split among threads as a file, and into blocks as a stream.
#[test]
fn long_text_gives_the_same_result_from_a_file_and_a_pipe() {
    let (once, copies) = (fixture_run("script.txt"), 300);
    let text = fs::read(fixture("script.txt")).unwrap().repeat(copies);
    let run = run_of(&text);
    assert_eq!(rows(&run), rows(&once));
    assert_eq!(callers(&run, "blend"), callers(&once, "blend"));
    assert_eq!(
        metric(&run, RunMetric::Samples),
        metric(&once, RunMetric::Samples).map(|samples| samples * copies as f64)
    );

    let mut inspect = Command::new(env!("CARGO_BIN_EXE_perf-advisor"));
    let mut child = inspect
        .args(["inspect", "-", "--format", "json"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(&text).unwrap();
    let json: serde_json::Value =
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    let functions = json["runs"][0]["functions"].as_array().unwrap().iter();
    let row = |function: &serde_json::Value| {
        format!(
            "{:.2} {} [pair]",
            function["percent"].as_f64().unwrap(),
            function["name"].as_str().unwrap()
        )
    };
    assert_eq!(functions.map(row).collect::<Vec<_>>(), rows(&once));
}

#[test]
fn folded_stacks_keep_what_their_marks_tell() {
    let run = run_of(
        "app-7/7;main;solve;norm_[i] 40\n\
         app-7/8;start_thread;[libgomp.so.1] 30\n\
         app-7/7;main;write;entry_SYSCALL_64;ext4_write 15\n\
         app-7/7;main;libm.so.6`exp 10\n\
         app-7/7;main;schedule_[k] 5\n\
         mpirun-3/3;main;poll 50\n",
    );
    let expected = [
        "40.00 solve []",
        "30.00 unknown_function [libgomp.so.1]",
        "15.00 ext4_write [kernel]",
        "10.00 exp [libm.so.6]",
        "5.00 schedule [kernel]",
    ];
    assert_eq!(rows(&run), expected);
    assert_eq!(threads(&run), [(0, true), (0, false)]);
    assert_eq!(metric(&run, RunMetric::Samples), Some(100.0));
    assert_eq!(
        callers(&run_of("main;solve 3\nmain 1\n"), "solve"),
        [("main".into(), 75.0)]
    );
    assert_eq!(
        metric(&fixture_run("stacks.folded"), RunMetric::Samples),
        None,
        "its counts are periods"
    );
}

#[test]
fn broken_folded_stacks_are_refused() {
    assert_refused(
        "main;solve 3\n".repeat(20) + "main;sol",
        "line 21 does not end in a count",
    );
    assert_refused("main;solve 3 5\nmain;io 1 0\n", "two counts");
    assert_refused("main;solve 0\n", "holds no samples");
}

#[test]
fn a_thread_that_ran_a_parallel_region_is_no_helper_however_briefly() {
    let count = |briefly: &[&str]| {
        let sample = |tid, at| format!("app 1/{tid} 100.0: 1000 cpu-clock: 401000 {at}\n");
        let workers = (2..5).flat_map(|tid| briefly.iter().map(move |at| sample(tid, *at)));
        let text = sample(1, "setup (/w/app)").repeat(1000) + &workers.collect::<String>();
        run_of(text).threads.len()
    };
    let in_runtime = "[unknown] (/lib/libgomp.so.1)";
    assert_eq!(count(&["solve._omp_fn.0 (/w/app)"]), 4);
    assert_eq!(count(&[".omp_outlined. (/w/libsolver.so)"]), 4);
    assert_eq!(count(&["solve_row (/w/app)", in_runtime]), 4);
    assert_eq!(count(&[in_runtime]), 1);
    assert_eq!(count(&["write_log (/w/app)"]), 1);
}

#[test]
fn an_arm_cpu_is_named_by_its_id() {
    let run = run_of("# cpuid : 0x00000000410fd4f0\napp 700 1.0: 1 cycles: 11d6 solve (/x/app)\n");
    assert_eq!(run.context.cpu.as_deref(), Some("Arm Neoverse V2"));
}

#[test]
fn text_that_ends_between_two_samples_is_held_against_its_header() {
    let warnings = |samples: usize| {
        let header = "# time of first sample : 100.000000\n# time of last sample : 110.000000\n";
        let sample = |second| format!("app 1 {}.000000: 1000 cpu-clock:\n{STACK}", 100 + second);
        let text = header.to_owned() + &String::from_iter((0..samples).map(sample));
        read_bytes(text.as_bytes()).unwrap().warnings.concat()
    };
    assert!(warnings(5).contains("only the first 40% of the run"));
    assert!(!warnings(11).contains("ends before"));
}

#[test]
fn cycles_that_may_take_turns_with_other_events_give_no_seconds() {
    let seconds = |events: &[&str]| {
        let sample = |second, event| format!("app 1 {second}.000000: 1000 {event}:\n{STACK}");
        let samples = (1..9).flat_map(|at| events.iter().map(move |event| sample(at, event)));
        let run = run_of(String::from_iter(samples));
        run.metrics.get(RunMetric::CpuSeconds)
    };
    let events = [
        "cycles",
        "instructions",
        "branches",
        "branch-misses",
        "cache-misses",
        "cache-references",
    ];
    assert_eq!(seconds(&events[..5]), Some(8.0));
    assert_eq!(seconds(&events), None);
}

/// Threads, processes and the busiest thread's seconds. Each of `turns` is a pid, a tid and the ticks of 10 ms in which it runs.
fn team(turns: impl IntoIterator<Item = (u32, u32, Range<u32>)>) -> [Option<f64>; 3] {
    let mut samples = Vec::from_iter(
        (turns.into_iter()).flat_map(|(pid, tid, ticks)| ticks.map(move |tick| (tick, pid, tid))),
    );
    samples.sort();
    let sample = |(tick, pid, tid)| {
        let seconds = f64::from(tick) / 100.0;
        format!("app {pid}/{tid} {seconds:.6}: 10000000 cpu-clock:\n{STACK}")
    };
    let run = run_of(String::from_iter(samples.into_iter().map(sample)));
    [
        RunMetric::Threads,
        RunMetric::Processes,
        RunMetric::ProfiledSeconds,
    ]
    .map(|figure| metric(&run, figure))
}

#[test]
fn threads_and_processes_that_follow_one_another_count_as_one() {
    let steps = |ids: fn(u32, u32) -> (u32, u32)| {
        let turn = move |step: u32, member| {
            let (pid, tid) = ids(100 + 2 * step, member);
            (pid, tid, 11 * step..11 * step + 10)
        };
        team((0..30).flat_map(move |step| [0, 1].map(|member| turn(step, member))))
    };
    let new_threads = steps(|first, member| (7, first + member));
    assert_eq!(new_threads, [2.0, 1.0, 3.0].map(Some));
    let new_threaded_process = steps(|first, member| (first, first + member));
    assert_eq!(new_threaded_process, [2.0, 1.0, 3.0].map(Some));
    let new_ranks = steps(|first, member| (first + member, first + member));
    assert_eq!(new_ranks, [2.0, 2.0, 3.0].map(Some));
}

#[test]
fn threads_that_are_seldom_seen_do_not_pass_for_successors() {
    let brief = (1..8).map(|worker| (7, 7 + worker, 20 * worker..20 * worker + 5));
    assert_eq!(
        team(brief.chain([(7, 7, 0..200)])),
        [8.0, 1.0, 2.0].map(Some)
    );
}
