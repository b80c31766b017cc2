//! What can be a baseline, and what cannot.

use serde_json::json;

use super::{BAD, COMPARE, REST, project};
use crate::made_up::report;
use crate::project::{Outcome, Project, assert_says, in_repository, pasted};

/// Never write this fixture again: it stands for the baselines that users have saved.
#[test]
fn a_baseline_of_version_1_still_opens() {
    let baseline = in_repository("fixtures/baselines/version-1.json");
    let advice = Project::new().advice(&[&pasted("particles"), "--baseline", &baseline]);
    let atomics = &advice["findings"][0];
    assert_eq!(
        (&atomics["status"], &atomics["baseline"]["seconds"]),
        (&json!("unchanged"), &json!(9.73))
    );
    assert_eq!(advice["comparison"]["verdict"], "unchanged");
}

#[test]
fn a_baseline_that_cannot_be_used_is_refused_with_its_cause() {
    let project = project(&[BAD], &[BAD]).saved();
    let saved = project.read("old.json");
    for (content, cause) in [
        (
            r#"{"schema_version": 2, "findings": 7}"#,
            "schema_version is 2",
        ),
        (&saved[..saved.len() / 2], "damaged"),
        (
            &project.output(&["inspect", "old.txt", "--format", "json"]),
            "not the advice",
        ),
        (r#"{"schema_version": 1}"#, "not the advice"),
        (
            &project.output(&["advise", "old.txt"]),
            "not a MAQAO or perf report",
        ),
        ("", "empty"),
    ] {
        std::fs::write(project.path("old.txt"), content).unwrap();
        let message = project.refusal(&COMPARE);
        assert_says(&message, "the baseline: old.txt");
        assert_says(&message, cause);
    }
    assert_says(
        &project.refusal(&["advise", "new.txt", "--baseline", "absent"]),
        "No such file",
    );
}

#[test]
fn a_baseline_can_come_through_a_pipe_or_start_with_a_byte_order_mark() {
    let project = project(&[REST], &[BAD, REST]).saved();
    let marked = format!("\u{feff}{}", project.read("old.json"));
    let project = project.with("old.json", marked);
    for baseline in [
        "old.json",
        "<(cat old.json)",
        "<(cat old.txt)",
        "- < old.json",
    ] {
        let script = format!("perf-advisor advise new.txt --fail-on high --baseline {baseline}");
        assert_eq!(
            Outcome::of(project.command("bash").args(["-c", &script])).status,
            Some(1),
            "{baseline}"
        );
    }
}

#[test]
fn an_endless_baseline_is_refused_and_nothing_is_written() {
    let project = project(&[REST], &[REST]);
    for source in ["/dev/zero", "<(echo '{'; cat /dev/zero)"] {
        let script = format!("TMPDIR=absent perf-advisor advise new.txt --baseline {source} 2>&1");
        let outcome = Outcome::of(project.command("bash").args(["-c", &script]));
        assert_eq!(outcome.status, Some(2));
        assert_says(&outcome.stdout, "256 MB");
    }
}

#[test]
fn no_output_may_replace_the_baseline() {
    let project = project(&[BAD], &[BAD]);
    for output in [
        ["-o", "./old.txt"],
        ["--also", "json=old.txt"],
        ["--also", "sarif=new.txt"],
    ] {
        assert_says(
            &project.refusal(&[&COMPARE[..], &output].concat()),
            "also an input",
        );
    }
    let message = project.refusal(&[
        "run",
        "--baseline",
        "old.txt",
        "--recording",
        "./old.txt",
        "--",
        "true",
    ]);
    assert_says(&message, "would replace the baseline");
    assert_eq!(project.read("old.txt"), report(&[BAD]));
}
