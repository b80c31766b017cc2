//! Decides which rules fire on a run, and lets causes account for their symptoms.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::eval::Evaluator;
use super::locate::{Located, locate};
use super::table::Table;
use super::value::{Known, Missing, Row, Rows};
use crate::advice::Level;
use crate::expr::Expression;
use crate::profile::{Kind, NodeId};
use crate::rule::{Rule, RuleKind};

pub struct Firing<'a> {
    pub rule: &'a Rule,
    pub rows: Rows,
    pub explains: Vec<String>,
    pub located: Located,
    is_serious: bool,
    /// The nodes whose time it accounts for, with the loops around and inside them.
    covered: FxHashSet<NodeId>,
}

#[derive(Default)]
pub struct Verdicts<'a> {
    pub firings: Vec<Firing<'a>>,
    pub passed: Vec<&'a Rule>,
    pub not_checked: Vec<(&'a Rule, Missing)>,
    /// Each rule that could be checked, with all that it judged: nothing, if it does not apply.
    pub checked: Vec<(&'a Rule, Vec<Rows>)>,
}

/// A run before the last, and what fired in it.
pub struct EarlierRun<'a> {
    pub evaluator: Evaluator<'a>,
    pub firings: Vec<Firing<'a>>,
}

impl EarlierRun<'_> {
    pub fn firing_of(&self, rule: &Rule) -> Option<&Firing<'_>> {
        self.firings.iter().find(|firing| firing.rule.id == rule.id)
    }
}

/// `rules` must have causes before their symptoms.
pub fn judge<'a>(rules: &[&'a Rule], evaluator: &Evaluator) -> Verdicts<'a> {
    let mut verdicts = Verdicts::default();
    for &rule in rules {
        let applies = rule
            .applies
            .as_ref()
            .map_or(Ok(true), |applies| evaluator.truth(&applies.root, &[]));
        if applies == Ok(false) {
            verdicts.checked.push((rule, Vec::new()));
            continue;
        }
        let firing = applies.and_then(|_| {
            let subjects = subjects(rule, evaluator)?;
            let firing = firing_subjects(rule, &subjects, evaluator)?;
            verdicts.checked.push((rule, subjects));
            Ok(firing)
        });
        match firing {
            Err(missing) => verdicts.not_checked.push((rule, missing)),
            Ok(subjects) if subjects.is_empty() => verdicts.passed.push(rule),
            Ok(subjects) => {
                let mut causes: Vec<_> = verdicts
                    .firings
                    .iter_mut()
                    .filter(|cause| cause.rule.is_cause_of(rule))
                    // A minor finding must not hide the hottest code, unless it names the fallback.
                    .filter(|cause| {
                        cause.is_serious
                            || rule.kind != RuleKind::Fallback
                            || cause.rule.explains.contains(&rule.id)
                    })
                    .collect();
                let unexplained = subjects
                    .into_iter()
                    .filter_map(|rows| unexplained(rule, rows, &mut causes, evaluator));
                let firings: Vec<_> = unexplained
                    .map(|rows| Firing::new(rule, &evaluator.about(rows)))
                    .collect();
                verdicts.firings.extend(firings);
            }
        }
    }
    verdicts
}

/// What the rule judges: the run, all selected rows together, or each of them.
pub fn subjects(rule: &Rule, evaluator: &Evaluator) -> Known<Vec<Rows>> {
    let Some(select) = &rule.select else {
        let is_vetoed = veto(rule, evaluator, &[]).is_some();
        return Ok(if is_vetoed { vec![] } else { vec![Rc::new([])] });
    };
    let candidates = evaluator.about(selected(rule, select, evaluator)?);
    let is_kept = |row: &&Row| {
        veto(rule, &candidates, std::slice::from_ref(row)).is_none()
            && !evaluator.table.is_excluded_from(rule, row)
    };
    let rows: Rows = candidates.rows.iter().filter(is_kept).cloned().collect();
    Ok(if rule.each || rows.is_empty() {
        one_by_one(&rows, evaluator.table)
    } else {
        vec![rows]
    })
}

