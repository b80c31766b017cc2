//! The result, as JSON and templates show it. These names are stable: add to them, never rename.
//!
//! Saved JSON is read back as a baseline by later releases, so every field has a default.

mod comparison;
mod excerpt;
mod experiment;
mod figures;
mod finding;
mod location;
mod run;

use serde::{Deserialize, Serialize};

pub use comparison::*;
pub use excerpt::*;
pub use experiment::*;
pub use figures::*;
pub use finding::*;
pub use location::*;
pub use run::*;

pub use crate::level::{Level, RunVerdict};
use crate::source::{Linker, Span};

pub const SCHEMA_VERSION: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Advice {
    pub schema_version: u32,
    /// Absent only in advice that was saved before there were verdicts.
    pub verdict: Option<RunVerdict>,
    /// What a verdict other than `findings` rests on, and what to do about it.
    pub grounds: Option<Finding>,
    pub runs: Vec<RunSummary>,
    /// The project's loops with the most time in the last run.
    pub hot_loops: Vec<HotLoop>,
    /// What holds in the last run, in reading order.
    pub findings: Vec<Finding>,
    /// Findings that the project has accepted.
    pub accepted: Vec<Finding>,
    /// Findings of the baseline that are gone.
    pub resolved: Vec<Finding>,
    /// Rules that fire in earlier runs, but not in the last.
    pub earlier: Vec<EarlierFinding>,
    /// Ids of the rules that were checked and found nothing.
    pub passed: Vec<String>,
    pub not_checked: Vec<NotChecked>,
    /// What each rule that could be checked weighs, whether or not it fired.
    pub checked: Vec<RuleCost>,
    pub warnings: Vec<String>,
    /// Present after `try`.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub experiments: Option<Vec<Experiment>>,
    /// Present when there is a baseline.
    #[serde(skip_deserializing)]
    pub comparison: Option<Comparison>,
    /// For this advice to serve as a baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub figures: Option<Figures>,
}

/// Tells a later comparison whether a finding appeared, or only crossed its threshold.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RuleCost {
    pub rule: String,
    pub share_percent: Option<f64>,
    pub seconds: Option<f64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct EarlierFinding {
    pub rule: String,
    pub title: String,
    /// The labels of the runs in which it fires.
    pub runs: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NotChecked {
    pub rule: String,
    /// The missing data and how to collect it, in Markdown.
    pub needs: String,
}

impl Advice {
    /// Sets the `url` of every location whose file was found.
    pub fn link(&mut self, linker: &Linker) {
        self.set_urls(|span| linker.url(span));
    }

    /// Removes every `url`.
    pub fn unlink(&mut self) {
        self.set_urls(|_| None);
    }

    fn set_urls(&mut self, url: impl Fn(&Span) -> Option<String>) {
        let set = |location: &mut Location| location.url = location.span.as_ref().and_then(&url);
        let findings = self.findings.iter_mut().chain(&mut self.accepted);
        for finding in findings.chain(&mut self.grounds) {
            finding.locations.iter_mut().for_each(set);
            for row in &mut finding.evidence.rows {
                row.url = row.span.as_ref().and_then(&url);
            }
        }
        for run in &mut self.runs {
            let code = run.time.iter_mut().map(|spent| &mut spent.location);
            let waits = run.unsampled.iter_mut().map(|time| &mut time.location);
            code.chain(waits).flatten().for_each(set);
        }
        let comparison = self.comparison.iter_mut();
        comparison.flat_map(|it| &mut it.start).for_each(set);
        let loops = self.hot_loops.iter_mut();
        loops.flat_map(|hot| &mut hot.location).for_each(set);
    }

    /// Takes back that a rule passed. `needs` is as in `NotChecked`.
    pub(crate) fn leave_unchecked(&mut self, rule: &str, needs: String) {
        self.passed.retain(|id| id != rule);
        let at = self.not_checked.partition_point(|it| *it.rule < *rule);
        let rule = rule.to_owned();
        self.not_checked.insert(at, NotChecked { rule, needs });
    }

    pub(crate) fn locations(&self) -> impl Iterator<Item = &Location> + Clone {
        let findings = self.findings.iter().chain(&self.accepted);
        let time = self.runs.iter().flat_map(|run| &run.time);
        let unsampled = self.runs.iter().flat_map(|run| &run.unsampled);
        findings
            .chain(&self.grounds)
            .flat_map(|finding| &finding.locations)
            .chain(time.flat_map(|spent| &spent.location))
            .chain(unsampled.flat_map(|time| &time.location))
            .chain(self.hot_loops.iter().flat_map(|hot| &hot.location))
    }

    /// Leaves out those that it has already.
    pub(crate) fn add_warnings(&mut self, warnings: impl IntoIterator<Item = String>) {
        for warning in warnings {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }

    /// Whether the report cannot support a verdict, so that no gate may pass on it.
    pub fn is_unusable(&self) -> bool {
        self.verdict == Some(RunVerdict::Unusable)
    }

    /// The code with the most time in the last run.
    pub fn hottest(&self) -> Option<&TimeSpent> {
        self.runs.last()?.time.first()
    }

    /// The findings to act on: all, or with a baseline the new and worse ones.
    pub fn actionable(&self) -> impl Iterator<Item = &Finding> {
        let comparison = self.comparison.as_ref();
        let findings = self.findings.iter();
        findings.filter(move |finding| comparison.is_none_or(|it| it.counts(finding)))
    }

    /// Whether any actionable finding is at least this severe.
    pub fn reaches(&self, severity: Level) -> bool {
        self.actionable()
            .any(|finding| finding.severity >= severity)
    }
}
