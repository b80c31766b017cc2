//! How a loop walks through its arrays, by the place of its counter in their subscripts.

use rustc_hash::FxHashSet;

use super::syntax::{Form, loops_in};
use super::trace::{Subscript, Trace, Use};
use super::walk::inner_name;

/// A smaller constant factor or count is that of the coordinates of a point, not of a grid's rows.
const LEAST_ROW: i64 = 8;

/// The arrays whose subscripts follow the counter. One that is walked in both ways counts in both.
#[derive(Debug, Clone, Copy)]
pub struct Walks {
    /// Those in which the counter picks the row, and another variable the element: `a[i][j]` in a loop over `i`.
    pub strided: usize,
    pub contiguous: usize,
}

/// What a counter does to an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Element,
    Row,
}

pub fn pace(access: &Use, counter: &str) -> Option<Pace> {
    // An accessor such as `m(i, j)` can have either layout.
    matches!(access.expr.form, Form::Place(_)).then_some(())?;
    let subscripts = access.subscripts.iter().enumerate();
    let mut factors = subscripts.filter_map(|(at, subscript)| match subscript {
        Subscript::Known(value) => Some((at, value.split(counter).0)).filter(|f| !f.1.is_zero()),
        _ => None,
    });
    let (at, factor) = factors.next()?;
    let is_small = factor.constant().is_some_and(|c| c.abs() < LEAST_ROW);
    Some(if is_small && at + 1 == access.subscripts.len() {
        Pace::Element
    } else {
        Pace::Row
    })
}

impl Walks {
    /// Of the last loop in the trace that is not so short that compilers unroll it. `None` unless that counts by one, and its
    /// subscripts tell.
    pub(super) fn of(outer: &Trace) -> Option<Self> {
        let inner = loops_in(&outer.subject.body);
        let long = inner.filter(|inner| !outer.is_short(&inner_name(inner)));
        let (chosen, counter) = match long.last() {
            Some(inner) => (inner, inner_name(inner)),
            None => (outer.subject, outer.counter().to_owned()),
        };
        (chosen.counter.as_ref()?.step?.abs() == 1 && !outer.is_short(&counter)).then_some(())?;
        let arrays = |wanted| {
            let walked = (outer.memory.iter()).filter(|access| {
                pace(access, &counter) == Some(wanted)
                    && (wanted == Pace::Element || outer.picks_element(access))
            });
            FxHashSet::from_iter(walked.map(|access| &access.path)).len()
        };
        let (strided, contiguous) = (arrays(Pace::Row), arrays(Pace::Element));
        // An accessor such as `m(i, j)` can hide a jump.
        let is_accessor = |access: &Use| access.expr.place().is_none();
        let mut calls = outer.calls();
        let has_hidden = outer.memory.iter().any(is_accessor)
            || calls.any(|(call, _, effect)| !effect.is_pure() && call.parts().len() > 1);
        (strided > 0 || contiguous > 0 && !has_hidden).then_some(Self {
            strided,
            contiguous,
        })
    }
}

impl Trace<'_, '_> {
    pub fn is_short(&self, counter: &str) -> bool {
        let width = self
            .range(counter)
            .and_then(|range| (range.greatest.as_ref()?.minus(range.least.as_ref()?)).constant());
        width.is_some_and(|width| width + 1 < LEAST_ROW)
    }

    /// Whether a variable picks the element in the row, and not a constant such as the `Y` of `position[i][Y]`.
    fn picks_element(&self, access: &Use) -> bool {
        let Some(Subscript::Known(last)) = access.subscripts.last() else {
            return false;
        };
        last.names().any(|name| {
            let is_variable = self.range(name).is_some() || name.contains(char::is_lowercase);
            let factor = last.split(name).0.constant();
            is_variable && !self.is_short(name) && factor.is_some_and(|c| c.abs() < LEAST_ROW)
        })
    }
}
