//! Writes out a rule that fired as a finding.

use super::bars::bars;
use super::eval::Evaluator;
use super::judge::{EarlierRun, Firing, subjects};
use super::summary::spent_in;
use super::table::Table;
use super::value::{Known, Missing, Row, Rows, Value};
use crate::advice::{Evidence, EvidenceRow, Example, Finding, Level, Remedy, RuleCost, RunCost};
use crate::expr::Expression;
use crate::profile::{Language, Metric, RunMetric};
use crate::rule::{self, Filter, Part, Prose, Rule};
use crate::wording::{self, rounded};

const EVIDENCE_ROWS: usize = 5;
const NAMED_ROWS: usize = 3;

pub fn finding(firing: Firing, run: &Evaluator, earlier: &[EarlierRun]) -> Finding {
    let (rule, evaluator) = (firing.rule, &run.about(firing.rows));
    let text = |prose: &Option<Prose>| prose.as_ref().map(|prose| evaluator.write(prose));
    let shown = rule.presentation();
    let cost = cost(rule, evaluator);
    let gain = gain(rule, evaluator);
    let pointed_at = firing
        .located
        .locations
        .first()
        .and_then(|location| Language::of_file(&location.path));
    let language = pointed_at.or_else(|| language(evaluator));
    let remedies = rule.remedies_where(|step| {
        let is_excepted = || step.except.is_some() && evaluator.holds(step.except.as_ref());
        evaluator.holds(step.when.as_ref()) && !is_excepted()
    });
    let mut locations = firing.located.locations;
    run.table.quote(&mut locations);
    let has_sources = locations.iter().any(|location| location.is_found);
    Finding {
        rule: rule.id.clone(),
        title: rule.title.clone(),
        severity: evaluator.grade(&rule.severity),
        confidence: evaluator
            .grade(&rule.confidence)
            .min(supported_confidence(rule, evaluator, &cost)),
        subject: evaluator
            .rows
            .first()
            .filter(|_| rule.each)
            .map(|row| run.table.name(row).to_string()),
        share_percent: cost.share_percent,
        seconds: cost.seconds,
        gain_percent: gain.map(rounded),
        estimate: gain
            .filter(|gain| rule.has_estimate && (0.0..100.0).contains(gain))
            .map(|gain| rounded(100.0 / (100.0 - gain))),
        runs: costs_per_run(rule, earlier, evaluator, cost),
        explains: firing.explains,
        locations,
        functions: firing.located.functions,
        evidence: evidence(rule, evaluator, has_sources),
        bars: bars(rule, evaluator),
        seen: text(&shown.seen),
        why: text(&shown.why),
        advice: remedies
            .into_iter()
            .map(|spec| remedy(spec, language, evaluator))
            .collect(),
        unless: text(&shown.unless),
        verify: text(&shown.verify),
        speedup: None,
        accepted_because: None,
        spent_in: spent_in(run.table, &evaluator.rows),
        status: None,
        baseline: None,
        is_policy: false,
        is_unchecked: false,
    }
}

/// The most confidence that the samples behind a finding allow. A rule about the whole run rests on other facts.
fn supported_confidence(rule: &Rule, evaluator: &Evaluator, cost: &RunCost) -> Level {
    let table = evaluator.table;
    let samples = || {
        rule.select.as_ref()?;
        let in_rows = table.metric(&evaluator.rows, times(rule)[0])?;
        let share = cost.share_percent.map_or(in_rows, |cost| cost.min(in_rows));
        Some((share / 100.0 * table.run.metrics.get(RunMetric::Samples)?).round() as u32)
    };
    match samples() {
        Some(samples) if samples < table.min_samples.medium => Level::Low,
        Some(samples) if samples < table.min_samples.high => Level::Medium,
        _ => Level::High,
    }
}

/// The share and the seconds by which the rule weighs its rows.
fn times(rule: &Rule) -> [Metric; 2] {
    if rule.counts_callees {
        [Metric::InclusiveShare, Metric::InclusiveSeconds]
    } else {
        [Metric::Share, Metric::Seconds]
    }
}

pub fn rule_cost(rule: &Rule, subjects: &[Rows], run: &Evaluator) -> RuleCost {
    let cost = match subjects {
        _ if rule.each || rule.cost.is_none() => RunCost::default(),
        [rows, ..] => cost(rule, &run.about(rows.clone())),
        [] => RunCost {
            share_percent: Some(0.0),
            seconds: run.table.seconds(0.0),
            ..RunCost::default()
        },
    };
    RuleCost {
        rule: rule.id.clone(),
        share_percent: cost.share_percent,
        seconds: cost.seconds,
    }
}

