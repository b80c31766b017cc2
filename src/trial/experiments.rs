//! `try`: runs the changes that the findings suggest against the unchanged program.

use std::time::{Duration, Instant};

use super::compilers::{self, Compilers};
use super::conclusion::{self, Trial};
use super::confinement::{check_built, check_ran};
use super::lab::{self, Lab, Site};
use super::output::{Outputs, leave_out_names};
use super::runner::Stop;
use super::statistics::{CHANGED, ENOUGH_PAIRS, Interval, LEAST_PAIRS, MARGIN, ORIGINAL};
use super::tree::{Files, Tree};
use super::{Measured, Plan};
use crate::advice::{Outcome, Tweak};
use crate::profile::{Environment, Run};
use crate::progress::Progress;
use crate::source::Sources;
use crate::wording::{code, one_line, seconds};
use crate::{Advisor, Result};

/// A run hangs if it takes this many times as long as the recorded one, and `SLACK` more.
const PATIENCE: f64 = 5.0;
const SLACK: f64 = 2.0;
/// Once something helps, second turns end at this part of the time limit. The rest is for the best change.
const SEARCH_PART: f64 = 0.7;
/// The best change runs until its speedup is known within the margin, or this often.
const PAIRS_FOR_BEST: usize = 15;

struct Session<'a> {
    lab: Lab<'a>,
    /// With the seconds that a copy and its build take.
    project: Option<(Tree, Files, f64)>,
    original: Site,
    run: &'a Run,
    run_seconds: f64,
    outputs: Outputs,
    start: Instant,
    /// Why the unchanged program cannot be run any more.
    breakdown: Option<String>,
}

impl Advisor {
    /// Records and advises, and then measures the experiments of the findings' steps.
    pub fn try_changes(&mut self, plan: &Plan) -> Result<Measured> {
        let (start, root) = (Instant::now(), self.project_root()?);
        let mut lab = Lab::open(plan)?;
        let (mut original, mut project) = (Site::in_place(plan, &root)?, None);
        lab.tell(format!(
            "The program will run many times, for up to {} s, {}. Ctrl-C stops and reports.",
            plan.time_limit.as_secs_f64(),
            plan.build
                .as_ref()
                .map_or("in this folder", |_| "in copies of the project")
        ));
        if plan.build.is_some() {
            lab.tell("Building");
            let tree = Tree::at(root, true);
            let files = tree.list(&tree.root, &lab.scratch)?;
            let compilers = Compilers::adding(&[], lab.place()?);
            let built = lab.build(&tree, &files, Some(&compilers), Duration::MAX)?;
            original = built.map_err(|stop| stop.error("the build"))?;
            check_built(plan, &original, &tree, &files, "the project")?;
            self.map_copy(&original.top, &tree.root);
            project = Some((tree, files, start.elapsed().as_secs_f64()));
        }
        lab.tell("Recording");
        let (place, recording_start) = (lab.place()?, Instant::now());
        let recording = match lab.record(&original, &place, Duration::MAX) {
            Err(Stop::Interrupted) => Lab::partial_recording(&place).ok_or(Stop::Interrupted),
            recording => recording,
        };
        let elapsed = recording_start.elapsed().as_secs_f64();
        let profile = plan.profile(&recording.map_err(|stop| stop.error("the program"))?)?;
        if project.is_some() && !lab.runner.is_interrupted() {
            check_ran(&profile, &original, &[], "the project")?;
        }
        let mut advice = self.advise(&profile)?;
        let run = &profile.runs[0];
        let mut session = Session {
            run_seconds: run.wall_seconds().unwrap_or(elapsed),
            outputs: Outputs::default(),
            breakdown: None,
            lab,
            project,
            original,
            run,
            start,
        };
        let trials = session.measure(conclusion::suggested(&advice))?;
        conclusion::report(&mut advice, &trials, &session.outputs);
        let experiments = advice.experiments.iter_mut().flatten();
        let changes = experiments.flat_map(|it| &mut it.output_changes);
        leave_out_names(changes, &[&session.original.top]);
        advice.warnings.extend(session.breakdown.take());
        let is_interrupted = session.lab.runner.is_interrupted();
        drop(session);
        Ok(Measured {
            advice,
            profile,
            is_interrupted,
        })
    }

