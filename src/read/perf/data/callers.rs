//! Puts back the user's frame that a stack lacks, from the call sites in the binary.
//!
//! A frame-pointer stack skips the caller of a function that keeps no frame, and ends in code
//! that uses the register for something else. A recording may also have no stacks at all.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::call_sites::{CallSite, CallSites};
use super::cuts::continue_stacks;
use super::jumps::Code;
use super::modules::Module;
use super::stacks::Spots;
use super::symbolize::point_at;
use super::tail_calls::TailCalls;
use crate::platform::module::{KERNEL, carries_messages, is_libc, is_library, is_openmp};
use crate::platform::symbol::is_entry;
use crate::profile::RunMetric;
use crate::samples::{Address, ModuleId, Point, PointId, Samples, Stack};

/// MPI calls that wait for nobody, or that come only once.
const LOCAL_MPI_CALLS: [&str; 7] = [
    "init", "finalize", "abort", "comm_", "wtime", "type_", "get_",
];
/// The calls that end in a system call without naming it, the likelier ones first.
const BUFFERED_CALLS: [(&str, &[&str]); 3] = [
    (
        "write",
        &[
            "fflush",
            "std::ostream::flush",
            "_gfortran_flush",
            "_gfortran_st_flush",
        ],
    ),
    (
        "write",
        &[
            "fwrite",
            "fprintf",
            "printf",
            "puts",
            "fputs",
            "_gfortran_st_write_done",
        ],
    ),
    (
        "read",
        &["fread", "fgets", "getline", "_gfortran_st_read_done"],
    ),
];
const THREAD_STARTS: [&str; 3] = [
    "start_thread",
    "__libc_start_call_main",
    "__libc_start_main",
];

/// The frames to put in, each with its part of the time.
#[derive(Default)]
struct Repair {
    callers: Vec<(PointId, f64)>,
    is_inferred: bool,
}

/// A callee's module and name, and the function known to lie between it and the next frame.
type Gap = (ModuleId, Option<Arc<str>>, Option<Address>);

struct Repairer<'a> {
    modules: &'a [Module<'a>],
    point_ids: FxHashMap<Address, PointId>,
    points: &'a mut Vec<Point>,
    is_users: Vec<bool>,
    sites: CallSites<'a>,
    known: FxHashMap<Gap, Rc<Repair>>,
    /// The result of `calls_into` for each library, which can have 100,000 symbols.
    entries: FxHashMap<ModuleId, Option<Vec<usize>>>,
}

/// New frames are added to `points`.
pub fn repair(samples: &mut Samples, points: &mut Vec<Point>, modules: &[Module], spots: &Spots) {
    let mut is_users = vec![false; modules.len()];
    let mut seen: BTreeMap<_, FxHashSet<_>> = BTreeMap::new();
    let mut point_ids = FxHashMap::default();
    for (point, id) in points.iter().zip(0..) {
        if let Some(address @ (module, _)) = point.address {
            point_ids.insert(address, id);
            is_users[module as usize] |= !point.source.is_empty()
                || !is_library(&point.module) && !modules[module as usize].is_system_library();
            seen.entry(module).or_default().extend(point.function_start);
        }
    }
    seen.retain(|module, _| is_users[*module as usize]);
    let per_share = samples.run.metrics.get(RunMetric::Samples).unwrap_or(100.0) / 100.0;
    let mut counts = BTreeMap::new();
    for hit in &samples.hits {
        if let Some(address) = points[hit.point as usize].address {
            *counts.entry(address).or_default() += hit.share * per_share;
        }
    }
    let sites = CallSites::find(modules, &seen, counts);
    let code = Code::new(modules, is_users.clone());
    let above_overruns = (spots.are_unwound)
        .then(|| continue_stacks(&mut samples.stacks, points, &code, &spots.overruns));
    let mut repairer = Repairer {
        modules,
        point_ids,
        points,
        is_users,
        sites,
        known: FxHashMap::default(),
        entries: FxHashMap::default(),
    };

    for stack in std::mem::take(&mut samples.stacks) {
        let Some((position, repair)) = repairer.repair_of(&stack.points) else {
            samples.stacks.push(stack);
            continue;
        };
        // Had the last function only one caller, the stack would have been continued.
        let has_other_callers = spots.are_unwound
            && position == stack.points.len()
            && repairer.in_users_code(stack.points[position - 1]).is_some();
        samples
            .stacks
            .extend(repair.callers.iter().map(|&(caller, part)| Stack {
                points: with_caller(&stack.points, position, caller),
                share: stack.share * part,
                is_inferred: repair.is_inferred || has_other_callers,
            }));
    }
    let mut tail_calls = TailCalls::new(&code, &repairer.sites, repairer.points);
    for stack in &mut samples.stacks {
        for position in (1..stack.points.len()).rev() {
            let (callee, call) = (stack.points[position - 1], stack.points[position]);
            let Some(way) = tail_calls.between(repairer.points, callee, call) else {
                continue;
            };
            stack.is_inferred |= way.is_inferred;
            for &jump in way.jumps.iter().rev() {
                stack.points = with_caller(&stack.points, position, repairer.point_id(jump));
            }
        }
    }
    samples.run.gaps = tail_calls.gaps(repairer.points);
    samples.run.gaps.above_overruns = above_overruns.unwrap_or_default();
    samples.run.gaps.opaque = opaque_functions(repairer.points, modules);
    samples.run.symbols = code.symbols().into();
    // Samples say nothing of which call waits longest, so only a certain caller is put in.
    for block in samples.blocks.iter_mut().flatten() {
        if let Some((position, repair)) = repairer.repair_of(&block.points)
            && !repair.is_inferred
        {
            block.points = with_caller(&block.points, position, repair.callers[0].0);
        }
    }
}

