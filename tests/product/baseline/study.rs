//! A review that knows the measured noise and the diff.

use perf_advisor::advice::{Advice, Level, Verdict};
use perf_advisor::{Advisor, Config, Format, Shift, Study, Timing, read_reports};

use super::{plain, source};
use crate::made_up::Loop;
use crate::project::assert_says;

const OLD: [Loop; 2] = [("solve", "solve.c:2-4", 7.0), ("flux", "flux.c:2-4", 3.0)];

fn shift(baseline_seconds: f64, seconds: f64, noise: f64) -> Shift {
    Shift {
        baseline_seconds,
        seconds,
        low_seconds: seconds - baseline_seconds - noise,
        high_seconds: seconds - baseline_seconds + noise,
    }
}

fn timed(whole: Shift, is_decided: bool, code: &[(&str, Shift)]) -> Study {
    let code = code.iter().map(|&(name, shift)| (name.into(), shift));
    let timing = Timing {
        pairs: 12,
        is_decided,
        whole,
        code: code.collect(),
    };
    Study {
        timing: Some(timing),
        ..Study::default()
    }
}

fn review(new: &[Loop], study: &Study) -> (Advice, String) {
    let project = plain(&OLD, new)
        .with("solve.c", source("solve", &["relax(i)"]))
        .with("flux.c", source("flux", &["step(i)"]));
    let mut config = Config::default();
    config.settings.source_roots.push(project.path(""));
    let advisor = Advisor::new(config).unwrap();
    let baseline = advisor.read_baseline(&project.path("old.txt")).unwrap();
    let profile = read_reports(&[project.path("new.txt")]).unwrap();
    let advice = advisor.review(&profile, &baseline, study).unwrap();
    let page = advisor.render(&advice, Format::Markdown).unwrap();
    (advice, page)
}

#[test]
fn a_measured_tenth_is_medium_whatever_the_one_profile_shows() {
    let (advice, page) = review(&OLD, &timed(shift(10.0, 10.95, 0.2), true, &[]));
    assert!(
        advice.reaches(Level::Medium) && !advice.reaches(Level::High),
        "{page}"
    );
    assert_says(
        &page,
        "(+9.5%, between +7.5% and +11.5% over 12 pairs of runs)",
    );
}

#[test]
fn a_slow_profile_among_equal_runs_is_no_change_within_a_bound() {
    let slow = [OLD[0], ("flux", "flux.c:2-4", 9.0)];
    let study = timed(
        shift(10.0, 10.1, 0.2),
        true,
        &[("flux", shift(3.0, 3.1, 0.2))],
    );
    let (advice, page) = review(&slow, &study);
    assert_eq!(
        advice.comparison.unwrap().verdict,
        Verdict::Unchanged,
        "{page}"
    );
    assert_says(&page, "no change, within 3.0%");
}

#[test]
fn runs_that_ended_too_soon_are_undecided_within_a_bound() {
    let (advice, page) = review(&OLD, &timed(shift(10.0, 10.3, 0.5), false, &[]));
    assert!(!advice.reaches(Level::Low));
    assert_says(&page, "undecided, within 8.0%");
}

#[test]
fn a_changed_line_comes_before_one_that_grew_somewhat_more() {
    let new = [
        ("solve", "solve.c:2-4", 9.0),
        ("flux", "flux.c:2-4", 4.5),
        ("new", "new.c:2-4", 1.0),
    ];
    let code = [
        ("solve", shift(7.0, 9.0, 0.1)),
        ("flux", shift(3.0, 4.5, 0.1)),
    ];
    let mut study = timed(shift(10.0, 14.5, 0.2), true, &code);
    let places = |study: &Study| {
        let (advice, _) = review(&new, study);
        let slowdown = advice.findings.iter().find(|it| it.rule == "slowdown");
        let first = slowdown.unwrap().locations[0].label.clone();
        [first, advice.comparison.unwrap().start.unwrap().label]
    };
    assert_eq!(places(&study), ["solve.c:2-4"; 2]);
    study
        .diff
        .changed_lines
        .insert("flux.c".into(), vec![3..=3]);
    assert_eq!(places(&study), ["flux.c:2-4"; 2]);
}

#[test]
fn a_function_that_the_diff_renames_keeps_its_past() {
    let new = [OLD[0], ("advect", "advect.c:2-4", 6.0)];
    let mut study = Study::default();
    study
        .diff
        .renamed_functions
        .insert("flux".into(), "advect".into());
    let moved = review(&new, &study).0.comparison.unwrap().moved;
    assert_eq!(
        (moved.len(), &*moved[0].name, moved[0].baseline_seconds),
        (1, "advect", Some(3.0))
    );
}
