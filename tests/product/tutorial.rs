use crate::project::{Project, in_repository};
use crate::transcript::play;

#[test]
fn the_tutorial_works_as_written() {
    let page = std::fs::read_to_string(in_repository("docs/own-rules.md")).unwrap();
    assert!(play(&page, Project::new()) >= 6);
}

#[test]
fn the_examples_of_rules_and_settings_work_as_written() {
    for page in [
        "docs/rules.md",
        "docs/config.md",
        "docs/gates.md",
        "docs/blocked.md",
        "docs/toolchains.md",
    ] {
        assert!(
            play(
                &std::fs::read_to_string(in_repository(page)).unwrap(),
                Project::new()
            ) > 0
        );
    }
}