/// A launcher without debug information has a `main` of its own, and the linker's stubs bear the names of other functions.
fn opaque_functions(points: &[Point], modules: &[Module]) -> Vec<Arc<str>> {
    let (with_lines, without): (Vec<_>, Vec<_>) =
        points.iter().partition(|it| !it.source.is_empty());
    let known = FxHashSet::from_iter(with_lines.iter().filter_map(|it| it.function.as_ref()));
    let names = without.iter().filter_map(|point| {
        let (name, module) = (
            point.function.as_ref()?,
            &modules[point.address?.0 as usize],
        );
        let is_foreign =
            module.is_system_library() || is_entry(name) && !module.binary()?.has_dwarf();
        let is_stub = || name.ends_with("@plt") || name.contains("thunk to ");
        (!is_foreign && !is_stub() && !known.contains(name)).then(|| name.clone())
    });
    Vec::from_iter(BTreeSet::from_iter(names))
}

fn with_caller(stack: &[PointId], position: usize, caller: PointId) -> Box<[PointId]> {
    let (inner, outer) = stack.split_at(position);
    [inner, &[caller], outer].concat().into()
}

impl Repairer<'_> {
    /// Where in `stack` a frame is missing, and what it can be.
    fn repair_of(&mut self, stack: &[PointId]) -> Option<(usize, Rc<Repair>)> {
        let mut entry = stack
            .iter()
            .position(|&id| &*self.points[id as usize].module != KERNEL)?;
        while self.in_users_code(stack[entry]).is_none()
            && stack
                .get(entry + 1)
                .is_some_and(|&next| self.is_library_call(stack[entry], next))
        {
            entry += 1;
        }
        let callee = &self.points[stack[entry] as usize];
        let (module, _) = callee.address?;
        let skipped = match stack
            .get(entry + 1)
            .and_then(|&next| self.in_users_code(next))
        {
            Some(next) => self.skipped_by(self.sites.at(next)?, module, callee)?,
            None => None,
        };
        let gap = (module, callee.function.clone(), skipped);
        if !self.known.contains_key(&gap) {
            let repair = self.fill(&gap).unwrap_or_default();
            self.known.insert(gap.clone(), Rc::new(repair));
        }
        let repair = &self.known[&gap];
        (!repair.callers.is_empty()).then(|| (entry + 1, repair.clone()))
    }

    fn in_users_code(&self, id: PointId) -> Option<Address> {
        self.points[id as usize]
            .address
            .filter(|(module, _)| self.is_users[*module as usize])
    }

    /// Whether `caller` is a library's frame, and not one of those that run the user's code.
    fn is_library_call(&self, callee: PointId, caller: PointId) -> bool {
        let (inner, outer) = (&self.points[callee as usize], &self.points[caller as usize]);
        let starts_thread = match &outer.function {
            Some(name) => THREAD_STARTS.contains(&&**name),
            None => is_libc(&outer.module) && inner.module != outer.module,
        };
        self.in_users_code(caller).is_none()
            && !outer.is_nowhere()
            && !starts_thread
            && !is_openmp(&outer.module)
    }

    /// `None` if `site` can be the call that led to `callee`. Else the function that it calls
    /// instead, if that is known.
    fn skipped_by(
        &self,
        site: &CallSite,
        module: ModuleId,
        callee: &Point,
    ) -> Option<Option<Address>> {
        let Some(target) = site.target else {
            return (!self.is_users[module as usize]).then_some(None);
        };
        let function = self.modules[site.at.0 as usize]
            .binary()?
            .function_at(target)?;
        let is_callee = callee.function.as_ref() == Some(&function.name);
        (!is_callee && !function.name.ends_with("@plt"))
            .then_some(Some((site.at.0, function.addresses.start)))
    }

    fn fill(&mut self, (module, callee, skipped): &Gap) -> Option<Repair> {
        let library = &self.modules[*module as usize];
        let named = callee
            .as_ref()
            .map_or(&[][..], |name| self.sites.calling(name))
            .to_vec();
        let is_named = !named.is_empty();
        // Every library calls the C library too, so a call in the user's code need not be the one.
        let is_shared = is_libc(&library.name) && skipped.is_none();
        let mut candidates = if is_named || self.is_users[*module as usize] {
            named
        } else if let Some(buffered) = callee.as_ref().and_then(|name| self.buffered_calls(name)) {
            buffered
        } else {
            let (sites, entries) = (&self.sites, self.entries.entry(*module));
            let find = || calls_into(sites, library);
            (!is_shared).then(|| entries.or_insert_with(find).clone())??
        };
        let is_in_skipped = |site: &CallSite| Some((site.at.0, site.function.start)) == *skipped;
        let is_direct = candidates
            .iter()
            .any(|&index| is_in_skipped(self.sites.get(index)));
        candidates.retain(|&index| !is_direct || is_in_skipped(self.sites.get(index)));

        let lines = self.sites.likeliest(&candidates);
        let is_only = lines.len() == 1 && self.sites.share_a_line(&candidates);
        let is_certain = is_named && is_only && !is_shared && (is_direct || skipped.is_none());
        let total: f64 = lines.iter().map(|line| line.1).sum();
        if total == 0.0 && !is_certain {
            return None;
        }
        let caller = |(index, weight): (usize, f64)| {
            let id = self.point_id(self.sites.get(index).at);
            (id, if is_certain { 1.0 } else { weight / total })
        };
        Some(Repair {
            callers: lines.into_iter().map(caller).collect(),
            is_inferred: !is_certain,
        })
    }

    fn point_id(&mut self, address: Address) -> PointId {
        *self.point_ids.entry(address).or_insert_with(|| {
            self.points.push(point_at(self.modules, address));
            self.points.len() as PointId - 1
        })
    }

    fn buffered_calls(&mut self, system_call: &str) -> Option<Vec<usize>> {
        let mut rows = BUFFERED_CALLS.iter().filter(|row| row.0 == system_call);
        rows.find_map(|(_, names)| {
            let calls = self.sites.calling_any(|name| is_among(name, names));
            let best = *self.sites.likeliest(&calls).first()?;
            (best.1 > 0.0).then_some(calls)
        })
    }
}

/// The calls that can lead to code of `library` whose name does not tell.
/// An OpenMP runtime also works and waits when nobody has called it.
fn calls_into(sites: &CallSites, library: &Module) -> Option<Vec<usize>> {
    if is_openmp(&library.name) {
        return None;
    }
    if carries_messages(&library.name) {
        return Some(sites.calling_any(|name| {
            name.to_ascii_lowercase()
                .strip_prefix("mpi_")
                .is_some_and(|call| !is_among(call, &LOCAL_MPI_CALLS))
        }));
    }
    let defined: FxHashSet<_> = library
        .binary()?
        .linker_symbols()
        .map(|(name, _)| name)
        .collect();
    Some(sites.calling_any(|name| defined.contains(name)))
}

fn is_among(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}
