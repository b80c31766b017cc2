//! A project's own templates.

use crate::project::{Project, assert_says, pasted};

#[test]
fn a_template_replaces_or_extends_the_page() {
    let page = |template: &str| {
        Project::new().with("page.md", template).output(&[
            "advise",
            &pasted("kripke"),
            "--template",
            "page.md",
        ])
    };
    assert_eq!(
        page("{% for finding in findings %}{{ finding.rule }} {% endfor %}"),
        "serial-section hotspot\n"
    );
    let extended =
        page("{% extends \"report.md\" %}{% block footer %}Ask the solver team.{% endblock %}");
    assert!(
        extended.contains("SteadyStateSolver") && extended.ends_with("Ask the solver team.\n"),
        "{extended}"
    );
}

#[test]
fn a_bad_template_fails_even_on_a_report_without_findings() {
    let endless = "{% for a in range(end=9999) %}{% for b in range(end=9999) %}{% for c in range(end=9999) %}BODY{% endfor %}{% endfor %}{% endfor %}";
    let mistakes = [
        (
            "{% for finding in findings %}{{ finding.titel }}{% endfor %}".to_owned(),
            "did you mean `title`?",
        ),
        ("{{ get_env(name='HOME') }}".to_owned(), "get_env"),
        ("{% include \"/etc/passwd\" %}".to_owned(), "/etc/passwd"),
        (
            "{% component again() %}{{ <again /> }}{% endcomponent again %}{{ <again /> }}"
                .to_owned(),
            "ecursion",
        ),
        (endless.replace("BODY", &"x".repeat(9999)), "limit of 64 MB"),
        (endless.replace("BODY", ""), "did not finish"),
        (
            "{% set s = 'x' %}{% for n in range(end=33) %}{% set_global s = s ~ s %}{% endfor %}"
                .to_owned(),
            "limit of 512 MB of memory",
        ),
    ];
    for (template, cause) in mistakes {
        let project = Project::new().with("page.md", template);
        assert_says(
            &project.refusal(&["advise", &pasted("clover-fortran"), "--template", "page.md"]),
            cause,
        );
    }
}