/// In percent of the wall time, also where the rule gives a share of the samples.
fn gain(rule: &Rule, evaluator: &Evaluator) -> Option<f64> {
    let gain = rule.gain.as_deref()?;
    let percent = evaluator.amount(Some(gain))?;
    let is_share =
        rule.select.is_some() && rule.cost_seconds.is_none() && !gain.root.reads_ledger();
    Some(if is_share {
        evaluator.table.in_wall_time(percent, &evaluator.rows)
    } else {
        percent
    })
}

fn cost(rule: &Rule, evaluator: &Evaluator) -> RunCost {
    let (table, share) = (evaluator.table, evaluator.amount(rule.cost.as_deref()));
    let [own_share, own_seconds] = times(rule).map(|metric| table.metric(&evaluator.rows, metric));
    let as_reported = own_seconds
        .filter(|_| !evaluator.rows.is_empty() && share.map(rounded) == own_share.map(rounded));
    let of_wall_time = || {
        rule.cost.as_ref().filter(|cost| cost.root.reads_ledger())?;
        Some(share? * table.wall_seconds().ok()? / 100.0)
    };
    RunCost {
        label: table.run.label.clone(),
        share_percent: share.map(rounded),
        seconds: evaluator
            .amount(rule.cost_seconds.as_ref())
            .or_else(of_wall_time)
            .or(as_reported)
            .or_else(|| table.seconds(share?))
            .map(rounded),
    }
}

fn costs_per_run(
    rule: &Rule,
    earlier: &[EarlierRun],
    last: &Evaluator,
    last_cost: RunCost,
) -> Vec<RunCost> {
    if earlier.is_empty() || last_cost.share_percent.is_none() {
        return Vec::new();
    }
    let costs = earlier.iter().map(|run| {
        let (there, table) = (&run.evaluator, run.evaluator.table);
        let rows = if rule.each {
            Some(table.counterparts(last.table, &last.rows)).filter(|rows| !rows.is_empty())
        } else if let Some(firing) = run.firing_of(rule) {
            Some(firing.rows.clone())
        } else {
            subjects(rule, there)
                .ok()
                .map(|subjects| subjects.into_iter().next().unwrap_or_default())
        };
        let unknown = || RunCost {
            label: table.run.label.clone(),
            share_percent: None,
            seconds: None,
        };
        rows.map_or_else(unknown, |rows| cost(rule, &there.about(rows)))
    });
    costs.chain([last_cost]).collect()
}

fn language(evaluator: &Evaluator) -> Option<Language> {
    let table = evaluator.table;
    let candidates = evaluator
        .rows
        .iter()
        .chain(&*table.loops)
        .chain(&*table.functions);
    candidates
        .filter(|row| table.is_own(row))
        .find_map(|row| table.language(row))
}

fn remedy(remedy: &rule::Remedy, language: Option<Language>, evaluator: &Evaluator) -> Remedy {
    let examples = &remedy.examples;
    let example = match language.unwrap_or(Language::C) {
        Language::C => examples.c.as_ref(),
        Language::Cpp => examples.cpp.as_ref().or(examples.c.as_ref()),
        Language::Fortran => examples.fortran.as_ref(),
    };
    Remedy {
        text: evaluator.write(&remedy.text),
        changes_results: remedy.changes_results,
        how_results_change: remedy.how_results_change.clone(),
        example: example.map(|example| Example {
            language: language.unwrap_or(Language::C).name().to_owned(),
            before: example.before.trim_end().to_owned(),
            after: example.after.trim_end().to_owned(),
        }),
        experiment: (remedy.experiment.as_ref()).and_then(|it| evaluator.tweak(it)),
    }
}

