//! Where the time goes, as a few rows that add up to the whole of each run.

use serde::Serialize;

use super::verdict::{doubt, linked, name, place};
use crate::advice::{
    Absence, Advice, LEAST_SHOWN_PERCENT, Location, RunSummary, SHOWN_ENTRIES, TimeSpent,
    UnsampledTime,
};
use crate::wording::{code, list};

/// In percent. A smaller rest would be written as 0.
const LEAST_REST: f64 = 0.05;
/// Of a library's time, a caller with this part stands for all of it, and one with half for most.
pub const NEARLY_ALL: f64 = 0.9;

#[derive(Serialize)]
pub struct Part {
    /// What it is and where, in Markdown.
    pub name: String,
    /// For each run. Absent where a run does not list the code.
    pub amounts: Vec<Option<Amount>>,
}

#[derive(Serialize, Clone, Copy)]
pub struct Amount {
    /// Of the wall time, or of the samples where that is unknown.
    pub percent: f64,
    pub seconds: Option<f64>,
    /// Of the samples, as in the rest of the page. Time without samples has none.
    pub share_percent: Option<f64>,
}

impl Amount {
    fn of(run: &RunSummary, percent: f64, share_percent: Option<f64>) -> Self {
        Self {
            percent,
            seconds: run.wall_seconds.map(|wall| wall * percent / 100.0),
            share_percent,
        }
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
            Some(Amount::of(run, same.wall_percent, None))
        };
        let part = Part {
            name: describe_unsampled(time, links),
            amounts: runs.iter().map(amount).collect(),
        };
        parts.extend((part.largest() >= LEAST_SHOWN_PERCENT).then_some(part));
    }
    parts.sort_by(|a, b| b.last().total_cmp(&a.last()));

    let rest = runs.iter().enumerate().map(|(index, run)| {
        let named = parts.iter().filter_map(|part| part.amounts[index]);
        let time: f64 = named.clone().map(|amount| amount.percent).sum();
        let share: f64 = named.filter_map(|amount| amount.share_percent).sum();
        let rest = |named: f64| (100.0 - named).max(0.0);
        Some(Amount::of(run, rest(time), Some(rest(share))))
    });
    let rest = Part {
        name: "Everything else".to_owned(),
        amounts: rest.collect(),
    };
    parts.extend((rest.largest() >= LEAST_REST).then_some(rest));
    parts
}

/// Code that was large in an earlier run keeps its row, since that is what changed.
fn code_parts(runs: &[RunSummary], links: bool) -> Vec<Part> {
    let candidates = runs.iter().rev();
    let candidates = candidates.flat_map(|run| run.time.iter().take(SHOWN_ENTRIES));
    let part = |spent: &TimeSpent| {
        let amount = |run: &RunSummary| {
            let same = run.time.iter().find(|it| is_same_code(it, spent))?;
            let percent = same.wall_percent.unwrap_or(same.share_percent);
            Some(Amount::of(run, percent, Some(same.share_percent)))
        };
        Part {
            name: describe(spent, links),
            amounts: runs.iter().map(amount).collect(),
        }
    };
    let candidates = first_of_each(candidates, is_same_code);
    let mut parts: Vec<_> = candidates.into_iter().map(part).collect();
    parts.sort_by(|a, b| b.largest().total_cmp(&a.largest()));
    let notable = parts.partition_point(|part| part.largest() >= LEAST_SHOWN_PERCENT);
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

/// The project's function is a link. A library has the project's function that calls it, or else its own hottest ones.
fn describe(spent: &TimeSpent, links: bool) -> String {
    let (name, at) = (name(spent), spent.location.as_ref());
    if let Some(caller) = &spent.caller {
        let how_much = match caller.share_percent / spent.share_percent {
            NEARLY_ALL.. => "",
            0.5.. => "mostly ",
            _ => "partly ",
        };
        let caller = placed(code(&caller.name), at, links);
        return format!("{name}, {how_much}from {caller}");
    }
    let functions = Vec::from_iter(spent.functions.iter().map(|it| code(&it.name)));
    match functions.is_empty() || at.is_some() {
        true => placed(name, at, links),
        false => format!("{name}, in {}", list(&functions)),
    }
}

fn describe_unsampled(time: &UnsampledTime, links: bool) -> String {
    let name = match time.cause {
        Absence::Blocked => "Blocked in sleeps, files or locks",
        Absence::Preempted => "Waiting for a CPU",
        Absence::Kernel => "In the kernel, without samples",
        Absence::Waiting => "Threads asleep, waiting for others",
        Absence::Unknown => "No samples, cause not known",
    };
    let at = time.location.as_ref();
    let longest = at.map(|it| format!(", longest in {}", placed(code(&it.function), at, links)));
    name.to_owned() + &longest.unwrap_or_default()
}

/// A link, or else the name with its lines.
fn placed(name: String, at: Option<&Location>, links: bool) -> String {
    match at {
        Some(to) if links && to.url.is_some() => linked(name, at) + doubt(to),
        Some(at) => format!("{name} at {}", place(at, false)),
        None => name,
    }
}
