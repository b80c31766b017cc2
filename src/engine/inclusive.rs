//! The time of rows together with all that they call.

use std::cell::OnceCell;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::table::Table;
use super::value::{Known, Missing, Row, Rows};
use crate::profile::{CallPath, Frame, FrameId, Kind, Lines, Metric, Node};

/// Stacks hold names and no rows, so all that goes by one name counts as one function.
pub struct Inclusive {
    totals: IndexMap<Arc<str>, Time, FxBuildHasher>,
    /// For each frame, an index into `totals`.
    frame_names: Vec<usize>,
    has_stacks: bool,
    all_functions: OnceCell<Rows>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Time {
    share: f64,
    seconds: f64,
}

impl Time {
    fn add(&mut self, node: &Node, share: f64) {
        let whole = |metric| node.metrics.get(metric).unwrap_or_default();
        if share > 0.0 && whole(Metric::Share) > 0.0 {
            self.share += share;
            self.seconds += whole(Metric::Seconds) * share / whole(Metric::Share);
        }
    }
}

impl Inclusive {
    fn of(table: &Table) -> Self {
        let mut totals = IndexMap::<_, Time, _>::default();
        let mut index_of = |name: Arc<str>| {
            let entry = totals.entry(name);
            let index = entry.index();
            entry.or_default();
            index
        };
        let own_names = Vec::from_iter(table.functions.iter().map(|row| index_of(table.name(row))));
        let frames = table.run.frames.iter();
        let frame_names = Vec::from_iter(frames.map(|it| index_of(table.short_name(&it.function))));
        // A function that calls itself is on a stack several times, and counts once.
        let (mut last_stack, mut stacks) = (vec![0; totals.len()], 0_usize);
        for (row, own) in table.functions.iter().zip(own_names) {
            let node = table.node(row);
            totals[own].add(node, table.share(row));
            for stack in &node.callers {
                stacks += 1;
                last_stack[own] = stacks;
                for &frame in &stack.frames {
                    let name = frame_names[frame as usize];
                    if std::mem::replace(&mut last_stack[name], stacks) != stacks {
                        totals[name].add(node, stack.share);
                    }
                }
            }
        }
        Self {
            totals,
            frame_names,
            has_stacks: stacks > 0,
            all_functions: OnceCell::new(),
        }
    }
}

impl Table<'_> {
    fn inclusive(&self) -> &Inclusive {
        self.inclusive.get_or_init(|| Inclusive::of(self))
    }

    fn has_stacks(&self) -> bool {
        self.inclusive().has_stacks
    }

    /// The names of all functions that were sampled, the hottest first, and then of the others on stacks.
    pub fn function_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.inclusive().totals.keys().map(|name| &**name)
    }

    fn frame_name(&self, frame: FrameId) -> &str {
        let inclusive = self.inclusive();
        let named = inclusive
            .totals
            .get_index(inclusive.frame_names[frame as usize]);
        named.map_or("", |(name, _)| name)
    }

    /// `functions`, and then those that have no samples but call code that has.
    pub fn all_functions(&self) -> Rows {
        let rows = self.inclusive().all_functions.get_or_init(|| {
            let mut seen = FxHashSet::default();
            let callers = self.run.frames.iter().zip(0..).filter(|&(_, id)| {
                let name = self.frame_name(id);
                self.functions_named(name).is_empty() && seen.insert(name)
            });
            let callers = callers.map(|(frame, id)| {
                let mut node = Node::function(frame.function.clone(), frame.module.clone());
                node.lines.extend(frame.line.clone());
                node.metrics.set(Metric::Share, 0.0);
                node.metrics.set(Metric::SelfShare, 0.0);
                node.metrics.set(Metric::Seconds, self.seconds(0.0));
                Row::made(node, self.classes.frames[id as usize], true)
            });
            self.functions.iter().cloned().chain(callers).collect()
        });
        rows.clone()
    }

    /// `metric` is `InclusiveShare` or `InclusiveSeconds`.
    pub fn with_callees(&self, rows: &[Row], metric: Metric) -> Option<f64> {
        let Some(first) = rows.first() else {
            return Some(0.0);
        };
        let only_name = Some(self.name(first)).filter(|name| {
            let is_it = |row| self.node(row).kind == Kind::Function && self.name(row) == *name;
            rows.iter().all(is_it)
        });
        if let Some(stated) = self.node(first).metrics.get(metric)
            && (only_name.is_some() || rows.len() == 1)
        {
            return Some(stated);
        }
        self.has_stacks().then_some(())?;
        let time = match only_name {
            Some(name) => *self.inclusive().totals.get(&name)?,
            None => self.time_through(rows, None),
        };
        match metric {
            Metric::InclusiveShare => Some(time.share),
            _ => self.seconds(0.0).map(|_| time.seconds),
        }
    }

    pub fn inclusive_share_under(
        &self,
        rows: &[Row],
        is_caller: &dyn Fn(FrameId) -> bool,
    ) -> Known<f64> {
        if !rows.is_empty() && !self.has_stacks() {
            return Err(Missing("callers"));
        }
        Ok(self.time_through(rows, Some(is_caller)).share)
    }

    /// The time in and beneath the rows, or only the part of it that lies beneath some callers.
    fn time_through(&self, rows: &[Row], is_caller: Option<&dyn Fn(FrameId) -> bool>) -> Time {
        let (functions, loops): (Vec<_>, Vec<_>) = rows
            .iter()
            .partition(|row| self.node(row).kind == Kind::Function);
        let names: FxHashSet<_> = functions.into_iter().map(|row| self.name(row)).collect();
        let is_in_loop = |frame: &Frame, name: &str| {
            let holds = |lines: &Lines| {
                frame.line.as_ref().is_some_and(|call| {
                    call.path == lines.path
                        && (lines.start_line..=lines.end_line).contains(&call.start_line)
                })
            };
            let mut loops = loops.iter();
            loops.any(|row| self.node(row).lines.iter().any(holds) && *self.name(row) == *name)
        };
        let is_in_rows = Vec::from_iter(self.run.frames.iter().zip(0..).map(|(frame, id)| {
            let name = self.frame_name(id);
            names.contains(name) || is_in_loop(frame, name)
        }));
        let is_under = |callers: &[FrameId]| {
            is_caller.is_none_or(|is_caller| callers.iter().copied().any(is_caller))
        };
        let passes_rows = |stack: &&CallPath| {
            let entry = stack.frames.iter().position(|&id| is_in_rows[id as usize]);
            entry.is_some_and(|entry| is_under(&stack.frames[entry + 1..]))
        };
        let mut time = Time::default();
        for function in self.functions.iter() {
            let node = self.node(function);
            let inside = if names.contains(&self.name(function)) {
                self.share(function)
            } else {
                let is_its = |row: &&&Row| self.functions_of(row)[0].id() == function.id();
                let its_loops = Vec::from_iter(loops.iter().filter(is_its).copied().cloned());
                self.metric(&its_loops, Metric::Share).unwrap_or_default()
            };
            let share_of = |is_wanted: &dyn Fn(&&CallPath) -> bool| -> f64 {
                let stacks = node.callers.iter().filter(is_wanted);
                stacks.map(|stack| stack.share).sum()
            };
            // Stacks do not say in which loop of the function their samples fell.
            let part = inside / self.share(function);
            let own = match is_caller {
                Some(_) => part * share_of(&|stack| is_under(&stack.frames)),
                None => inside,
            };
            time.add(node, own + (1.0 - part) * share_of(&passes_rows));
        }
        time
    }
}
