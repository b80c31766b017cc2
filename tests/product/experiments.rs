//! The experiments that rules declare. The system tests run them.

use serde_json::{Value, json};

use crate::project::{Project, assert_says, findings, in_repository};

fn with_experiment(experiment: &str) -> Project {
    let rule = format!(
        "id: tune\ntitle: Tune it\nwhen: 'true'\nadvice:\n  - text: Try this.\n    experiment: {experiment}\n"
    );
    Project::new().with(".perf-advisor/rules/tune.yaml", rule)
}

fn report() -> String {
    in_repository("fixtures/maqao/tide")
}

fn declared(experiment: &str) -> Value {
    let advice = with_experiment(experiment).advice(&[&report()]);
    let finding = findings(&advice).iter().find(|it| it["rule"] == "tune");
    finding.unwrap()["advice"][0]["experiment"].clone()
}

#[test]
fn a_step_gives_its_variables_and_the_flags_that_the_build_lacks() {
    assert_eq!(
        declared("{ env: { BLOCK: 64, FAST: true, TILES: '{{ 2 * 3 }},x' }, flags: lto }"),
        json!({ "env": { "BLOCK": "64", "FAST": "true", "TILES": "6,x" }, "flags": ["-flto"] })
    );
}

#[test]
fn an_experiment_with_an_unknown_value_or_nothing_to_add_is_left_out() {
    assert_eq!(declared("{ env: { A: '{{ 1 / 0 }}' } }"), Value::Null);
    assert_eq!(declared("{ when: 1 > 2, env: { A: 1 } }"), Value::Null);
    assert_eq!(declared("{ flags: [optimize] }"), Value::Null);
}

#[test]
fn a_mistake_in_an_experiment_is_named() {
    for (experiment, message) in [
        ("{}", "this experiment changes nothing"),
        ("{ run: make }", "unknown key `run`"),
        ("{ flags: [nativ] }", "did you mean `native`?"),
        ("{ env: { 'A B': 1 } }", "not a variable's name"),
        ("{ env: { LD_PRELOAD: a.so } }", "cannot set `LD_PRELOAD`"),
        ("{ env: { BASH_ENV: a.sh } }", "cannot set `BASH_ENV`"),
    ] {
        let refusal = with_experiment(experiment).refusal(&["advise", &report()]);
        assert_says(&refusal, message);
    }
}
