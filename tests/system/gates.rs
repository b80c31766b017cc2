//! Holds the six rules of docs/gates.md against a program that keeps them, and one that breaks them.

use std::fs;

use serde_json::Value;

use crate::project::{Outcome, Project, assert_says, findings, in_repository};
use crate::transcript::blocks;

const RULES: [&str; 5] = [
    "halo-budget",
    "solver-logs",
    "axpy-vectorized",
    "physics-pow",
    "solve-slower",
];

/// Builds and records the program. The recording stays in perf.data.
fn record(project: &Project, flags: &str, json: &str) {
    let script = format!(
        "cc -O3 -g {flags} src/*.c src/physics/*.c vendor/*.c -lm -o app && perf-advisor run --format json -o {json} -- ./app"
    );
    let outcome = Outcome::of(project.command("sh").args(["-c", &script]));
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
}

fn points_at_vendor(advice: &Value) -> bool {
    advice["findings"].to_string().contains("vendor/")
}

fn project() -> Project {
    let mut project = Project::new()
        .with_copy_of("fixtures/gates")
        .with("empty.yaml", "");
    for (info, text) in blocks(&fs::read_to_string(in_repository("docs/gates.md")).unwrap()) {
        if let Some((_, path)) = info.split_once("file=") {
            project = project.with(path, text);
        }
    }
    project
}

#[test]
fn each_rule_passes_the_good_program_and_fails_the_faulty_one() {
    let project = project();
    record(&project, "", "good.json");
    let good = project.advice(&["perf.data", "--baseline=good.json", "--fail-on=high"]);
    let passed = good["passed"].as_array().unwrap();
    assert!(
        RULES.iter().all(|&rule| passed.contains(&rule.into())),
        "{good:#}"
    );
    assert!(!points_at_vendor(&good));
    assert!(points_at_vendor(
        &project.advice(&["perf.data", "--config=empty.yaml"])
    ));

    record(&project, "-DFAULTY", "faulty.json");
    let faulty = project.advice(&["perf.data", "--baseline=good.json"]);
    let files = ["main.c", "main.c", "axpy.c", "physics/eos.c", "main.c"];
    for (rule, file) in RULES.into_iter().zip(files) {
        let finding = findings(&faulty).iter().find(|it| it["rule"] == rule);
        let finding = finding.unwrap_or_else(|| panic!("{rule}: {faulty:#}"));
        assert_eq!(finding["status"], "new", "{finding:#}");
        assert_eq!(
            finding["locations"][0]["path"],
            format!("src/{file}"),
            "{finding:#}"
        );
    }
    let logs = findings(&faulty)
        .iter()
        .find(|it| it["rule"] == "solver-logs");
    assert_eq!(logs.unwrap()["locations"][0]["function"], "solve");
    let gate = project.run(&[
        "advise",
        "perf.data",
        "--baseline=good.json",
        "--fail-on=high",
    ]);
    assert_eq!(gate.status, Some(1));
}

#[test]
fn neither_a_new_name_nor_a_helper_elsewhere_escapes_a_rule() {
    let project = project();
    let main = project
        .read("src/main.c")
        .replace("log_line", "write_entry");
    let eos = project.read("src/physics/eos.c");
    let eos = eos.replace("<math.h>", "\"../cube.h\"");
    let helper =
        "#include <math.h>\nstatic inline double cube(double x, double n) { return pow(x, n); }\n";
    let project = project
        .with("src/main.c", main)
        .with("src/physics/eos.c", eos.replace("pow(", "cube("))
        .with("src/cube.h", helper);
    record(&project, "-DFAULTY", "faulty.json");
    let advice = project.advice(&["perf.data"]);
    let of = |rule: &str| findings(&advice).iter().find(|it| it["rule"] == rule);
    assert_says(
        &of("solver-logs").unwrap().to_string(),
        "No function of the program or of its sources matches `log_line`",
    );
    assert_eq!(
        of("physics-pow").unwrap()["locations"][0]["path"],
        "src/cube.h"
    );
}

#[test]
fn a_function_without_samples_keeps_its_budget_unless_it_is_gone() {
    let project = project();
    let main = project.read("src/main.c");
    let main = main.replace("    halo_exchange();", "    if (sum < 0) halo_exchange();");
    let project = project.with("src/main.c", main);
    record(&project, "", "idle.json");
    let is_passed = |project: &Project| {
        let advice = project.advice(&["perf.data"]);
        let passed = advice["passed"].as_array().unwrap();
        passed.contains(&"halo-budget".into())
    };
    assert!(is_passed(&project));
    let path = ".perf-advisor/rules/halo-budget.yaml";
    let rule = project.read(path);
    let project = project.with(path, rule.replace("halo_exchange", "halo_swap"));
    assert!(!is_passed(&project));
    assert!(!is_passed(
        &project.with(path, rule.replace(">= 10", ">= 10 or share < 1"))
    ));
}
