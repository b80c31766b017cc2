//! `compare`: runs the working tree's program against that of the merge base.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::edits::{Edits, is_source};
use super::lab::{self, Lab, Site};
use super::output::Outputs;
use super::runner::Stop;
use super::statistics::{CHANGED, ENOUGH_PAIRS, Interval, ORIGINAL, Series, typical};
use super::tree::{Entry, Files, Tree};
use super::{Measured, Plan, git};
use crate::advice::{Outcome, Output, TimeSpent};
use crate::baseline::{Shift, Study, Timing};
use crate::platform::symbol::lasting_name;
use crate::progress::Progress;
use crate::source::Sources;
use crate::wording::{code, percent, signed};
use crate::{Advisor, Error, Result, read_report};

const SIDES: [&str; 2] = ["the base", "the working tree"];
/// Code with less than this part of the run is not judged, and nor is a smaller change in any code.
const LEAST_PART: f64 = 0.01;
/// Later pairs are only timed while saving and reading recordings has taken more than this part of the time.
const READING_PART: f64 = 0.15;
/// News comes after this many pairs.
const PAIRS_PER_NEWS: usize = 5;

/// What the runs of both programs gave.
struct Runs {
    series: Series,
    outputs: [Outputs; 2],
    /// For each pair that was recorded: where each side's time went.
    times: Vec<[Vec<TimeSpent>; 2]>,
    /// Those of the first pairs.
    recordings: Vec<[PathBuf; 2]>,
}

impl Advisor {
    /// Builds the working tree and its merge base with `base` in copies, runs them in turn, and reviews the difference.
    pub fn compare_with(&mut self, base: &str, plan: &Plan) -> Result<Measured> {
        let root = Sources::default_root();
        let commit = git::merge_base(&root, base)?;
        let mut lab = Lab::open(plan)?;
        lab.tell(format!(
            "Commit {commit:.10} and the working tree will each run many times, for up to {} s in all, in copies of the project.",
            plan.time_limit.as_secs_f64()
        ));
        let tree = Tree::at(root, plan.build.is_some());
        let working = tree.list(&tree.root, &lab.scratch)?;
        let earlier = files_at(&commit, &tree, &working, &mut lab)?;
        let edits = Edits::between([&earlier, &working], &lab.place()?)?;
        let mut build = |files, side: usize| {
            plan.build
                .iter()
                .for_each(|_| lab.tell(format!("Building {}", SIDES[side])));
            let built = lab.build(&tree, files, None, Duration::MAX)?;
            let site =
                built.map_err(|stop| stop.error(&format!("the build of {}", SIDES[side])))?;
            lab.check_built(&site, files, SIDES[side]).map(|()| site)
        };
        // The working tree is the likelier to fail.
        let changed = build(&working, CHANGED)?;
        let sites = [build(&earlier, ORIGINAL)?, changed];
        self.map_copy(&sites[CHANGED].top, &tree.root);

        let runs = self.run_in_turn(&mut lab, &sites)?;
        let [before, after] = runs
            .most_typical()
            .each_ref()
            .map(|file| plan.profile(file));
        let (before, profile) = (before?, after?);
        let mut baseline = self.among_sources(&sites[ORIGINAL].top, |it| it.advise(&before))?;
        baseline.warnings = before.warnings;
        let diff = edits.into_diff([ORIGINAL, CHANGED].map(|side| runs.own_functions(side)));
        let timing = runs.timing(&diff.renamed_functions);
        let warnings = runs.warnings(timing.is_some());
        let mut advice = self.review(&profile, &baseline, &Study { timing, diff })?;
        advice.warnings.extend(warnings);
        Ok(Measured {
            is_interrupted: lab.runner.is_interrupted(),
            advice,
            profile,
        })
    }

    /// The base's lines are those of its own files.
    fn among_sources<T>(&mut self, root: &Path, work: impl FnOnce(&Self) -> T) -> T {
        let own = std::mem::replace(&mut self.config.settings.source_roots, vec![root.into()]);
        let outcome = work(self);
        self.config.settings.source_roots = own;
        outcome
    }

