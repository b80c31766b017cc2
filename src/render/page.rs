//! What the page template sees: the advice, and a few of its figures arranged as tables.

use serde::Serialize;

use super::breakdown::{self, Part, is_same_code};
use super::change::Change;
use super::experiments::Trials;
use super::figures::conditions;
use super::verdict::{self, FirstStep, FurtherSteps, Headline, Statement};
use crate::advice::{
    Advice, Comparison, EarlierFinding, Experiment, Finding, HotLoop, Level, Location, NotChecked,
    RuleCost, RunSummary, RunVerdict, SHOWN_ENTRIES, Status, TimeSpent,
};

/// So many findings have their section open, at most.
const MAX_UNFOLDED: usize = 7;
/// How many items each list keeps on a shortened page.
const SHORT_LIST: usize = 10;

#[derive(Serialize)]
pub struct Page<'a> {
    schema_version: u32,
    verdict: Option<RunVerdict>,
    grounds: Option<&'a Finding>,
    /// The grounds of the verdict and the hottest code, in Markdown.
    reason: Option<String>,
    /// The last sentence of `reason` where the code was rebuilt, for headlines that do without the rest.
    caution: Option<&'static str>,
    headline: Option<Headline>,
    /// The last run's threads, busy cores, compiler and CPU, as far as they are known.
    conditions: Vec<String>,
    /// How far the last run's shares can be off, if that matters.
    precision: Option<String>,
    /// `reason` without what `headline` says.
    evidence: Option<String>,
    first_step: Option<FirstStep>,
    further_steps: Option<FurtherSteps<'a>>,
    /// What `try` measured: its figures, and the same in words.
    experiments: Option<&'a [Experiment]>,
    trials: Option<Trials>,
    runs: &'a [RunSummary],
    hot_loops: &'a [HotLoop],
    findings: &'a [Finding],
    accepted: &'a [Finding],
    resolved: &'a [Finding],
    earlier: &'a [EarlierFinding],
    passed: &'a [String],
    not_checked: &'a [NotChecked],
    checked: &'a [RuleCost],
    warnings: &'a [String],
    pub comparison: Option<&'a Comparison>,
    change: Option<Change>,
    counts: Counts,
    /// How many findings get a section.
    detailed: usize,
    /// How many of those are not folded away.
    unfolded: usize,
    /// How many items a list may have.
    listed: usize,
    marker: Option<&'a str>,
    time: Vec<TimeRow<'a>>,
    breakdown: Vec<Part>,
    needs: Vec<Need<'a>>,
    /// Whether the hottest code, or that of a finding, was not found under a source root.
    lacks_sources: bool,
}

/// Of the whole advice, also on a shortened page.
#[derive(Serialize)]
struct Counts {
    findings: usize,
    accepted: usize,
    new: usize,
    worse: usize,
    unchanged: usize,
    improved: usize,
    resolved: usize,
}

#[derive(Serialize)]
struct TimeRow<'a> {
    #[serde(flatten)]
    last: &'a TimeSpent,
    seconds_per_run: Vec<Option<f64>>,
    share_per_run: Vec<Option<f64>>,
    /// Its hottest functions and its place, in Markdown.
    detail: String,
}

/// The rules that lack the same data.
#[derive(Serialize)]
struct Need<'a> {
    text: &'a str,
    rules: Vec<&'a str>,
}

