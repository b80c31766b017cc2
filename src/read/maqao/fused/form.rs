//! How each column's numbers are written, and how likely each value is.
//!
//! A cost is about minus the logarithm of a probability, so costs add up over a row.

use crate::profile::{Metric, Unit};
use crate::read::maqao::header::Field;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Coverage,
    /// Seconds, or another figure that grows with the coverage.
    Time,
    Threads,
    VectorizationRatio,
    VectorLengthUse,
    Speedup,
    Imbalance,
    /// Small counts side by side, which nothing tells apart.
    Stride,
    Other,
}

/// Versions differ in whether times are written `2.50` or `2.5`. Other figures are never padded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Times {
    Padded,
    Trimmed,
}

pub const LONGEST_CELL: usize = 9;

impl Form {
    pub fn of(field: Field) -> Self {
        match field {
            _ if field.is_share() => Self::Coverage,
            Field::Time(..) | Field::MaxOverWall => Self::Time,
            Field::Metric(Metric::Threads) => Self::Threads,
            Field::Metric(Metric::VectorizationRatio) => Self::VectorizationRatio,
            Field::Metric(Metric::VectorLengthUse) => Self::VectorLengthUse,
            Field::Metric(Metric::Imbalance) => Self::Imbalance,
            Field::Metric(metric) if metric.unit() == Unit::Ratio => Self::Speedup,
            Field::Metric(_) => Self::Stride,
            _ => Self::Other,
        }
    }

    /// The value of `cell` and its cost, if this column can hold it.
    pub fn read(self, cell: &str, times: Times) -> Option<(Option<f64>, f64)> {
        let is_time = matches!(self, Self::Coverage | Self::Time);
        if cell.is_empty() {
            return (self == Self::Other).then_some((None, 1.0));
        }
        if cell == "NA" {
            return (!is_time).then_some((None, 1.0));
        }
        let (whole, fraction) = match cell.split_once(['.', ',']) {
            Some((_, "")) => return None,
            Some(parts) => parts,
            None => (cell, ""),
        };
        let is_written_so = match self {
            Self::Threads => fraction.is_empty(),
            Self::Other => fraction.len() <= 2,
            _ if is_time && times == Times::Padded => fraction.len() == 2,
            _ => fraction.len() <= 2 && !fraction.ends_with('0'),
        };
        if !is_written_so || (whole.len() > 1 && whole.starts_with('0')) {
            return None;
        }
        let mut value = f64::from(whole.parse::<u32>().ok()?);
        if !fraction.is_empty() {
            value += f64::from(fraction.parse::<u32>().ok()?) / 10_f64.powi(fraction.len() as i32);
        }
        Some((Some(value), self.cost(value)?))
    }

    /// Static analysis gives a few round values often; any one other value is rare.
    fn cost(self, value: f64) -> Option<f64> {
        let is_whole = value.fract() == 0.0;
        let is_among = |values: &[f64]| values.contains(&value);
        Some(match self {
            Self::Coverage | Self::VectorizationRatio | Self::VectorLengthUse if value > 100.0 => {
                return None;
            }
            Self::Coverage | Self::Time | Self::Other => value.ln_1p(),
            Self::Threads => 0.5 * value.ln_1p(),
            // A stride count is an average over the paths of the loop.
            Self::Stride => 2.0 * value.ln_1p() + if is_whole { 0.0 } else { 8.0 },
            Self::VectorizationRatio if is_among(&[0.0, 100.0]) => 1.5,
            Self::VectorLengthUse if is_among(&[6.25, 12.5, 25.0, 50.0, 100.0]) => 2.5,
            Self::VectorLengthUse | Self::Speedup | Self::Imbalance if value == 0.0 => 7.0,
            Self::VectorLengthUse if value < 5.0 => 15.0,
            Self::VectorizationRatio | Self::VectorLengthUse if is_whole => 7.0,
            Self::VectorizationRatio | Self::VectorLengthUse => 10.0,
            Self::Speedup | Self::Imbalance if value < 1.0 => 14.0,
            Self::Speedup | Self::Imbalance if value == 1.0 => 1.0,
            Self::Speedup if is_among(&[2.0, 4.0, 8.0, 16.0]) => 3.5,
            Self::Speedup => 5.5 + 2.0 * value.ln() - if is_whole { 1.5 } else { 0.0 },
            Self::Imbalance => 3.5 + 4.0 * value.ln(),
        })
    }
}