/// The rows of the rule's `select`, and those that its `also` is known to add.
pub fn selected(rule: &Rule, select: &Expression, evaluator: &Evaluator) -> Known<Rows> {
    let rows = evaluator.selection(select);
    match rule.also.as_ref().map(|also| evaluator.selection(also)) {
        Some(Ok(more)) if !more.is_empty() => {
            let rows = rows.unwrap_or_default();
            Ok(evaluator.table.sorted(rows.iter().chain(&*more).cloned()))
        }
        _ => rows,
    }
}

/// The first of the rule's vetoes that is known to hold.
pub fn veto<'r>(
    rule: &'r Rule,
    evaluator: &Evaluator,
    subject: &[Row],
) -> Option<&'r (String, Expression)> {
    let mut vetoes = rule.vetoes.iter();
    vetoes.find(|(_, condition)| evaluator.truth(&condition.root, subject) == Ok(true))
}

/// A compiler makes several loops of one in the source. Those stay together.
pub fn one_by_one(rows: &[Row], table: &Table) -> Vec<Rows> {
    let mut groups = IndexMap::<_, Vec<Row>, FxBuildHasher>::default();
    for (index, row) in rows.iter().enumerate() {
        let lines = (table.node(row).kind == Kind::Loop)
            .then(|| table.lines(row))
            .flatten();
        groups
            .entry(lines.map(|lines| (table.name(row), lines)).ok_or(index))
            .or_default()
            .push(row.clone());
    }
    groups.into_values().map(Rows::from).collect()
}

fn firing_subjects(rule: &Rule, subjects: &[Rows], evaluator: &Evaluator) -> Known<Vec<Rows>> {
    let (mut firing, mut doubt) = (Vec::new(), None);
    for rows in subjects.iter().cloned() {
        match rule.when.as_ref().map_or(Ok(true), |when| {
            evaluator.about(rows.clone()).truth(&when.root, &rows)
        }) {
            Ok(true) => firing.push(rows),
            Ok(false) => {}
            Err(missing) => doubt = doubt.or(Some(missing)),
        }
    }
    doubt.filter(|_| firing.is_empty()).map_or(Ok(firing), Err)
}

/// What is left of a symptom once its causes have taken their rows, if that still fires.
fn unexplained(
    rule: &Rule,
    mut rows: Rows,
    causes: &mut [&mut Firing],
    evaluator: &Evaluator,
) -> Option<Rows> {
    let mut takers = Vec::new();
    for cause in causes {
        let is_covered = |row: &Row| row.id().is_some_and(|id| cause.covered.contains(&id));
        if rule.select.is_none() && !cause.covered.is_empty() || rows.iter().any(is_covered) {
            rows = rows
                .iter()
                .filter(|row| !is_covered(row))
                .cloned()
                .collect();
            takers.push(cause);
        }
    }
    if takers.is_empty()
        || !rows.is_empty() && evaluator.about(rows.clone()).holds(rule.when.as_ref())
    {
        return Some(rows);
    }
    for cause in takers
        .into_iter()
        .filter(|_| rule.kind != RuleKind::Fallback)
    {
        if !cause.explains.contains(&rule.id) {
            cause.explains.push(rule.id.clone());
        }
    }
    None
}

impl<'a> Firing<'a> {
    fn new(rule: &'a Rule, evaluator: &Evaluator) -> Self {
        let located = locate(rule, evaluator);
        let covers = rule
            .covers
            .as_ref()
            .and_then(|covers| evaluator.selection(covers).ok())
            .unwrap_or_default();
        // A minor finding does not account for the code that it merely points at.
        let is_serious = evaluator.grade(&rule.severity) >= Level::Medium;
        let pointed_at = located.rows.iter().filter(|_| is_serious);
        let covered = relatives(
            evaluator.table,
            evaluator.rows.iter().chain(&*covers).chain(pointed_at),
        );
        Self {
            rule,
            rows: evaluator.rows.clone(),
            explains: Vec::new(),
            located,
            is_serious,
            covered,
        }
    }
}

fn relatives<'r>(table: &Table, rows: impl Iterator<Item = &'r Row>) -> FxHashSet<NodeId> {
    rows.filter_map(Row::id)
        .flat_map(|id| table.nest(id).into_iter().chain(table.ancestry(id)))
        .collect()
}
