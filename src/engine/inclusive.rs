//! The time of rows together with all that they call, be it inlined or not.

use std::cell::OnceCell;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::classify::Class;
use super::table::Table;
use super::teams::Teams;
use super::value::{Known, Missing, Row, Rows};
use crate::expr::Mention;
use crate::platform::symbol::is_entry;
use crate::profile::{CallPath, Frame, FrameId, Kind, Lines, Metric, Node, Profiler, RunMetric};

type IsCaller<'t> = &'t dyn Fn(&Arc<str>) -> bool;

/// Stacks hold names and no rows, so all that goes by one name counts as one function.
pub struct Inclusive {
    totals: IndexMap<Arc<str>, Time, FxBuildHasher>,
    /// For each frame, an index into `totals`.
    frame_names: Vec<usize>,
    has_stacks: bool,
    all_functions: OnceCell<Rows>,
    pub(super) teams: Teams,
    pub(super) cut_share: OnceCell<f64>,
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
        let teams = Teams::of(table);
        // A function that calls itself is on a stack several times, and counts once.
        let (mut last_stack, mut stacks) = (vec![0; totals.len()], 0_usize);
        for (row, own) in table.functions.iter().zip(own_names) {
            let node = table.node(row);
            totals[own].add(node, table.share(row));
            let whole_stacks = row.id().map(|id| teams.stacks(table, id));
            for stack in &*whole_stacks.unwrap_or_default() {
                stacks += 1;
                last_stack[own] = stacks;
                for &frame in &stack.frames {
                    let name = frame_names[frame as usize];
                    if std::mem::replace(&mut last_stack[name], stacks) != stacks {
                        totals[name].add(node, stack.share);
                    }
                }
            }
            for (names, share) in &node.inlined {
                let mut seen = FxHashSet::from_iter([table.name(row)]);
                let names = names.iter().map(|name| table.short_name(name));
                for name in names.filter(|name| seen.insert(name.clone())) {
                    totals.entry(name).or_default().add(node, *share);
                }
            }
        }
        Self {
            has_stacks: stacks > 0 && has_whole_stacks(table),
            totals,
            frame_names,
            all_functions: OnceCell::new(),
            teams,
            cut_share: OnceCell::new(),
        }
    }
}

/// Sums over stacks that were cut short would come out too low.
fn has_whole_stacks(table: &Table) -> bool {
    let run = table.run;
    let can_be_cut = run.context.profiler.is_some_and(Profiler::can_cut_stacks);
    if !can_be_cut || run.metrics.get(RunMetric::Samples).is_none() {
        return true;
    }
    let is_whole = |stack: &&CallPath| {
        let mut outermost_first = stack.frames.iter().rev();
        outermost_first.any(|&id| is_entry(&run.frames[id as usize].function))
    };
    let whole = table.functions.iter().map(|row| match table.node(row) {
        node if is_entry(&node.name) => table.share(row),
        node => node
            .callers
            .iter()
            .filter(is_whole)
            .map(|it| it.share)
            .sum(),
    });
    let all: f64 = table.functions.iter().map(|row| table.share(row)).sum();
    2.0 * whole.sum::<f64>() > all
}

