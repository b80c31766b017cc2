//! The `run` command: its streams, its files and its errors.

use perf_advisor::profile::{CallPath, RunMetric};

use super::{AS_NOBODY, Bench, USERS, build_churn};

#[test]
fn the_program_keeps_its_streams_and_the_advice_its_file() {
    let bench = Bench::new();
    build_churn(bench.0.path());
    let output = bench.shell(
        "echo input | perf-advisor run -o advice.md -- sh -c 'read word; echo warning >&2; exec ./churn $word'",
    );
    assert!(output.status.success(), "{output:?}");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        errors.starts_with("warning\nVerdict: ")
            && errors.ends_with("\nWrote advice.md, perf.data\n"),
        "{errors}"
    );
    assert_eq!(output.stdout, b"program output input\n");
    let advice = bench.text("advice.md");
    assert!(
        advice.contains("mem") && !advice.contains("program output"),
        "{advice}"
    );

    let output = bench.shell("perf-advisor run --format json -- ./churn word");
    assert!(
        serde_json::from_slice::<serde_json::Value>(&output.stdout).is_ok(),
        "{output:?}"
    );
    assert_eq!(output.stderr, b"program output word\n");
}

#[test]
fn a_terminal_gets_progress_and_text_at_its_width() {
    let bench = Bench::new();
    let on_terminal = |command: &str| {
        bench.succeeds(&format!(
            "NO_COLOR=1 script -qec 'stty rows 24 cols 70; perf-advisor {command}' /dev/null"
        ))
    };
    let shown = on_terminal("run -- ./app nap");
    let (progress, view) = shown.split_once("Verdict: ").unwrap();
    assert!(
        progress.contains("Recording") && progress.contains("Analysing"),
        "{shown}"
    );
    assert!(
        view.lines().all(|line| line.chars().count() <= 70),
        "{shown}"
    );
    assert!(view.contains("Blocked in sleeps"), "{shown}");
    assert!(on_terminal("advise perf.data").ends_with(view));
    assert!(on_terminal("advise perf.data -o a.md").ends_with("Wrote a.md\r\n"));
    assert!(bench.text("a.md").starts_with("# Performance advice"));
}

#[test]
fn wall_time_covers_sleep_and_arguments_meet_no_shell() {
    let bench = Bench::new();
    let started = std::time::Instant::now();
    bench.succeeds(
        r#"perf-advisor record -o a.data -- sh -c './app compute 0.05; sleep 0.3; touch "$0"' '$HOME; *'"#,
    );
    let wall = bench.profile("a.data").runs[0]
        .metrics
        .get(RunMetric::WallSeconds);
    assert!(
        (0.35..started.elapsed().as_secs_f64()).contains(&wall.unwrap()),
        "{wall:?}"
    );
    assert!(bench.path("$HOME; *").exists());
}

#[test]
fn a_failed_run_gets_advice_that_says_so_and_leaves_the_earlier_recording() {
    let bench = Bench::new();
    bench.succeeds("echo PERFILE2 earlier > perf.data");
    for (last, ending) in [
        ("exit 3", "ended with exit status 3"),
        ("kill -KILL $$", "was killed by signal 9 (Killed)"),
    ] {
        let script = format!("perf-advisor run -o advice.md -- sh -c './app compute 0.2; {last}'");
        bench.fails(
            &script,
            &format!("sh {ending} help: perf.data.failed holds"),
        );
        let advice = bench.text("advice.md");
        assert!(
            advice.contains("compute") && advice.contains(ending),
            "{advice}"
        );
        assert_eq!(bench.text("perf.data"), "PERFILE2 earlier\n");
    }
    bench.succeeds(
        "perf-advisor record -o whole.data -- ./app compute 0.4
        perf-advisor advise perf.data.failed --baseline whole.data -o review.md",
    );
    bench.fails(
        "perf-advisor advise whole.data --baseline perf.data.failed --fail-on high",
        "`--fail-on` cannot be checked",
    );
    let review = bench.text("review.md");
    assert!(
        review.contains("the program failed or was stopped"),
        "{review}"
    );
    bench.succeeds("perf-advisor record -o perf.data -- true");
    assert_eq!(bench.text("perf.data.old"), "PERFILE2 earlier\n");
}

