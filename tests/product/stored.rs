//! What users stored with earlier releases opens whole and means the same. See `fixtures/stored/README.md`.

use serde_json::{Value, json};

use crate::project::{Project, assert_says, finding, pasted, rules_of};

fn stored(folder: &str) -> Project {
    Project::new().with_copy_of(&format!("fixtures/stored/v0.1/{folder}"))
}

/// The output of `advise` in the stored project, whose `fail_on` is met.
fn failing(project: &Project, arguments: &[&str]) -> String {
    let outcome = project.run(&[&["advise"], arguments].concat());
    assert_eq!(outcome.status, Some(1), "{}", outcome.stderr);
    outcome.stdout
}

fn failing_advice(project: &Project, arguments: &[&str]) -> Value {
    serde_json::from_str(&failing(project, &[arguments, &["--format=json"]].concat())).unwrap()
}

/// Objects may have gained keys, and nothing else may differ.
#[track_caller]
fn assert_extends(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (key, then) in then {
                let now = now.get(key);
                let path = format!("{path}.{key}");
                assert_extends(now.unwrap_or_else(|| panic!("no {path}")), then, &path);
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (now, then) in now.iter().zip(then) {
                assert_extends(now, then, &format!("{path}[]"));
            }
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn rules_pass_their_own_tests() {
    assert_says(&stored("project").output(&["rules", "test"]), " 0 failed");
}

#[test]
fn every_field_loads_and_every_shared_name_keeps_its_value() {
    assert_says(
        &stored("").output(&["rules", "test", "vocabulary"]),
        " 0 failed",
    );
}

#[test]
fn settings_can_name_every_rule_and_threshold() {
    let list = stored("").output(&["rules", "list", "--config", "thresholds.yaml"]);
    assert_says(&list, "min_moving_share: 25 (thresholds.yaml)");
}

#[test]
fn a_projects_own_rules_give_the_findings_that_they_gave() {
    let project = stored("project");
    let now = failing_advice(&project, &["report.txt"]);
    let then: Value = serde_json::from_str(&project.read("baseline.json")).unwrap();
    for rule in ["checked-loop", "pack-transforms", "own-code"] {
        assert_extends(finding(&now, rule), finding(&then, rule), rule);
    }
    for key in ["schema_version", "accepted", "resolved", "comparison"] {
        assert_extends(&now[key], &then[key], key);
    }
    assert_eq!(rules_of(&now)[0], "checked-loop");
    assert!(!rules_of(&now).contains(&"slow-transforms"));
    let need = json!({"rule": "unstable-runs", "needs": "repeated runs. Use our `repeat.sh`."});
    let unchecked = now["not_checked"].as_array().unwrap();
    let replaced = unchecked.iter().find(|entry| entry["rule"] == need["rule"]);
    assert_extends(replaced.unwrap(), &need, "not_checked");

    let [mut now, mut then] = [now, then].map(|mut advice| advice["runs"][0].take());
    // The built-in families' titles may change.
    for run in [&mut now, &mut then] {
        run["time"].as_array_mut().unwrap().truncate(4);
    }
    assert_extends(&now, &then, "runs[]");
}

#[test]
fn settings_adjust_the_built_in_rules() {
    let project = stored("project");
    let advice = failing_advice(&project, &["report.txt"]);
    let expected = json!({"severity": "medium", "share_percent": 11.0});
    let allocation = finding(&advice, "allocation-churn");
    assert_extends(allocation, &expected, "allocation-churn");
    assert_eq!(allocation["advice"][0]["text"], "Use our `Arena` class.");
    // Only the project's threshold lets it fire at 5.5%.
    let slower = failing_advice(&project, &["slower.txt"]);
    assert_eq!(finding(&slower, "allocation-churn")["share_percent"], 5.5);

    let list = project.output(&["rules", "list", "--format=json"]);
    let list: Vec<Value> = serde_json::from_str(&list).unwrap();
    let disabled = list.iter().find(|rule| rule["id"] == "short-run").unwrap();
    assert_eq!(disabled["enabled"], false);
}

#[test]
fn a_baseline_is_compared_within_the_projects_noise() {
    let project = stored("project");
    for (report, verdict) in [("report.txt", "unchanged"), ("noisy.txt", "undecided")] {
        let advice = project.advice(&[report, "--baseline=baseline.json"]);
        assert_eq!(finding(&advice, "checked-loop")["status"], "unchanged");
        assert_eq!(advice["comparison"]["verdict"], verdict);
    }
    let advice = failing_advice(&project, &["slower.txt", "--baseline=baseline.json"]);
    let worse = json!({"status": "worse", "baseline": {"seconds": 10.0, "share_percent": 50.0}});
    assert_extends(finding(&advice, "checked-loop"), &worse, "checked-loop");
    assert_eq!(advice["comparison"]["time_change_percent"], 100.0);
}

#[test]
fn a_template_extends_every_block_of_both_pages() {
    let project = stored("project");
    let page = failing(&project, &["report.txt"]);
    let review = failing(&project, &["slower.txt", "--baseline=baseline.json"]);
    for page in [&page, &review] {
        assert!(page.starts_with("# Solver report\n"), "{page}");
        for block in "verdict run summary time findings resolved checks notes".split(' ') {
            assert_says(page, &format!("(our {block})"));
        }
        assert_says(page, "A solver loop checks every index");
        assert_says(page, "(code/src/solver.c#L4)");
        assert_says(page, "1 accepted. Ask the solver team.");
    }
    assert!(review.ends_with("<!-- perf-advisor solver -->\n"));
}

#[test]
fn a_whole_template_has_every_variable_filter_component_and_include() {
    let (project, template) = (stored("project"), "--template=templates/whole.md");
    let page = failing(&project, &["report.txt", template]);
    for part in [
        "Version 1; 1 run; 10.0 s; 1 thread; maqao. Run: 10 keys. Lists: 13. Counts: true.",
        "Time: `relax` \"relax\" false 50.0% ██████████ 5.00 s",
        "Time: FFTW planning \"FFTW planning\" true 15.0% ███ 1.50 s",
        "Needs repeated runs. Use our `repeat.sh`.",
        "Finding: A solver loop checks every index; high; medium; `relax`; 25.0%; 1.33x; relax.",
        "Cost: 50.0%, 10.0 s; –; 10.0 s (50.0%).",
        "Place: [`solver.c:4`](code/src/solver.c#L4); [`solver.c:4`](code/src/solver.c#L4); relax; measured; true.",
        "Column: Self share 50.0%.",
        "Step: Drop the check in `solver.c:3-6`. *Results can change: only for an index out of range.*",
        "```c check(i, n); ``` ```c 4 check(i, n); ```",
        "Each check is a branch.",
        "Each line must survive a crash.",
    ] {
        assert_says(&page, part);
    }
    assert_says(
        &failing(
            &project,
            &["slower.txt", template, "--baseline=baseline.json"],
        ),
        "Against 10.0 s: worse, +100.0%, +10.0 s, 0 differences",
    );
}

#[test]
fn a_recording_gives_its_functions_and_lines_and_matches_its_advice() {
    let project = stored("recording");
    let read = project.output(&["inspect", "perf.data", "--format=json"]);
    let expected = json!({"runs": [{
        "functions": [{"name": "scramble.constprop.0"}, {"name": "shuffle.constprop.0"}],
        "loops": [{"start_line": 6, "end_line": 7}, {"start_line": 13, "end_line": 14}],
    }]});
    assert_extends(&serde_json::from_str(&read).unwrap(), &expected, "inspect");

    let advice = project.advice(&["perf.data", "--baseline=advice.json"]);
    let run = &advice["runs"][0];
    let expected = json!({"program": "app", "samples": 151, "threads": 1, "time": [
        {"name": "scramble", "share_percent": 74.8344},
        {"name": "shuffle", "share_percent": 25.1656},
    ]});
    assert_extends(run, &expected, "runs[]");
    assert!((run["wall_seconds"].as_f64().unwrap() - 0.16).abs() < 0.015);
    assert_eq!(advice["comparison"]["baseline"]["samples"], 151);
    assert!(advice["comparison"]["time_change_percent"].is_null());
    assert_says(&project.output(&["advise", "perf.data"]), "(app.c#L6-L7)");
}

#[test]
fn settings_can_use_every_let_name() {
    let list = stored("").output(&["rules", "list", "--config", "let-names.yaml"]);
    assert_says(&list, "severity (let-names.yaml)");
}

#[test]
fn a_let_name_that_was_never_unknown_is_not_unknown_to_settings() {
    let settings = "
rules:
  loop-not-vectorized:
    advice: [{ when: has_branches and not blames_bounds and not has_lost_simd, text: Ours. }]";
    // It has no count of paths, no remarks and no source.
    let report = "Loop id;Source Location;Source Function;Level;Exclusive Coverage (%);Vectorization Ratio (%)\n7;app - a.c:3-5;f;Innermost;90;0\n";
    let project = Project::new()
        .with("perf-advisor.yaml", settings)
        .with("loops.csv", report);
    let advice = project.advice(&["loops.csv"]);
    let first = &finding(&advice, "loop-not-vectorized")["advice"][0];
    assert_eq!(first["text"], "Ours.");
}

#[test]
fn an_unchanged_copy_of_a_built_in_rule_is_passed_over() {
    let list = ["rules", "list"];
    let with_copy = stored("").output(&["rules", "list", "--rules=copied"]);
    assert_eq!(with_copy, stored("").output(&list));
}

/// A rule with tests that fires on any time in `select`.
fn rule(id: &str, select: &str, more: &str) -> (String, String) {
    let text = format!(
        "id: {id}\ntitle: Ours\nselect: {select}\nadvice: Ask us.\n{more}\ntests:\n\
        - {{ fires: any, rows: [{{ name: GOMP_barrier, share: 9 }}] }}\n\
        - {{ silent: none, rows: [{{ name: solve, share: 9 }}] }}\n"
    );
    (format!(".perf-advisor/rules/{id}.yaml"), text)
}

#[test]
fn a_rule_keeps_an_id_that_a_newer_rule_or_area_has() {
    // `unoptimized-build` explains our `random-numbers`, and `serial-section` our area `scaling`.
    let ids = ["random-numbers", "scaling", "tuned-libraries"];
    let rules = ids.map(|id| rule(id, "omp_wait + (functions where name matches 'Solver')", ""));
    let project = rules.iter().fold(Project::new(), |project, (path, text)| {
        project.with(path, text)
    });
    let advice = project.advice(&[&pasted("kripke")]);
    for id in ids {
        assert_eq!(finding(&advice, id)["title"], "Ours");
        assert_eq!(
            finding(&advice, id)["share_percent"],
            finding(&advice, ids[0])["share_percent"]
        );
    }
    assert_eq!(
        finding(&advice, "serial-section")["explains"],
        json!(["omp-barrier-wait"])
    );
    assert!(
        !project
            .output(&["rules", "explain", "unoptimized-build"])
            .contains("random-numbers")
    );
    assert_says(&project.output(&["rules", "test"]), " 0 failed");

    let again = project.with("pack/again.yaml", &rules[0].1);
    assert_says(
        &again.refusal(&["rules", "list", "--rules=pack"]),
        "is taken",
    );
}

#[test]
fn a_rule_that_explains_a_rule_named_like_an_area_explains_only_that() {
    let (path, symptom) = rule("scaling", "omp_wait", "");
    let (other_path, cause) = rule("cause", "omp_wait", "explains: [scaling]");
    let project = Project::new().with(&path, symptom).with(&other_path, cause);
    let project = project.with(
        "perf-advisor.yaml",
        "rules: { serial-section: { enabled: false } }",
    );
    let advice = project.advice(&[&pasted("kripke")]);
    assert_eq!(finding(&advice, "cause")["explains"], json!(["scaling"]));
    assert!(rules_of(&advice).contains(&"omp-barrier-wait"));
}

#[test]
fn a_family_keeps_an_id_that_a_newer_family_has() {
    let (path, text) = rule("timers", "family('clock')", "");
    let shares = |more: &str| {
        let project = Project::new()
            .with(&path, &text)
            .with(
                "perf-advisor.yaml",
                format!("families: {{ clock: {{ names: [tick]{more} }} }}"),
            )
            .with(
                "stacks.txt",
                "main;tick 600\nmain;__vdso_clock_gettime 400\n",
            );
        let advice = project.advice(&["stacks.txt"]);
        ["timers", "clock-calls"].map(|id| finding(&advice, id)["share_percent"].as_f64().unwrap())
    };
    assert_eq!(shares(""), [60.0, 40.0]);
    assert_eq!(shares(", extend: true"), [100.0, 100.0]);

    let misspelt = Project::new().with("perf-advisor.yaml", "families: { clok: { extend: true } }");
    assert_says(
        &misspelt.refusal(&["rules", "list"]),
        "did you mean `clock`?",
    );
}

#[test]
fn a_baseline_whose_threads_slept_shows_no_change_against_the_same_run() {
    let mut script = String::new();
    for (tick, thread) in (0..1000).flat_map(|tick| (0..4).map(move |thread| (tick, thread))) {
        let code = match (tick, thread) {
            (400.., _) => "step._omp_fn.0 (/opt/app)",
            (_, 0) => "malloc (/usr/lib/libc.so.6)",
            _ => continue,
        };
        let (tid, time) = (70 + thread, f64::from(tick) / 100.0);
        script += &format!("app 70/{tid} {time:.6}: 10000000 cpu-clock: 401000 {code}\n");
    }
    let baseline = crate::project::in_repository("fixtures/stored/v0.1/sleeping-threads.json");
    let project = Project::new().with("script.txt", script);
    let advice = project.advice(&["script.txt", "--baseline", &baseline]);
    let found = crate::project::findings(&advice);
    assert!(
        found
            .iter()
            .any(|finding| finding["rule"] == "allocation-churn")
    );
    assert!(
        found.iter().all(|finding| finding["status"] == "unchanged"),
        "{advice}"
    );
}