    /// The git work tree, else a source root around the current directory, else that directory.
    fn project_root(&self) -> Result<std::path::PathBuf> {
        let (here, default) = (lab::here()?, Sources::default_root());
        let roots = self.config.settings.source_roots.iter();
        let mut roots = roots.filter_map(|root| root.canonicalize().ok());
        let around = roots.find(|root| here.starts_with(root));
        Ok(around
            .filter(|_| !default.join(".git").exists())
            .unwrap_or(default))
    }
}

impl Session<'_> {
    fn measure(&mut self, suggested: Vec<(Tweak, Vec<String>)>) -> Result<Vec<Trial>> {
        let obstacles = Vec::from_iter(suggested.iter().map(|(tweak, _)| self.obstacle(tweak)));
        let claims = obstacles.iter().filter(|it| it.is_none()).count();
        let trial = |((tweak, rules), obstacle)| Trial::new(tweak, rules, claims, obstacle);
        let mut trials = Vec::from_iter(suggested.into_iter().zip(obstacles).map(trial));
        let is_open = |trial: &Trial| !trial.series.is_settled() && !trial.series.rules_out_gain();
        self.take_turns(&mut trials, SEARCH_PART, is_open)?;

        let singles = trials.len();
        let combinations = conclusion::combinations(&trials, &self.outputs, claims);
        trials.extend(combinations);
        self.take_turns(&mut trials[singles..], 1.0, is_open)?;

        let is_vague = |trial: &Trial| {
            let is_wide = |it: Interval| it.high / it.middle > 1.0 + MARGIN;
            trial.series.pairs.len() < PAIRS_FOR_BEST && trial.series.speedup().is_some_and(is_wide)
        };
        for best in conclusion::best(&trials, &self.outputs) {
            self.take_turns(&mut trials[best..=best], 1.0, is_vague)?;
        }
        Ok(trials)
    }

    /// Why the change cannot be applied.
    fn obstacle(&self, tweak: &Tweak) -> Option<String> {
        let environment = &self.run.context.environment;
        let is_overruled = |name: &&String| {
            let sets =
                |word: &std::ffi::OsString| word.to_string_lossy().contains(&format!("{name}="));
            let given = std::env::var(name).ok();
            self.lab.plan.command.iter().any(sets)
                || Environment::ALLOWED.contains(&name.as_str())
                    && environment.is_recorded()
                    && environment.get(name) != given.as_deref().map(str::trim)
        };
        if !tweak.flags.is_empty() && self.project.is_none() {
            return Some("Flags need `--build`.".into());
        }
        if let Some(flag) = compilers::forbidden(&tweak.flags) {
            return Some(format!("{} names a file or runs other code.", code(flag)));
        }
        let name = tweak.env.keys().find(is_overruled)?;
        Some(format!(
            "The command sets {} itself. Set it in front of perf-advisor.",
            code(name)
        ))
    }

    /// Gives each trial that `wants_more` a few pairs, the most promising first, and then starts over.
    fn take_turns(
        &mut self,
        trials: &mut [Trial],
        part: f64,
        wants_more: impl Fn(&Trial) -> bool,
    ) -> Result<()> {
        let progress = Progress::start();
        let limit = self.lab.plan.time_limit.as_secs_f64();
        while self.breakdown.is_none() && !self.lab.runner.is_interrupted() {
            let has_gain = trials.iter().any(|it| it.outcome() == Outcome::Faster);
            let elapsed = self.start.elapsed().as_secs_f64();
            let turn = |trial: &Trial| trial.series.pairs.len() / ENOUGH_PAIRS;
            let fits = |trial: &Trial| {
                let part = if has_gain && turn(trial) > 0 {
                    part
                } else {
                    1.0
                };
                elapsed + self.cost(trial) <= part * limit
            };
            let open = trials.iter_mut();
            let open = open.filter(|it| it.failure.is_none() && wants_more(it) && fits(it));
            let Some(trial) = open.min_by_key(|it| turn(it)) else {
                break;
            };
            let change = one_line(&trial.tweak.to_string());
            let pairs = trial.series.pairs.len();
            if pairs == 0 {
                self.lab.tell(format!("Trying {change}"));
            }
            progress.show(format_args!(
                "{elapsed:.0} of {limit:.0} s: pair {}",
                pairs + 1
            ));
            self.advance(trial, limit - elapsed)?;
            if trial.failure.is_some() || !wants_more(trial) {
                self.lab.tell(format!("{change}: {}", trial.news()));
            }
        }
        Ok(())
    }

    /// The seconds until the trial has more to say.
    fn cost(&self, trial: &Trial) -> f64 {
        let series = &trial.series;
        if !series.pairs.is_empty() {
            return series.typical_seconds(ORIGINAL) + series.typical_seconds(CHANGED);
        }
        let build = self
            .project
            .as_ref()
            .filter(|_| !trial.tweak.flags.is_empty());
        build.map_or(0.0, |(.., seconds)| *seconds) + 2.0 * LEAST_PAIRS as f64 * self.run_seconds
    }

    /// Builds the trial's program if need be, and runs one pair. `left` is the time in seconds.
    fn advance(&mut self, trial: &mut Trial, left: f64) -> Result<()> {
        if trial.site.is_none() {
            self.prepare(trial, Duration::from_secs_f64(left))?;
        }
        let Some(changed) = &trial.site else {
            return Ok(());
        };
        let patience = (PATIENCE * self.run_seconds).min(left + self.run_seconds) + SLACK;
        let outputs = [&mut self.outputs, &mut trial.outputs];
        let outcome = trial.series.extend(|side| {
            let site = [&self.original, changed][side];
            let time = self.lab.time(site, Duration::from_secs_f64(patience));
            let time = time.map_err(|stop| (side, stop))?;
            outputs[side].offer(|| self.lab.output(site));
            Ok(time)
        });
        match outcome {
            Ok(()) | Err((_, Stop::Interrupted)) => {}
            Err((CHANGED, stop)) => {
                let usual = matches!(stop, Stop::Hung(_)).then(|| {
                    format!(
                        " Without the change it takes {}.",
                        seconds(self.run_seconds)
                    )
                });
                trial.failure =
                    Some(self.failure("The program", &stop) + &usual.unwrap_or_default());
            }
            Err((_, stop)) => {
                let subject = "Measuring stopped, because in a later run the unchanged program";
                self.breakdown = Some(self.failure(subject, &stop));
            }
        }
        Ok(())
    }

    fn prepare(&mut self, trial: &mut Trial, patience: Duration) -> Result<()> {
        let mut site = self.original.clone();
        if let Some((tree, files, _)) = self
            .project
            .as_ref()
            .filter(|_| !trial.tweak.flags.is_empty())
        {
            let compilers = Compilers::adding(&trial.tweak.flags, self.lab.place()?);
            site = match self.lab.build(tree, files, Some(&compilers), patience)? {
                Ok(site) => site,
                Err(Stop::Interrupted) => return Ok(()),
                Err(stop) => {
                    trial.failure = Some(self.failure("The build", &stop));
                    return Ok(());
                }
            };
            trial.failure = compilers.doubt(self.run, [&self.original, &site]);
        }
        let variables = trial.tweak.env.iter();
        site.job
            .env
            .extend(variables.map(|(name, value)| (name.into(), value.into())));
        trial.site = trial.failure.is_none().then_some(site);
        Ok(())
    }

    /// A sentence for the page. What the command wrote can hold anything, so only the terminal gets that.
    fn failure(&self, subject: &str, stop: &Stop) -> String {
        if let Stop::Failed { tail, .. } = stop {
            tail.lines()
                .for_each(|line| self.lab.tell(format!("  | {line}")));
        }
        format!("{subject} {}.", stop.phrase())
    }
}