impl Table<'_> {
    pub(super) fn inclusive(&self) -> &Inclusive {
        self.inclusive.get_or_init(|| Inclusive::of(self))
    }

    /// The names of all functions that were sampled, the hottest first, and then of those that only call or were inlined.
    pub fn function_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.inclusive().totals.keys().map(|name| &**name)
    }

    /// The functions of the run that a rule means, by the names that it tests.
    pub fn names_of(&self, mention: Mention) -> impl Iterator<Item = Arc<str>> {
        let inlined = self.run.nodes.iter().flat_map(|node| &node.inlined);
        let full = (self.run.nodes.iter().map(|node| &node.name))
            .chain(self.run.frames.iter().map(|frame| &frame.function))
            .chain(inlined.flat_map(|(names, _)| names));
        let short = self.inclusive().totals.keys();
        let names = (full.take_while(move |_| mention.is_full))
            .chain(short.take_while(move |_| !mention.is_full));
        names.filter(move |name| mention.test.holds(name)).cloned()
    }

    fn frame_name(&self, frame: FrameId) -> &str {
        let inclusive = self.inclusive();
        let named = inclusive
            .totals
            .get_index(inclusive.frame_names[frame as usize]);
        named.map_or("", |(name, _)| name)
    }

    /// `functions`, and then those without samples of their own.
    pub fn all_functions(&self) -> Rows {
        let rows = self.inclusive().all_functions.get_or_init(|| {
            let mut seen = FxHashSet::default();
            let mut rows = self.functions.to_vec();
            let mut add =
                |name: &Arc<str>, module: &Arc<str>, line: Option<&Lines>, class: Class| {
                    let short = self.short_name(name);
                    if self.functions_named(&short).is_empty() && seen.insert(short) {
                        rows.push(self.unsampled(name, module, line, class));
                    }
                };
            for (frame, &class) in self.run.frames.iter().zip(&self.classes.frames) {
                add(&frame.function, &frame.module, frame.line.as_ref(), class);
            }
            for (node, &class) in self.run.nodes.iter().zip(&self.classes.nodes) {
                let names = node.inlined.iter().flat_map(|(names, _)| names);
                names.for_each(|name| add(name, &node.module, None, class));
            }
            rows.into()
        });
        rows.clone()
    }

    /// The row of a function that has no time of its own.
    pub fn unsampled(
        &self,
        name: &Arc<str>,
        module: &Arc<str>,
        line: Option<&Lines>,
        class: Class,
    ) -> Row {
        let mut node = Node::function(name.clone(), module.clone());
        node.lines.extend(line.cloned());
        node.metrics.set(Metric::Share, 0.0);
        node.metrics.set(Metric::SelfShare, 0.0);
        node.metrics.set(Metric::Seconds, self.seconds(0.0));
        Row::made(node, class, true)
    }

    /// `metric` is `InclusiveShare` or `InclusiveSeconds`.
    pub fn with_callees(&self, rows: &[Row], metric: Metric) -> Option<f64> {
        let Some(first) = rows.first() else {
            return Some(0.0);
        };
        // Naming every function of a large profile takes long, and without stacks it leads nowhere.
        if self.run.frames.is_empty() && self.node(first).metrics.get(metric).is_none() {
            return None;
        }
        let only_name = Some(self.name(first)).filter(|name| {
            let is_it = |row| self.node(row).kind == Kind::Function && self.name(row) == *name;
            rows.iter().all(is_it)
        });
        if let Some(stated) = self.node(first).metrics.get(metric)
            && (only_name.is_some() || rows.len() == 1)
        {
            return Some(stated);
        }
        self.inclusive().has_stacks.then_some(())?;
        let time = match only_name {
            Some(name) => *self.inclusive().totals.get(&name)?,
            None => self.time_through(rows, None),
        };
        match metric {
            Metric::InclusiveShare => Some(time.share),
            _ => self.seconds(0.0).map(|_| time.seconds),
        }
    }

    pub fn inclusive_share_under(&self, rows: &[Row], is_caller: IsCaller) -> Known<f64> {
        if !rows.is_empty() && !self.inclusive().has_stacks {
            return Err(Missing(Metric::InclusiveShare.name()));
        }
        Ok(self.time_through(rows, Some(is_caller)).share)
    }

    /// The time in and beneath the rows, or only the part of it that lies beneath some callers.
    fn time_through(&self, rows: &[Row], is_caller: Option<IsCaller>) -> Time {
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
        let is_callers_frame = is_caller.map(|is_caller| self.frame_test(is_caller));
        let is_under = |callers: &[FrameId]| {
            let test = is_callers_frame.as_ref();
            test.is_none_or(|test| callers.iter().copied().any(test))
        };
        let passes_rows = |stack: &&CallPath| {
            let entry = stack.frames.iter().position(|&id| is_in_rows[id as usize]);
            entry.is_some_and(|entry| is_under(&stack.frames[entry + 1..]))
        };
        let mut time = Time::default();
        for function in self.functions.iter().filter(|row| self.share(row) > 0.0) {
            let (node, whole) = (self.node(function), self.share(function));
            // Of its own time: what counts whoever called it, and what counts if its stack has a wanted caller.
            let (mut sure, mut inside) = (0.0, 0.0);
            for (chain, share) in &node.inlined {
                let is_in_rows = |name| names.contains(&self.short_name(name));
                if let Some(entry) = chain.iter().position(is_in_rows) {
                    let mut outer = chain[entry + 1..].iter().chain([&node.name]);
                    let is_sure = is_caller.is_none_or(|is_caller| outer.any(is_caller));
                    *if is_sure { &mut sure } else { &mut inside } += share;
                }
            }
            let is_its = |row: &&&Row| self.functions_of(row)[0].id() == function.id();
            let its_loops = Vec::from_iter(loops.iter().filter(is_its).copied().cloned());
            inside += self.metric(&its_loops, Metric::Share).unwrap_or_default();
            if names.contains(&self.name(function)) || sure + inside > whole {
                inside = whole - sure;
            }
            // Stacks do not say in which part of the function their samples fell.
            let stacks = function
                .id()
                .map(|id| self.inclusive().teams.stacks(self, id));
            let stacks = stacks.unwrap_or_default();
            let part = |is_wanted: &dyn Fn(&&CallPath) -> bool| {
                let stacks = stacks.iter().filter(is_wanted);
                stacks.map(|stack| stack.share).sum::<f64>() / whole
            };
            let under = is_caller.map_or(1.0, |_| part(&|stack| is_under(&stack.frames)));
            let beneath = (whole - sure - inside) * part(&passes_rows);
            time.add(node, sure + inside * under + beneath);
        }
        time
    }
}
