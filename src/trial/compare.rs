//! `compare`: runs the working tree's program against that of the merge base.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::confinement::{check_built, check_ran};
use super::edits::Edits;
use super::imports::{check_imports, runs_python};
use super::lab::{self, Lab, Site};
use super::runner::Stop;
use super::runs::Runs;
use super::statistics::{CHANGED, ENOUGH_PAIRS, ORIGINAL, Series};
use super::tree::{Entry, Files, Tree};
use super::{Measured, Plan, cmake, git, outdated};
use crate::advice::Finding;
use crate::baseline::{Study, is_rare};
use crate::platform::suffix::is_code;
use crate::progress::Progress;
use crate::source::Sources;
use crate::{Advisor, Error, Result, read_report};

const SIDES: [&str; 2] = ["the base", "the working tree"];
/// Later pairs are only timed while saving and reading recordings has taken more than this part of the time.
const READING_PART: f64 = 0.15;
/// News comes after this many pairs.
const PAIRS_PER_NEWS: usize = 5;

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
        let mut working = tree.list(&tree.root, &lab.scratch)?;
        let mut earlier = files_at(&commit, &tree, &working, &mut lab)?;
        let edits = Edits::between([&earlier, &working], &lab.place()?)?;
        cmake::forget_changed_defaults([&mut earlier, &mut working], &lab.place()?)?;
        let mut build = |files, side: usize| {
            plan.build
                .iter()
                .for_each(|_| lab.tell(format!("Building {}", SIDES[side])));
            let built = lab.build(&tree, files, None, Duration::MAX)?;
            let site =
                built.map_err(|stop| stop.error(&format!("the build of {}", SIDES[side])))?;
            outdated::refuse(&site, &edits.compiled, SIDES[side], |_| {
                site.needs_leftovers
            })?;
            check_built(plan, &site, &tree, files, SIDES[side]).map(|()| site)
        };
        // The working tree is the likelier to fail.
        let changed = build(&working, CHANGED)?;
        let sites = [build(&earlier, ORIGINAL)?, changed];
        self.map_copy(&sites[CHANGED].top, &tree.root);

        let edited = Vec::from_iter(edits.compiled.iter().map(|name| tree.root.join(name)));
        let runs = self.run_in_turn(&mut lab, &sites, &edited, &edits)?;
        let [before, after] = runs
            .most_typical()
            .each_ref()
            .map(|file| plan.profile(file));
        let (before, profile) = (before?, after?);
        let mut baseline = self.among_sources(&sites[ORIGINAL].top, |it| it.advise(&before))?;
        baseline.warnings = before.warnings;
        runs.add_rare_findings(&mut baseline);
        let unmade_libraries = outdated::warnings(&sites[CHANGED], &edits.compiled);
        let diff = edits.into_diff([ORIGINAL, CHANGED].map(|side| runs.own_functions(side)));
        let timing = runs.timing(&diff.renamed_functions);
        let warnings = runs.warnings(timing.is_some(), &sites.each_ref().map(|it| &*it.top));
        let mut advice = self.review(&profile, &baseline, &Study { timing, diff })?;
        advice.warnings.extend(warnings);
        advice.warnings.extend(unmade_libraries);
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

    fn run_in_turn(
        &mut self,
        lab: &mut Lab,
        sites: &[Site; 2],
        edited: &[PathBuf],
        edits: &Edits,
    ) -> Result<Runs> {
        let mut runs = Runs {
            series: Series::among(1),
            outputs: Default::default(),
            times: Vec::new(),
            recordings: Vec::new(),
            rare_findings: Vec::new(),
        };
        let (mut start, limit, progress) = (Instant::now(), lab.plan.time_limit, Progress::start());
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
            let mut may_import = false;
            let outcome = runs.series.extend(|side| {
                let site = &sites[side];
                let failure = |stop: Stop| stop.error(&format!("the program of {}", SIDES[side]));
                let seconds = if is_recorded {
                    let place = lab.place()?;
                    files[side] = lab.record(site, &place, limit).map_err(failure)?;
                    let profile = read_report(&files[side])?;
                    if pairs == 0 {
                        outdated::refuse(site, &edits.compiled, SIDES[side], |library| {
                            (profile.runs.iter()).any(|run| run.loaded.contains(library))
                        })?;
                        check_ran(&profile, site, edited, SIDES[side])?;
                        may_import |= !edits.modules.is_empty() && runs_python(&profile);
                    }
                    if pairs >= ENOUGH_PAIRS {
                        fs::remove_dir_all(&place).ok();
                    }
                    let advice = self.among_sources(&site.top, |it| it.advise_briefly(&profile))?;
                    if side == ORIGINAL {
                        let is_rare = |it: &&Finding| is_rare(it.share_percent, &advice.runs[0]);
                        runs.rare_findings
                            .extend(advice.findings.iter().filter(is_rare).cloned());
                    }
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
            if may_import {
                let began = Instant::now();
                check_imports(lab, &sites[CHANGED], &sites[ORIGINAL].top, &edits.modules)?;
                start += began.elapsed();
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
            _ if is_code(name) => tree.tracked.contains(name) || not_added.contains(name),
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
