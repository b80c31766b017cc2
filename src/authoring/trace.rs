//! Shows each clause of a rule with its value, to answer "why did it not fire?".

use std::fmt::Write;
use std::rc::Rc;

use crate::engine::{Evaluator, Known, Missing, Row, Table, Value, selected, subjects, veto};
use crate::expr::{Expr, Expression, Function, Term, Type};
use crate::rule::Rule;
use crate::wording;

const NEAREST: usize = 3;
const TEXT_COLUMNS: usize = 60;

/// Plain text about the last run.
pub fn trace<'a>(tables: &'a [Table<'a>], rule: &Rule) -> String {
    let run = Evaluator::new(tables);
    let mut out = String::new();
    if let Some(applies) = &rule.applies {
        out.push_str("applies:\n");
        trace_clauses(&mut out, applies, &applies.root, &run, &[]);
    }
    for (key, rows) in [("select", &rule.select), ("also", &rule.also)] {
        let Some(select) = rows else { continue };
        let _ = writeln!(
            out,
            "{key}: {} gives {}",
            select.text_of(&select.root),
            show(&run, run.value(&select.root, &[]))
        );
        trace_filter(&mut out, select, &select.root, &run);
    }
    trace_vetoes(&mut out, rule, &run);
    trace_exclusions(&mut out, rule, &run);
    if let Some(when) = &rule.when {
        let subjects = subjects(rule, &run).unwrap_or_default();
        for rows in nearest(subjects, |rows| {
            failures(&when.root, &run.about(rows.clone()), rows)
        }) {
            let _ = writeln!(out, "when, for {}:", name_subject(&run, &rows));
            trace_clauses(&mut out, when, &when.root, &run.about(rows.clone()), &rows);
        }
    }
    out
}

fn trace_vetoes(out: &mut String, rule: &Rule, run: &Evaluator) {
    let selected = rule
        .select
        .as_ref()
        .map(|select| selected(rule, select, run).unwrap_or_default());
    let run = run.about(selected.clone().unwrap_or_default());
    let candidates = selected
        .as_ref()
        .map_or(vec![&[][..]], |rows| rows.chunks(1).collect());
    let vetoed = candidates
        .into_iter()
        .filter_map(|rows| Some((rows, veto(rule, &run, rows)?)));
    for (rows, (reason, condition)) in vetoed.take(NEAREST) {
        let _ = writeln!(
            out,
            "except, for {}: {reason}",
            name_subject(&run, &rows.into())
        );
        trace_clauses(out, condition, &condition.root, &run, rows);
    }
}

fn trace_exclusions(out: &mut String, rule: &Rule, run: &Evaluator) {
    let selected = (rule.select.iter()).flat_map(|select| selected(rule, select, run));
    let mut rows = Vec::from_iter(selected.flat_map(|rows| rows.to_vec()));
    rows.retain(|row| run.table.is_excluded_from(rule, row));
    if !rows.is_empty() {
        let _ = writeln!(
            out,
            "exclude: the settings hide {} selected row(s) from the rule, as excluded code or calls from it: {}",
            rows.len(),
            run.table.name_rows(&rows.into())
        );
    }
}

fn name_subject(run: &Evaluator, rows: &Rc<[Row]>) -> String {
    if rows.is_empty() {
        "the run".to_owned()
    } else {
        run.table.name_rows(rows)
    }
}

fn trace_filter(out: &mut String, expression: &Expression, selection: &Expr, run: &Evaluator) {
    match &selection.term {
        Term::Named(named) => trace_filter(out, named, &named.root, run),
        Term::Call(Function::Where, sides) => {
            let candidates = run.rows_of(&sides[0], &[]).unwrap_or_default().to_vec();
            for row in nearest(candidates, |row| {
                failures(&sides[1], run, std::slice::from_ref(row))
            }) {
                let rows: Rc<[Row]> = Rc::new([row]);
                let _ = writeln!(out, "where, for {}:", run.table.name_rows(&rows));
                trace_clauses(out, expression, &sides[1], run, &rows);
            }
        }
        Term::Call(_, parts) => parts
            .iter()
            .filter(|part| part.kind == Type::Rows)
            .for_each(|part| trace_filter(out, expression, part, run)),
        _ => {}
    }
}

/// The candidates come hottest first, and stay so among those that fail equally.
fn nearest<T>(mut candidates: Vec<T>, failures: impl Fn(&T) -> usize) -> Vec<T> {
    candidates.sort_by_cached_key(failures);
    candidates.truncate(NEAREST);
    candidates
}

fn failures(condition: &Expr, evaluator: &Evaluator, subject: &[Row]) -> usize {
    condition
        .clauses()
        .iter()
        .filter(|clause| evaluator.truth(clause, subject) != Ok(true))
        .count()
}

fn trace_clauses(
    out: &mut String,
    expression: &Expression,
    condition: &Expr,
    evaluator: &Evaluator,
    subject: &[Row],
) {
    for clause in condition.clauses() {
        let verdict = match evaluator.truth(clause, subject) {
            Ok(true) => "true",
            Ok(false) => "FALSE",
            Err(_) => "UNKNOWN",
        };
        let _ = writeln!(out, "  {verdict:<8} {}", expression.text_of(clause));
        for (text, operand) in operands(expression, clause) {
            let _ = writeln!(
                out,
                "  {:<8}   {text} = {}",
                "",
                show(evaluator, evaluator.value(operand, subject))
            );
        }
    }
}

/// The values that a condition compares.
fn operands<'e>(expression: &Expression, expr: &'e Expr) -> Vec<(String, &'e Expr)> {
    match &expr.term {
        Term::Number(_) | Term::Text(_) | Term::Bool(_) => Vec::new(),
        Term::Matches(text, _) => operands(expression, text),
        Term::Named(named) if expr.kind == Type::Condition => operands(named, &named.root),
        Term::Call(function, parts)
            if expr.kind == Type::Condition && !function.rebinds_subject() =>
        {
            parts
                .iter()
                .flat_map(|part| operands(expression, part))
                .collect()
        }
        _ => vec![(expression.text_of(expr), expr)],
    }
}

fn show(evaluator: &Evaluator, value: Known) -> String {
    match value {
        Err(Missing(field)) if field.ends_with("source") => {
            "unknown (its file was not found; see --source-root)".to_owned()
        }
        Err(Missing(field)) => format!("unknown (needs `{field}`)"),
        Ok(Value::Number(number)) => wording::number(number),
        Ok(Value::Bool(truth)) => truth.to_string(),
        Ok(Value::Rows(rows)) if rows.is_empty() => "no rows".to_owned(),
        Ok(Value::Rows(rows)) => format!(
            "{} row(s): {}",
            rows.len(),
            evaluator.table.name_rows(&rows)
        ),
        Ok(Value::Text(text)) => {
            let text = wording::one_line(&text.split_whitespace().collect::<Vec<_>>().join(" "));
            let shown: String = text.chars().take(TEXT_COLUMNS).collect();
            format!(
                "'{shown}{}'",
                if shown.len() < text.len() { "..." } else { "" }
            )
        }
    }
}
