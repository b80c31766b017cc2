//! The example jobs, and the formats and links that CI services read.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::links::git;
use crate::record::build_churn;
use crate::review::{command, in_repository, read_json, repository};
use crate::workload::output;

const SOURCE: &str = "void computeForces(Particles &p, const CellList &cells) {\n#pragma omp parallel for\n  \
    for (int i = 0; i < p.n; i++) {\n#pragma omp atomic\n    p.f[cells.other(i)] -= 1;\n  }\n}\n";

/// A repository with the atomics of `new.txt`, and `old.txt` from before they came. Gives the permalink to them.
pub fn checkout() -> (TempDir, String) {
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

pub fn install(top: &Path, name: &str, script: &str) {
    fs::write(top.join(name), script).unwrap();
    fs::set_permissions(top.join(name), fs::Permissions::from_mode(0o755)).unwrap();
}

/// Runs a script that finds the stand-ins in `top` first.
pub fn shell(top: &Path, script: &str) -> Command {
    let mut shell = command(top, "bash");
    shell.args(["-e", "-c", &format!("PATH=$PWD:$PATH\n{script}")]);
    shell
}

pub fn yaml(path: &str) -> Value {
    serde_yaml::from_str(&fs::read_to_string(in_repository(path)).unwrap()).unwrap()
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
        actionlint; actionlint \"$PROJECT\"/docs/recipes/github-*.yml \"$PROJECT\"/.github/workflows/*.yml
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
fn the_slurm_job_writes_its_advice() {
    let repository = repository();
    let top = repository.path();
    fs::rename(top.join(build_churn(top)), top.join("app")).unwrap();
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
}

/// A branch whose program does ten times the work of its merge base. `main` has since become slower still.
pub fn slower_branch() -> TempDir {
    let repository = repository();
    let top = repository.path();
    fs::write(
        top.join("Makefile"),
        "app: app.c\n\tcc -O2 -g app.c -o app\n",
    )
    .unwrap();
    let commit = |millions: u32| {
        let source = format!(
            "int main(void) {{\n  volatile unsigned h = 1;\n  for (int i = 0; i < {millions}000000; i++) h = h * 31 + 7;\n}}\n"
        );
        fs::write(top.join("app.c"), source).unwrap();
        git(top, &["add", "."]);
        git(top, &["commit", "-m", "Change"]);
    };
    git(top, &["checkout", "-B", "main"]);
    commit(10);
    git(top, &["branch", "change"]);
    commit(900);
    git(top, &["checkout", "change"]);
    commit(100);
    repository
}

#[test]
fn the_gitlab_job_fails_a_slower_merge_request() {
    let repository = slower_branch();
    let top = repository.path();
    let job = &yaml("docs/recipes/gitlab-ci.yml")["performance"];
    let lines = job["script"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(Value::as_str);
    let mut gitlab = shell(top, &Vec::from_iter(lines).join("\n"));
    let outcome = gitlab
        .env("CI_MERGE_REQUEST_DIFF_BASE_SHA", "HEAD~")
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&outcome.stdout).contains("slowdown")
            && outcome.status.code() == Some(1),
        "{outcome:?}"
    );
    assert!(
        read_json(top.join(job["artifacts"]["reports"]["codequality"].as_str().unwrap()))
            .is_array()
    );
}
