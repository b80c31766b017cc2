//! Runs the commands in the README and the docs.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::Regex;

use crate::project::{Outcome, Project, in_repository};
use crate::transcript::{blocks, play};

/// `.ci/run` and `.ci/package` run these in the checkout.
const BUILD_COMMANDS: [&str; 5] = ["cargo ", "pip ", "maturin ", ". .ci/", "tests/fuzz/"];
const WALK: &str = "docs/getting-started.md";
const PROGRAM: &str = "int main(void) { volatile unsigned h = 1; for (int i = 0; i < 60000000; i++) h = h * 31 + 7; }";

fn pages() -> Vec<PathBuf> {
    let docs = ["docs", "docs/maintainers"]
        .into_iter()
        .flat_map(|folder| fs::read_dir(in_repository(folder)).unwrap())
        .map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([in_repository("README.md").into()])
        .collect()
}

/// A folder with `./app`, a recording of it, the fixtures, and stand-ins for `maqao` and `srun`.
fn readers_folder() -> Project {
    let maqao = format!(
        "#!/bin/sh\nrm -rf profile; cp -r '{}' profile",
        in_repository("fixtures/maqao/tide")
    );
    let project = Project::new()
        .with("app.c", PROGRAM)
        .with("bin/maqao", maqao)
        .with("bin/srun", "#!/bin/sh\nexec mpirun -n 2 \"$@\"");
    for tool in ["bin/maqao", "bin/srun"] {
        fs::set_permissions(project.path(tool), fs::Permissions::from_mode(0o755)).unwrap();
    }
    symlink(in_repository("fixtures"), project.path("fixtures")).unwrap();
    run(
        &project,
        "cc -O2 -g app.c -o app && perf record -q -- ./app",
    );
    project
}

fn run(project: &Project, line: &str) {
    let mut shell = project.command("bash");
    shell
        .args([
            "-o",
            "pipefail",
            "-c",
            // Into a pipe, perf would write its recording.
            &format!("exec >/dev/null; PATH=$PWD/bin:$PATH; {line}"),
        ])
        .env("HOME", project.path(""));
    shell.envs(
        [
            "OMPI_ALLOW_RUN_AS_ROOT",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
            "OMPI_MCA_rmaps_base_oversubscribe",
        ]
        .map(|name| (name, "1")),
    );
    let outcome = Outcome::of(&mut shell);
    assert_eq!(outcome.status, Some(0), "{line}: {}", outcome.stderr);
}

#[test]
fn every_command_runs() {
    let mut commands = 0;
    for path in pages().iter().filter(|path| !path.ends_with(WALK)) {
        let page = fs::read_to_string(path).unwrap();
        let project = readers_folder();
        let scripts: String = blocks(&page)
            .into_iter()
            .filter(|(info, _)| info == "sh")
            .map(|(_, text)| text)
            .collect();
        for line in scripts.lines().filter(|line| {
            !BUILD_COMMANDS
                .iter()
                .any(|command| line.starts_with(command))
        }) {
            run(&project, line);
            commands += 1;
        }
        commands += play(&page, project);
    }
    assert!(commands > 20, "{commands}");
}

/// Measured figures differ from run to run, so the page's are left out, along with their bars.
#[test]
fn the_first_walk_gives_the_output_that_it_shows() {
    let page = fs::read_to_string(in_repository(WALK)).unwrap();
    let measured = Regex::new(r"(?m)^.*(\d%|\d s\b|\d trips|\d points|too short).*$").unwrap();
    let page = (measured.replace_all(&page, "..."))
        // The test has no terminal.
        .replace(" -- ./heat", " --format text -- ./heat");
    let committer = "[user]\nname = Test\nemail = test@example.org";
    let project = Project::new().with(".git/config", committer);
    assert!(play(&page, project) >= 4);
}

/// The names that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for event in Parser::new(&text) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.push(heading.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    for path in pages() {
        for event in Parser::new(&fs::read_to_string(&path).unwrap()) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                && !dest_url.contains("://")
            {
                let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
                let target = match file {
                    "" => path.clone(),
                    _ => path.with_file_name(file),
                };
                assert!(
                    target.exists()
                        && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor)),
                    "{path:?} links to {dest_url}"
                );
            }
        }
    }
}
