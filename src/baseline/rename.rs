//! Gives the baseline today's names, so that a rename is no change.

use std::collections::BTreeMap;

use super::Diff;
use crate::advice::{Advice, Finding, LineShare, TimeSpent};
use crate::platform::symbol::{lasting_name, short_name};

/// Smaller functions come and go by chance.
const LEAST_SHARE: f64 = 1.0;
/// Two functions whose shares differ by less than this part can be the same.
const SAME_SHARE: f64 = 0.15;

/// From the baseline's name to today's.
pub type Renames = BTreeMap<String, String>;

/// A function that is gone was renamed if a new one has its hot lines, or else its share in what may be its file.
pub fn find(baseline: &Advice, advice: &Advice, diff: &Diff) -> Renames {
    let (gone, new) = (only_in(baseline, advice), only_in(advice, baseline));
    let mut renames = diff.renamed_functions.clone();
    renames.retain(|old, new| !lists(advice, old) && !lists(baseline, new));
    let mut candidates = Vec::new();
    for (old, new) in gone
        .iter()
        .flat_map(|old| new.iter().map(move |new| (old, new)))
    {
        let (before, now) = (lines(baseline, old), lines(advice, new));
        let is_kept = |old: &&LineShare| {
            old.digest.is_some() && now.iter().any(|new| new.digest == old.digest)
        };
        let kept: f64 = before
            .iter()
            .filter(is_kept)
            .map(|line| line.share_percent)
            .sum();
        let has_same_code = 2.0 * kept > old.share_percent;
        let gap = (new.share_percent / old.share_percent).ln().abs();
        let files = file(before).zip(file(now));
        if has_same_code || gap <= SAME_SHARE && files.is_none_or(|(old, new)| old == new) {
            candidates.push((!has_same_code, gap, &old.name, &new.name));
        }
    }
    candidates.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    for (_, _, old, new) in candidates {
        if !renames.contains_key(old) && !renames.values().any(|taken| taken == new) {
            renames.insert(old.clone(), new.clone());
        }
    }
    renames
}

fn only_in<'a>(advice: &'a Advice, other: &Advice) -> Vec<&'a TimeSpent> {
    let is_function = |spent: &&TimeSpent| {
        // Version 0.1.0 gave no verdict, and did not say which code is the project's.
        (spent.is_own || advice.verdict.is_none() && !spent.is_family)
            && !spent.is_unnamed
            && advice
                .runs
                .last()
                .is_some_and(|run| run.program.as_ref() != Some(&spent.name))
    };
    let time = advice.runs.last().into_iter().flat_map(|run| &run.time);
    time.filter(is_function)
        .filter(|spent| spent.share_percent >= LEAST_SHARE && !lists(other, &spent.name))
        .collect()
}

fn lists(advice: &Advice, name: &str) -> bool {
    let mut time = advice.runs.last().into_iter().flat_map(|run| &run.time);
    let mut rows = advice.figures.iter().flat_map(|figures| &figures.rows);
    time.any(|spent| lasting_name(&spent.name) == lasting_name(name))
        || rows.any(|row| short_name(&row.name) == name)
}

fn lines<'a>(advice: &'a Advice, spent: &TimeSpent) -> &'a [LineShare] {
    let lines = advice
        .figures
        .as_ref()
        .and_then(|figures| figures.lines.get(&spent.name));
    lines.map_or(&[], Vec::as_slice)
}

fn file(lines: &[LineShare]) -> Option<&str> {
    Some(lines.first()?.label.rsplit_once(':')?.0)
}

pub fn apply(baseline: &mut Advice, renames: &Renames, diff: &Diff) {
    let rename = |name: &mut String| {
        if let Some(new) = renames.get(name) {
            name.clone_from(new);
        }
    };
    let in_finding = |finding: &mut Finding| {
        let named = finding
            .functions
            .iter_mut()
            .map(|function| &mut function.name);
        named
            .chain(&mut finding.subject)
            .chain(&mut finding.spent_in)
            .for_each(rename);
        for location in &mut finding.locations {
            rename(&mut location.function);
            if let Some(path) = diff.moved_files.get(&location.path) {
                location.path.clone_from(path);
            }
        }
    };
    baseline
        .findings
        .iter_mut()
        .chain(&mut baseline.accepted)
        .for_each(in_finding);
    let time = baseline.runs.iter_mut().flat_map(|run| &mut run.time);
    time.for_each(|spent| rename(&mut spent.name));
    let Some(figures) = &mut baseline.figures else {
        return;
    };
    for (old, new) in renames {
        let lines = figures.lines.remove(old);
        figures
            .lines
            .extend(lines.map(|lines| (new.clone(), lines)));
    }
    for row in &mut figures.rows {
        if let Some(new) = renames.get(&short_name(&row.name)) {
            row.name.clone_from(new);
        }
    }
}
