//! The action, the example jobs, and the formats and links that CI services read.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::links::git;
use crate::record::build_churn;
use crate::review::{command, in_repository, read_json, repository};
use crate::workload::output;

const ACTION: &str = ".github/actions/advise";
const SOURCE: &str = "void computeForces(Particles &p, const CellList &cells) {\n#pragma omp parallel for\n  \
    for (int i = 0; i < p.n; i++) {\n#pragma omp atomic\n    p.f[cells.other(i)] -= 1;\n  }\n}\n";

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

/// A repository with the atomics of `new.txt`, and `old.txt` from before they came. Gives the permalink to them.
fn checkout() -> (TempDir, String) {
    let repository = repository();
    let top = repository.path();
    let report = fs::read_to_string(in_repository("fixtures/pasted/particles.txt")).unwrap();
    let old = report.replace("__aarch64_cas8_relax", "integrate");
    for (name, text) in [
        ("forces.cpp", SOURCE),
        ("new.txt", &report),
        ("old.txt", &old),
        (
            "unnamed.txt",
            "app;main;[unknown] 900\napp;main;solve 100\n",
        ),
    ] {
        fs::write(top.join(name), text).unwrap();
    }
    git(top, &["add", "."]);
    git(top, &["commit", "-m", "Start"]);
    let link = format!(
        "](https://github.com/lab/ocean/blob/{}/forces.cpp#L4-L5)",
        git(top, &["rev-parse", "HEAD"])
    );
    (repository, link)
}

fn install(top: &Path, name: &str, script: &str) {
    fs::write(top.join(name), script).unwrap();
    fs::set_permissions(top.join(name), fs::Permissions::from_mode(0o755)).unwrap();
}

/// Runs a script that finds the stand-ins in `top` first.
fn shell(top: &Path, script: &str) -> Command {
    let mut shell = command(top, "bash");
    shell.args(["-e", "-c", &format!("PATH=$PWD:$PATH\n{script}")]);
    shell
}

fn yaml(path: &str) -> Value {
    serde_yaml::from_str(&fs::read_to_string(in_repository(path)).unwrap()).unwrap()
}

