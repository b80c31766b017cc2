//! The calls in the user's own code, and which of them can have led to a function.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::modules::Module;
use crate::binary::code::{self, CallWeights};
use crate::platform::symbol::{called_as, routine};
use crate::samples::{Address, ModuleId};

/// A module with more code than this is searched only in the functions that samples show.
const MAX_WHOLE_BYTES: u64 = 256 << 10;
/// Weighing a call means decoding its function, so only the hottest callers are considered.
const MAX_CALLERS: usize = 16;
/// A line with less than this part of the best one's weight is left out.
const MIN_PART: f64 = 0.1;
const MAX_LINES: usize = 4;

pub struct CallSite {
    pub at: Address,
    pub function: Range<u64>,
    pub target: Option<u64>,
    pub callee: Option<Arc<str>>,
}

pub struct CallSites<'a> {
    modules: &'a [Module<'a>],
    /// In order of address.
    all: Vec<CallSite>,
    by_routine: FxHashMap<Box<str>, Vec<usize>>,
    samples: BTreeMap<Address, f64>,
    weights: FxHashMap<Address, Option<CallWeights>>,
}

impl<'a> CallSites<'a> {
    /// `seen` has the starts of the functions that samples show, for each module of the user's.
    pub fn find(
        modules: &'a [Module<'a>],
        seen: &BTreeMap<ModuleId, FxHashSet<u64>>,
        samples: BTreeMap<Address, f64>,
    ) -> Self {
        let mut all = Vec::new();
        for (&module, seen) in seen {
            let Some(binary) = modules[module as usize].binary() else {
                continue;
            };
            let functions = binary
                .linker_symbols()
                .filter(|(name, _)| !name.ends_with("@plt"))
                .map(|(_, addresses)| addresses);
            let is_small = functions.clone().fold(0, |sum: u64, addresses| {
                sum.saturating_add(addresses.end.saturating_sub(addresses.start))
            }) <= MAX_WHOLE_BYTES;
            let mut names = FxHashMap::default();
            for function in
                functions.filter(|addresses| is_small || seen.contains(&addresses.start))
            {
                all.extend(
                    code::calls(binary, function.clone())
                        .into_iter()
                        .map(|call| CallSite {
                            at: (module, call.address),
                            function: function.clone(),
                            target: call.target,
                            callee: call.target.and_then(|target| {
                                names
                                    .entry(target)
                                    .or_insert_with(|| binary.callee_name(target))
                                    .clone()
                            }),
                        }),
                );
            }
        }
        all.sort_by_key(|site| site.at);
        let mut by_routine: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, site) in all.iter().enumerate() {
            if let Some(callee) = &site.callee {
                by_routine
                    .entry(routine(callee).into())
                    .or_default()
                    .push(index);
            }
        }
        Self {
            modules,
            all,
            by_routine,
            samples,
            weights: FxHashMap::default(),
        }
    }

    pub fn get(&self, index: usize) -> &CallSite {
        &self.all[index]
    }

    pub fn at(&self, address: Address) -> Option<&CallSite> {
        Some(
            &self.all[self
                .all
                .binary_search_by_key(&address, |site| site.at)
                .ok()?],
        )
    }

    /// The calls that run `function`.
    pub fn calling(&self, function: &str) -> &[usize] {
        called_as(function)
            .find_map(|stem| self.by_routine.get(stem))
            .map_or(&[], Vec::as_slice)
    }

    pub fn calling_any(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<usize> {
        let indices = 0..self.all.len();
        indices
            .filter(|&index| self.all[index].callee.as_deref().is_some_and(&is_wanted))
            .collect()
    }

    /// As the copies of one call in an unrolled loop do.
    pub fn share_a_line(&self, sites: &[usize]) -> bool {
        let line = |index: usize| {
            let (module, address) = self.all[index].at;
            let lines = self.modules[module as usize].binary()?.lines_at(address);
            (!lines.is_empty()).then_some(lines)
        };
        sites
            .windows(2)
            .all(|pair| line(pair[0]).is_some_and(|first| Some(first) == line(pair[1])))
    }

    /// The likeliest of `candidates`, one for each source line, with their weights, best first.
    pub fn likeliest(&mut self, candidates: &[usize]) -> Vec<(usize, f64)> {
        let function_of =
            |index: &usize| (self.all[*index].at.0, self.all[*index].function.clone());
        let samples_in = |index: &usize| {
            let (module, function) = function_of(index);
            self.samples
                .range((module, function.start)..(module, function.end))
                .map(|(at, count)| (at.1, *count))
        };
        let callers = candidates.chunk_by(|a, b| function_of(a) == function_of(b));
        let mut callers: Vec<(f64, _)> = callers
            .map(|sites| (samples_in(&sites[0]).map(|sample| sample.1).sum(), sites))
            .collect();
        callers.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut lines = BTreeMap::new();
        for index in callers
            .into_iter()
            .take(MAX_CALLERS)
            .flat_map(|(_, sites)| sites)
        {
            let (module, function) = function_of(index);
            let Some(binary) = self.modules[module as usize].binary() else {
                continue;
            };
            let address = self.all[*index].at.1;
            let weights = self.weights.entry((module, function.start));
            let weights = weights
                .or_insert_with(|| CallWeights::new(binary, function.clone(), samples_in(index)));
            let line = lines
                .entry((module, function.start, binary.lines_at(address)))
                .or_insert((*index, 0.0));
            line.1 += weights.as_ref().map_or(0.0, |weights| weights.of(address));
        }
        let mut lines: Vec<_> = lines.into_values().collect();
        lines.sort_by(|a, b| b.1.total_cmp(&a.1));
        let least = lines.first().map_or(0.0, |best| best.1 * MIN_PART);
        lines
            .into_iter()
            .take_while(|line| line.1 >= least)
            .take(MAX_LINES)
            .collect()
    }
}
