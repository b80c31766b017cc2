//! What the page and the terminal view show, and in which order.

use perf_advisor::{Advisor, Config, Format, read_report};

use crate::made_up::{EACH_RULE, report};
use crate::project::{Project, assert_says, in_repository, pasted};

const SOURCE: &str = "\
void each_step(int n) {
  other(n);
  for (int i = 0; i < n; i++)
    a[i] += b[i];
}
void other(int n) {
  for (int i = 0; i < n; i++)
    b[i] = 0;
}
";

/// Two loops, of which `rule` fires on the first.
fn two_loops(rule: &str) -> Project {
    let loops = [("each_step", "k.c:3-4", 3.0), ("other", "k.c:7-8", 7.0)];
    Project::new()
        .with("report.txt", report(&loops))
        .with("k.c", SOURCE)
        .with(".perf-advisor/rules/each.yaml", rule)
}

fn profile(name: &str) -> String {
    in_repository(&format!("fixtures/profiles/{name}.txt"))
}

fn assert_in_order(page: &str, parts: &[&str]) {
    parts.iter().fold(page, |rest, part| {
        let found = rest.split_once(part);
        found
            .unwrap_or_else(|| panic!("{part} is missing or early in:\n{page}"))
            .1
    });
}

#[test]
fn the_page_says_what_to_do_and_where_before_all_else() {
    let page = two_loops(&format!("{EACH_RULE}limit: bad luck")).output(&["advise", "report.txt"]);
    assert_in_order(
        &page,
        &[
            "**A bad loop** (30.0% of the time): start at [`k.c:3-4`](k.c#L3-L4).",
            "**First step:** Mend it.",
            "| 1 | A bad loop | 30.0% | 3.00 s |",
            "| [`other`](k.c#L7-L8) | 70.0% | 7.00 s | ██████████████ |",
            "| **Whole run** | | **10.0 s** |",
            "| [`k.c:7-8`](k.c#L7-L8) in `other` | 70.0% | not known |",
            "| [`k.c:3-4`](k.c#L3-L4) in `each_step` | 30.0% | bad luck |",
            "2     other(n);\n3 >   for (int i = 0; i < n; i++)\n4 >     a[i] += b[i];\n5   }\n```",
            "rules did not fire</summary>",
        ],
    );
}

#[test]
fn a_loop_is_listed_under_the_function_in_which_it_is_written() {
    let project = two_loops(EACH_RULE).with("report.txt", report(&[("each_step", "k.c:7-8", 7.0)]));
    let advice = project.advice(&["report.txt"]);
    assert_eq!(advice["hot_loops"][0]["function"], "other");
}

#[test]
fn the_steps_of_a_minor_finding_are_open_when_there_is_no_other() {
    let rule = EACH_RULE.replace("severity: medium", "severity: low");
    let settings = "rules: { hotspot: { enabled: false } }";
    let project = two_loops(&rule).with("perf-advisor.yaml", settings);
    let page = project.output(&["advise", "report.txt"]);
    let (open, _) = page.split_once("<details>").unwrap();
    assert_in_order(
        open,
        &[
            "A bad loop, at [`k.c:3-4`](k.c#L3-L4). **Worth a try:** Mend it.",
            "1. Mend it.",
        ],
    );
}

#[test]
fn a_long_example_gives_way_to_the_users_own_lines() {
    for (after, source_file, is_folded) in [
        ("new();", "k.c", false),
        (r"new();\na;\nb;\nc;", "k.c", true),
        (r"new();\na;\nb;\nc;", "elsewhere.txt", false),
    ] {
        let step =
            format!("text: Mend it., example: {{ c: {{ before: old();, after: \"{after}\" }} }}");
        let project = two_loops(&EACH_RULE.replace("text: Mend it.", &step));
        std::fs::rename(project.path("k.c"), project.path(source_file)).unwrap();
        let page = project.output(&["advise", "report.txt"]);
        assert_says(&page, "new();");
        assert_eq!(page.contains("<summary>Example"), is_folded, "{page}");
        let text = project.output(&["advise", "report.txt", "--format=text"]);
        assert_eq!(text.contains("+ new();"), !is_folded, "{text}");
    }
}

