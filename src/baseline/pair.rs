//! Two runs made ready to be compared, and what rules see of that.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::gauge::Gauge;
use super::judge::Rules;
use super::noise::Noise;
use super::rename::{self, Renames};
use super::{Shift, Study, Timing};
use crate::advice::{Advice, RunSummary};
use crate::engine::{self, Against};
use crate::platform::symbol::short_name;
use crate::profile::{Kind, Metric, Profile, Run, RunMetric};
use crate::rule::RuleSet;
use crate::wording::{code, plain};

pub struct Pair<'a> {
    /// Under today's names.
    pub(super) baseline: Cow<'a, Advice>,
    pub(super) renames: Renames,
    pub(super) study: &'a Study,
    pub(super) rules: Rules<'a>,
    /// Why the runs are not comparable.
    pub(super) differences: Vec<String>,
    /// False when either measurement is spoilt.
    pub(super) is_trusted: bool,
    after: RunSummary,
    noise: &'a Noise,
}

impl<'a> Pair<'a> {
    /// `None` if either has no run.
    pub fn new(
        advice: &Advice,
        baseline: &'a Advice,
        study: &'a Study,
        rules: &'a RuleSet,
        noise: &'a Noise,
    ) -> Option<Self> {
        let (before, after) = (baseline.runs.last()?, advice.runs.last()?);
        let rules: Rules = rules.rules.iter().map(|rule| (&*rule.id, rule)).collect();
        let flaws: Vec<_> = flaws(baseline, "the baseline", &rules)
            .chain(flaws(advice, "this run", &rules))
            .collect();
        // Where one command ran in turn on one machine, other threads are the change's own doing.
        let unlike = study.timing.is_none().then(|| differences(before, after));
        let renames = rename::find(baseline, advice, &study.diff);
        let mut baseline = Cow::Borrowed(baseline);
        if !renames.is_empty() || !study.diff.moved_files.is_empty() {
            rename::apply(baseline.to_mut(), &renames, &study.diff);
        }
        Some(Self {
            is_trusted: flaws.is_empty(),
            differences: [unlike.unwrap_or_default(), flaws].concat(),
            after: after.clone(),
            baseline,
            renames,
            study,
            rules,
            noise,
        })
    }

    pub(super) fn gauge(&self) -> Gauge<'_> {
        let before = self.baseline.runs.last().expect("a pair has two runs");
        // Version 0.1.0, which gave no verdict, did not charge the time that threads sleep to the serial code.
        let is_by_shares = self.baseline.verdict.is_none() && before.threads > Some(1);
        let is_comparable = self.differences.is_empty();
        Gauge::new(before, &self.after, self.noise, is_comparable, is_by_shares)
            .with_timing(self.study.timing.as_ref())
    }

    /// What rules see of the baseline. A wall time that was measured in turn holds even if a profile is spoilt.
    pub fn against(&self) -> Option<Against> {
        let timing = self.study.timing.as_ref();
        (self.differences.is_empty() || timing.is_some()).then_some(())?;
        let gauge = self.gauge();
        let figures = self.baseline.figures.as_ref();
        let mut baseline = engine::restore(gauge.before, figures);
        baseline.is_partial |= !self.is_trusted || gauge.lacks_code()[0];
        if let Some(timing) = timing {
            retime(&mut baseline.run, timing, |shift| shift.baseline_seconds);
        }
        let grown = gauge
            .moved()
            .into_iter()
            .filter(|it| it.change_seconds > 0.0);
        Some(Against {
            baseline,
            lines: figures.map(|it| it.lines.clone()).unwrap_or_default(),
            noise_percent: gauge.time().map(|time| time.noise_percent()),
            pairs: timing.map_or(1, |timing| timing.pairs),
            grew_alike: gauge.grew_alike(),
            grown: grown.map(|it| (it.name, it.change_seconds)).collect(),
            diff: self.study.diff.clone(),
        })
    }

    /// Today's profile, with the seconds that were measured over all its runs.
    pub fn retimed<'p>(&self, profile: &'p Profile) -> Cow<'p, Profile> {
        let mut profile = Cow::Borrowed(profile);
        if let Some(timing) = &self.study.timing
            && let Some(run) = profile.to_mut().runs.last_mut()
        {
            retime(run, timing, |shift| shift.seconds);
        }
        profile
    }
}

