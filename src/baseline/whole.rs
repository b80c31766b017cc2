//! How the run's time changed as a whole.

use super::gauge::Gauge;
use super::noise::Trend;
use crate::advice::TimeChange;
use crate::wording::rounded;

/// Code with this part of both runs is large.
const LARGE: f64 = 0.05;
/// Code with this part of the run shows by its steady time that the machine was as fast as before.
const STEADY: f64 = 0.2;
const MOST: f64 = 0.75;
/// Code grew like the whole if its growth is within this part of the whole's.
const ALIKE: f64 = 0.4;

impl Gauge<'_> {
    pub fn time(&self) -> Option<TimeChange> {
        let (before, after, low, high, pairs) = if let Some(timing) = self.timing {
            let it = timing.whole;
            (
                it.baseline_seconds,
                it.seconds,
                it.low_seconds,
                it.high_seconds,
                timing.pairs,
            )
        } else {
            self.totals?;
            let (before, after) = (self.before.wall_seconds?, self.after.wall_seconds?);
            let is_local = self.is_local(after - before);
            let percent = if is_local {
                0.0
            } else {
                self.noise.machine_percent
            };
            let margin = self.margin([before, after], percent);
            (
                before,
                after,
                after - before - margin,
                after - before + margin,
                1,
            )
        };
        let percent = |seconds: f64| rounded(100.0 * seconds / before);
        (before > 0.0).then(|| TimeChange {
            baseline_seconds: rounded(before),
            seconds: rounded(after),
            percent: percent(after - before),
            low_percent: percent(low),
            high_percent: percent(high),
            pairs,
        })
    }

    /// Whether some functions account for the change, while enough others stayed put.
    fn is_local(&self, change: f64) -> bool {
        let moves = self.moved();
        let moved: f64 = moves.iter().map(|it| it.change_seconds).sum();
        let took: f64 = moves.iter().filter_map(|it| it.baseline_seconds).sum();
        let has_steady = self
            .totals
            .is_some_and(|[before, _]| took <= (1.0 - STEADY) * before);
        has_steady && moved / change >= MOST && !self.grew_alike()
    }

    /// The change in wall time, if it is more than the noise.
    pub fn time_change_percent(&self) -> Option<f64> {
        let time = self.time()?;
        let has_changed = match self.timing {
            Some(_) => self.whole_trend() != Trend::Level,
            None => time.low_percent > 0.0 || time.high_percent < 0.0,
        };
        has_changed.then_some(time.percent)
    }

    /// Whether the time may have changed by enough to matter, although that is not shown.
    pub fn is_undecided(&self) -> bool {
        let differs = |time: TimeChange| {
            time.percent.abs() > self.noise.run_percent
                && (time.seconds - time.baseline_seconds).abs() > self.noise.seconds
        };
        let is_open = match self.timing {
            Some(timing) => !timing.is_decided,
            None => self.time().is_some_and(differs),
        };
        is_open && self.time_change_percent().is_none()
    }

    /// More work, other flags and a slower machine do this. A slower algorithm in one place does not.
    pub fn grew_alike(&self) -> bool {
        let Some([before, after]) = self.totals else {
            return false;
        };
        let growth = after / before - 1.0;
        let sizes = self
            .code
            .values()
            .map(|code| code.sizes.map(Option::unwrap_or_default));
        let large = Vec::from_iter(
            sizes.filter(|[old, new]| *old >= LARGE * before || *new >= LARGE * after),
        );
        let is_alike = |[old, new]: &[f64; 2]| (new / old - 1.0 - growth).abs() <= ALIKE * growth;
        100.0 * growth > self.noise.run_percent && large.len() > 1 && large.iter().all(is_alike)
    }
}