impl<'a> Page<'a> {
    pub fn new(advice: &'a Advice, marker: Option<&'a str>) -> Self {
        let count = |status| {
            advice
                .findings
                .iter()
                .filter(|finding| finding.status == Some(status))
                .count()
        };
        let statement = Statement::of(advice).map(Statement::with_links);
        let statement = statement.as_ref();
        Self {
            schema_version: advice.schema_version,
            verdict: advice.verdict,
            grounds: advice.grounds.as_ref(),
            reason: statement.map(Statement::reason),
            caution: verdict::caution(advice),
            headline: statement.map(Statement::headline),
            conditions: advice.runs.last().map(conditions).unwrap_or_default(),
            precision: advice.runs.last().and_then(verdict::precision),
            evidence: statement.and_then(Statement::evidence),
            first_step: statement.and_then(Statement::first_step),
            further_steps: statement.and_then(Statement::further_steps),
            experiments: advice.experiments.as_deref(),
            trials: Trials::of(advice),
            runs: &advice.runs,
            hot_loops: &advice.hot_loops,
            findings: &advice.findings,
            accepted: &advice.accepted,
            resolved: &advice.resolved,
            earlier: &advice.earlier,
            passed: &advice.passed,
            not_checked: &advice.not_checked,
            checked: &advice.checked,
            warnings: &advice.warnings,
            comparison: advice.comparison.as_ref(),
            change: advice.comparison.as_ref().map(|it| Change::of(advice, it)),
            counts: Counts {
                findings: advice.findings.len(),
                accepted: advice.accepted.len(),
                new: count(Status::New),
                worse: count(Status::Worse),
                unchanged: count(Status::Unchanged),
                improved: count(Status::Improved),
                resolved: advice.resolved.len(),
            },
            detailed: advice.findings.len(),
            unfolded: unfolded(advice, statement),
            listed: u32::MAX as usize,
            marker,
            time: time_rows(advice),
            breakdown: breakdown::parts(advice, true),
            needs: needs(advice),
            lacks_sources: lacks_sources(advice),
        }
    }

    /// Lists are cut here too, so that a template which knows of no limit also gets shorter.
    pub fn shortened(self, detailed: usize) -> Self {
        let first = |findings: &'a [Finding], count: usize| &findings[..count.min(findings.len())];
        Self {
            findings: first(self.findings, detailed + SHORT_LIST),
            accepted: first(self.accepted, SHORT_LIST),
            resolved: first(self.resolved, SHORT_LIST),
            listed: SHORT_LIST,
            detailed,
            ..self
        }
    }
}

/// The serious findings, or else the minor one that the page begins with.
fn unfolded(advice: &Advice, statement: Option<&Statement>) -> usize {
    let leading = statement.and_then(Statement::leading_finding);
    let is_open = |it: &Finding| {
        it.severity > Level::Low || leading.is_some_and(|first| std::ptr::eq(first, it))
    };
    let last = advice.findings.iter().take(MAX_UNFOLDED).rposition(is_open);
    last.map_or(0, |index| index + 1)
}

pub fn lacks_sources(advice: &Advice) -> bool {
    let is_lacking = |location: &Location| !location.is_found && !location.is_changed;
    let lacks_hottest = advice.hottest().is_some_and(|spent| match &spent.location {
        Some(location) => is_lacking(location),
        None => spent.is_own && !spent.is_unnamed || spent.caller.is_some(),
    });
    let mut findings = advice.findings.iter();
    lacks_hottest
        || findings.any(|finding| {
            !finding.functions.is_empty() || finding.locations.iter().any(is_lacking)
        })
}

fn time_rows(advice: &Advice) -> Vec<TimeRow<'_>> {
    let largest = advice
        .runs
        .last()
        .into_iter()
        .flat_map(|run| &run.time)
        .take(SHOWN_ENTRIES);
    let row = |last| {
        let is_same = |spent: &&TimeSpent| is_same_code(spent, last);
        let per_run = advice.runs.iter().map(|run| run.time.iter().find(is_same));
        TimeRow {
            last,
            detail: verdict::detail(last, true),
            seconds_per_run: per_run.clone().map(|spent| spent?.seconds).collect(),
            share_per_run: per_run.map(|spent| Some(spent?.share_percent)).collect(),
        }
    };
    largest
        .enumerate()
        .filter(|(rank, spent)| *rank == 0 || spent.share_percent >= 0.5)
        .map(|(_, spent)| row(spent))
        .collect()
}

fn needs(advice: &Advice) -> Vec<Need<'_>> {
    let mut needs: Vec<Need> = Vec::new();
    for unchecked in &advice.not_checked {
        match needs.iter_mut().find(|need| need.text == unchecked.needs) {
            Some(need) => need.rules.push(&unchecked.rule),
            None => needs.push(Need {
                text: &unchecked.needs,
                rules: vec![&unchecked.rule],
            }),
        }
    }
    needs
}
