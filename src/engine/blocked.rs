//! The lines at which threads were blocked, as rows.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::classify::{Class, family_beneath};
use super::table::Table;
use super::value::{Call, Row, Rows};
use crate::platform::symbol::bare_name;
use crate::profile::{Block, Frame, FrameId, Metric, Node, Note, RunMetric};

impl Table<'_> {
    /// A row for each of the project's lines and each family of what it waited in.
    pub fn blocked_calls(&self) -> Option<Rows> {
        let mut calls = BTreeMap::<_, Vec<_>>::new();
        for block in self.run.blocks.as_ref()? {
            let (callees, caller) = self.split_at_own_code(block);
            let family = family_beneath(self.catalogue, &self.classes.frames, callees);
            // Without a frame of the project's, the function that waited stands for it.
            let named = || {
                callees
                    .iter()
                    .find(|&&frame| !Node::is_placeholder(&self.frame(frame).function))
            };
            let shown = caller.or_else(named).copied();
            calls
                .entry((shown, caller.is_some(), family))
                .or_default()
                .push(block);
        }
        let rows = calls.into_iter().map(|((frame, is_own, family), blocks)| {
            self.blocked_call(frame, Class { family, is_own }, &blocks)
        });
        Some(self.sorted(rows))
    }

    fn frame(&self, id: FrameId) -> &Frame {
        &self.run.frames[id as usize]
    }

    fn split_at_own_code<'b>(&self, block: &'b Block) -> (&'b [FrameId], Option<&'b FrameId>) {
        let is_foreign = |frame: &&FrameId| !self.classes.frames[**frame as usize].is_own;
        let (callees, callers) = block
            .frames
            .split_at(block.frames.iter().take_while(is_foreign).count());
        (callees, callers.first())
    }

    fn blocked_call(&self, frame: Option<FrameId>, class: Class, blocks: &[&Block]) -> Row {
        let mut node = Node::function(Node::UNNAMED, "");
        if let Some(frame) = frame.map(|frame| self.frame(frame)) {
            node = Node::function(frame.function.clone(), frame.module.clone());
            node.lines
                .extend(frame.line.clone().filter(|_| class.is_own));
        }
        let mut threads = BTreeMap::<_, f64>::new();
        for block in blocks {
            *threads.entry(block.thread).or_default() += block.seconds;
            for &callee in self.split_at_own_code(block).0 {
                node.note(Note::Callee, bare_name(&self.frame(callee).function));
            }
        }
        // The project's own code waits without a call when it touches a page of a mapped file.
        node.metrics.set(
            Metric::Calls,
            (class.is_own && node.notes.is_empty()).then_some(0.0),
        );
        let longest = threads.values().copied().fold(0.0, f64::max);
        node.metrics.set(
            Metric::Share,
            self.run
                .wall_seconds()
                .map(|wall| (100.0 * longest / wall).min(100.0)),
        );
        node.metrics.set(Metric::Seconds, longest);
        node.metrics.set(Metric::MaxThreadSeconds, longest);
        node.metrics.set(Metric::Threads, threads.len() as f64);
        // In the unit of all other rows, so that the seconds of several add up thread by thread.
        let cpu_seconds = self.run.metrics.get(RunMetric::CpuSeconds);
        let per_thread = threads
            .iter()
            .map(|(thread, seconds)| Some(((*thread)?, (100.0 * seconds / cpu_seconds?) as f32)));
        node.per_thread = per_thread.collect::<Option<_>>().unwrap_or_default();
        Row::Call(Rc::new(Call {
            is_function: false,
            node,
            is_inferred: false,
            span: None,
            class,
        }))
    }
}
