//! The change in wall time in words, the same for every format.

use serde::Serialize;

use crate::advice::{Advice, Comparison, Verdict};
use crate::wording::{percent, seconds, signed};

/// Markdown.
#[derive(Serialize)]
pub struct Change {
    /// Follows the words "no change" or "undecided", neither of which means anything without it.
    pub bound: String,
    pub total: String,
    pub suspicion: Option<&'static str>,
}

impl Change {
    pub fn of(advice: &Advice, comparison: &Comparison) -> Self {
        let bound = match comparison.time {
            None => " in the findings".to_owned(),
            Some(time) if time.pairs > 1 => format!(", within {}", percent(time.bound_percent())),
            Some(_) if comparison.verdict == Verdict::Undecided => " after one pair of runs".into(),
            Some(time) => format!(" beyond the noise of {}", percent(time.noise_percent())),
        };
        let is_slower = comparison.time_change_percent > Some(0.0);
        Self {
            bound,
            total: total(advice, comparison),
            suspicion: (comparison.grew_alike && is_slower).then_some(
                "All large functions grew alike, so the input may be larger or the build different.",
            ),
        }
    }
}

fn total(advice: &Advice, comparison: &Comparison) -> String {
    let both = |before, now| format!("Total time {} → {}", seconds(before), seconds(now));
    let Some(time) = comparison.time else {
        let now = advice.runs.last().and_then(|run| run.wall_seconds);
        return match comparison.baseline.wall_seconds.zip(now) {
            Some((before, now)) => both(before, now) + ".",
            None => "A report gives no total time.".into(),
        };
    };
    let both = both(time.baseline_seconds, time.seconds);
    let [change, low, high] =
        [time.percent, time.low_percent, time.high_percent].map(|it| signed(it, percent));
    // Beside a real new cost, a word on noise would read as a doubt about that cost.
    let is_settled = comparison.time_change_percent.is_some()
        || matches!(comparison.verdict, Verdict::Worse | Verdict::Unchanged);
    if time.pairs > 1 {
        let pairs = time.pairs;
        format!("{both} ({change}, between {low} and {high} over {pairs} pairs of runs).")
    } else if is_settled {
        format!("{both} ({change}).")
    } else {
        format!(
            "{both} ({change}), which one pair of runs cannot tell from noise of {}. `perf-advisor compare` repeats the runs until it can.",
            percent(time.noise_percent())
        )
    }
}
