//! The worst case of a run whose stacks may lack some functions.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::eval::Evaluator;
use super::judge::judge;
use super::table::Table;
use super::value::Row;
use crate::platform::symbol::is_entry;
use crate::profile::{CallPath, Frame, FrameId, Node, NodeId, Run};
use crate::rule::{Rule, RuleSet};

/// What may lie above the stacks that end early.
#[derive(Default)]
pub struct AboveCuts {
    pub own_code: Vec<Frame>,
    /// For a stack that ends before it reaches any of the project's code.
    pub libraries: Vec<Frame>,
}

impl Table<'_> {
    /// The run with each suspect in every gap that it fits. `None` if it fits none.
    pub fn with_jumpers(&self, is_suspect: impl Fn(&Arc<str>) -> bool) -> Option<Run> {
        let (gaps, mut frames) = (&self.run.gaps, self.run.frames.clone());
        let mut ids = FxHashMap::default();
        let mut suspects = |names: &[Arc<str>]| {
            let id = |name: &Arc<str>| {
                *ids.entry(name.clone()).or_insert_with(|| {
                    frames.push(Frame {
                        function: name.clone(),
                        ..Frame::default()
                    });
                    frames.len() as FrameId - 1
                })
            };
            Vec::from_iter(names.iter().filter(|name| is_suspect(name)).map(id))
        };
        let anywhere = suspects(&gaps.pointer_jumpers);
        let calls = gaps.calls.iter().map(|((callee, caller), names)| {
            (
                (&**callee, caller),
                [suspects(names), anywhere.clone()].concat(),
            )
        });
        let calls = FxHashMap::from_iter(calls.filter(|(_, suspects)| !suspects.is_empty()));
        if calls.is_empty() {
            return None;
        }
        let mut run = self.run.clone();
        for Node { name, callers, .. } in &mut run.nodes {
            for stack in callers {
                let mut callee = &**name;
                for id in std::mem::take(&mut stack.frames) {
                    let caller = &frames[id as usize];
                    let between = calls.get(&(callee, caller)).into_iter().flatten();
                    stack.frames.extend(between.chain([&id]));
                    callee = &caller.function;
                }
            }
        }
        run.frames = frames;
        Some(run)
    }

    /// The share of the stacks that end early.
    pub fn cut_share(&self) -> f64 {
        let cut = |id| {
            let stacks = self.stacks_and_rest(id).into_iter();
            let cut = stacks.filter(|stack| self.is_cut(id, stack));
            cut.map(|stack| stack.share).sum::<f64>()
        };
        let sum = || self.function_ids().map(cut).sum();
        *self.inclusive().cut_share.get_or_init(sum)
    }

    /// The run with whole stacks for its workers, and with `above` on top of each stack that ends early.
    pub fn with_frames_above_cuts(&self, above: AboveCuts) -> Run {
        let mut run = self.run.clone();
        let [own_code, libraries] = [above.own_code, above.libraries].map(|frames| {
            let first = run.frames.len() as FrameId;
            run.frames.extend(frames);
            first..run.frames.len() as FrameId
        });
        let is_own = |&frame: &FrameId| self.classes.frames[frame as usize].is_own;
        for id in self.function_ids() {
            let mut stacks = self.stacks_and_rest(id);
            for stack in stacks.iter_mut().filter(|stack| self.is_cut(id, stack)) {
                let has_own_code = self.is_own(&Row::Node(id)) || stack.frames.iter().any(is_own);
                let added = if has_own_code { &own_code } else { &libraries };
                stack.frames.extend(added.clone());
            }
            stacks.retain(|stack| !stack.frames.is_empty());
            run.nodes[id].callers = stacks;
        }
        run
    }

    /// Whether some workers' stacks lack what lies above their region.
    pub fn has_teams(&self) -> bool {
        !self.inclusive().teams.is_empty()
    }

    fn function_ids(&self) -> impl Iterator<Item = NodeId> {
        self.functions.iter().filter_map(|row| row.id())
    }

    /// The last one is empty, and has the function's time without a stack.
    fn stacks_and_rest(&self, id: NodeId) -> Vec<CallPath> {
        let mut stacks = self.inclusive().teams.stacks(self, id).into_owned();
        let on_stacks: f64 = stacks.iter().map(|stack| stack.share).sum();
        let share = self.share(&Row::Node(id)) - on_stacks;
        stacks.extend((share > 1e-6).then(|| CallPath {
            share,
            ..CallPath::default()
        }));
        stacks
    }

    fn is_cut(&self, id: NodeId, stack: &CallPath) -> bool {
        let node = &self.run.nodes[id];
        let frames = stack.frames.iter().rev();
        let frames = frames.map(|&frame| &self.run.frames[frame as usize]);
        let mut outermost_first = frames
            .map(|frame| (&frame.function, &frame.module))
            .chain([(&node.name, &node.module)]);
        // The kernel also works for no function, as when a process ends.
        let is_kernels = (outermost_first.clone()).all(|(_, module)| &**module == Node::KERNEL);
        // A stack also ends in `main` if that is only the likeliest caller.
        let is_own = |&frame: &FrameId| self.classes.frames[frame as usize].is_own;
        let ends_in_a_guess = stack.is_inferred && stack.frames.last().is_some_and(is_own);
        let teams = &self.inclusive().teams;
        ends_in_a_guess
            || teams.workers_region(self, id, stack).is_some()
            || !is_kernels && !outermost_first.any(|(name, _)| is_entry(name))
    }
}

/// Whether the rule is checked and silent with `run` in the place of the last of `tables`.
pub fn is_silent_on(run: &Run, rule: &Rule, tables: &[Table], set: &RuleSet) -> bool {
    let Some((last, earlier)) = tables.split_last() else {
        return false;
    };
    let runs = earlier.iter().map(|table| table.run).chain([run]);
    let mut tables = Vec::from_iter(runs.map(|run| Table::new(run, set, last.sources)));
    if let Some((table, baseline)) = tables.last_mut().zip(last.baseline.as_ref()) {
        table.set_baseline(baseline.against, set);
    }
    !judge(&[rule], &Evaluator::new(&tables)).passed.is_empty()
}
