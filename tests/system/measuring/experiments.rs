//! `try`.

use std::fs;

use serde_json::Value;

use super::Desk;
use crate::project::assert_says;

/// Its only rule has a step for each experiment.
fn desk(experiments: &[&str]) -> Desk {
    let desk = Desk::new();
    let built_in = desk.succeeds("perf-advisor rules list --format json");
    let built_in: Vec<Value> = serde_json::from_str(&built_in).unwrap();
    let off = built_in
        .iter()
        .map(|rule| format!("  {}: {{ enabled: false }}\n", rule["id"]));
    let step = |(at, it)| format!("  - {{ text: Step {at}., experiment: {{ {it} }} }}\n");
    let steps: String = experiments.iter().enumerate().map(step).collect();
    let rule = format!(
        "id: tune\ntitle: Tune it\nselect: functions where name == 'mix'\nadvice:\n{steps}"
    );
    let project = desk.0.with(
        "work/perf-advisor.yaml",
        format!("rules:\n{}", String::from_iter(off)),
    );
    Desk(project.with("work/.perf-advisor/rules/tune.yaml", rule))
}

/// The given keys of each experiment.
fn results(advice: &Value, keys: &[&str]) -> Vec<String> {
    let line =
        |it: &Value| Vec::from_iter(keys.iter().filter_map(|key| it[key].as_str())).join(" | ");
    advice["experiments"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

#[test]
fn a_gain_leads_the_page_and_each_failure_says_why() {
    let desk = desk(&[
        "env: { CRASH: 1 }",
        "env: { HANG: 1 }",
        "flags: lto",
        "env: { OWN: 2 }",
        "env: { QUICK: 1 }",
    ]);
    let advice =
        desk.advice("perf-advisor try --format json --also markdown=../page.md -- env OWN=1 ./app");
    let results = results(&advice, &["change", "result", "output", "note"]);
    let expected = [
        "CRASH=1 | failed | unchecked | The program was killed by signal 6",
        "HANG=1 | failed | unchecked | The program did not finish within",
        "-flto | failed | unchecked | Flags need `--build`.",
        "OWN=2 | failed | unchecked | The command sets `OWN` itself.",
        "QUICK=1 | faster | same",
    ];
    assert_eq!(results.len(), expected.len());
    results
        .iter()
        .zip(expected)
        .for_each(|(result, start)| assert_says(result, start));
    assert_eq!(advice["findings"][0]["advice"][0]["text"], "Step 4.");
    let page = desk.0.read("page.md");
    assert_says(
        page.lines().nth(2).unwrap(),
        "same output:** `export QUICK=1`",
    );
    assert_says(
        page.lines().nth(4).unwrap(),
        "files that it writes were not compared",
    );
}

#[test]
fn flags_reach_a_copy_that_make_or_cmake_builds() {
    let lists =
        "cmake_minimum_required(VERSION 3.10)\nproject(app C)\nadd_executable(app main.c mix.c)\n";
    for (prepare, build, program) in [
        (
            "sed -i \"s|-o \\$@|-o $PWD/app|\" Makefile",
            "make",
            "$PWD/app",
        ),
        (
            "cmake -B out -DCMAKE_BUILD_TYPE=RelWithDebInfo; make -C out",
            "cmake --build out",
            "out/app",
        ),
    ] {
        let desk = desk(&["flags: fast-math"]);
        fs::write(desk.0.path("work/CMakeLists.txt"), lists).unwrap();
        desk.succeeds(prepare);
        let advice = desk.advice(&format!(
            "perf-advisor try --build '{build}' --format json --also text=../page.txt -- {program}"
        ));
        assert_eq!(
            results(&advice, &["change", "result", "output", "note"]),
            ["-ffast-math | faster | differs"]
        );
        assert_eq!(advice["findings"][0]["locations"][0]["path"], "mix.c");
        assert!(!desk.0.path("work/result.dat").exists());
        let page = desk.0.read("page.txt");
        assert!(page.starts_with("Other output, but "), "{page}");
        assert_says(&page, "- answer 42 + answer 41");
    }
}

#[test]
fn flags_that_do_not_arrive_are_a_failure() {
    let desk = desk(&["flags: fast-math"]);
    let hidden = "ln -s /usr/bin/gcc ../hidden";
    desk.succeeds(&format!("{hidden}; cp main.c ../main.c; printf '#ifdef __FAST_MATH__\\n#error\\n#endif' > ../picky.c"));
    let outside = desk.0.path("").display().to_string();
    for (build, note) in [
        (format!("make CC={outside}hidden"), "called no compiler"),
        (
            format!("{outside}hidden -O2 -g -c mix.c; make"),
            "no sign of the flags in `mix`",
        ),
        (
            format!("cc -c {outside}picky.c && make"),
            "The build ended with exit status 1.",
        ),
    ] {
        let advice = desk.advice(&format!(
            "perf-advisor try --build '{build}' --format json -- ./app"
        ));
        let result = &results(&advice, &["result", "note"])[0];
        assert!(
            result.starts_with("failed") && result.contains(note),
            "{result}"
        );
    }
}

#[test]
fn a_project_that_does_not_build_or_run_is_an_error() {
    let desk = desk(&["env: { QUICK: 1 }"]);
    let failing = "perf-advisor try --build 'echo no luck; exit 3' -- ./app";
    desk.refuses(failing, &["the build ended with exit status 3", "no luck"]);
    desk.refuses(
        "perf-advisor try --build true -- ./app",
        &["did not make ./app"],
    );
    desk.refuses(
        "CRASH=1 perf-advisor try -- ./app",
        &["app was killed by signal 6"],
    );
    desk.refuses(
        "perf-advisor try --time-limit 0 -- ./app",
        &["a number of seconds"],
    );
}

#[test]
fn after_a_signal_it_reports_what_it_has() {
    let desk = desk(&["env: { QUICK: 1 }", "env: { MARK: ../mark }"]);
    let outcome = desk.interrupts("perf-advisor try --format json -- ./app", "INT");
    assert_eq!(outcome.status, Some(2));
    assert_says(&outcome.stderr, "will run many times");
    let advice = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(results(&advice, &["change"]), ["QUICK=1", "MARK=../mark"]);
    assert!(advice["experiments"][0]["speedup"].is_number());

    let recording =
        "perf-advisor try --format json -- sh -c './app; touch ../mark; exec sleep 100'";
    let outcome = desk.interrupts(recording, "TERM");
    let advice = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(results(&advice, &["result"]), ["undecided"; 2]);
}
