//! Puts back the functions that left a stack by jumping to their last callee.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::call_sites::CallSites;
use super::modules::Module;
use crate::binary::{Binary, code};
use crate::platform::symbol::short_name;
use crate::samples::{Address, Point, PointId};

/// How many functions in a row may have left.
const MAX_JUMPS: usize = 4;

pub struct TailCalls<'a> {
    modules: &'a [Module<'a>],
    /// For each point that is a direct call in the user's code, its target.
    targets: Vec<Option<Address>>,
    /// By the function that was called and the start of the one that runs.
    known: FxHashMap<(Address, u64), Rc<[u64]>>,
}

impl<'a> TailCalls<'a> {
    pub fn new(modules: &'a [Module<'a>], sites: &CallSites, points: &[Point]) -> Self {
        let target = |point: &Point| {
            let site = sites.at(point.address?)?;
            Some((site.at.0, site.target?))
        };
        Self {
            modules,
            targets: points.iter().map(target).collect(),
            known: FxHashMap::default(),
        }
    }

    /// The jumps that lie between a call and the frame beneath it, innermost first.
    pub fn between(&mut self, callee: &Point, call: PointId) -> Option<Vec<Address>> {
        let called @ (module, target) = (*self.targets.get(call as usize)?)?;
        let start = callee.function_start?;
        (start != target && callee.address?.0 == module).then_some(())?;
        let binary = self.modules[module as usize].binary()?;
        let jumps = self.known.entry((called, start)).or_insert_with(|| {
            let found = jumps(binary, target, start, MAX_JUMPS, &mut FxHashSet::default());
            found.unwrap_or_default().into()
        });
        (!jumps.is_empty()).then(|| jumps.iter().map(|&jump| (module, jump)).collect())
    }
}

fn jumps(
    binary: &Binary,
    from: u64,
    to: u64,
    most: usize,
    seen: &mut FxHashSet<u64>,
) -> Option<Vec<u64>> {
    if from == to {
        return Some(Vec::new());
    }
    (most > 0 && seen.insert(from)).then_some(())?;
    let function = binary.function_at(from)?;
    let calls = code::calls(binary, function.addresses.clone()).into_iter();
    let mut exits = Vec::from_iter(calls.filter(|call| call.is_jump));
    exits.sort_by_key(|call| call.target != Some(to));
    exits.into_iter().find_map(|exit| {
        let next = binary.function_at(exit.target?)?;
        let mut way = jumps(binary, next.addresses.start, to, most - 1, seen)?;
        // A compiler's `.part` or `.cold` is still the same function.
        way.extend((short_name(&next.name) != short_name(&function.name)).then_some(exit.address));
        Some(way)
    })
}
