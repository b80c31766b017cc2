//! What is known of the sizes and strides in a pair of subscripts.

use super::polynomial::Polynomial;
use super::trace::{Range, Subscript, Trace, Use};

pub enum Signs<'t> {
    /// Every name is taken for a positive number.
    Trusted,
    /// Only constants are, and the lengths of loops that must have run.
    Proved {
        trace: &'t Trace<'t, 't>,
        /// Each is at least 0.
        widths: Vec<Polynomial>,
    },
}

impl<'t> Signs<'t> {
    pub fn proved(trace: &'t Trace<'t, 't>, accesses: [&Use; 2]) -> Self {
        let has_run = |range: &&Range| {
            let uses = |subscript: &Subscript| matches!(subscript, Subscript::Known(value) if value.names().any(|name| name == range.name));
            !range.is_inner
                || accesses
                    .iter()
                    .any(|access| access.subscripts.iter().any(uses))
        };
        let widths = trace.ranges.iter().filter(has_run).filter_map(|range| {
            let width = range.greatest.as_ref()?.minus(range.least.as_ref()?);
            // It takes two iterations to meet.
            Some(width.minus(&Polynomial::number((range.name == trace.counter()).into())))
        });
        Self::Proved {
            trace,
            widths: widths.collect(),
        }
    }

    pub fn is_positive(&self, value: &Polynomial) -> bool {
        let Self::Proved { widths, .. } = self else {
            return !value.is_zero() && value.only_adds();
        };
        widths
            .iter()
            .any(|width| value.minus(width).constant() > Some(0))
            || !value.is_zero()
                && value.only_adds()
                && value.names().all(|name| self.is_positive_name(name))
    }

    pub fn is_at_least_zero(&self, value: &Polynomial) -> bool {
        value.is_zero() || self.is_positive(value)
    }

    pub fn is_nonzero(&self, value: &Polynomial) -> bool {
        matches!(self, Self::Trusted)
            || self.is_positive(value)
            || self.is_positive(&Polynomial::default().minus(value))
    }

    fn is_positive_name(&self, name: &str) -> bool {
        let Self::Proved { trace, widths } = self else {
            return true;
        };
        let exceeds = |width| Polynomial::name(name).minus(width).constant() > Some(0);
        match trace.sums.get(name) {
            Some(sum) => self.is_positive(sum),
            None => widths.iter().any(exceeds) || trace.routine.is_positive_constant(name),
        }
    }
}
