//! What the page template sees: the advice, and a few of its figures arranged as tables.

use serde::Serialize;

use crate::advice::{Advice, RunSummary, TimeSpent};

const TIME_ROWS: usize = 6;

#[derive(Serialize)]
pub struct Page<'a> {
    #[serde(flatten)]
    advice: &'a Advice,
    /// The last run.
    run: Option<&'a RunSummary>,
    time: Vec<TimeRow<'a>>,
    needs: Vec<Need<'a>>,
    /// Whether a finding points at code that was not found under a source root.
    lacks_sources: bool,
}

#[derive(Serialize)]
pub struct TimeRow<'a> {
    #[serde(flatten)]
    pub last: &'a TimeSpent,
    seconds_per_run: Vec<Option<f64>>,
}

/// The rules that lack the same data.
#[derive(Serialize)]
struct Need<'a> {
    text: &'a str,
    rules: Vec<&'a str>,
}

impl<'a> Page<'a> {
    pub fn new(advice: &'a Advice) -> Self {
        Self {
            advice,
            run: advice.runs.last(),
            time: time_rows(advice),
            needs: needs(advice),
            lacks_sources: lacks_sources(advice),
        }
    }
}

pub fn lacks_sources(advice: &Advice) -> bool {
    let mut findings = advice.findings.iter();
    findings.any(|finding| {
        !finding.functions.is_empty() || finding.locations.iter().any(|location| !location.is_found)
    })
}

pub fn time_rows(advice: &Advice) -> Vec<TimeRow<'_>> {
    let largest = advice
        .runs
        .last()
        .into_iter()
        .flat_map(|run| &run.time)
        .take(TIME_ROWS);
    let row = |last| {
        let is_same = |spent: &&TimeSpent| same_name(spent, last);
        let seconds_per_run = advice
            .runs
            .iter()
            .map(|run| run.time.iter().find(is_same)?.seconds)
            .collect();
        TimeRow {
            last,
            seconds_per_run,
        }
    };
    largest
        .filter(|spent| spent.share_percent >= 0.5)
        .map(row)
        .collect()
}

fn same_name(a: &TimeSpent, b: &TimeSpent) -> bool {
    a.name == b.name && a.is_family == b.is_family
}

fn needs(advice: &Advice) -> Vec<Need<'_>> {
    let mut needs: Vec<Need> = Vec::new();
    for unchecked in &advice.not_checked {
        match needs.iter_mut().find(|need| need.text == unchecked.needs) {
            Some(need) => need.rules.push(&unchecked.rule),
            None => needs.push(Need {
                text: &unchecked.needs,
                rules: vec![&unchecked.rule],
            }),
        }
    }
    needs
}
