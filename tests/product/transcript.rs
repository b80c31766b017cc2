//! Plays a page of the docs as its reader would.
//!
//! A block with `file=PATH` after its language is saved under that name. In a `console` block each
//! `$` line is run, and the lines below it must appear in its output; `...` stands for others.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::project::{Outcome, Project, assert_says};

/// Each fenced block's info string and text.
pub fn blocks(page: &str) -> Vec<(String, String)> {
    let mut events = Parser::new(page);
    let mut blocks = Vec::new();
    while let Some(event) = events.next() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event {
            let text = events.by_ref().map_while(|event| {
                if let Event::Text(text) = event {
                    Some(text.to_string())
                } else {
                    None
                }
            });
            blocks.push((info.to_string(), text.collect()));
        }
    }
    blocks
}

/// Returns how many commands were run.
pub fn play(page: &str, mut project: Project) -> usize {
    let mut commands = 0;
    for (info, text) in blocks(page) {
        if let Some((_, path)) = info.split_once("file=") {
            project = project.with(path, text);
            if path == "perf-advisor.yaml" {
                check("perf-advisor rules list", &project);
            }
        } else if info == "console" {
            for step in format!("\n{text}").split("\n$ ").skip(1) {
                check(step, &project);
                commands += 1;
            }
        }
    }
    commands
}

fn check(step: &str, project: &Project) {
    let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
    let outcome = Outcome::of(project.command("sh").args(["-c", command]));
    assert_eq!(outcome.status, Some(0), "{command}: {}", outcome.stderr);
    for part in expected.lines().flat_map(|line| line.split("...")) {
        assert_says(
            &outcome.stdout,
            &part.split_whitespace().collect::<Vec<_>>().join(" "),
        );
    }
}
