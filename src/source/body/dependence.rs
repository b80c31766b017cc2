//! What ties the iterations of a loop to each other.

use rustc_hash::FxHashSet;
use strum::{IntoStaticStr, VariantNames};

use super::meeting::Meeting;
use super::signs::Signs;
use super::syntax::{Expr, are_related};
use super::trace::{Role, Trace, Use};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Dependence {
    None,
    /// None, unless arrays with different names share memory.
    Overlap,
    Unknown,
    Carried,
}

/// docs/dependence.md explains each. Of several, the earliest here is the one to remove first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    Random,
    InputOutput,
    Recurrence,
    Packing,
    Position,
    Previous,
    Order,
    ReadAhead,
    Overwrite,
    SharedSum,
    Exit,
    SecondCounter,
    Forward,
    // From here on, a dependence is possible but not shown.
    Gather,
    Scatter,
    Mirror,
    FixedElement,
    Offset,
    Subscripts,
    Jump,
    Call,
    Pointer,
    LastValue,
    Unread,
    Scratch,
    UnknownType,
    Stride,
}

#[derive(Clone, Copy)]
pub struct Tie<'s, 'a> {
    pub cause: Cause,
    /// For a call, a jump or unread code, that code.
    pub write: &'s Expr<'a>,
    pub read: Option<&'s Expr<'a>>,
    pub distance: Option<i64>,
}

impl<'s, 'a> Tie<'s, 'a> {
    pub fn new(cause: Cause, write: &'s Expr<'a>, read: Option<&'s Expr<'a>>) -> Self {
        Self {
            cause,
            write,
            read,
            distance: None,
        }
    }
}

/// Two accesses that can meet, of which the first writes.
pub type Pair<'t, 's, 'a> = (&'t Use<'s, 'a>, &'t Use<'s, 'a>, Meeting);

pub struct Ties<'s, 'a> {
    pub first: Option<Tie<'s, 'a>>,
    pub verdict: Dependence,
    pub has_others: bool,
}

impl Ties<'_, '_> {
    /// Whether the loop is as good as independent, if its arrays, strides and operators are what they seem.
    pub fn are_unlikely(&self) -> bool {
        self.verdict <= Dependence::Overlap
            || self
                .first
                .is_some_and(|tie| tie.cause >= Cause::UnknownType)
    }
}

impl<'s, 'a> Trace<'s, 'a> {
    pub fn ties(&self) -> Ties<'s, 'a> {
        let pairs = self.pairs();
        let after = self.order(&pairs);
        let through_memory = pairs
            .iter()
            .filter_map(|pair| self.tie_of(pair, &pairs, &after));
        let all = (through_memory.chain(self.scalar_ties(&after))).chain(self.control_ties());
        let mut all = Vec::from_iter(all.chain(self.stride_tie()));
        let has_branch = (self.routine.undecided.iter()).any(|b| b.overlaps(self.subject.lines));
        for tie in all.iter_mut().filter(|_| has_branch) {
            // Code that may not have been compiled shows nothing, and a variable's fate hangs on all its uses.
            let mut ends = tie.read.into_iter().chain([tie.write]);
            let is_named = |end: &Expr| {
                self.scalars.iter().any(|u| {
                    self.routine.is_undecided(u.expr.line) && end.name() == Some(&u.path[0])
                })
            };
            if ends.any(|end| self.routine.is_undecided(end.line) || is_named(end)) {
                tie.cause = Cause::Unread;
            }
        }
        if self.subject.counter.is_none() {
            // What advances is likely its counter, which no subscript is known to follow.
            let doubts = all
                .iter_mut()
                .filter(|tie| tie.cause >= Cause::SecondCounter);
            doubts.for_each(|tie| tie.cause = Cause::Unread);
        }
        let first = all
            .iter()
            .copied()
            .min_by_key(|tie| (tie.cause, tie.distance));
        let is_other = |tie: &Tie| {
            first.is_some_and(|first| {
                tie.cause != first.cause
                    || !tie.write.is_same(first.write) && !std::ptr::eq(tie.write, first.write)
            })
        };
        // The position beside an extreme, and a read ahead of the store in question, go with the first.
        let is_part_of_first = |tie: &Tie| {
            first.is_some_and(|first| match (first.cause, tie.cause) {
                (Cause::Position, Cause::LastValue) => true,
                (Cause::Order, Cause::Forward) => std::ptr::eq(tie.write, first.write),
                _ => false,
            })
        };
        let verdict = match first {
            Some(tie) if tie.cause < Cause::Gather => Dependence::Carried,
            Some(_) => Dependence::Unknown,
            None if self.subject.counter.is_none() => Dependence::Unknown,
            None if !self.may_share_memory() => Dependence::None,
            None => Dependence::Overlap,
        };
        Ties {
            first,
            verdict,
            has_others: all
                .iter()
                .filter(|tie| !is_part_of_first(tie))
                .any(is_other),
        }
    }