#[test]
fn an_excerpt_gives_each_line_its_share_of_the_samples() {
    let rule = EACH_RULE.replace("^each", "^scramble");
    let project = Project::new()
        .with_copy_of("fixtures/stored/v0.1/recording")
        .with(".perf-advisor/rules/each.yaml", rule);
    assert_in_order(
        &project.output(&["advise", "perf.data"]),
        &[
            "\n       5   ",
            "\n54.3%  6 > ",
            "\n20.5%  7 > ",
            "\n       8   ",
        ],
    );
}

#[test]
fn uneven_work_has_a_bar_for_each_thread_or_rank() {
    for (name, bars) in [
        (
            "cov_matrix",
            ["thread 0   0.41 s  ██████\n", "thread 1   1.38 s  █"],
        ),
        (
            "dust_drift",
            ["process 0   1.70 s  █", "process 1   0.30 s  ███▌\n"],
        ),
    ] {
        for format in ["--format=markdown", "--format=text"] {
            assert_in_order(
                &Project::new().output(&["advise", &profile(name), format]),
                &bars,
            );
        }
    }
}

#[test]
fn the_parts_of_a_run_add_up_to_its_wall_time() {
    let names = ["cov_matrix", "heat_plate", "dust_drift", "spectrum"];
    for report in names.map(profile).into_iter().chain([pasted("kripke")]) {
        let run = &Project::new().advice(&[&report])["runs"][0];
        let parts = ["time", "unsampled"].map(|key| run[key].as_array().unwrap());
        let parts = parts.into_iter().flatten();
        let sum: f64 = parts.map(|it| it["wall_percent"].as_f64().unwrap()).sum();
        assert!((sum - 100.0).abs() < 0.5, "{report}: {sum}");
    }
}

#[test]
fn the_terminal_view_keeps_to_its_width_and_a_flag_to_one_line() {
    let (no_sources, mut config) = (Project::new(), Config::default());
    config.settings.source_roots.push(no_sources.path(""));
    let advisor = Advisor::new(config).unwrap();
    for report in [pasted("particles"), pasted("kripke"), profile("cov_matrix")] {
        let profile = read_report(report.as_ref()).unwrap();
        let advice = advisor.advise(&profile).unwrap();
        for columns in 60..=120 {
            let color = false;
            let text = advisor
                .render(&advice, Format::Terminal { color, columns })
                .unwrap();
            let widest = text.lines().map(|line| line.chars().count()).max().unwrap();
            assert!(
                (columns - 10..=columns).contains(&widest),
                "{columns}:\n{text}"
            );
            assert!(text.contains("`--source-root DIR`"), "{text}");
        }
    }
}

/// A table of `perf report`.
fn table(samples: &str, rows: &[(f64, &str)]) -> String {
    let row = |(share, name): &(f64, &str)| format!("  {share:.2}%  a  a  [.] {name}\n");
    let head = "# Overhead  Command  Shared Object  Symbol";
    let rows = String::from_iter(rows.iter().map(row));
    format!("# Samples: {samples} of event 'cycles'\n{head}\n{rows}")
}

#[test]
fn a_few_samples_get_no_margin_of_error() {
    for (samples, expected) in [
        ("1", "1 sample, too few for shares"),
        ("12", "12 samples, too few for shares"),
        ("400", "400 samples, so shares are within about ±5 points"),
    ] {
        let project = Project::new().with("report.txt", table(samples, &[(100.0, "f")]));
        for format in ["--format=markdown", "--format=text"] {
            let page = project.output(&["advise", "report.txt", format]);
            assert_says(&page, expected);
            assert!(!page.contains(" 1 samples"), "{page}");
        }
    }
}

#[test]
fn code_that_only_an_earlier_run_has_keeps_its_row_on_a_terminal() {
    let project = Project::new()
        .with("a.txt", table("9K", &[(60.0, "gone"), (40.0, "kept")]))
        .with("b.txt", table("9K", &[(100.0, "kept")]));
    let text = project.output(&["advise", "a.txt", "b.txt", "--format=text"]);
    assert_says(&text, "`gone` · 60.0% → –");
}
