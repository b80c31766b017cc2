//! Which changes are worth a trial, and what the trials mean for the advice.

use indexmap::{IndexMap, IndexSet};

use super::lab::Site;
use super::output::{Check, Outputs};
use super::statistics::{LEAST_PAIRS, Series};
use crate::advice::{Advice, Experiment, Outcome, Output, Remedy, Tweak};
use crate::wording::{rounded, times};

/// Its value is a list, so two changes to it add up.
const LIST_VARIABLE: &str = "GLIBC_TUNABLES";

pub struct Trial {
    pub tweak: Tweak,
    /// Those whose steps ask for it.
    rules: Vec<String>,
    /// Absent until it has been built.
    pub site: Option<Site>,
    pub series: Series,
    pub outputs: Outputs,
    /// In Markdown.
    pub failure: Option<String>,
}

impl Trial {
    pub fn new(tweak: Tweak, rules: Vec<String>, claims: usize, failure: Option<String>) -> Self {
        Self {
            series: Series::among(claims),
            outputs: Outputs::default(),
            site: None,
            tweak,
            rules,
            failure,
        }
    }

    pub fn outcome(&self) -> Outcome {
        match self.failure {
            Some(_) => Outcome::Failed,
            None => self.series.outcome(),
        }
    }

    fn speedup(&self) -> f64 {
        self.series.speedup().map_or(1.0, |speedup| speedup.middle)
    }

    fn check(&self, originals: &Outputs) -> Check {
        originals.check(&self.outputs, self.speedup())
    }

    pub fn news(&self) -> String {
        let detail = self.failure.clone().unwrap_or_else(|| {
            format!(
                "{} in {} pairs.",
                times(self.speedup()),
                self.series.pairs.len()
            )
        });
        format!("{}. {detail}", self.outcome().name())
    }

    fn experiment(&self, originals: &Outputs, is_best: bool) -> Experiment {
        let speedup = self.series.speedup().filter(|_| self.failure.is_none());
        let speedup = speedup.map(|speedup| speedup.map(rounded));
        let check = speedup.map(|_| self.check(originals));
        let too_few = || format!("There was no time for {LEAST_PAIRS} pairs of runs.");
        Experiment {
            rule: self.rules[0].clone(),
            rules: self.rules.clone(),
            change: self.tweak.to_string(),
            tweak: self.tweak.clone(),
            speedup: speedup.map(|it| it.middle),
            speedup_low: speedup.map(|it| it.low),
            speedup_high: speedup.map(|it| it.high),
            pairs: self.series.pairs.len() as u32,
            result: self.outcome(),
            output: check.as_ref().map_or(Output::Unchecked, |it| it.output),
            output_changes: check.map(|it| it.changes).unwrap_or_default(),
            note: (self.failure.clone()).or_else(|| speedup.is_none().then(too_few)),
            is_useless: matches!(self.outcome(), Outcome::Same | Outcome::Slower)
                || self.failure.is_none() && self.series.rules_out_gain(),
            is_best,
        }
    }
}

/// Each change once, with its rules. The one that could gain the most is first.
pub fn suggested(advice: &Advice) -> Vec<(Tweak, Vec<String>)> {
    let is_in_effect = |tweak: &Tweak| {
        let is_set = |(name, value)| std::env::var(name).is_ok_and(|now| &now == value);
        tweak.flags.is_empty() && tweak.env.iter().all(is_set)
    };
    let mut findings = Vec::from_iter(&advice.findings);
    findings
        .sort_by(|a, b| (b.gain_percent.unwrap_or(0.0)).total_cmp(&a.gain_percent.unwrap_or(0.0)));
    let mut changes = IndexMap::<_, IndexSet<_>>::new();
    for finding in findings {
        let tweaks = finding.advice.iter().flat_map(|step| &step.experiment);
        for tweak in tweaks.filter(|tweak| !is_in_effect(tweak)) {
            changes
                .entry(tweak.clone())
                .or_default()
                .insert(finding.rule.clone());
        }
    }
    let changes = changes.into_iter();
    changes
        .map(|(tweak, rules)| (tweak, Vec::from_iter(rules)))
        .collect()
}

/// The indices of the trials that are faster, the fastest last: those that keep the output, and all.
fn gains(trials: &[Trial], originals: &Outputs) -> [Vec<usize>; 2] {
    let is_faster = |at: &usize| trials[*at].outcome() == Outcome::Faster;
    let mut all = Vec::from_iter((0..trials.len()).filter(is_faster));
    all.sort_by(|a, b| trials[*a].speedup().total_cmp(&trials[*b].speedup()));
    let is_harmless = |at: &usize| trials[*at].check(originals).output != Output::Differs;
    [all.iter().copied().filter(is_harmless).collect(), all]
}

/// Gains do not simply multiply, so those that help are measured together.
pub fn combinations(trials: &[Trial], originals: &Outputs, claims: usize) -> Vec<Trial> {
    let mut combinations: Vec<Trial> = Vec::new();
    for gains in gains(trials, originals).iter().filter(|it| it.len() > 1) {
        let parts = gains.iter().map(|&at| &trials[at]);
        let tweak = combined(parts.clone().map(|part| &part.tweak));
        let rules = IndexSet::<_>::from_iter(parts.rev().flat_map(|part| part.rules.clone()));
        if !trials
            .iter()
            .chain(&combinations)
            .any(|it| it.tweak == tweak)
        {
            combinations.push(Trial::new(tweak, Vec::from_iter(rules), claims, None));
        }
    }
    combinations
}