    pub fn pairs(&self) -> Vec<Pair<'_, 's, 'a>> {
        let writes = self.memory.iter().filter(|access| access.writes());
        let pairs = writes.flat_map(|a| {
            self.memory
                .iter()
                .map(move |b| (a, b, self.meeting(a, b, &Signs::Trusted)))
        });
        pairs.filter(|pair| pair.2 != Meeting::Never).collect()
    }

    /// A store that keeps clear of other iterations only if a stride or size is positive.
    pub fn stride_tie(&self) -> Option<Tie<'s, 'a>> {
        let is_clear = |a, b, signs: &Signs| {
            matches!(
                self.meeting(a, b, signs),
                Meeting::Never | Meeting::After(0)
            )
        };
        let mut stores = self.memory.iter().filter(|access| access.writes());
        let store = stores.find(|&a| {
            let mut related = self.memory.iter().filter(|b| are_related(&a.path, &b.path));
            related.any(|b| {
                is_clear(a, b, &Signs::Trusted) && !is_clear(a, b, &Signs::proved(self, [a, b]))
            })
        })?;
        Some(Tie::new(Cause::Stride, store.expr, None))
    }

    /// For each statement, those that must run after it. It is among them only in a cycle.
    fn order(&self, pairs: &[Pair]) -> Vec<FxHashSet<usize>> {
        let mut edges = FxHashSet::default();
        for &(write, other, meeting) in pairs {
            let (a, b) = (write.statement, other.statement);
            match meeting {
                Meeting::After(0) if a == b => {}
                Meeting::After(0) => edges.extend([(a.min(b), a.max(b))]),
                Meeting::After(1..) => edges.extend([(a, b)]),
                // A statement reads before it writes, in vectors too.
                Meeting::After(_) if a == b && !other.writes() => {}
                Meeting::After(_) => edges.extend([(b, a)]),
                _ => edges.extend([(a, b), (b, a)]),
            }
        }
        for write in self.scalars.iter().filter(|found| found.writes()) {
            let feeds = |read: &&Use| {
                read.path == write.path && (read.is_exposed || read.statement > write.statement)
            };
            let reads = self
                .scalars
                .iter()
                .filter(|read| read.reads())
                .filter(feeds);
            edges.extend(reads.map(|read| (write.statement, read.statement)));
        }
        let mut next = vec![Vec::new(); self.subject.body.len()];
        edges.into_iter().for_each(|(from, to)| next[from].push(to));
        let after = |start: usize| {
            let (mut reached, mut pending) = (FxHashSet::default(), vec![start]);
            while let Some(from) = pending.pop() {
                pending.extend(next[from].iter().filter(|&&to| reached.insert(to)));
            }
            reached
        };
        (0..next.len()).map(after).collect()
    }

    fn tie_of(
        &self,
        pair: &Pair<'_, 's, 'a>,
        all: &[Pair],
        after: &[FxHashSet<usize>],
    ) -> Option<Tie<'s, 'a>> {
        let &(write, other, meeting) = pair;
        let (cause, distance) = match meeting {
            Meeting::Never | Meeting::After(0) => return None,
            Meeting::Unknown(cause) => (cause, None),
            Meeting::Always => (self.cause_of_sharing(write), None),
            Meeting::After(distance) => {
                let (source, sink) = if distance > 0 {
                    (write, other)
                } else {
                    (other, write)
                };
                let is_flow = source.writes() && sink.reads();
                let is_cyclic = after[sink.statement].contains(&source.statement);
                let cause = match source.statement.cmp(&sink.statement) {
                    _ if is_flow && is_cyclic => Cause::Recurrence,
                    std::cmp::Ordering::Greater if is_flow => Cause::Order,
                    // The earlier value stays wherever the later store is skipped.
                    std::cmp::Ordering::Greater if source.writes() && sink.is_conditional => {
                        Cause::Recurrence
                    }
                    std::cmp::Ordering::Greater if source.writes() => Cause::Overwrite,
                    std::cmp::Ordering::Greater if !is_rewritten(source, all) => Cause::ReadAhead,
                    _ => Cause::Forward,
                };
                let read = if is_flow || source.writes() {
                    sink
                } else {
                    source
                };
                let write = if source.writes() { source } else { sink };
                let tie = Tie::new(cause, write.expr, Some(read.expr));
                let distance = Some(distance.abs());
                return Some(Tie { distance, ..tie });
            }
        };
        let read = Some(other.expr).filter(|read| !read.is_same(write.expr));
        Some(Tie {
            distance,
            ..Tie::new(cause, write.expr, read)
        })
    }

    /// Every iteration writes the same elements.
    fn cause_of_sharing(&self, write: &Use) -> Cause {
        let related = |found: &&Use| are_related(&found.path, &write.path);
        let uses = Vec::from_iter(self.memory.iter().filter(related));
        if uses.iter().all(|u| matches!(u.role, Role::Accumulate(..))) {
            Cause::SharedSum
        } else if uses.iter().all(|found| found.role == Role::Write) {
            Cause::LastValue
        } else if uses[0].role == Role::Write && !uses[0].is_conditional {
            Cause::Scratch
        } else {
            Cause::Recurrence
        }
    }
}

/// Whether an earlier statement of the same iteration may write what `read` reads.
fn is_rewritten(read: &Use, pairs: &[Pair]) -> bool {
    pairs.iter().any(|&(write, other, meeting)| {
        std::ptr::eq(other.expr, read.expr)
            && write.statement < read.statement
            && !matches!(meeting, Meeting::After(..=-1 | 1..))
    })
}
