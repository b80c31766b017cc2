//! In which iterations two accesses reach the same element.

use super::dependence::Cause;
use super::polynomial::Polynomial;
use super::signs::Signs;
use super::syntax::are_related;
use super::trace::{Subscript, Trace, Use};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meeting {
    Never,
    /// The second access does so this many iterations after the first.
    After(i64),
    Always,
    Unknown(Cause),
}

impl Trace<'_, '_> {
    /// Arrays with different names are taken to be apart.
    pub fn meeting(&self, a: &Use, b: &Use, signs: &Signs) -> Meeting {
        if a.is_wild || b.is_wild {
            return Meeting::Unknown(Cause::Pointer);
        } else if !are_related(&a.path, &b.path) {
            return Meeting::Never;
        }
        let meetings = self
            .dimensions(a, b, signs)
            .into_iter()
            .map(|pair| match pair {
                (Subscript::Known(a), Subscript::Known(b)) => self.meeting_in(&a, &b, signs),
                (Subscript::Unknown, _) if a.writes() => Meeting::Unknown(Cause::Scatter),
                (_, Subscript::Unknown) if b.writes() => Meeting::Unknown(Cause::Scatter),
                (Subscript::Unknown, _) | (_, Subscript::Unknown) => {
                    Meeting::Unknown(Cause::Gather)
                }
                _ => Meeting::Always,
            });
        let meetings = Vec::from_iter(meetings);
        let mut distances = meetings.iter().filter(|m| matches!(m, Meeting::After(_)));
        let distance = distances.next().copied();
        if meetings.contains(&Meeting::Never) || distances.any(|&other| Some(other) != distance) {
            return Meeting::Never;
        }
        let mut doubts = meetings.into_iter();
        let doubt = doubts.find(|meeting| matches!(meeting, Meeting::Unknown(_)));
        let within = distance.filter(|&distance| distance == Meeting::After(0));
        within.or(doubt).or(distance).unwrap_or(Meeting::Always)
    }

    /// The subscripts side by side, with `i*n + j` taken apart where `j` is shown to stay in its row.
    pub fn dimensions(&self, a: &Use, b: &Use, signs: &Signs) -> Vec<(Subscript, Subscript)> {
        let mut pairs = Vec::new();
        for pair in a.subscripts.iter().zip(&b.subscripts) {
            let (Subscript::Known(a), Subscript::Known(b)) = pair else {
                pairs.push((pair.0.clone(), pair.1.clone()));
                continue;
            };
            let (mut a, mut b) = (a.clone(), b.clone());
            while let Some(length) = self.row_length(&a, &b) {
                let ((row_a, in_a), (row_b, in_b)) = (a.divided(&length), b.divided(&length));
                if !self.stay_in_row(&in_a, &in_b, &length, signs) {
                    break;
                }
                pairs.push((Subscript::Known(in_a), Subscript::Known(in_b)));
                (a, b) = (row_a, row_b);
            }
            pairs.push((Subscript::Known(a), Subscript::Known(b)));
        }
        pairs
    }

    fn row_length(&self, a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
        let factors = [a, b].into_iter().flat_map(|subscript| {
            let counters = subscript.names().filter(|name| self.range(name).is_some());
            counters.map(|counter| subscript.split(counter).0)
        });
        let is_length = |factor: &Polynomial| {
            let has_counter = factor.names().any(|name| self.range(name).is_some());
            let is_positive = factor.only_adds() && factor.constant() != Some(1);
            factor.term_count() == 1 && is_positive && !has_counter
        };
        factors.filter(is_length).min_by_key(Polynomial::magnitude)
    }

    fn stay_in_row(
        &self,
        a: &Polynomial,
        b: &Polynomial,
        length: &Polynomial,
        signs: &Signs,
    ) -> bool {
        let name = length.names().next().unwrap_or_default();
        let sum = self.sums.get(name);
        let length = (sum.filter(|_| *length == Polynomial::name(name))).unwrap_or(length);
        let fits = |high: &Polynomial, low: &Polynomial| {
            let width = self.extreme(high, true)?.minus(&self.extreme(low, false)?);
            let room = length.minus(&width).minus(&Polynomial::number(1));
            signs.is_at_least_zero(&room).then_some(())
        };
        a == b && !a.names().any(|name| self.moves(name)) && signs.is_nonzero(length)
            || fits(a, b).and(fits(b, a)).is_some()
    }

