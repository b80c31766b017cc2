//! The quick half: advising on the kept recordings, and comparing with the answers.

use std::path::PathBuf;
use std::process::Command;

use perf_advisor::advice::Level;
use serde::Deserialize;

use crate::case::Case;
use crate::measure::{self, ADVISOR, Runs};
use crate::workload::output;

/// Readers look at this many locations of a finding.
const LOCATIONS_READ: usize = 3;
/// Printed numbers may differ by this fraction: fixes reorder sums and change random streams.
const TOLERANCE: f64 = 1e-3;

#[derive(Deserialize)]
struct Advice {
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: Level,
    estimate: Option<f64>,
    locations: Vec<Location>,
}

#[derive(Deserialize)]
pub struct Location {
    path: PathBuf,
    start_line: u32,
    end_line: u32,
    pub label: String,
}

impl Finding {
    pub fn first_locations(&self) -> impl Iterator<Item = &Location> {
        self.locations.iter().take(LOCATIONS_READ)
    }

    pub fn is_alarm(&self) -> bool {
        self.severity > Level::Low
    }
}

pub struct Form {
    pub findings: Vec<Finding>,
    pub runs: Runs,
}

impl Form {
    fn finding(&self, rule: &str) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.rule == rule)
    }

    pub fn is_quiet(&self) -> bool {
        !self.findings.iter().any(Finding::is_alarm)
    }
}

pub struct Fault {
    pub slow: Form,
    pub fixed: Form,
    pub is_first: bool,
    pub has_right_line: bool,
    pub is_gone: bool,
    pub estimate: Option<f64>,
    pub prints_the_same: bool,
}

pub enum Score {
    Faulty(Fault),
    Healthy(Form),
    /// Why the case could not be scored. It counts as a miss.
    Failed(String),
}

impl Score {
    pub fn of(case: &Case) -> Self {
        Self::try_of(case).unwrap_or_else(Self::Failed)
    }

    fn try_of(case: &Case) -> Result<Self, String> {
        let mut forms = case
            .forms()
            .iter()
            .zip(measure::kept(case)?)
            .map(|(form, runs)| advise(case, form).map(|findings| Form { findings, runs }));
        let first = forms.next().ok_or("no form was measured")??;
        Ok(match forms.next() {
            Some(fixed) => Self::Faulty(Fault::judge(case, first, fixed?)),
            None => Self::Healthy(first),
        })
    }
}

impl Fault {
    fn judge(case: &Case, slow: Form, fixed: Form) -> Self {
        let (first, cause) = (slow.findings.first(), slow.finding(&case.rule));
        let is_listed = |at: &Location| case.lists(&at.path, at.start_line, at.end_line);
        Self {
            is_first: first.is_some_and(|first| first.rule == case.rule),
            has_right_line: case.has_lines()
                && first.is_some_and(|first| first.first_locations().any(is_listed)),
            // A rule that never fires earns nothing for its silence.
            is_gone: cause.is_some() && fixed.finding(&case.rule).is_none(),
            estimate: cause.and_then(|cause| cause.estimate),
            prints_the_same: agree(&slow.runs.printed, &fixed.runs.printed),
            slow,
            fixed,
        }
    }
}

fn advise(case: &Case, form: &str) -> Result<Vec<Finding>, String> {
    let json = output(
        Command::new(ADVISOR)
            .args(["advise", "--format=json", "--source-root=."])
            .args(case.recordings().iter().map(|(file, _)| file))
            .current_dir(case.scratch.join(form)),
    )
    .map_err(|cause| format!("cannot advise on {form}: {cause}"))?;
    let advice: Advice = serde_json::from_str(&json).map_err(|cause| cause.to_string())?;
    Ok(advice.findings)
}

/// Whether two outputs have the same words, and numbers that are nearly equal.
fn agree(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let is_near = |a: &str, b: &str| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(a), Ok(b)) => (a - b).abs() <= TOLERANCE * a.abs(),
        _ => a == b,
    };
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_near(a, b))
}