#[test]
fn loops_that_were_swapped_since_the_build_are_not_swapped_back() {
    let bench = Bench::new();
    bench.succeeds(
        r#"mkdir -p .perf-advisor/rules; echo "
            { id: nest, title: Nest, select: loops where innermost and own, severity: high, locate: [rows],
              seen: 'Inside goes[[ {{ hottest.swap_counter }}]].', advice: Swap. }" > .perf-advisor/rules/nest.yaml
        echo 'double a[2000][2000];
            int main() {
              for (int k = 0; k < 20; k++)
                for (int j = 0; j < 2000; j++)
                  for (int i = 0; i < 2000; i++)
                    a[i][j] += k;
            }' > nest.c
        cc -g -O1 nest.c -o nest; perf-advisor run -o before.md -- ./nest
        sed -i '4s/j/i/g; 5s/\bi\b/j/g' nest.c; touch -d '1 minute' nest.c
        perf-advisor advise perf.data -o after.md"#,
    );
    assert!(bench.text("before.md").contains("Inside goes `j`."));
    assert!(bench.text("after.md").contains("Inside goes."));

    bench.succeeds(
        r"sed -i '4s/i/j/g; 4s/jnt/int/; 5s/j/i/g; 6s/k/a[i + 1][j - 1]/; s/j = 0/j = 1/; 1s/2000/2001/' nest.c
        sed -i s/swap_counter/swap_safety/ .perf-advisor/rules/nest.yaml
        cc -g -O1 nest.c -o nest; perf-advisor record -- ./nest; touch -d '1 minute' nest.c
        perf-advisor advise perf.data -o tied.md",
    );
    assert!(bench.text("tied.md").contains("Inside goes `unsafe`."));
}

#[test]
fn mistakes_are_named_before_anything_runs() {
    let bench = Bench::new();
    bench.succeeds("echo precious > notes; install -m 711 app secret; install -m 4755 app other");
    for (command, message) in [
        ("run -- 'sleep 1'", "cannot run sleep 1: no such program"),
        ("run -- app", "cannot run app: not found in PATH"),
        ("run -- ./notes", "not an executable file"),
        ("run -- ./secret compute 0", "you may not read it"),
        ("run -- ./other compute 0", "it runs as another user"),
        (
            "record -o notes -- ./app compute 0",
            "it is not a perf recording",
        ),
        (
            "record -o app -- ./app compute 0",
            "a file of the profiled command",
        ),
        ("record -o absent/a.data -- ./app compute 0", "cannot write"),
    ] {
        bench.fails(&format!("{AS_NOBODY} perf-advisor {command}"), message);
    }
    let in_container = "./app filtered bin/perf-advisor run -- ./app compute 0";
    bench.fails(
        in_container,
        "a seccomp filter, such as a container's, forbids",
    );
    assert_eq!(bench.succeeds("ls -A"), "app\nbin\nnotes\nother\nsecret\n");
}

#[test]
fn for_any_user_the_stacks_lead_from_the_library_to_the_calling_line() {
    let bench = Bench::new();
    build_churn(bench.0.path());
    for user in USERS {
        let launcher =
            "mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo -n 2";
        bench.succeeds(&format!(
            "rm -f perf.data; HOME=$PWD {user} perf-advisor run -- {launcher} ./churn"
        ));
        let profile = bench.profile("perf.data");
        let run = &profile.runs[0];
        assert_eq!(run.context.program.as_deref(), Some("churn"));
        assert_eq!(run.context.has_kernel_samples, Some(user.is_empty()));
        let is_from_copy = |path: &&CallPath| {
            let frame = path
                .frames
                .first()
                .map(|&frame| &run.frames[frame as usize]);
            let line = frame.and_then(|frame| frame.line.as_ref());
            line.is_some_and(|line| line.to_string() == "churn.c:10") && !path.is_inferred
        };
        let paths = run.nodes.iter().flat_map(|node| &node.callers);
        let share: f64 = paths.filter(is_from_copy).map(|path| path.share).sum();
        assert!(share > 70.0, "{share}");
    }
}