/// Where two disagree, the later one wins.
fn combined<'a>(parts: impl Iterator<Item = &'a Tweak>) -> Tweak {
    let mut whole = Tweak::default();
    for part in parts {
        whole.flags.retain(|flag| !part.flags.contains(flag));
        whole.flags.extend(part.flags.clone());
        for (name, value) in &part.env {
            let value = match whole.env.get(name).filter(|_| name == LIST_VARIABLE) {
                Some(earlier) => {
                    let items =
                        IndexSet::<_>::from_iter(earlier.split(':').chain(value.split(':')));
                    Vec::from_iter(items).join(":")
                }
                None => value.clone(),
            };
            whole.env.insert(name.clone(), value);
        }
    }
    whole
}

/// The fastest trial that keeps the output, and any faster one that does not.
pub fn best(trials: &[Trial], originals: &Outputs) -> Vec<usize> {
    let mut best = Vec::from_iter(
        gains(trials, originals)
            .iter()
            .flat_map(|it| it.last().copied()),
    );
    best.dedup();
    best
}

pub fn report(advice: &mut Advice, trials: &[Trial], originals: &Outputs) {
    let best = best(trials, originals);
    let experiment = |(at, trial): (usize, &Trial)| trial.experiment(originals, best.contains(&at));
    let experiments = Vec::from_iter(trials.iter().enumerate().map(experiment));
    let of = |step: &Remedy| {
        experiments
            .iter()
            .find(|it| Some(&it.tweak) == step.experiment.as_ref())
    };
    let gain = |step: &Remedy| of(step).filter(|it| it.result == Outcome::Faster);
    for finding in &mut advice.findings {
        let steps = &mut finding.advice;
        steps.retain(|step| !of(step).is_some_and(|it| it.is_useless));
        steps.sort_by_key(|step| gain(step).is_none());
        for step in steps.iter_mut() {
            if of(step).is_some_and(|it| it.output == Output::Differs) {
                step.changes_results = Some(true);
            }
        }
        finding.speedup = steps
            .iter()
            .filter_map(|step| gain(step)?.speedup)
            .reduce(f64::max);
    }
    advice.experiments = Some(experiments);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::advice::Finding;

    fn tweak(change: &str) -> Tweak {
        let (flags, env): (Vec<_>, Vec<_>) = change.split(' ').partition(|it| it.starts_with('-'));
        let env = env.iter().filter_map(|it| it.split_once('='));
        Tweak {
            env: env
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
            flags: flags.into_iter().map(Into::into).collect(),
        }
    }

    fn printing(text: &str) -> Outputs {
        let mut outputs = Outputs::default();
        (0..5).for_each(|_| outputs.offer(|| Some(text.into())));
        outputs
    }

    fn trial(change: &str, speedup: f64, text: &str) -> Trial {
        let mut trial = Trial::new(tweak(change), vec![change.into()], 1, None);
        trial.series.pairs = vec![[speedup, 1.0]; 5];
        trial.outputs = printing(text);
        trial
    }

    #[test]
    fn gains_are_combined_with_and_without_those_that_change_the_output() {
        let trials = [
            trial("GLIBC_TUNABLES=a=1:b=2 N=1", 1.5, "42"),
            trial("GLIBC_TUNABLES=b=2:c=3 N=2 -O3", 1.2, "42"),
            trial("-ffast-math", 2.0, "43"),
            trial("-flto", 1.0, "42"),
        ];
        let combinations = combinations(&trials, &printing("42"), 1);
        assert_eq!(
            Vec::from_iter(combinations.iter().map(|it| it.tweak.to_string())),
            [
                "GLIBC_TUNABLES=b=2:c=3:a=1 N=1 -O3",
                "GLIBC_TUNABLES=b=2:c=3:a=1 N=1 -O3 -ffast-math"
            ]
        );
        assert_eq!(best(&trials, &printing("42")), [0, 2]);
    }

    #[test]
    fn a_step_that_helps_comes_first_and_one_that_does_not_is_gone() {
        let mut trials = [
            ("-a", 1.0),
            ("-b", 0.5),
            ("-c", 1.0),
            ("-d", 1.0),
            ("-e", 1.5),
            ("-f", 1.0),
        ]
        .map(|(change, speedup)| trial(change, speedup, "42"));
        trials[2].series.pairs.truncate(1);
        trials[5].series.pairs = [0.87, 0.94, 0.92, 0.96, 0.92].map(|it| [it, 1.0]).into();
        assert_eq!(trials[5].outcome(), Outcome::Undecided);
        trials[3].failure = Some("The build failed.".into());
        let step = |trial: &Trial| Remedy {
            text: trial.tweak.to_string(),
            experiment: Some(trial.tweak.clone()),
            ..Remedy::default()
        };
        let mut advice = Advice::default();
        advice.findings.push(Finding {
            advice: trials.iter().map(step).collect(),
            ..Finding::default()
        });
        report(&mut advice, &trials, &printing("42"));
        let finding = &advice.findings[0];
        assert_eq!(
            Vec::from_iter(finding.advice.iter().map(|it| &it.text)),
            ["-e", "-c", "-d"]
        );
        assert_eq!(finding.speedup, Some(1.5));
        let speedups = advice
            .experiments
            .iter()
            .flatten()
            .take(5)
            .map(|it| it.speedup);
        assert_eq!(
            Vec::from_iter(speedups),
            [Some(1.0), Some(0.5), None, None, Some(1.5)]
        );
    }
}
