use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use perf_advisor::internals::{Clues, Lookup, Sources};
use perf_advisor::{LinkStyle, Linker};
use tempfile::TempDir;

pub fn git(top: &Path, arguments: &[&str]) -> String {
    let identity = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "core.hooksPath=/dev/null",
    ];
    let output = Command::new("git")
        .current_dir(top)
        .args(identity)
        .args(arguments)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn define(top: &Path, file: &str, function: &str) {
    fs::write(top.join(file), format!("void {function}() {{\n}}\n")).unwrap();
}

/// A repository whose `a (1).c` defines `function`. Gives the commit.
fn repository(top: &Path, remote: &str, function: &str) -> String {
    fs::create_dir_all(top).unwrap();
    git(top, &["init"]);
    git(top, &["remote", "add", "origin", remote]);
    define(top, "a (1).c", function);
    git(top, &["add", "."]);
    git(top, &["commit", "-m", "Start"]);
    git(top, &["rev-parse", "HEAD"])
}

fn link(root: &Path, style: LinkStyle, function: &str) -> Option<String> {
    let sources = Sources::new(vec![root.into()], Vec::new()).unwrap();
    let Lookup::Found(span) = sources.find_function(
        None,
        Clues {
            function,
            uses_openmp: false,
            ..Clues::default()
        },
    ) else {
        panic!("{function} is not found");
    };
    Linker::new(style).url(&span)
}

fn permalink(root: &Path, pattern: Option<&str>, function: &str) -> Option<String> {
    link(
        root,
        LinkStyle::Permalink {
            pattern: pattern.map(str::to_owned),
        },
        function,
    )
}

#[test]
fn each_forge_has_its_form() {
    let top = TempDir::new().unwrap();
    let commit = repository(top.path(), "none", "f");
    for (remote, url) in [
        (
            "https://x:secret@github.com/o/r.git",
            "https://github.com/o/r/blob/@#L1-L2",
        ),
        (
            "git@gitlab.example:o/g/r.git",
            "https://gitlab.example/o/g/r/-/blob/@#L1-2",
        ),
        (
            "https://codeberg.org/o/r",
            "https://codeberg.org/o/r/src/commit/@#L1-L2",
        ),
        (
            "git@bitbucket.org:o/r.git",
            "https://bitbucket.org/o/r/src/@#a%20%281%29.c-1:2",
        ),
    ] {
        git(top.path(), &["remote", "set-url", "origin", remote]);
        assert_eq!(
            permalink(top.path(), None, "f"),
            Some(url.replace('@', &format!("{commit}/a%20%281%29.c")))
        );
    }
}

#[test]
fn a_pattern_serves_other_sites_and_a_nested_repository_has_its_own() {
    let top = TempDir::new().unwrap();
    let inner = repository(&top.path().join("lib"), "git@github.com:o/lib.git", "g");
    let outer = repository(top.path(), "https://code.example/r.git", "f");
    let pattern = Some("{repository}/tree/{path}?id={commit}#n{start}");
    assert_eq!(permalink(top.path(), None, "f"), None);
    assert_eq!(
        permalink(top.path(), pattern, "f"),
        Some(format!(
            "https://code.example/r/tree/a%20%281%29.c?id={outer}#n1"
        ))
    );
    assert_eq!(
        permalink(top.path(), pattern, "g"),
        Some(format!(
            "https://github.com/o/lib/blob/{inner}/a%20%281%29.c#L1-L2"
        ))
    );
}

#[test]
fn only_what_is_in_the_commit_gets_a_permalink() {
    let top = TempDir::new().unwrap();
    let top = top.path();
    repository(top, "git@github.com:o/r.git", "f");
    define(top, "staged.c", "staged");
    git(top, &["add", "."]);
    define(top, "untracked.c", "untracked");
    assert!(permalink(top, None, "f").is_some());
    define(top, "a (1).c", "modified");
    for function in ["staged", "untracked", "modified"] {
        assert_eq!(permalink(top, None, function), None, "{function}");
    }
    git(top, &["checkout", "--", "a (1).c"]);
    git(top, &["remote", "remove", "origin"]);
    assert_eq!(permalink(top, None, "f"), None);
}

#[test]
fn a_relative_link_starts_at_the_page() {
    let top = TempDir::new().unwrap();
    fs::write(top.path().join("a#1|.c"), "void f() {}").unwrap();
    let style = LinkStyle::Relative {
        from_dir: top.path().join("docs/new"),
    };
    assert_eq!(link(top.path(), style, "f").unwrap(), "../../a%231%7C.c#L1");
}

#[test]
fn an_edit_after_the_report_takes_the_links_but_a_checkout_or_an_earlier_edit_does_not() {
    let folder = TempDir::new().unwrap();
    let top = folder.path();
    let source = |lead: &str| {
        format!("void relax(int n) {{\n{lead}  for (int i = 0; i < n; i++) f(i);\n}}\n")
    };
    let report = "Name\tModule\tCoverage (%)\nrelax\tapp\t100\nLoop 1 - a.c:2-2 - app\t\t100\n";
    let rule =
        "{ id: all, title: Loops, select: loops, severity: high, locate: [rows], advice: Less }";
    fs::write(top.join("a.c"), source("")).unwrap();
    repository(top, "https://github.com/lab/app", "other");
    fs::create_dir_all(top.join(".perf-advisor/rules")).unwrap();
    fs::write(top.join(".perf-advisor/rules/all.yaml"), rule).unwrap();
    fs::write(top.join("report.txt"), report).unwrap();
    let is_linked = |report_age: i64| {
        let (now, age) = (
            SystemTime::now(),
            Duration::from_secs(report_age.unsigned_abs()),
        );
        let saved = if report_age > 0 { now - age } else { now + age };
        let report = fs::File::open(top.join("report.txt")).unwrap();
        report.set_modified(saved).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_perf-advisor"));
        command.args(["advise", "report.txt", "--links", "relative"]);
        let page = String::from_utf8(command.current_dir(top).output().unwrap().stdout).unwrap();
        assert!(page.contains("a.c:2"), "{page}");
        page.contains("(a.c#L2)")
    };
    assert!(is_linked(60));
    fs::write(
        top.join("a.c"),
        source("  for (int k = 0; k < 4; k++) g(k);\n"),
    )
    .unwrap();
    assert!(!is_linked(60));
    assert!(is_linked(-60));
    git(top, &["commit", "--quiet", "--message", "Edit", "a.c"]);
    assert!(!is_linked(60));
    assert!(is_linked(-60));
}
