//! Names from a profile and lines from a source file stay text in every format.

use perf_advisor::advice::Advice;
use perf_advisor::profile::{Lines, Metric, Node, Profile, Run, RunMetric};
use perf_advisor::{Advisor, Config, Format, LinkStyle, Linker};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::made_up::EACH_RULE;
use crate::project::Project;

const NAMES: [&str; 14] = [
    "operator|",
    "a\\|b",
    "a`b``c",
    "```",
    "<img src=x>",
    "</details>",
    "@name",
    "fixes #1",
    "::error::x",
    "a\n::error::x\n\n# b",
    "a\r##[error]x",
    "[a](https://example.org)",
    "**a_ ~~b~~ $c$",
    "<!-- \u{1b}[2J",
];

fn profile(name: &str, seconds: f64) -> Profile {
    let run = |label: String| {
        let mut run = Run::default();
        run.label = label;
        (run.context.program, run.context.cpu) = (Some(name.into()), Some(name.into()));
        run.metrics.set(RunMetric::WallSeconds, seconds);
        run.metrics.set(RunMetric::ProfiledSeconds, seconds);
        for (function, file, share) in [
            ("each_f", "a.c", 50.0),
            (name, &*format!("{name}.c"), 30.0),
            (
                &*format!("g{seconds}{name}g{seconds}"),
                &*format!("g{seconds}.c"),
                19.0,
            ),
        ] {
            let id = run.add(Node::function(function, format!("app{name}")));
            let inner = run.add(Node::loop_in(id, &run.nodes[id]));
            run.nodes[inner].lines = vec![Lines::new(file, 2, 6)];
            for node in [id, inner] {
                run.nodes[node].metrics.set(Metric::Share, share);
            }
        }
        // Only the baseline has a loop in it.
        let fixed = run.add(Node::function(format!("h{name}h"), "app"));
        run.nodes[fixed].metrics.set(Metric::Share, 1.0);
        if seconds < 20.0 {
            let inner = run.add(Node::loop_in(fixed, &run.nodes[fixed]));
            for node in [fixed, inner] {
                run.nodes[node].metrics.set(Metric::Share, 19.0);
            }
        }
        run
    };
    let mut profile = Profile::from(vec![run(format!("{name}1")), run(name.into())]);
    profile.warnings.push(format!("Skipped {name}."));
    profile
}

/// The ordinary advice, and a comparison with new, worse and resolved findings.
fn advice(name: &str) -> (Advisor, [Advice; 2]) {
    let comment = name.replace(['\n', '\r'], " ");
    let project = Project::new()
        .with(
            "rules/each.yaml",
            EACH_RULE
                .replace(" where name matches '^each'", "")
                .replace("{{ rows }}", "{{ rows }} in {{ name }}"),
        )
        .with(
            "a.c",
            format!(
                "void each_f(int n) {{\n  for (;;) {{ /*\n{comment}\n````\n*/ step();\n  }}\n}}\n"
            ),
        );
    let mut config = Config::default();
    config.settings.rule_folders.push(project.path("rules"));
    config.settings.source_roots.push(project.path(""));
    let advisor = Advisor::new(config).unwrap();
    let mut plain = advisor.advise(&profile(name, 20.0)).unwrap();
    plain.link(&Linker::new(LinkStyle::Relative {
        from_dir: project.path(""),
    }));
    let mut compared = plain.clone();
    advisor.compare(
        &mut compared,
        &advisor.advise(&profile(name, 10.0)).unwrap(),
    );
    (advisor, [plain, compared])
}

/// Every element but text and code spans, and the text that is outside code.
fn structure(page: &str) -> (Vec<String>, String) {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_GFM
        | Options::ENABLE_MATH;
    let (mut elements, mut prose, mut is_code) = (Vec::new(), String::new(), false);
    for event in Parser::new_ext(page, options) {
        is_code = match event {
            Event::Start(Tag::CodeBlock(_)) => true,
            Event::End(TagEnd::CodeBlock) => false,
            _ => is_code,
        };
        match event {
            Event::Text(text) if !is_code => prose += &text,
            Event::Text(_) | Event::Code(_) => {}
            element => elements.push(format!("{element:?}")),
        }
    }
    (elements, prose)
}

#[test]
fn pages_keep_their_structure_and_mention_nobody() {
    let pages = |name| {
        let (advisor, advice) = advice(name);
        advice.map(|advice| advisor.render(&advice, Format::Markdown).unwrap())
    };
    let tame = pages("tame");
    assert!(
        tame.iter()
            .all(|page| page.contains("](a.c#L2-L6)") && page.contains("3 > tame"))
            && tame[1].contains("### Fixed"),
        "{tame:?}"
    );
    for name in NAMES {
        for (page, tame) in pages(name).iter().zip(&tame) {
            let (elements, prose) = structure(page);
            assert_eq!(elements, structure(tame).0, "{name:?}:\n{page}");
            // A `|` that splits a cell leaves the number of cells alone, but tears a code span.
            for markup in ["@name", "#1", "://", "`"] {
                assert!(!prose.contains(markup), "{markup} in:\n{page}");
            }
        }
    }
}

#[test]
fn no_format_starts_a_workflow_command_of_the_profiles_making() {
    let text = Format::Text { color: false };
    for name in NAMES {
        let (advisor, advice) = advice(name);
        for advice in &advice {
            for format in [
                Format::Markdown,
                text,
                Format::Json,
                Format::Sarif,
                Format::Gitlab,
                Format::Github,
            ] {
                let output = advisor.render(advice, format).unwrap();
                assert!(
                    !output.contains("##[") && !output.contains(['\u{1b}', '\r']),
                    "{output}"
                );
                let commands = output
                    .lines()
                    .filter(|line| line.trim_start().starts_with("::"));
                let ours = if format == Format::Github {
                    advice.actionable().count()
                } else {
                    0
                };
                assert_eq!(commands.count(), ours, "{output}");
            }
        }
    }
}