/// The rows are linked only for a finding whose own lines were found, which has paid for the search.
fn evidence(rule: &Rule, evaluator: &Evaluator, has_sources: bool) -> Evidence {
    let table = evaluator.table;
    let rows = rule.presentation().evidence.as_ref().map_or_else(
        || evaluator.rows.clone(),
        |rows| evaluator.selection(rows).unwrap_or_default(),
    );
    // Rows a hundred times smaller than the first add nothing to see.
    let is_telling = |row: &&Row| table.share(row) * 100.0 >= table.share(&rows[0]);
    let shown: Vec<_> = rows.iter().take(EVIDENCE_ROWS).filter(is_telling).collect();
    let is_parallel = table
        .run
        .metrics
        .get(RunMetric::Threads)
        .is_some_and(|threads| threads > 1.0);
    let says_nothing = |metric| {
        !is_parallel
            && matches!(
                metric,
                Metric::Threads | Metric::MaxThreadSeconds | Metric::Imbalance
            )
    };
    let value = |row: &Row, metric| table.metric(std::slice::from_ref(row), metric);
    let mut columns = [&times(rule), &*rule.presentation().columns].concat();
    columns.retain(|&metric| {
        !says_nothing(metric) && shown.iter().any(|row| value(row, metric).is_some())
    });
    let describe = |row: &&Row| {
        let node = table.node(row);
        let place = match row {
            _ if table.is_function(row) => {
                Some(node.module.to_string()).filter(|module| !module.is_empty())
            }
            _ => table
                .lines_today(row)
                .map(|lines| lines.to_string())
                .or(node.loop_id.map(|id| format!("loop {id}"))),
        };
        let values = columns
            .iter()
            .map(|&metric| value(row, metric).map(rounded))
            .collect();
        EvidenceRow {
            name: table.sure_name(row).map(|name| name.to_string()),
            place,
            values,
            url: None,
            span: (has_sources && table.is_own(row))
                .then(|| table.hot_place(row).span().cloned())
                .flatten(),
        }
    };
    Evidence {
        rows: shown.iter().map(describe).collect(),
        omitted: rows.len() - shown.len(),
        columns: columns
            .iter()
            .map(|metric| metric.name().to_owned())
            .collect(),
    }
}

impl Evaluator<'_> {
    pub fn write(&self, prose: &Prose) -> String {
        let part = |part: &Part| match part {
            Part::Written(text) => Ok(text.clone()),
            Part::Value(expression, filter) => self.write_value(expression, *filter),
        };
        let passages = prose.passages.iter().map(|passage| {
            let parts = passage.parts.iter().map(part);
            if passage.is_optional {
                parts.collect::<Known<String>>().unwrap_or_default()
            } else {
                parts
                    .map(|part| part.unwrap_or_else(|_| "unknown".to_owned()))
                    .collect()
            }
        });
        passages.collect::<String>().trim().to_owned()
    }

    /// A false condition counts as unknown, which drops its optional passage.
    pub fn write_value(&self, expression: &Expression, filter: Option<Filter>) -> Known<String> {
        Ok(match (self.value(&expression.root, &self.rows)?, filter) {
            (Value::Number(number), Some(Filter::Percent)) => wording::percent(number),
            (Value::Number(number), Some(Filter::Seconds)) => wording::seconds(number),
            (Value::Number(number), Some(Filter::Times)) => wording::times(number),
            (Value::Number(number), Some(Filter::Bytes)) => wording::bytes(number),
            (Value::Number(number), _) => wording::number(number),
            (Value::Text(text), Some(_)) if expression.root.is_authored() => text.to_string(),
            (Value::Text(text), Some(_)) => wording::plain(&text),
            (Value::Text(text), None) => wording::code(&text),
            (Value::Bool(true), _) => String::new(),
            (Value::Rows(rows), _) if !rows.is_empty() => self.table.name_rows(&rows),
            (Value::Bool(false) | Value::Rows(_), _) => return Err(Missing("")),
        })
    }
}

impl Table<'_> {
    /// The names of the largest rows, as a phrase.
    pub fn name_rows(&self, rows: &Rows) -> String {
        let mut names = Vec::new();
        for row in rows
            .iter()
            .take_while(|row| self.share(row) * 20.0 >= self.share(&rows[0]))
        {
            let node = self.node(row);
            let name = match row {
                _ if self.is_function(row) && self.sure_name(row).is_none() => {
                    wording::unnamed_code(&node.module)
                }
                _ if self.is_function(row) => wording::code(&self.name(row)),
                _ => wording::code(&self.label(row)),
            };
            if !names.contains(&name) {
                names.push(name);
            }
            if names.len() > NAMED_ROWS {
                names[NAMED_ROWS] = "others".to_owned();
                break;
            }
        }
        wording::list(&names)
    }
}