/// Scales the seconds of one run to those that were measured over many.
fn retime(run: &mut Run, timing: &Timing, side: fn(&Shift) -> f64) {
    let whole = run
        .wall_seconds()
        .map_or(1.0, |wall| side(&timing.whole) / wall);
    let mut by_name = FxHashMap::<_, f64>::default();
    for node in run.nodes_of(Kind::Function) {
        let seconds = node.metrics.get(Metric::Seconds).unwrap_or_default();
        *by_name.entry(short_name(&node.name)).or_default() += seconds;
    }
    for node in &mut run.nodes {
        let (name, metrics) = (short_name(&node.name), &mut node.metrics);
        let in_one_run = by_name.get(&name).copied().unwrap_or_default();
        let measured = timing.code.get(&name).filter(|_| in_one_run > 0.0);
        let factor = measured.map_or(whole, |shift| side(shift) / in_one_run);
        let with_callees = metrics.get(Metric::InclusiveSeconds);
        let scaled = with_callees.map(|all| in_one_run * factor + (all - in_one_run) * whole);
        metrics.set(Metric::InclusiveSeconds, scaled);
        for metric in [Metric::Seconds, Metric::MaxThreadSeconds] {
            metrics.set(metric, metrics.get(metric).map(|it| it * factor));
        }
    }
    for metric in [RunMetric::ProfiledSeconds, RunMetric::CpuSeconds] {
        let scaled = run.metrics.get(metric).map(|seconds| seconds * whole);
        run.metrics.set(metric, scaled);
    }
    run.metrics.set(RunMetric::WallSeconds, side(&timing.whole));
}

fn differences(before: &RunSummary, after: &RunSummary) -> Vec<String> {
    let facts = |run: &RunSummary| {
        let scope = if run.is_one_thread {
            "one thread"
        } else {
            "the whole run"
        };
        [
            ("CPU", run.cpu.as_deref().map(plain)),
            (
                "number of threads",
                run.threads.map(|count| count.to_string()),
            ),
            (
                "number of processes",
                run.processes.map(|count| count.to_string()),
            ),
            ("profiler", run.profiler.as_deref().map(plain)),
            ("scope", Some(scope.to_owned())),
        ]
    };
    let differing =
        facts(before)
            .into_iter()
            .zip(facts(after))
            .filter_map(|((what, old), (_, new))| {
                let (old, new) = (old?, new?);
                (old != new).then(|| format!("The {what} was {old} and is now {new}."))
            });
    differing.collect()
}

/// Why a run's figures do not describe the code.
fn flaws<'a>(advice: &'a Advice, run: &'a str, rules: &'a Rules) -> impl Iterator<Item = String> {
    let fired = advice
        .findings
        .iter()
        .chain(&advice.accepted)
        .chain(
            advice
                .grounds
                .iter()
                .filter(|grounds| advice.findings.iter().all(|it| it.rule != grounds.rule)),
        )
        .filter(|finding| !finding.is_unchecked)
        .filter_map(|finding| rules.get(&*finding.rule).copied());
    let spoilers = fired
        .filter(|rule| rule.spoils_comparison)
        .map(|rule| plain(&rule.title));
    let lost = advice
        .runs
        .last()
        .into_iter()
        .flat_map(|run| &run.lost_binaries);
    let lost_programs = lost
        .filter(|lost| lost.is_program)
        .map(|lost| format!("{} {}", code(&lost.name), lost.cause.phrase()));
    let has_ended_early = advice.runs.last().is_some_and(|it| it.has_ended_early);
    spoilers
        .chain(lost_programs)
        .chain(has_ended_early.then(|| "the program failed or was stopped".into()))
        .map(move |flaw| format!("In {run}: {flaw}."))
}
