//! The call tree below a row of `perf report`.
//!
//! ```text
//!     ---malloc
//!        |--12.07%--operator new
//!        |          main
//!         --11.71%--strdup
//! ```
//!
//! The text does not say whether a tree starts at the function or at `main`, nor whether a
//! percentage is of the run or of the branch above. `Layout` tells both from all trees together.

use super::{decimal, function_name};
use crate::samples::MAX_DEPTH;

/// Percentages are rounded to two decimals.
const ROUNDING: f64 = 0.02;

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub symbol: &'a str,
    is_inlined: bool,
}

struct Branch<'a> {
    column: usize,
    parent: Option<usize>,
    /// Absent for a trunk that has all of its row.
    percent: Option<f64>,
    calls: Vec<Call<'a>>,
    /// The calls from the root to its end.
    depth: usize,
}

/// A parent comes before its children.
#[derive(Default)]
pub struct Tree<'a>(Vec<Branch<'a>>);

#[derive(Clone, Copy)]
pub struct Layout {
    is_relative: bool,
    starts_at_function: bool,
}

/// A tree with what its row says.
#[derive(Clone, Copy)]
pub struct Rooted<'t, 'a> {
    pub tree: &'t Tree<'a>,
    pub symbol: &'a str,
    pub own: f64,
    pub children: Option<f64>,
}

impl<'a> Tree<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add_line(&mut self, line: &'a str) {
        let text = line.trim_start_matches([' ', '\t', '|']);
        let column = line.len() - text.len();
        let fork = text
            .strip_prefix("--")
            .and_then(|text| match text.strip_prefix('-') {
                Some(name) => Some((None, name)),
                None => text
                    .split_once("%--")
                    .map(|(percent, name)| (decimal(percent), name)),
            });
        if let Some((percent, _)) = fork {
            let mut ancestors =
                std::iter::successors(self.0.len().checked_sub(1), |index| self.0[*index].parent);
            let parent = ancestors.find(|index| self.0[*index].column < column);
            let depth = parent.map_or(0, |parent| self.0[parent].depth);
            self.0.push(Branch {
                column,
                parent,
                percent,
                calls: Vec::new(),
                depth,
            });
        }
        let name = fork.map_or(text, |(_, name)| name).trim();
        let is_open = |branch: &&mut Branch| column >= branch.column && branch.depth < MAX_DEPTH;
        if let Some(branch) = self
            .0
            .last_mut()
            .filter(is_open)
            .filter(|_| !name.is_empty())
        {
            let inlined = name.strip_suffix(" (inlined)");
            branch.calls.push(Call {
                symbol: inlined.unwrap_or(name),
                is_inlined: inlined.is_some(),
            });
            branch.depth += 1;
        }
    }
}

impl<'a> Rooted<'_, 'a> {
    /// The chains of callers through which the function's own time was reached, direct caller
    /// first, each with its percent of the run.
    pub fn callers(self, layout: Layout) -> Vec<(Vec<Call<'a>>, f64)> {
        let mut chains = Vec::new();
        for (mut path, percent) in self.paths(layout.is_relative) {
            if !layout.starts_at_function {
                path.reverse();
            }
            let inlined = path.iter().take_while(|call| call.is_inlined).count();
            let start = match path.get(inlined) {
                Some(call) if self.is_own(call) => inlined + 1,
                // perf leaves the function out of its own tree when the report is sorted by symbol.
                _ if layout.starts_at_function => inlined,
                // It shows as inlined when its symbol differs from its name in the debug information.
                _ if inlined > 0
                    && !path
                        .iter()
                        .any(|call| !call.is_inlined && self.is_own(call)) =>
                {
                    inlined
                }
                _ => continue,
            };
            chains.push((path.split_off(start), percent));
            // No true tree has more, and a false one must not fill the memory.
            if chains.len() as f64 * ROUNDING > 2.0 * self.own {
                break;
            }
        }
        chains.retain(|(callers, _)| !callers.is_empty());
        let excess = (chains.iter().map(|(_, percent)| percent).sum::<f64>() / self.own).max(1.0);
        chains
            .iter_mut()
            .for_each(|(_, percent)| *percent /= excess);
        chains
    }

    fn is_own(self, call: &Call) -> bool {
        call.symbol == self.symbol
            || (function_name(self.symbol).is_none() && function_name(call.symbol).is_none())
    }

    fn total(self) -> f64 {
        self.children.unwrap_or(self.own)
    }

    /// Each path from the root, with the percent of the run that goes no further.
    fn paths(self, is_relative: bool) -> impl Iterator<Item = (Vec<Call<'a>>, f64)> {
        let branches = &self.tree.0;
        let (mut totals, mut remainders) = (Vec::new(), Vec::<f64>::new());
        for branch in branches {
            let above = branch.parent.map_or(self.total(), |parent| totals[parent]);
            let scale = if is_relative { above / 100.0 } else { 1.0 };
            let total = branch.percent.map_or(above, |percent| percent * scale);
            if let Some(parent) = branch.parent {
                remainders[parent] -= total;
            }
            totals.push(total);
            remainders.push(total);
        }
        let ends = remainders
            .into_iter()
            .enumerate()
            .filter(|(_, percent)| *percent > ROUNDING);
        ends.map(move |(end, percent)| {
            let lineage = std::iter::successors(Some(end), |index| branches[*index].parent);
            let mut path: Vec<_> = lineage
                .take(MAX_DEPTH)
                .flat_map(|index| branches[index].calls.iter().rev())
                .copied()
                .collect();
            path.reverse();
            (path, percent)
        })
    }

    /// Whether some branches add up to more than the one they fork from.
    fn overflows(self) -> bool {
        let branches = &self.tree.0;
        let mut room: Vec<_> = branches
            .iter()
            .map(|branch| branch.percent.unwrap_or(self.total()))
            .chain([self.total()])
            .collect();
        for branch in branches {
            room[branch.parent.unwrap_or(branches.len())] -=
                branch.percent.unwrap_or(0.0) - ROUNDING;
        }
        room.iter().any(|room| *room < -5.0)
    }
}

impl Layout {
    pub fn of<'t, 'a: 't>(trees: impl Iterator<Item = Rooted<'t, 'a>> + Clone) -> Self {
        let is_relative = trees.clone().any(Rooted::overflows);
        let (mut at_start, mut at_end) = (0.0, 0.0);
        // A tree that includes callees starts at its function in either order.
        for rooted in trees
            .clone()
            .filter(|rooted| rooted.own > 0.0 && rooted.total() < rooted.own * 1.1)
        {
            for (path, percent) in rooted.paths(is_relative) {
                let mut real = path
                    .iter()
                    .filter(|call| !call.is_inlined)
                    .map(|call| rooted.is_own(call));
                match (real.next(), real.next_back()) {
                    (Some(true), Some(false)) => at_start += percent,
                    (Some(false), Some(true)) => at_end += percent,
                    _ => {}
                }
            }
        }
        let by_default = trees.clone().all(|rooted| rooted.children.is_none());
        Self {
            is_relative,
            starts_at_function: if at_start == at_end {
                by_default
            } else {
                at_start > at_end
            },
        }
    }
}
