//! Each thread's or rank's time in the rows of a finding.

use super::eval::Evaluator;
use crate::advice::{Bar, Bars, Worker};
use crate::expr::Expression;
use crate::rule::Rule;
use crate::wording::rounded;

pub fn bars(rule: &Rule, evaluator: &Evaluator) -> Option<Bars> {
    let (table, shown) = (evaluator.table, rule.presentation());
    let rows = |key: &Option<Expression>| {
        let rows = evaluator.selection(key.as_ref()?).ok();
        rows.filter(|rows| !rows.is_empty())
    };
    let (of, shares): (_, Vec<(u32, f64)>) = if let Some(rows) = rows(&shown.rank_bars) {
        let shares = table.process_shares(&rows)?;
        match &table.run.ranks[..] {
            [] => (Worker::Process, (0..).zip(shares).collect()),
            ranks => {
                let numbers = ranks.iter().map(|rank| rank.number);
                (Worker::Rank, numbers.zip(shares).collect())
            }
        }
    } else {
        let shares = table.thread_shares(&rows(&shown.thread_bars)?)?;
        let mut shares: Vec<_> = (0..).zip(shares).collect();
        // Helper threads, and one that only starts the others, were never meant to get work.
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares.truncate(evaluator.amount(Some(&table.ledger_terms.threads))? as usize);
        shares.sort_by_key(|(number, _)| *number);
        (Worker::Thread, shares)
    };
    let bar = |(number, share)| {
        let seconds = rounded(table.thread_seconds(share)?);
        Some(Bar { number, seconds })
    };
    let values: Vec<_> = shares.into_iter().map(bar).collect::<Option<_>>()?;
    (values.len() > 1).then_some(Bars { of, values })
}
