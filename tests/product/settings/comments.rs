//! A comment in the source accepts a finding.

use serde_json::Value;

use super::warnings;
use crate::made_up::{EACH_RULE, SUMMED_RULE, report};
use crate::project::{Project, assert_says};

const C: [&str; 7] = [
    "void each_f(int n) {",
    "  for (int k = 0; k < n; k++) other(k);",
    "  for (int j = 0; j < n; j++) {",
    "#pragma omp simd",
    "    for (int i = 0; i < n; i++)",
    "      step(i);",
    "  } }",
];
const FORTRAN: [&str; 7] = [
    "      subroutine each_f(n)",
    "      call other(n)",
    "      do j = 1, n",
    "        x = j",
    "        do i = 1, n",
    "          call step(i); end do",
    "      end do; end subroutine",
];

/// The loop on lines 5 and 6 has a finding, and the comment is put above `line`.
fn advice(file: &str, line: usize, comment: &str) -> Value {
    let mut lines = if file.contains(".f") { FORTRAN } else { C }.to_vec();
    lines.insert(line - 1, comment);
    let moved = |number| number + usize::from(number >= line);
    let place = format!("{file}:{}-{}", moved(5), moved(6));
    Project::new()
        .with(".perf-advisor/rules/each.yaml", EACH_RULE)
        .with(file, lines.join("\r\n"))
        .with("run.txt", report(&[("each_f", &place, 9.0)]))
        .advice(&["run.txt"])
}

#[test]
fn a_comment_in_or_above_the_code_accepts_it_in_each_language() {
    for (file, comment) in [
        ("a.c", "/* perf-advisor: accept each: It runs once. */"),
        ("a.cpp", "    // perf-advisor: accept each - It runs once."),
        ("a.c", "// perf-advisor accept each: It runs once."),
        ("a.f90", "  ! perf-advisor: accept each: It runs once."),
        ("a.f", "C     perf-advisor: accept each: It runs once."),
    ] {
        for line in [1, 3, 5, 6] {
            let advice = advice(file, line, comment);
            assert_eq!(
                advice["accepted"][0]["accepted_because"], "It runs once.",
                "{file}:{line}"
            );
        }
        assert!(advice(file, 2, comment)["accepted"][0].is_null(), "{file}");
    }
}

#[test]
fn a_comment_that_accepts_nothing_is_reported_and_a_string_is_no_comment() {
    for (comment, warning) in [
        (
            "// perf-advisor: accept each",
            "`a.c:4` accepts nothing. It needs a reason",
        ),
        ("// perf-advisor: accept eahc: why", "did you mean `each`?"),
        ("// perf-advisor: ignore each", "It must read"),
        ("// perf-advisor: accept small-io: why", ""),
        ("// perf-advisor finds this loop slow.", ""),
        ("puts(\"perf-advisor: accept each: why\");", ""),
    ] {
        let advice = advice("a.c", 4, comment);
        assert!(advice["accepted"][0].is_null(), "{comment}");
        assert_says(&warnings(&advice), warning);
        assert_eq!(warnings(&advice).is_empty(), warning.is_empty());
    }
}

#[test]
fn a_comment_does_not_hide_the_findings_other_places() {
    let source =
        |name, comment| format!("void {name}(int n) {{\n  for (;;) step(); {comment}\n}}\n");
    let advice = Project::new()
        .with(".perf-advisor/rules/summed.yaml", SUMMED_RULE)
        .with(
            "a.c",
            source("bad_a", "// perf-advisor: accept summed: known"),
        )
        .with("b.c", source("bad_b", ""))
        .with(
            "run.txt",
            report(&[("bad_a", "a.c:2-2", 6.0), ("bad_b", "b.c:2-2", 3.0)]),
        )
        .advice(&["run.txt"]);
    assert_eq!(advice["findings"][0]["rule"], "summed");
    assert_says(
        &warnings(&advice),
        "accepted at `a.c:2`, but not at `b.c:2`",
    );
}
