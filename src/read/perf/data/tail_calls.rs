//! Puts back the functions that left a stack by jumping to their last callee, and tells where that cannot be done.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::call_sites::CallSites;
use super::jumps::{Code, Destination, Jump, MAX_JUMPS, can_run};
use crate::platform::symbol::{is_entry, is_outlined, short_name};
use crate::profile::Gaps;
use crate::samples::{Address, Point, PointId};

/// The jumps that lie between a call and the frame beneath it.
#[derive(Default)]
pub struct Way {
    /// Innermost first.
    pub jumps: Vec<Address>,
    /// Whether the innermost is one of several that fit.
    pub is_inferred: bool,
    /// Whether further functions may lie beneath it.
    is_open: bool,
}

pub struct TailCalls<'a> {
    code: &'a Code<'a>,
    /// For each point that is a call in the user's code, where it leads.
    targets: Vec<Option<Destination<'a>>>,
    /// By the function that was called and the start of the one that runs.
    known: FxHashMap<(Address, Option<Address>), Rc<Way>>,
    /// The callees and calls between which a function may be missing.
    open: FxHashSet<(PointId, PointId)>,
}

impl<'a> TailCalls<'a> {
    pub fn new(code: &'a Code<'a>, sites: &CallSites, points: &[Point]) -> Self {
        let target = |point: &Point| {
            let site = sites.at(point.address?)?;
            Some(code.destination(site.at.0, site.target))
        };
        Self {
            targets: points.iter().map(target).collect(),
            known: FxHashMap::default(),
            open: FxHashSet::default(),
            code,
        }
    }

    pub fn between(&mut self, points: &[Point], callee: PointId, call: PointId) -> Option<Rc<Way>> {
        let (pair, callee) = ((callee, call), &points[callee as usize]);
        let (module, _) = callee.address?;
        let start = callee.function_start.map(|start| (module, start));
        let called = match self.targets[call as usize] {
            Some(Destination::Users(called)) if Some(called) != start => called,
            Some(Destination::Computed) => return self.leave_open(pair),
            // A library reaches the user's code through pointers.
            None if self.code.is_users(module) && !self.is_users(&points[call as usize]) => {
                return self.leave_open(pair);
            }
            _ => return None,
        };
        let search = Search {
            code: self.code,
            callee,
        };
        let way = self.known.entry((called, start));
        let way = way.or_insert_with(|| Rc::new(search.way(called))).clone();
        self.open.extend(way.is_open.then_some(pair));
        Some(way)
    }

    fn is_users(&self, point: &Point) -> bool {
        (point.address).is_some_and(|(module, _)| self.code.is_users(module))
    }

    fn leave_open(&mut self, pair: (PointId, PointId)) -> Option<Rc<Way>> {
        self.open.insert(pair);
        None
    }

    /// Call it once all stacks are mended.
    pub fn gaps(mut self, points: &[Point]) -> Gaps {
        let mut gaps = Gaps {
            is_anywhere: points.iter().all(|point| point.source.is_empty()),
            ..Gaps::default()
        };
        // Nothing of the user's runs before these.
        self.open.retain(|&(callee, _)| {
            let name = points[callee as usize].name();
            !is_entry(&name) && !is_outlined(&name)
        });
        if self.open.is_empty() || gaps.is_anywhere {
            return gaps;
        }
        let (code, jumps) = (self.code, self.code.all_jumps());
        let through_pointers = jumps.leading_to(vec![Destination::Computed]);
        let names = through_pointers.iter().filter_map(|it| code.name_at(it.at));
        gaps.pointer_jumpers = Vec::from_iter(FxHashSet::from_iter(names));
        for &(callee, call) in &self.open {
            let (callee, mut caller) = (&points[callee as usize], points[call as usize].clone());
            let start = callee.address.map(|it| it.0).zip(callee.function_start);
            let mut lost = None;
            if let Some(Destination::Users(called)) = self.targets[call as usize] {
                match self.known[&(called, start)].jumps.first() {
                    Some(&jump) => caller = code.point_at(jump),
                    None => lost = code.name_at(called),
                }
            }
            let jumpers = || {
                let mut ends = jumps.imports_of(&callee.name());
                ends.extend(start.map(Destination::Users));
                let points = jumps
                    .leading_to(ends)
                    .into_iter()
                    .map(|it| code.point_at(it.at));
                let frames = points.flat_map(|point| Vec::from_iter(point.frames()));
                frames.map(|frame| frame.function).collect()
            };
            let gap = (callee.name(), caller.frames().next().unwrap_or_default());
            gaps.calls.entry(gap).or_insert_with(jumpers).extend(lost);
        }
        gaps
    }
}

struct Search<'a, 'p> {
    code: &'a Code<'a>,
    callee: &'p Point,
}

impl Search<'_, '_> {
    fn way(&self, called: Address) -> Way {
        let named = self.by_names(called, MAX_JUMPS, &mut FxHashSet::default());
        let named = named.map(|jumps| Way {
            jumps,
            ..Way::default()
        });
        named.or_else(|| self.out_of_sight(called)).unwrap_or(Way {
            is_open: true,
            ..Way::default()
        })
    }

    /// A compiler's `.part` or `.cold` is still the same function.
    fn name(&self, function: Address) -> Option<String> {
        Some(short_name(&self.code.name_at(function)?))
    }

    fn is_callee(&self, destination: Destination) -> bool {
        let callee = self.callee.function.as_deref();
        callee.is_some_and(|callee| match destination {
            Destination::Users(function) => {
                self.name(function) == Some(short_name(callee.trim_end_matches("@plt")))
            }
            Destination::Library(import) => can_run(import, callee),
            Destination::Computed => false,
        })
    }

    /// The jumps from a function to the callee, if each says where it goes.
    fn by_names(
        &self,
        from: Address,
        most: usize,
        seen: &mut FxHashSet<Address>,
    ) -> Option<Vec<Address>> {
        if self.is_callee(Destination::Users(from)) {
            return Some(Vec::new());
        }
        (most > 0 && seen.insert(from)).then_some(())?;
        let exits = self.code.exits(from);
        if let Some(exit) = exits.iter().find(|exit| self.is_callee(exit.to)) {
            return Some(vec![exit.at]);
        }
        exits.into_iter().find_map(|exit| {
            let Destination::Users(next) = exit.to else {
                return None;
            };
            let mut way = self.by_names(next, most - 1, seen)?;
            way.extend((self.name(next) != self.name(from)).then_some(exit.at));
            Some(way)
        })
    }

    /// The jumps up to one through a pointer or into a library, after which anything can follow.
    fn out_of_sight(&self, mut from: Address) -> Option<Way> {
        let in_library = (self.callee.address).is_some_and(|it| !self.code.is_users(it.0));
        let fits = |exit: &&Jump| match exit.to {
            Destination::Users(_) => false,
            Destination::Library(_) => in_library,
            Destination::Computed => true,
        };
        let mut jumps = Vec::new();
        for _ in 0..MAX_JUMPS {
            let exits = self.code.exits(from);
            if let Some(last) = exits.iter().find(fits) {
                jumps.insert(0, last.at);
                return Some(Way {
                    is_inferred: in_library && exits.len() > 1,
                    is_open: last.to == Destination::Computed || exits.len() > 1,
                    jumps,
                });
            }
            let [
                Jump {
                    at,
                    to: Destination::Users(next),
                    ..
                },
            ] = exits[..]
            else {
                return None;
            };
            jumps.insert(0, at);
            from = next;
        }
        None
    }
}
