//! The scripts of the GitHub action, with stand-ins for the services that they call.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::links::git;
use crate::recipes::{checkout, install, shell, slower_branch, yaml};
use crate::review::{in_repository, read_json};
use crate::workload::output;

const ACTION: &str = ".github/actions/advise";

/// Keeps the comments of pull request 7 in comments.json.
const GH: &str = r#"#!/usr/bin/env bash
set -eu
[ -z "${IS_FORK:-}" ] || [[ $* != *--method* ]] || exit 1
change() { jq --rawfile body "${2#body=@}" "$1" comments.json > changed.json && mv changed.json comments.json; }
case "$*" in
  "api --paginate repos/lab/ocean/issues/7/comments --jq "*) jq -r "$5" comments.json ;;
  "api --silent --method POST repos/lab/ocean/issues/7/comments --field body=@"*)
    change '. + [{id: (length + 1), user: {login: "github-actions[bot]"}, body: $body}]' "$7" ;;
  "api --silent --method PATCH repos/lab/ocean/issues/comments/"*" --field body=@"*)
    change "map(select(.id == ${5##*/}).body = \$body)" "$7" ;;
  *) echo "unexpected: gh $*" >&2; exit 2 ;;
esac
"#;

/// Serves the files of release v1.2.3 from the folder `release`.
const CURL: &str = r#"#!/usr/bin/env bash
url=${*: -1}
cp "$HOME/release/${url#server/lab/advisor/releases/download/v1.2.3/}" "${*: -2:1}"
"#;

/// Gives the exit status and the log.
fn act(top: &Path, inputs: Value, is_fork: bool) -> (Option<i32>, String) {
    finish(step(top, "advise", inputs).envs(is_fork.then_some(("IS_FORK", "1"))))
}

/// A step of the action, with the variables that action.yml gives it.
fn step(top: &Path, id: &str, inputs: Value) -> Command {
    let action = yaml(&format!("{ACTION}/action.yml"));
    let mut steps = action["runs"]["steps"].as_array().unwrap().iter();
    let step = steps.find(|step| step["id"] == id).unwrap();
    let mut shell = shell(top, step["run"].as_str().unwrap());
    for (variable, expression) in step["env"].as_object().unwrap() {
        let value = match expression
            .as_str()
            .unwrap()
            .trim_matches(['$', '{', '}', ' '])
            .strip_prefix("inputs.")
        {
            Some(input) => inputs
                .get(input)
                .unwrap_or(&action["inputs"][input]["default"])
                .as_str()
                .unwrap(),
            None => "7",
        };
        // Of a default that names the event, nothing is known here.
        shell.env(variable, if value.starts_with("${{") { "" } else { value });
    }
    shell
        .env("GITHUB_ACTION_PATH", in_repository(ACTION))
        .env("RUNNER_TEMP", top);
    shell.envs([
        ("GITHUB_STEP_SUMMARY", "summary.md"),
        ("GITHUB_OUTPUT", "outputs"),
        ("GITHUB_REPOSITORY", "lab/ocean"),
    ]);
    shell
}

