//! Whether an outer loop can take the place of one whose accesses jump by rows.

use indexmap::IndexSet;
use strum::{IntoStaticStr, VariantNames};

use super::dependence::Dependence;
use super::meeting::Meeting;
use super::polynomial::Polynomial;
use super::signs::Signs;
use super::strides::{Pace, pace};
use super::syntax::{Expr, Jump, Loop, Statement, statements_in, written};
use super::trace::{Role, Subscript, Trace, Use};
use super::walk::inner_name;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Safety {
    Safe,
    /// Safe, unless arrays with different names share memory.
    Overlap,
    Unknown,
    Unsafe,
}

#[derive(Debug)]
pub struct Swap {
    pub access: String,
    pub counter: String,
    pub safety: Safety,
    pub scalars: String,
    pub bound: Option<String>,
    pub is_perfect: bool,
    pub is_transpose: bool,
}

/// Whether no test or jump decides which iterations of the nest run. A swap would change what it skips.
fn runs_through(nest: &[&Loop]) -> bool {
    let holds = |pair: &[&Loop]| {
        let is_inner =
            |s: &Statement| matches!(s, Statement::Loop(l) if std::ptr::eq(&**l, pair[1]));
        pair[0].body.iter().any(is_inner)
    };
    let skips = |statement: &Statement| match statement {
        Statement::Jump(Jump::NextIteration, at) => !nest[nest.len() - 1].lines.has(at.line),
        other => matches!(other, Statement::Jump(..)),
    };
    nest.windows(2).all(holds) && !statements_in(&nest[0].body).into_iter().any(skips)
}

impl<'s, 'a> Trace<'s, 'a> {
    /// `nest` ends with this trace's loop.
    pub fn swap(&self, nest: &[&'s Loop<'a>]) -> Option<Swap> {
        let jumping =
            |counter| (self.memory.iter()).filter(move |a| pace(a, counter) == Some(Pace::Row));
        let mut outer_loops = nest.iter().enumerate().rev().skip(1);
        let (level, access) = outer_loops.find_map(|(level, outer)| {
            let counter = outer.counter_name();
            let walks = |access: &&Use| pace(access, counter) == Some(Pace::Element);
            let access = jumping(self.counter()).find(walks)?;
            (!self.is_short(counter)).then_some((level, access))
        })?;
        runs_through(&nest[level..]).then_some(())?;
        let outer = Trace::of(self.routine, &nest[..=level])?;
        let arrays = |counter| IndexSet::<_>::from_iter(jumping(counter).map(|a| &a.path)).len();
        let levels = &nest[level..nest.len() - 1];
        let is_perfect =
            (levels.iter()).all(|level| matches!(level.body[..], [Statement::Loop(_)]));
        let mut ends = (self.subject.counter.iter()).flat_map(|own| [&own.start, &own.bound]);
        Some(Swap {
            access: access.expr.quoted(),
            counter: written(outer.counter()).to_owned(),
            safety: outer.safety(self.subject, is_perfect && levels.len() == 1),
            scalars: outer.crossing(self.subject).join(", "),
            bound: ends.find(|end| outer.varies(end)).map(Expr::quoted),
            is_perfect,
            is_transpose: arrays(outer.counter()) >= arrays(self.counter()),
        })
    }

    /// Of moving this trace's loop inside `inner`. A loop whose iterations are independent can go anywhere.
    fn safety(&self, inner: &Loop, is_only_statement: bool) -> Safety {
        let ties = self.ties();
        let unless_overlapping = if self.may_share_memory() {
            Safety::Overlap
        } else {
            Safety::Safe
        };
        if ties.verdict <= Dependence::Overlap {
            return unless_overlapping;
        }
        let is_plain = is_only_statement
            && self.subject.counter.is_some()
            && self.control_ties().is_empty()
            && self.stride_tie().is_none()
            && !self.has_tied_scalars();
        let adds = |access: &Use| matches!(access.role, Role::Accumulate(..));
        let pairs = self.pairs().into_iter();
        let each = pairs.map(|(a, b, meeting)| match (meeting, self.lead(a, b, inner)) {
            (Meeting::After(0), _) => Safety::Safe,
            (Meeting::After(outer), Some(inner)) if outer.signum() * inner < 0 => Safety::Unsafe,
            (Meeting::After(_), Some(_)) | (Meeting::Always, Some(0)) => Safety::Safe,
            (Meeting::Always, _) if adds(a) && adds(b) => Safety::Safe,
            _ => Safety::Unknown,
        });
        let least = if is_plain {
            unless_overlapping
        } else {
            Safety::Unknown
        };
        each.fold(least, Safety::max)
    }

    /// The sign of the iterations of `inner` after which `b` reaches the element of `a`.
    fn lead(&self, a: &Use, b: &Use, inner: &Loop) -> Option<i64> {
        let (counter, step) = (inner_name(inner), inner.counter.as_ref()?.step?);
        self.dimensions(a, b, &Signs::Trusted)
            .into_iter()
            .find_map(|pair| {
                let (Subscript::Known(a), Subscript::Known(b)) = pair else {
                    return None;
                };
                let (pace, rest) = a.split(&counter);
                let is_alone =
                    pace == Polynomial::number(1) && !rest.names().any(|n| self.moves(n));
                Some(a.minus(&b).constant().filter(|_| is_alone)?.signum() * step.signum())
            })
    }
}
