use serde_json::Value;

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

#[test]
fn every_setting_has_a_row_in_the_page_on_settings() {
    let page = std::fs::read_to_string(in_repository("docs/config.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix('|'));
    let keys: String = rows.filter_map(|row| row.split('|').next()).collect();
    let schema = Project::new().output(&["rules", "schema", "config"]);
    let schema: Value = serde_json::from_str(&schema).unwrap();
    // The page on rules has the keys of a step of advice.
    let parts = ["Adjustment", "FamilySpec", "Acceptance", "Noise"];
    let parts = parts.map(|name| &schema["$defs"][name]);
    for part in parts.into_iter().chain([&schema]) {
        for key in part["properties"].as_object().unwrap().keys() {
            assert!(keys.contains(&format!("`{key}`")), "{key}");
        }
    }
}