/// The action's step, with the variables that action.yml gives it. Gives the exit status and the log.
fn act(top: &Path, inputs: Value, is_fork: bool) -> (Option<i32>, String) {
    let action = yaml(&format!("{ACTION}/action.yml"));
    let step = &action["runs"]["steps"][1];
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
        shell.env(variable, value);
    }
    shell
        .env("GITHUB_ACTION_PATH", in_repository(ACTION))
        .env("RUNNER_TEMP", top);
    shell.envs([
        ("GITHUB_STEP_SUMMARY", "summary.md"),
        ("GITHUB_OUTPUT", "outputs"),
        ("GITHUB_REPOSITORY", "lab/ocean"),
    ]);
    let output = shell
        .envs(is_fork.then_some(("IS_FORK", "1")))
        .output()
        .unwrap();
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
    for (baseline, status, says) in [
        ("old.txt", 1, &*link),
        ("new.txt", 0, "no change"),
        ("absent.json", 0, "# Performance advice"),
    ] {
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
fn links_suit_the_place_where_the_page_is_shown() {
    let (repository, permalink) = checkout();
    let page = |script: &str| {
        output(&mut shell(
            repository.path(),
            &script.replace("ADVISE", "perf-advisor advise new.txt"),
        ))
        .unwrap()
    };
    let relative = "](forces.cpp#L4-L5)";
    for (script, link) in [
        ("ADVISE", relative),
        ("GITHUB_ACTIONS=true ADVISE", &permalink),
        ("GITHUB_ACTIONS=true ADVISE --links relative", relative),
        ("GITHUB_ACTIONS=true ADVISE -o a.md; cat a.md", relative),
        (
            "GITHUB_STEP_SUMMARY=$PWD/a.md ADVISE -o a.md; cat a.md",
            &permalink,
        ),
        ("ADVISE --format comment -o a.md; cat a.md", &permalink),
        (
            "echo '{ links: permalink, link_pattern: \"https://example.org/{path}:{start}\" }' > perf-advisor.yaml; ADVISE",
            "](https://example.org/forces.cpp:4)",
        ),
    ] {
        assert!(page(script).contains(link), "{script}: {}", page(script));
    }
    assert!(!page("echo >> forces.cpp; ADVISE --format comment").contains("]("));
}

#[test]
fn sarif_is_valid_and_has_what_github_requires() {
    let (repository, _) = checkout();
    let top = repository.path();
    let schema = std::env::var("SARIF_SCHEMA").expect(".ci/install names the schema");
    let pasted = |name: &str| {
        in_repository(&format!("fixtures/pasted/{name}.txt"))
            .display()
            .to_string()
    };
    let cases = [
        vec!["new.txt".into()],
        vec!["new.txt".into(), "--baseline=old.txt".into()],
        vec![
            pasted("clover-thread"),
            format!(
                "--source-root={}",
                in_repository("fixtures/sources").display()
            ),
        ],
        vec![pasted("kripke")],
        vec![pasted("clover-fortran")],
        vec!["unnamed.txt".into()],
    ];
    let (mut validator, mut results) = (Command::new("check-jsonschema"), 0);
    for (index, arguments) in cases.iter().enumerate() {
        let file = top.join(format!("{index}.json"));
        output(
            command(top, "perf-advisor")
                .args(["advise", "--format", "sarif", "-o"])
                .arg(&file)
                .args(arguments),
        )
        .unwrap();
        validator.arg(&file);
        let run = &read_json(file)["runs"][0];
        for result in run["results"].as_array().unwrap() {
            let rule =
                &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
            let place = &result["locations"][0]["physicalLocation"];
            assert_eq!(rule["id"], result["ruleId"]);
            let texts = [
                &rule["shortDescription"]["text"],
                &rule["fullDescription"]["text"],
                &rule["help"]["text"],
                &result["message"]["text"],
                &result["partialFingerprints"]["primaryLocationLineHash"],
                &place["artifactLocation"]["uri"],
            ];
            assert!(
                texts
                    .iter()
                    .all(|text| text.as_str().is_some_and(|text| !text.is_empty())),
                "{result:#}"
            );
            assert!(
                ["startLine", "startColumn", "endLine", "endColumn"]
                    .iter()
                    .all(|key| place["region"][key].is_u64())
            );
            results += 1;
        }
    }
    assert!(results >= 8);
    // One of the schema's own patterns is not valid in JavaScript's Unicode mode.
    let verdict = validator
        .args(["--regex-variant", "python", "--schemafile", &schema])
        .output()
        .unwrap();
    assert!(verdict.status.success(), "{verdict:?}");
}

#[test]
fn the_recipes_pass_their_linters() {
    let repository = repository();
    let top = repository.path();
    // As a local action, so that actionlint checks the inputs that the workflows give it.
    let script = "mkdir -p .github/workflows; cp -r \"$PROJECT/.github/actions\" .github/
        for file in \"$PROJECT\"/docs/recipes/github-*.yml; do
          sed -E 's|OWNER/perf-advisor/(.*)@main|./\\1|' \"$file\" > \".github/workflows/${file##*/}\"
        done
        actionlint; actionlint \"$PROJECT\"/docs/recipes/github-*.yml
        shellcheck .github/actions/*/*.sh \"$PROJECT\"/docs/recipes/*.sh
        check-jsonschema --builtin-schema github-actions .github/actions/*/action.yml
        check-jsonschema --builtin-schema gitlab-ci \"$PROJECT/docs/recipes/gitlab-ci.yml\"";
    let outcome = shell(top, script)
        .env("PROJECT", in_repository(""))
        .output()
        .unwrap();
    assert!(outcome.status.success(), "{outcome:?}");
}

#[test]
fn the_slurm_and_gitlab_jobs_write_their_advice() {
    let repository = repository();
    let top = repository.path();
    fs::rename(top.join(build_churn(top)), top.join("app")).unwrap();
    fs::write(top.join("Makefile"), "all:\n").unwrap();
    git(top, &["add", "app", "Makefile"]);
    git(top, &["commit", "-m", "Start"]);
    let report = in_repository("fixtures/maqao/tide");
    install(
        top,
        "maqao",
        &format!("#!/bin/sh\ncp -r '{}' \"${{3#-xp=}}\"\n", report.display()),
    );
    install(top, "srun", "#!/bin/sh\nshift; exec \"$@\"\n");
    let slurm = format!(
        "'{}' ./app",
        in_repository("docs/recipes/slurm.sh").display()
    );
    for (job, variables, says) in [
        (1, "", "# Performance advice"),
        (2, "BASELINE=advice-1.json", "Total time"),
        (3, "PROFILER=maqao", "# Performance advice"),
    ] {
        output(&mut shell(
            top,
            &format!("SLURM_JOB_ID={job} {variables} {slurm}"),
        ))
        .unwrap();
        assert!(
            fs::read_to_string(top.join(format!("advice-{job}.md")))
                .unwrap()
                .contains(says)
        );
    }

    let job = &yaml("docs/recipes/gitlab-ci.yml")["performance"];
    let lines = job["script"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(Value::as_str);
    let mut gitlab = shell(top, &Vec::from_iter(lines).join("\n"));
    let outcome = gitlab
        .env("CI_MERGE_REQUEST_DIFF_BASE_SHA", "HEAD")
        .env("TMPDIR", top)
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&outcome.stdout).contains("Against the baseline"),
        "{outcome:?}"
    );
    assert!(
        read_json(top.join(job["artifacts"]["reports"]["codequality"].as_str().unwrap()))
            .is_array()
    );
}
