//! Whole outputs for the fixtures, so that a change shows all that it changes.
//!
//! To accept new output, run `INSTA_UPDATE=always cargo test --test product snapshots`, and read the diff.

use std::fs;

use crate::project::{Project, pasted};

/// A snapshot for each report and output, so that two changes seldom meet in one file.
fn assert_snapshots(name: &str, project: &Project, report: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _bound = settings.bind_to_scope();
    for (output, arguments) in [
        ("inspect", &["inspect", report][..]),
        ("json", &["advise", report, "--format=json"]),
        ("markdown", &["advise", report]),
    ] {
        let text = project.output(arguments);
        // They only repeat the report, which `inspect` shows.
        let before_figures = text.split_once(",\n  \"figures\": {");
        let text = before_figures.map_or(text.clone(), |(rest, _)| format!("{rest}\n}}\n"));
        insta::assert_snapshot!(format!("{name}-{output}"), text);
    }
}

#[test]
fn pasted_pages() {
    for name in [
        "clover-fortran",
        "clover-loops",
        "clover-thread",
        "kripke",
        "particles",
    ] {
        assert_snapshots(name, &Project::new(), &pasted(name));
    }
}

#[test]
fn maqao_experiments() {
    let project = Project::new().with_copy_of("fixtures/maqao");
    for name in ["flat", "tide"] {
        assert_snapshots(name, &project, name);
    }
}

#[test]
fn perf_text() {
    let project = Project::new().with_copy_of("fixtures/perf");
    for (name, report) in [
        ("perf-script", "script.txt"),
        ("perf-folded", "stacks.folded"),
        ("perf-report", "tree.report.txt"),
    ] {
        assert_snapshots(name, &project, report);
    }
}

/// The recording is given a CPU and libraries that no machine has, since a machine that has them adds what it knows.
#[test]
fn perf_data() {
    let project = Project::new().with_copy_of("fixtures/perf");
    let mut recording = fs::read(project.path("frame_pointers.data")).unwrap();
    for (recorded, nowhere) in [("AMD EPYC", "Some CPU"), ("/usr/lib/", "/usr/lib_")] {
        let starts: Vec<_> = memchr::memmem::find_iter(&recording, recorded).collect();
        assert!(!starts.is_empty(), "{recorded}");
        for start in starts {
            recording[start..][..nowhere.len()].copy_from_slice(nowhere.as_bytes());
        }
    }
    assert_snapshots(
        "perf-data",
        &project.with("perf.data", recording),
        "perf.data",
    );
}