    /// The greatest or least value over the ranges of all counters.
    fn extreme(&self, value: &Polynomial, is_greatest: bool) -> Option<Polynomial> {
        self.ranges
            .iter()
            .rev()
            .try_fold(value.clone(), |value, range| {
                let (factor, rest) = value.split(&range.name);
                let end = match factor.constant()? {
                    0 => return Some(value),
                    factor if (factor > 0) == is_greatest => &range.greatest,
                    _ => &range.least,
                };
                Some(rest.plus(&factor.times(end.as_ref()?)?))
            })
    }

    fn meeting_in(&self, a: &Polynomial, b: &Polynomial, signs: &Signs) -> Meeting {
        let ((pace, rest_a), (pace_b, rest_b)) = (a.split(self.counter()), b.split(self.counter()));
        let parts = [&pace, &pace_b, &rest_a, &rest_b];
        let inner = parts.into_iter().flat_map(Polynomial::names);
        let inner = Vec::from_iter(inner.filter(|name| self.moves(name)));
        let gap = rest_a.minus(&rest_b);
        match (pace.is_zero(), pace_b.is_zero()) {
            (true, true) if !inner.is_empty() && inner.iter().all(|n| self.has_fixed_range(n)) => {
                Meeting::Always
            }
            _ if !inner.is_empty() => Meeting::Unknown(Cause::Subscripts),
            (true, true) if gap.is_zero() => Meeting::Always,
            (true, true) if gap.constant().is_some() => Meeting::Never,
            (true, true) => Meeting::Unknown(Cause::Subscripts),
            (true, false) => self.meeting_at(&pace_b, &gap),
            (false, true) => self.meeting_at(&pace, &rest_b.minus(&rest_a)),
            _ if pace == pace_b => self.meeting_after(&pace, &gap, signs),
            _ if pace.plus(&pace_b).is_zero() => Meeting::Unknown(Cause::Mirror),
            _ => Meeting::Unknown(Cause::Subscripts),
        }
    }

    pub fn has_fixed_range(&self, counter: &str) -> bool {
        let is_fixed = |end: &Option<Polynomial>| {
            (end.as_ref()).is_some_and(|end| !end.names().any(|name| self.moves(name)))
        };
        (self.range(counter)).is_some_and(|r| is_fixed(&r.least) && is_fixed(&r.greatest))
    }

    /// One access stays on the element that the other reaches when `pace` times the counter is `position`.
    fn meeting_at(&self, pace: &Polynomial, position: &Polynomial) -> Meeting {
        let range = (self.range(self.counter())).filter(|_| pace.constant() == Some(1));
        let is_outside = range.is_some_and(|range| {
            let below = range.least.as_ref().map(|least| least.minus(position));
            let above = range.greatest.as_ref().map(|end| position.minus(end));
            ([below, above].iter().flatten()).any(|gap| gap.constant() > Some(0))
        });
        if is_outside {
            Meeting::Never
        } else {
            Meeting::Unknown(Cause::FixedElement)
        }
    }

    /// Both accesses move by `pace`, and the first is `gap` ahead.
    fn meeting_after(&self, pace: &Polynomial, gap: &Polynomial, signs: &Signs) -> Meeting {
        if !signs.is_nonzero(pace) {
            return Meeting::Unknown(Cause::Stride);
        } else if gap.is_zero() {
            return Meeting::After(0);
        }
        let step = self.subject.counter.as_ref().and_then(|c| c.step);
        let stride = step.and_then(|step| pace.times(&Polynomial::number(step)));
        let Some(stride) = stride.filter(|stride| stride.term_count() == 1) else {
            return Meeting::Unknown(Cause::Offset);
        };
        let width = self
            .range(self.counter())
            .and_then(|range| pace.times(&range.greatest.as_ref()?.minus(range.least.as_ref()?)));
        let is_beyond = width.filter(|_| signs.is_positive(pace)).is_some_and(|w| {
            let gaps = [gap.minus(&w), Polynomial::default().minus(gap).minus(&w)];
            gaps.iter().any(|room| room.constant() > Some(0))
        });
        let (iterations, rest) = gap.divided(&stride);
        match iterations.constant() {
            _ if is_beyond => Meeting::Never,
            Some(iterations) if rest.is_zero() => Meeting::After(iterations),
            _ if gap.constant().and(stride.constant()).is_some() => Meeting::Never,
            _ => Meeting::Unknown(Cause::Offset),
        }
    }
}
