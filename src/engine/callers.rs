//! The lines of the project's own code from which rows were reached.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::classify::Class;
use super::table::Table;
use super::value::{Call, Known, Missing, Row, Rows};
use crate::expr::Pattern;
use crate::platform::symbol::bare_name;
use crate::profile::{CallPath, FrameId, Metric, Node, Note};
use crate::source::{Lookup, Span};

/// A line that calls more functions than this does so through a pointer.
const MAX_CALLEES: usize = 8;
/// Looking for a function in the source takes time, so it is done for a few frames of the larger stacks.
const MAX_DOUBTS: usize = 6;
const MIN_DOUBTED_SHARE: f64 = 0.25;

/// The time that some rows spent beneath one call.
#[derive(Default)]
pub struct Reached<'a> {
    pub share: f64,
    pub inferred_share: f64,
    pub seconds: Option<f64>,
    pub callees: Vec<&'a str>,
}

impl Table<'_> {
    /// The first line of the project's own code on each stack that reaches the rows.
    pub fn callers(&self, rows: &[Row]) -> Rows {
        let nodes = rows.iter().map(|row| self.node(row));
        self.calls_on(nodes.flat_map(|node| node.callers.iter().map(move |stack| (node, stack, 0))))
    }

    /// The same, with the stacks that only pass through the rows.
    pub fn all_callers(&self, rows: &[Row]) -> Rows {
        let ids: FxHashSet<_> = rows.iter().filter_map(Row::id).collect();
        let names = rows.iter().map(|row| self.name(row));
        let names: FxHashSet<_> = names.filter(|name| !Node::is_placeholder(name)).collect();
        let is_row = &self.frame_test(|name| names.contains(&self.short_name(name)));
        self.calls_on(self.functions.iter().flat_map(|row| {
            let (node, is_sampled) = (self.node(row), row.id().is_some_and(|id| ids.contains(&id)));
            node.callers.iter().filter_map(move |stack| {
                let outermost = stack.frames.iter().rposition(|&frame| is_row(frame));
                let from = outermost.map(|at| at + 1).or(is_sampled.then_some(0))?;
                Some((node, stack, from))
            })
        }))
    }

    /// The part of the rows' time that was reached through a line in a matching file. A caller's own line counts.
    pub fn share_from(&self, rows: &[Row], pattern: &Pattern) -> Known<f64> {
        let answers = RefCell::new(FxHashMap::default());
        let is_there = |&frame: &FrameId| {
            let answer = || match self.classes.frames[frame as usize].is_own {
                true => (self.path(&self.call(frame, Reached::default())))
                    .map(|it| pattern.is_match(&it)),
                false => None,
            };
            *answers.borrow_mut().entry(frame).or_insert_with(answer)
        };
        let (mut share, mut has_paths) = (0.0, rows.is_empty());
        for row in rows {
            let mut through = 0.0;
            for (frames, share) in self.stacks_from(row) {
                let best = frames.iter().filter_map(is_there).max();
                has_paths |= best.is_some();
                through += if best == Some(true) { share } else { 0.0 };
            }
            share += f64::min(through, self.share(row));
        }
        let lack = if self.run.frames.is_empty() {
            "callers"
        } else {
            "path"
        };
        has_paths.then_some(share).ok_or(Missing(lack))
    }

    /// The stacks above a function, or those from a calling line on, each with its share.
    fn stacks_from(&self, row: &Row) -> Vec<(&[FrameId], f64)> {
        let Row::Call(call) = row else {
            let nodes = row.id().into_iter().map(|id| &self.run.nodes[id]);
            let stacks = nodes.flat_map(|node| &node.callers);
            return stacks.map(|it| (&it.frames[..], it.share)).collect();
        };
        let is_call = |&id: &FrameId| {
            let frame = &self.run.frames[id as usize];
            frame.line.as_ref() == call.node.lines.first() && frame.function == call.node.name
        };
        let stacks = self.run.nodes.iter().flat_map(|node| &node.callers);
        Vec::from_iter(stacks.filter_map(|stack| {
            let at = stack.frames.iter().position(is_call)?;
            Some((&stack.frames[at..], stack.share))
        }))
    }

    /// The functions that the rows are in. A line can be in one that was inlined, or has no samples of its own.
    pub fn functions_around(&self, rows: &[Row]) -> Rows {
        let mut seen = FxHashSet::default();
        self.sorted(rows.iter().flat_map(|row| {
            let mut functions = self.functions_of(row);
            if let Row::Call(call) = row
                && functions.is_empty()
                && seen.insert(self.name(row))
            {
                let (node, line) = (&call.node, call.node.lines.first());
                functions.push(self.unsampled(&node.name, &node.module, line, call.class));
            }
            functions
        }))
    }

    /// Each stack comes with its function, and with the depth at which the search for a caller starts.
    pub(super) fn calls_on<'n>(
        &'n self,
        stacks: impl Iterator<Item = (&'n Node, &'n CallPath, usize)>,
    ) -> Rows {
        let mut reached = FxHashMap::<FrameId, Reached>::default();
        for (node, stack, from) in stacks {
            let Some(depth) = self.first_own_frame(stack, from) else {
                continue;
            };
            let times = node
                .metrics
                .get(Metric::Seconds)
                .zip(node.metrics.get(Metric::Share));
            let call = reached.entry(stack.frames[depth]).or_default();
            call.share += stack.share;
            call.inferred_share += if stack.is_inferred { stack.share } else { 0.0 };
            if let Some((seconds, share)) = times.filter(|&(_, share)| share > 0.0) {
                *call.seconds.get_or_insert_default() += seconds * stack.share / share;
            }
            let inner = stack.frames[..depth].last();
            let callee = inner.map_or(&node.name, |&it| &self.run.frames[it as usize].function);
            if call.callees.len() < MAX_CALLEES && !call.callees.contains(&&**callee) {
                call.callees.push(callee);
            }
        }
        let mut reached: Vec<_> = reached.into_iter().collect();
        reached.sort_by_key(|&(frame, _)| frame);
        self.sorted(
            reached
                .into_iter()
                .map(|(frame, time)| self.call(frame, time)),
        )
    }

    /// A call tree gives no modules, so a library's function passes for the project's. Such a frame gives
    /// way to a later one only if that is found in the source and it is not.
    pub fn first_own_frame(&self, stack: &CallPath, from: usize) -> Option<usize> {
        let frames = &stack.frames;
        let is_own = |&at: &usize| self.classes.frames[frames[at] as usize].is_own;
        let mut own = (from..frames.len()).filter(is_own).take(MAX_DOUBTS);
        let first = own.clone().next()?;
        let frame = &self.run.frames[frames[first] as usize];
        let is_defined = |&at: &usize| {
            let call = self.call(frames[at], Reached::default());
            self.place(&call).lookup != Lookup::Missing
        };
        let is_doubtful =
            stack.share >= MIN_DOUBTED_SHARE && frame.module.is_empty() && frame.line.is_none();
        let defined = is_doubtful.then(|| own.find(is_defined));
        defined.flatten().or(Some(first))
    }

    pub fn call(&self, frame: FrameId, time: Reached) -> Row {
        let frame = &self.run.frames[frame as usize];
        let mut node = Node::function(frame.function.clone(), frame.module.clone());
        node.lines.extend(frame.line.clone());
        time.into_row(node, None)
    }
}

impl Reached<'_> {
    pub fn into_row(self, mut node: Node, span: Option<Span>) -> Row {
        node.metrics.set(Metric::Share, self.share);
        node.metrics.set(Metric::Seconds, self.seconds);
        for callee in self.callees {
            node.note(Note::Callee, bare_name(callee));
        }
        Row::Call(Rc::new(Call {
            node,
            is_function: false,
            is_inferred: self.inferred_share * 2.0 > self.share,
            class: Class::OWN,
            span,
        }))
    }
}
