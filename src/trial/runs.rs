//! What the runs of `compare` show, for the whole program and for each function.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::output::{Outputs, leave_out_names};
use super::statistics::{CHANGED, ENOUGH_PAIRS, Interval, ORIGINAL, Series, typical};
use crate::advice::{Advice, Finding, Outcome, Output, TimeSpent};
use crate::baseline::{Shift, Timing};
use crate::platform::symbol::lasting_name;
use crate::wording::{code, percent, signed};

/// Code with less than this part of the run is not judged, and nor is a smaller change in any code.
const LEAST_PART: f64 = 0.01;

/// What the runs of both programs gave.
pub struct Runs {
    pub series: Series,
    pub outputs: [Outputs; 2],
    /// For each pair that was recorded: where each side's time went.
    pub times: Vec<[Vec<TimeSpent>; 2]>,
    /// Those of the first pairs.
    pub recordings: Vec<[PathBuf; 2]>,
    /// Those of the base that have so few samples that one recording can lack them.
    pub rare_findings: Vec<Finding>,
}

impl Runs {
    pub fn news(&self) -> String {
        let change = |speedup: f64| signed(100.0 / speedup - 100.0, percent);
        let detail = self.series.speedup().map(|it| {
            format!(
                ", time {} ({} to {})",
                change(it.middle),
                change(it.high),
                change(it.low)
            )
        });
        let (outcome, pairs) = (self.series.outcome().name(), self.series.pairs.len());
        let noun = if pairs == 1 { "pair" } else { "pairs" };
        format!(
            "{outcome} after {pairs} {noun}{}",
            detail.unwrap_or_default()
        )
    }

    pub fn most_typical(&self) -> &[PathBuf; 2] {
        let oddness = |at: usize| {
            let off = |side: usize| self.series.pairs[at][side] / self.series.typical_seconds(side);
            off(ORIGINAL).ln().abs() + off(CHANGED).ln().abs()
        };
        let best = (0..self.recordings.len()).min_by(|a, b| oddness(*a).total_cmp(&oddness(*b)));
        &self.recordings[best.expect("the first pair is always recorded")]
    }

    /// The base has a fault if any of its recordings shows it.
    pub fn add_rare_findings(&self, baseline: &mut Advice) {
        for rare in &self.rare_findings {
            let is_it = |it: &Finding| (&it.rule, &it.subject) == (&rare.rule, &rare.subject);
            if !baseline.findings.iter().any(is_it) {
                baseline.findings.push(rare.clone());
            }
        }
    }

    pub fn own_functions(&self, side: usize) -> BTreeSet<&str> {
        let spent = self.times.iter().flat_map(|pair| &pair[side]);
        spent
            .filter(|it| it.is_own)
            .map(|it| it.name.as_str())
            .collect()
    }

    /// A few pairs that decide nothing have an interval so wide that it would excuse any slowdown.
    pub fn timing(&self, renamed: &BTreeMap<String, String>) -> Option<Timing> {
        let (pairs, speedup) = (self.series.pairs.len(), self.series.speedup()?);
        let is_decided = self.series.outcome() != Outcome::Undecided;
        let baseline_seconds = self.series.typical_seconds(ORIGINAL);
        let whole = Shift {
            baseline_seconds,
            seconds: baseline_seconds / speedup.middle,
            low_seconds: baseline_seconds / speedup.high - baseline_seconds,
            high_seconds: baseline_seconds / speedup.low - baseline_seconds,
        };
        (is_decided || pairs >= ENOUGH_PAIRS).then(|| Timing {
            code: shifts(&self.times, renamed, LEAST_PART * baseline_seconds),
            pairs: pairs as u32,
            is_decided,
            whole,
        })
    }

    /// `roots` hold the code of both programs.
    pub fn warnings(&self, is_timed: bool, roots: &[&Path]) -> Vec<String> {
        let speedup = self.series.speedup().map_or(1.0, |it| it.middle);
        let mut check = self.outputs[ORIGINAL].check(&self.outputs[CHANGED], speedup);
        leave_out_names(check.changes.iter_mut(), roots);
        let shown = |line: &Option<String>| line.as_deref().map_or("nothing".into(), code);
        let first = check
            .changes
            .first()
            .filter(|_| check.output == Output::Differs);
        let other_output = first.map(|line| {
            let (before, after) = (shown(&line.before), shown(&line.after));
            format!("The output has changed: where the base prints {before}, it is now {after}.")
        });
        let too_few = (!is_timed).then(|| {
            "There were too few runs to measure the noise, so one pair is judged by fixed margins. Raise `--time-limit`.".into()
        });
        other_output.into_iter().chain(too_few).collect()
    }
}

/// For the code that takes at least `least` seconds on either side.
fn shifts(
    times: &[[Vec<TimeSpent>; 2]],
    renamed: &BTreeMap<String, String>,
    least: f64,
) -> BTreeMap<String, Shift> {
    let mut code = BTreeMap::<&str, [Vec<f64>; 2]>::new();
    for (at, pair) in times.iter().enumerate() {
        for (side, spent) in [ORIGINAL, CHANGED].map(|side| (side, &pair[side])) {
            for spent in spent {
                let now = renamed.get(&spent.name).filter(|_| side == ORIGINAL);
                let entry = code.entry(lasting_name(now.unwrap_or(&spent.name)));
                // A sampled run that does not list the code spent next to no time in it.
                let seconds = entry.or_insert_with(|| [(); 2].map(|()| vec![0.0; times.len()]));
                seconds[side][at] += spent.seconds.unwrap_or_default();
            }
        }
    }
    code.retain(|_, sides| sides.iter().any(|seconds| typical(seconds) >= least));
    let shift = |[before, after]: &[Vec<f64>; 2]| {
        let changes = Vec::from_iter(before.iter().zip(after).map(|(old, new)| new - old));
        let change = Interval::of(&changes, code.len(), least)?;
        Some(Shift {
            baseline_seconds: typical(before),
            seconds: (typical(before) + change.middle).max(0.0),
            low_seconds: change.low,
            high_seconds: change.high,
        })
    };
    let shifts = code
        .iter()
        .filter_map(|(name, sides)| Some(((*name).into(), shift(sides)?)));
    shifts.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_function_has_its_own_noise_and_a_renamed_one_stays_itself() {
        let mut chance = fastrand::Rng::with_seed(1);
        let mut spent = |name: &str, seconds: f64, noise: f64| TimeSpent {
            name: name.into(),
            seconds: Some(seconds + noise * (chance.f64() - 0.5)),
            ..TimeSpent::default()
        };
        let mut pair = || {
            let before = [
                ("steady", 0.3, 0.01),
                ("jumpy", 0.3, 0.4),
                ("old", 0.3, 0.01),
                ("tiny", 0.001, 0.0),
            ];
            let after = [
                ("steady", 0.33, 0.01),
                ("jumpy", 0.33, 0.4),
                ("new", 0.3, 0.01),
                ("added", 0.05, 0.01),
            ];
            [before, after].map(|run| {
                run.map(|(name, time, noise)| spent(name, time, noise))
                    .to_vec()
            })
        };
        let times = Vec::from_iter((0..10).map(|_| pair()));
        let shifts = shifts(&times, &[("old".into(), "new".into())].into(), 0.01);
        let has_changed = |it: &Shift| it.low_seconds > 0.0 || it.high_seconds < 0.0;
        assert_eq!(
            Vec::from_iter(
                shifts
                    .iter()
                    .map(|(name, shift)| (&**name, has_changed(shift)))
            ),
            [
                ("added", true),
                ("jumpy", false),
                ("new", false),
                ("steady", true)
            ]
        );
    }
}