    fn run_in_turn(&mut self, lab: &mut Lab, sites: &[Site; 2]) -> Result<Runs> {
        let mut runs = Runs {
            series: Series::among(1),
            outputs: Default::default(),
            times: Vec::new(),
            recordings: Vec::new(),
        };
        let (start, limit, progress) = (Instant::now(), lab.plan.time_limit, Progress::start());
        while !runs.series.is_settled() {
            let (pairs, elapsed) = (runs.series.pairs.len(), start.elapsed().as_secs_f64());
            if pairs > 0 && elapsed + elapsed / pairs as f64 > limit.as_secs_f64() {
                break;
            }
            let news = || format!("{elapsed:.0} of {} s: {}", limit.as_secs_f64(), runs.news());
            match pairs {
                0 => lab.tell("Running both in turn"),
                _ if pairs.is_multiple_of(PAIRS_PER_NEWS) => lab.tell(news()),
                _ => progress.show(format_args!("{}", news())),
            }
            let running: f64 = runs.series.pairs.iter().flatten().sum();
            let is_recorded = pairs < ENOUGH_PAIRS || elapsed - running < READING_PART * elapsed;
            let (mut times, mut files) = <([Vec<_>; 2], [PathBuf; 2])>::default();
            let outcome = runs.series.extend(|side| {
                let site = &sites[side];
                let failure = |stop: Stop| stop.error(&format!("the program of {}", SIDES[side]));
                let seconds = if is_recorded {
                    let place = lab.place()?;
                    files[side] = lab.record(site, &place, limit).map_err(failure)?;
                    let profile = read_report(&files[side])?;
                    if pairs >= ENOUGH_PAIRS {
                        fs::remove_dir_all(&place).ok();
                    }
                    let advice = self.among_sources(&site.top, |it| it.advise_briefly(&profile))?;
                    times[side] = advice.runs.into_iter().flat_map(|run| run.time).collect();
                    let seconds = profile.runs.first().and_then(|run| run.wall_seconds());
                    seconds.ok_or_else(|| Error::new("the recording has no wall time"))?
                } else {
                    lab.time(site, limit).map_err(failure)?
                };
                runs.outputs[side].offer(|| lab.output(site));
                Ok(seconds)
            });
            match outcome {
                Ok(()) => {}
                Err(_) if pairs > 0 && lab.runner.is_interrupted() => break,
                Err(error) => return Err(error),
            }
            runs.times.extend(is_recorded.then_some(times));
            runs.recordings
                .extend((pairs < ENOUGH_PAIRS).then_some(files));
        }
        lab.tell(runs.news());
        Ok(runs)
    }
}

/// The commit's files, among those of the working tree that are no part of any commit: its data and its configured build folders.
fn files_at(commit: &str, tree: &Tree, working: &Files, lab: &mut Lab) -> Result<Files> {
    let (top, index) = (lab.place()?, lab.place()?.join("index"));
    git::export(&tree.root, commit, &top, &index)?;
    let mut files = tree.list(&top, &lab.scratch)?;
    let not_added = git::paths(
        &tree.root,
        &["ls-files", "-z", "--others", "--exclude-standard"],
    )?;
    // An input that came with the change serves the base too.
    let (here, words) = (lab::here()?, lab.plan.command.iter());
    let words = Vec::from_iter(words.map(|word| word.to_string_lossy()));
    let words = words
        .iter()
        .flat_map(|word| word.split([' ', '=', '<', ';', '"', '\'']));
    let named = BTreeSet::from_iter(words.filter_map(|word| here.join(word).canonicalize().ok()));
    for (name, entry) in working {
        let is_new = match entry {
            _ if is_source(name) => tree.tracked.contains(name) || not_added.contains(name),
            Entry::File(file) if named.contains(file) => false,
            _ => tree.tracked.contains(name),
        };
        let parent = name.parent().and_then(|parent| files.get(parent));
        let has_room = matches!(parent, Some(Entry::Folder)) || name.iter().count() == 1;
        if !is_new && has_room {
            files.entry(name.clone()).or_insert(entry.clone());
        }
    }
    Ok(files)
}

impl Runs {
    fn news(&self) -> String {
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
        format!(
            "{outcome} after {pairs} pairs{}",
            detail.unwrap_or_default()
        )
    }

    fn most_typical(&self) -> &[PathBuf; 2] {
        let oddness = |at: usize| {
            let off = |side: usize| self.series.pairs[at][side] / self.series.typical_seconds(side);
            off(ORIGINAL).ln().abs() + off(CHANGED).ln().abs()
        };
        let best = (0..self.recordings.len()).min_by(|a, b| oddness(*a).total_cmp(&oddness(*b)));
        &self.recordings[best.expect("the first pair is always recorded")]
    }

    fn own_functions(&self, side: usize) -> BTreeSet<&str> {
        let spent = self.times.iter().flat_map(|pair| &pair[side]);
        spent
            .filter(|it| it.is_own)
            .map(|it| it.name.as_str())
            .collect()
    }

    /// A few pairs that decide nothing have an interval so wide that it would excuse any slowdown.
    fn timing(&self, renamed: &BTreeMap<String, String>) -> Option<Timing> {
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

    fn warnings(&self, is_timed: bool) -> Vec<String> {
        let speedup = self.series.speedup().map_or(1.0, |it| it.middle);
        let check = self.outputs[ORIGINAL].check(&self.outputs[CHANGED], speedup);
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
