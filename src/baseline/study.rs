//! What repeated runs and the diff add to a pair of profiles.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The default knows nothing: a single pair of runs, judged by the fixed margins of [`Noise`](super::Noise).
#[derive(Debug, Clone, Default)]
pub struct Study {
    pub timing: Option<Timing>,
    pub diff: Diff,
}

/// The times of both programs, which ran in turn.
#[derive(Debug, Clone, Default)]
pub struct Timing {
    pub pairs: u32,
    /// False if the time ran out first.
    pub is_decided: bool,
    /// The wall time.
    pub whole: Shift,
    /// By today's name in [`RunSummary::time`](crate::advice::RunSummary::time). Other code counts as unchanged.
    pub code: BTreeMap<String, Shift>,
}

/// One time, in the baseline and now.
#[derive(Debug, Clone, Copy, Default)]
pub struct Shift {
    pub baseline_seconds: f64,
    pub seconds: f64,
    /// The interval of `seconds - baseline_seconds`. The time has changed if 0 lies outside it.
    pub low_seconds: f64,
    pub high_seconds: f64,
}

/// How the sources differ from the baseline's. Paths are relative to the repository.
#[derive(Debug, Clone, Default)]
pub struct Diff {
    /// The lines of today's files that were added or edited.
    pub changed_lines: BTreeMap<String, Vec<RangeInclusive<u32>>>,
    /// From the baseline's path to today's.
    pub moved_files: BTreeMap<String, String>,
    /// From the baseline's name to today's.
    pub renamed_functions: BTreeMap<String, String>,
}

impl Diff {
    /// Whether any of these lines of today's file was added or edited.
    pub(crate) fn touches(&self, path: &str, lines: RangeInclusive<u32>) -> bool {
        let mut changed = self.changed_lines.get(path).into_iter().flatten();
        changed.any(|it| it.start() <= lines.end() && lines.start() <= it.end())
    }
}
