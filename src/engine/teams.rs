//! Continues the stacks of a parallel region's workers, which begin at the region, with those of the thread that starts it.

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::table::Table;
use crate::platform::module::is_thread_pool;
use crate::platform::symbol::{is_entry, is_outlined};
use crate::profile::{CallPath, Frame, FrameId, NodeId};

/// Each multiplies the region's stacks. With more, the workers' stacks stay as they are.
const MOST_STARTS: usize = 64;

#[derive(Default)]
pub struct Teams {
    /// By a region's function: the stacks above it, each with its part of the time.
    starts: FxHashMap<Arc<str>, Vec<(Vec<FrameId>, f64)>>,
    /// By `FrameId`. It is empty in a run without regions.
    roles: Vec<Role>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Region,
    Own,
    Pool,
    Other,
}

impl Teams {
    pub fn of(table: &Table) -> Self {
        let role = |(frame, is_own): (&Frame, bool)| match &*frame.function {
            _ if is_thread_pool(&frame.module) => Role::Pool,
            name if is_own && is_outlined(name) => Role::Region,
            // In a static program, the code that starts a thread passes for the project's.
            name if is_own && (!is_entry(name) || name.to_lowercase().contains("main")) => {
                Role::Own
            }
            _ => Role::Other,
        };
        let are_own = table.classes.frames.iter().map(|class| class.is_own);
        let roles = Vec::from_iter(table.run.frames.iter().zip(are_own).map(role));
        if !table.uses_openmp && !roles.contains(&Role::Pool) && !roles.contains(&Role::Region) {
            return Self::default();
        }
        let mut teams = Self {
            roles,
            ..Self::default()
        };
        let mut starts = FxHashMap::<_, IndexMap<_, f64, FxBuildHasher>>::default();
        for (id, node) in table.run.nodes.iter().enumerate() {
            for stack in &node.callers {
                if teams.workers_region(table, id, stack).is_none() {
                    for (depth, region) in teams.regions(table, id, stack) {
                        let known = starts.entry(region.clone()).or_default();
                        *known.entry(&stack.frames[depth..]).or_default() += stack.share;
                    }
                }
            }
        }
        for (region, stacks) in starts {
            let whole: f64 = stacks.values().sum();
            if whole > 0.0 && stacks.len() <= MOST_STARTS {
                let parts = stacks
                    .iter()
                    .map(|(it, share)| (it.to_vec(), share / whole));
                teams.starts.insert(region, parts.collect());
            }
        }
        teams
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// The regions on a stack of the function `id`, outermost first, each with the index of the frame above it.
    /// A region that ends in a jump has left, and its callee stands for it.
    fn regions<'t>(
        &self,
        table: &'t Table,
        id: NodeId,
        stack: &CallPath,
    ) -> impl Iterator<Item = (usize, &'t Arc<str>)> {
        let role = |depth: usize| Some(self.roles[*stack.frames.get(depth)? as usize]);
        let depths = (0..=stack.frames.len()).filter(|_| !self.roles.is_empty());
        depths.rev().filter_map(move |depth| {
            let (name, own_role) = match depth.checked_sub(1) {
                Some(at) => (
                    &table.run.frames[stack.frames[at] as usize].function,
                    role(at)?,
                ),
                None if !table.classes.nodes[id].is_own => return None,
                None => match &table.run.nodes[id].name {
                    name if is_outlined(name) => (name, Role::Region),
                    name => (name, Role::Own),
                },
            };
            let is_run_by_pool = own_role == Role::Own && role(depth) == Some(Role::Pool);
            (own_role == Role::Region || is_run_by_pool).then_some((depth, name))
        })
    }

    /// The outermost region, if none of the project's code lies above it.
    pub fn workers_region<'t>(
        &self,
        table: &'t Table,
        id: NodeId,
        stack: &CallPath,
    ) -> Option<(usize, &'t Arc<str>)> {
        let (depth, region) = self.regions(table, id, stack).next()?;
        let mut above = stack.frames[depth..].iter();
        (above.all(|&frame| self.roles[frame as usize] != Role::Own)).then_some((depth, region))
    }

    /// The stacks of the function `id`. A worker's is shared out as the starting thread's time in that region is.
    pub fn stacks<'t>(&self, table: &'t Table, id: NodeId) -> Cow<'t, [CallPath]> {
        let stacks = &table.run.nodes[id].callers;
        if self.is_empty() {
            return stacks.into();
        }
        let mut whole = Vec::new();
        for stack in stacks {
            let region = self.workers_region(table, id, stack);
            match region.and_then(|(depth, region)| Some((depth, self.starts.get(region)?))) {
                Some((depth, starts)) => {
                    whole.extend(starts.iter().map(|(above, part)| CallPath {
                        frames: [&stack.frames[..depth], above].concat(),
                        share: stack.share * part,
                        is_inferred: stack.is_inferred,
                    }))
                }
                None => whole.push(stack.clone()),
            }
        }
        whole.into()
    }
}
