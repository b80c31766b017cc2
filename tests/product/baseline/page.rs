//! The page with a baseline.

use super::{BAD, COMPARE, REST, bad, project, rest};
use crate::project::assert_says;

#[test]
fn the_page_goes_from_the_verdict_to_what_is_folded() {
    let steady = ("each_s", "s.c:1-2", 3.0);
    let project = project(
        &[("each_f", "f.c:1-2", 3.0), steady, REST],
        &[bad(9.0), steady, rest(9.0)],
    );
    let page = project.output(&COMPARE);
    let parts = [
        "1 new finding, 1 resolved",
        "Total time 12.0 s → 21.0 s",
        "### 1. New: Bad loops",
        "### Fixed",
        "| `rest` | 6.00 s | 9.00 s | +3.00 s |",
        "<details><summary>1 unchanged finding",
    ];
    let places = parts.map(|part| {
        page.find(part)
            .unwrap_or_else(|| panic!("no {part} in {page}"))
    });
    assert!(places.is_sorted(), "{page}");
    let text = project.output(&[&COMPARE[..], &["--format", "text"]].concat());
    assert_says(&text, "new: summed");
    assert_says(&text, "resolved A bad loop (each)");
}

#[test]
fn a_projects_blocks_apply_to_the_comparison_too() {
    let template =
        "{% extends \"report.md\" %}{% block footer %}Ask the solver team.{% endblock footer %}";
    let project = project(&[REST], &[BAD, REST]).with("page.md", template);
    let page = project.output(&[&COMPARE[..], &["--template", "page.md"]].concat());
    assert!(
        page.contains("1 new finding") && page.contains("Ask the solver team."),
        "{page}"
    );
}
