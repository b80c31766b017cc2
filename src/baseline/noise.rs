//! The noise between two runs: as the settings assume it, or as it was measured.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Shift, Timing};
use crate::advice::Finding;

/// In percent of the run. Enough repeats show a smaller change for sure, but two builds of one source differ as much.
const LEAST_MEASURED_CHANGE: f64 = 1.0;

/// A cost has changed when it moved by more than each of these, plus the sampling error.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct Noise {
    /// A percentage of the cost itself.
    pub percent: f64,
    /// The same, when the rest of the run moved along with it, as on a busier machine.
    pub machine_percent: f64,
    /// A percentage of the whole run.
    pub run_percent: f64,
    pub seconds: f64,
}

impl Default for Noise {
    fn default() -> Self {
        Self {
            percent: 10.0,
            machine_percent: 20.0,
            run_percent: 3.0,
            seconds: 0.02,
        }
    }
}

impl Noise {
    /// The name of a setting that is negative, or not a number.
    pub(crate) fn invalid_setting(&self) -> Option<&'static str> {
        let settings = [
            ("percent", self.percent),
            ("machine_percent", self.machine_percent),
            ("run_percent", self.run_percent),
            ("seconds", self.seconds),
        ];
        let invalid = settings
            .into_iter()
            .find(|(_, value)| !(0.0..f64::INFINITY).contains(value));
        invalid.map(|(name, _)| name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trend {
    Down,
    Level,
    Up,
}

/// A part of a run.
#[derive(Debug, Clone, Copy, Default)]
pub struct Amount {
    pub share_percent: Option<f64>,
    pub seconds: Option<f64>,
}

impl Amount {
    pub fn new(share_percent: Option<f64>, seconds: Option<f64>) -> Self {
        Self {
            share_percent,
            seconds,
        }
    }

    pub fn of(finding: &Finding) -> Self {
        Self::new(finding.share_percent, finding.seconds)
    }

    pub fn is_known(self) -> bool {
        self.share_percent.is_some() || self.seconds.is_some()
    }
}

/// The seconds below which a measured change does not count.
pub fn least(timing: &Timing) -> f64 {
    LEAST_MEASURED_CHANGE / 100.0 * timing.whole.baseline_seconds
}

pub fn measured(shift: &Shift, timing: &Timing) -> Trend {
    if shift.low_seconds > 0.0 || shift.high_seconds < 0.0 {
        beyond(shift.seconds - shift.baseline_seconds, least(timing))
    } else {
        Trend::Level
    }
}

pub fn beyond(change: f64, floor: f64) -> Trend {
    if change > floor {
        Trend::Up
    } else if change < -floor {
        Trend::Down
    } else {
        Trend::Level
    }
}
