//! Where the time goes, as a few rows that add up to the whole of each run.

use serde::Serialize;

use super::verdict::{linked, name, place};
use crate::advice::{Absence, Advice, RunSummary, SHOWN_ENTRIES, TimeSpent, UnsampledTime};
use crate::wording::{code, list};

/// In percent. Less than this in every run gets no row.
const LEAST_PART: f64 = 0.5;
/// Of a library's time, a caller with this part stands for all of it, and one with half for most.
pub const NEARLY_ALL: f64 = 0.9;

/// The texts are Markdown.
#[derive(Serialize)]
pub struct Part {
    pub name: String,
    pub detail: String,
    /// For each run. Absent where a run does not list the code.
    pub amounts: Vec<Option<Amount>>,
}

#[derive(Serialize, Clone, Copy)]
pub struct Amount {
    /// Of the wall time, or of the samples where that is unknown.
    pub percent: f64,
    pub seconds: Option<f64>,
}

impl Amount {
    fn of(run: &RunSummary, percent: f64) -> Self {
        let seconds = run.wall_seconds.map(|wall| wall * percent / 100.0);
        Self { percent, seconds }
    }
}

impl Part {
    fn largest(&self) -> f64 {
        let amounts = self.amounts.iter().flatten();
        amounts.map(|amount| amount.percent).fold(0.0, f64::max)
    }

    fn last(&self) -> f64 {
        let last = self.amounts.last().copied().flatten();
        last.map_or(0.0, |amount| amount.percent)
    }
}

/// The largest in the last run first, and at the end all that is not named.
pub fn parts(advice: &Advice, links: bool) -> Vec<Part> {
    let runs = &advice.runs;
    let mut parts = code_parts(runs, links);
    let causes = runs.iter().rev().flat_map(|run| &run.unsampled);
    for time in first_of_each(causes, |a, b| a.cause == b.cause) {
        let amount = |run: &RunSummary| {
            let same = run.unsampled.iter().find(|it| it.cause == time.cause)?;
            Some(Amount::of(run, same.wall_percent))
        };
        let (name, detail) = describe_unsampled(time, links);
        let amounts = runs.iter().map(amount).collect();
        let part = Part {
            name,
            detail,
            amounts,
        };
        parts.extend((part.largest() >= LEAST_PART).then_some(part));
    }
    parts.sort_by(|a, b| b.last().total_cmp(&a.last()));

    let rest = runs.iter().enumerate().map(|(index, run)| {
        let named = parts.iter().filter_map(|part| part.amounts[index]);
        let named: f64 = named.map(|amount| amount.percent).sum();
        Some(Amount::of(run, (100.0 - named).max(0.0)))
    });
    let rest = Part {
        name: "Everything else".to_owned(),
        detail: String::new(),
        amounts: rest.collect(),
    };
    // Below that it would be written as 0.
    parts.extend((rest.largest() >= LEAST_PART / 10.0).then_some(rest));
    parts
}

/// Code that was large in an earlier run keeps its row, since that is what changed.
fn code_parts(runs: &[RunSummary], links: bool) -> Vec<Part> {
    let candidates = runs.iter().rev();
    let candidates = candidates.flat_map(|run| run.time.iter().take(SHOWN_ENTRIES));
    let part = |spent: &TimeSpent| {
        let amount = |run: &RunSummary| {
            let same = run.time.iter().find(|it| is_same_code(it, spent))?;
            Some(Amount::of(
                run,
                same.wall_percent.unwrap_or(same.share_percent),
            ))
        };
        let (name, detail) = describe(spent, links);
        let amounts = runs.iter().map(amount).collect();
        Part {
            name,
            detail,
            amounts,
        }
    };
    let candidates = first_of_each(candidates, is_same_code);
    let mut parts: Vec<_> = candidates.into_iter().map(part).collect();
    parts.sort_by(|a, b| b.largest().total_cmp(&a.largest()));
    let notable = parts.partition_point(|part| part.largest() >= LEAST_PART);
    parts.truncate(notable.clamp(1, SHOWN_ENTRIES));
    parts
}

fn first_of_each<'a, T>(
    items: impl Iterator<Item = &'a T>,
    is_same: fn(&T, &T) -> bool,
) -> Vec<&'a T> {
    items.fold(Vec::new(), |mut kept, item| {
        if !kept.iter().any(|other| is_same(other, item)) {
            kept.push(item);
        }
        kept
    })
}

pub fn is_same_code(a: &TimeSpent, b: &TimeSpent) -> bool {
    a.name == b.name && a.is_family == b.is_family
}

/// The project's function is a link. A library has the project's line that calls it, or else its hottest functions.
fn describe(spent: &TimeSpent, links: bool) -> (String, String) {
    let at = spent.location.as_ref();
    let Some(caller) = &spent.caller else {
        let functions = spent.functions.iter().map(|function| code(&function.name));
        let detail = at.map_or_else(|| list(&Vec::from_iter(functions)), |at| place(at, links));
        let is_own = spent.is_own && !spent.is_unnamed;
        return (linked(name(spent), at.filter(|_| links && is_own)), detail);
    };
    let how_much = match caller.share_percent / spent.share_percent {
        NEARLY_ALL.. => "",
        0.5.. => "mostly ",
        _ => "partly ",
    };
    let at = at.map(|at| format!(" at {}", place(at, links)));
    let (caller, at) = (code(&caller.name), at.unwrap_or_default());
    (name(spent), format!("{how_much}from {caller}{at}"))
}

fn describe_unsampled(time: &UnsampledTime, links: bool) -> (String, String) {
    let name = match time.cause {
        Absence::Blocked => "Blocked: sleeps, files and locks",
        Absence::Preempted => "Waiting for a CPU",
        Absence::Kernel => "In the kernel, without samples",
        Absence::Waiting => "Threads asleep, waiting for others",
        Absence::Unknown => "No samples, cause not known",
    };
    let at = time.location.as_ref();
    let detail = at.map(|at| format!("longest in {} at {}", code(&at.function), place(at, links)));
    (name.to_owned(), detail.unwrap_or_default())
}
