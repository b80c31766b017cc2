//! Continues the stacks that end at a large frame, since a sample copies only the top of the stack.

use rustc_hash::{FxHashMap, FxHashSet};

use super::jumps::Code;
use super::overruns::{self, Callers};
use crate::binary::{Binary, code};
use crate::platform::symbol::{is_entry, is_outlined};
use crate::samples::{Address, MAX_DEPTH, Point, PointId, Stack};

/// All of a module's code has to be searched. In a larger one that is worth it only if many stacks end early.
const SMALL_CODE_BYTES: u64 = 1 << 20;
const MANY_STACKS_SHARE: f64 = 1.0;

/// Adds callers for as long as the machine code allows only one. New frames are added to `points`.
/// Gives what may lie above the stacks that still end early, if that began at one of `overruns`.
pub fn continue_stacks(
    stacks: &mut [Stack],
    points: &mut Vec<Point>,
    code: &Code,
    overruns: &FxHashSet<PointId>,
) -> Callers {
    let is_cut_at = |point: &Point| !point.source.is_empty() && !is_entry(&point.name());
    let is_cut =
        |it: &&Stack| (it.points.last()).is_some_and(|&id| is_cut_at(&points[id as usize]));
    let are_many = stacks.iter().filter(is_cut).map(|it| it.share).sum::<f64>() > MANY_STACKS_SHARE;
    let is_searched = |binary: &Binary| {
        let ends = || binary.linker_symbols().map(|(_, it)| it.end);
        are_many
            || ends()
                .max()
                .zip(ends().min())
                .is_some_and(|(last, first)| last - first <= SMALL_CODE_BYTES)
    };
    let mut modules = FxHashMap::default();
    let mut callers = FxHashMap::<Address, Option<PointId>>::default();
    let mut caller_of = |callee: PointId| {
        let point = &points[callee as usize];
        let (module, start) = (point.address?.0, point.function_start?);
        let name = point.name();
        is_cut_at(point).then_some(())?;
        *callers.entry((module, start)).or_insert_with(|| {
            let entrances = modules.entry(module);
            let entrances = entrances.or_insert_with(|| {
                Entrances::of(code.binary(module).filter(|it| is_searched(it))?)
            });
            let places = entrances.as_ref()?.to(start, &name)?;
            points.push(common_caller(places.map(|at| code.point_at((module, at))))?);
            Some(points.len() as PointId - 1)
        })
    };
    let mut overrun = Vec::new();
    for stack in stacks {
        let outermost = stack.points.last().copied();
        let above = std::iter::successors(outermost, |&callee| caller_of(callee)).skip(1);
        let above = Vec::from_iter(above.take(MAX_DEPTH.saturating_sub(stack.points.len())));
        if !above.is_empty() {
            stack.points = [&stack.points[..], &above].concat().into();
        }
        overrun.extend(
            outermost
                .filter(|it| overruns.contains(it))
                .map(|_| &*stack),
        );
    }
    overruns::callers_above(&overrun, points, code, is_searched)
}

/// The places in a module that lead to each function, by its start.
struct Entrances {
    calls: FxHashMap<u64, Vec<u64>>,
    pointers: FxHashMap<u64, Vec<u64>>,
}

impl Entrances {
    fn of(binary: &Binary) -> Option<Self> {
        let pointers = code::function_pointers(binary)?;
        let mut calls = FxHashMap::<_, Vec<_>>::default();
        for (_, function) in binary.linker_symbols() {
            for call in code::calls(binary, function.clone()) {
                if let Some(target) = call.target.filter(|&it| it != function.start) {
                    calls.entry(target).or_default().push(call.address);
                }
            }
        }
        Some(Self { calls, pointers })
    }

    /// `None` if a pointer can lead there from anywhere. That to a parallel region is used where it is made.
    fn to(&self, start: u64, name: &str) -> Option<impl Iterator<Item = u64>> {
        let pointers = self.pointers.get(&start)?;
        let places = self.calls.get(&start).into_iter().flatten().chain(pointers);
        (pointers.is_empty() || is_outlined(name)).then(|| places.copied())
    }
}

/// The first of the calls if all lie in one function, without the lines in which they differ.
fn common_caller(mut calls: impl Iterator<Item = Point>) -> Option<Point> {
    let names = |point: &Point| Vec::from_iter(point.frames().map(|frame| frame.function));
    let mut first = calls.next().filter(|it| it.function.is_some())?;
    for other in calls {
        (names(&other) == names(&first)).then_some(())?;
        if other.source != first.source {
            first.source.iter_mut().for_each(|level| level.line = None);
        }
    }
    Some(first)
}