fn finish(step: &mut Command) -> (Option<i32>, String) {
    let output = step.output().unwrap();
    (
        output.status.code(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[test]
fn the_action_publishes_before_it_fails_and_keeps_one_comment() {
    let (repository, link) = checkout();
    let top = repository.path();
    install(top, "gh", GH);
    let quoted =
        json!({ "id": 1, "user": { "login": "reviewer" }, "body": "> <!-- perf-advisor -->" });
    fs::write(top.join("comments.json"), json!([quoted]).to_string()).unwrap();
    let comments = || {
        read_json(top.join("comments.json"))
            .as_array()
            .unwrap()
            .clone()
    };
    let commenting = |baseline| json!({ "report": "new.txt", "baseline": baseline, "fail-on": "high", "comment": "true" });

    let (status, log) = act(
        top,
        json!({ "report": "new.txt", "arguments": "--source-root\n.\n" }),
        false,
    );
    assert!(
        status == Some(0) && log.contains("::error file=forces.cpp,line=4,"),
        "{log}"
    );
    assert!(
        fs::read_to_string(top.join("summary.md"))
            .unwrap()
            .contains(&link)
    );
    let outputs = fs::read_to_string(top.join("outputs")).unwrap();
    assert_eq!(
        outputs
            .lines()
            .filter(|line| Path::new(line.split_once('=').unwrap().1).is_file())
            .count(),
        3
    );
    assert_eq!(
        act(top, commenting("new.txt"), false),
        (Some(0), "perf-advisor: Verdict: findings.\n".into())
    );
    assert_eq!(
        comments().len(),
        1,
        "no comment unless asked, and none about nothing"
    );

    let (status, log) = act(top, commenting("old.txt"), true);
    assert!(
        status == Some(1) && log.contains("Could not comment"),
        "{log}"
    );
    let (status, log) = act(top, commenting("absent.json"), false);
    assert!(
        status == Some(2) && log.contains("baseline does not exist"),
        "{log}"
    );
    let mut first_push = step(top, "advise", commenting("absent.json"));
    assert_eq!(finish(first_push.env("INPUT_PULL_REQUEST", "")).0, Some(0));
    for (baseline, status, says) in [("old.txt", 1, &*link), ("new.txt", 0, "no change")] {
        let (outcome, log) = act(top, commenting(baseline), false);
        assert_eq!(outcome, Some(status), "{log}");
        let comments = comments();
        assert!(
            comments.len() == 2
                && comments[0] == quoted
                && comments[1]["body"].as_str().unwrap().contains(says),
            "{comments:#?}"
        );
    }
    act(
        top,
        json!({ "report": "new.txt", "comment": "true", "comment-id": "arm" }),
        false,
    );
    assert_eq!(comments().len(), 3);
    let unusable = json!({ "report": "unnamed.txt", "fail-on": "high", "comment": "true" });
    assert_eq!(act(top, unusable, false).0, Some(2));
    let comment = &comments()[1]["body"];
    assert!(comment.as_str().unwrap().contains("unusable"), "{comment}");
    assert_eq!(
        act(top, json!({ "report": "forces.cpp" }), false).0,
        Some(2)
    );
}

#[test]
fn the_action_compares_a_shallow_checkout_with_its_merge_base() {
    let (origin, scratch) = (slower_branch(), TempDir::new().unwrap());
    let url = format!("file://{}", origin.path().display());
    git(scratch.path(), &["clone", "--depth=1", &url, "checkout"]);
    let top = &scratch.path().join("checkout");
    let tip = git(origin.path(), &["rev-parse", "main"]);
    let run = |base: &str| {
        let inputs =
            json!({ "build": "make", "run": "./app > out.txt", "base": base, "fail-on": "high" });
        finish(step(top, "advise", inputs).env("RUNNER_TEMP", scratch.path()))
    };
    let (status, log) = run(&tip);
    assert!(
        status == Some(1) && log.contains("::error file=app.c,line=3,"),
        "{log}"
    );
    let summary = fs::read_to_string(top.join("summary.md")).unwrap();
    assert!(summary.contains("pairs of runs"), "{summary}");

    let (status, log) = run("");
    assert!(status == Some(0) && log.contains("Verdict"), "{log}");
    let (status, log) = run("absent");
    assert!(status == Some(2) && log.contains("branched off"), "{log}");
    assert_eq!(act(top, json!({}), false).0, Some(2));

    // The build stops at its first failure, and sees neither the token nor a variable that it may take for its own.
    let build = "[[ $(env) == *hush''hush* || -v BUILD ]] || echo 'all clean' > \"$RUNNER_TEMP/seen\"\nfalse\nmake";
    for base in [&*tip, ""] {
        let inputs = json!({ "build": build, "run": "./app", "base": base, "token": "hushhush" });
        let (status, log) = finish(step(top, "advise", inputs).env("RUNNER_TEMP", scratch.path()));
        assert!(status == Some(2) && log.contains("build"), "{log}");
        fs::remove_file(scratch.path().join("seen")).expect(&log);
    }
}

#[test]
fn the_action_installs_a_release_that_fits_its_checksum_and_else_asks_for_a_build() {
    let scratch = TempDir::new().unwrap();
    let top = scratch.path();
    install(top, "curl", CURL);
    let publish = "mkdir release; cd release; echo 'echo released' > perf-advisor-$(uname -m)-linux; sha256sum perf* > SHA256SUMS";
    output(&mut shell(top, publish)).unwrap();
    let installed = top.join("perf-advisor/bin/perf-advisor");
    let run = |reference: &str, version: &str| {
        let mut step = step(top, "install", json!({ "version": version }));
        step.env("PATH", "/usr/bin:/bin")
            .env("GITHUB_OUTPUT", top.join("outputs"))
            .envs([
                ("ACTION_REF", reference),
                ("ACTION_REPOSITORY", "lab/advisor"),
                ("GITHUB_SERVER_URL", "server"),
                ("GITHUB_PATH", "path"),
            ]);
        let (status, log) = finish(&mut step);
        let asks_for_build = fs::remove_file(top.join("outputs")).is_ok();
        println!("{log}");
        (status, fs::remove_file(&installed).is_ok(), asks_for_build)
    };
    assert_eq!(run("v1.2.3", ""), (Some(0), true, false));
    assert_eq!(run("main", "v1.2.3"), (Some(0), true, false));
    assert_eq!(run("main", ""), (Some(0), false, true));
    assert_eq!(run("v9", ""), (Some(0), false, true));
    assert_eq!(run("main", "v9"), (Some(1), false, false));
    output(&mut shell(
        top,
        "for file in release/perf*; do echo more >> $file; done",
    ))
    .unwrap();
    assert_eq!(run("v1.2.3", ""), (Some(1), false, false));
}
