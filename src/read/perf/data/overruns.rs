//! Finds the functions that may lie above a stack which outgrew a sample's copy of it.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::jumps::{Code, Destination};
use crate::binary::{Binary, code};
use crate::platform::module::is_libc;
use crate::platform::symbol::is_entry;
use crate::samples::{Address, ModuleId, Point, Stack};

/// Nearly all code leads to the C library, and each call costs a look at the debug information.
const MOST_CALLS: usize = 10_000;

/// Functions, each with those that call it.
pub type Callers = FxHashMap<Arc<str>, FxHashSet<Arc<str>>>;

#[derive(PartialEq, Eq, Hash)]
enum End {
    Function(Address),
    /// Any of its functions may have been called.
    Library(ModuleId),
}

/// It follows the calls that name their target.
pub fn callers_above(
    stacks: &[&Stack],
    points: &[Point],
    code: &Code,
    is_searched: impl Fn(&Binary) -> bool,
) -> Callers {
    let ends = FxHashSet::from_iter(stacks.iter().filter_map(|it| end_of(it, points, code)));
    let mut callers = Callers::default();
    if ends.is_empty() {
        return callers;
    }
    let mut calls = FxHashMap::<_, Vec<_>>::default();
    for (module, binary) in code.binaries().filter(|(_, it)| is_searched(it)) {
        let functions = binary.linker_symbols();
        let functions = functions.filter(|(name, _)| !name.ends_with("@plt"));
        for call in functions.flat_map(|(_, addresses)| code::calls(binary, addresses)) {
            let to = code.destination(module, call.target);
            calls.entry(to).or_default().push((module, call.address));
        }
    }
    let mut waiting = VecDeque::new();
    for end in ends {
        match end {
            End::Function(start) => waiting.push_back(Destination::Users(start)),
            End::Library(module) => {
                let symbols = code
                    .binary(module)
                    .into_iter()
                    .flat_map(Binary::linker_symbols);
                waiting.extend(symbols.map(|(name, _)| Destination::Library(name)));
            }
        }
    }
    let mut budget = MOST_CALLS;
    while let Some(to) = waiting.pop_front() {
        let name = match to {
            Destination::Users(start) => code.name_at(start),
            _ => None,
        };
        for at in calls.remove(&to).into_iter().flatten().take(budget) {
            budget -= 1;
            let (point, mut callee) = (code.point_at(at), name.clone());
            for frame in point.frames() {
                callers.entry(frame.function.clone()).or_default();
                if let Some(callee) = callee.replace(frame.function.clone()) {
                    callers.entry(callee).or_default().insert(frame.function);
                }
            }
            waiting.extend((point.function_start).map(|start| Destination::Users((at.0, start))));
        }
    }
    callers
}

/// `None` if the stack is whole after all. Every library calls the C library, so that counts only if it is alone.
fn end_of(stack: &Stack, points: &[Point], code: &Code) -> Option<End> {
    let frames = stack.points.iter().rev().map(|&id| &points[id as usize]);
    let frames = frames.filter_map(|point| Some((point.address?.0, point)));
    (!frames.clone().any(|(_, point)| is_entry(&point.name()))).then_some(())?;
    let (module, last) = frames.clone().next()?;
    if code.is_users(module) {
        return Some(End::Function((module, last.function_start?)));
    }
    let mut libraries = frames.take_while(|(module, _)| !code.is_users(*module));
    let other = libraries.find(|(_, point)| !is_libc(&point.module));
    Some(End::Library(other.map_or(module, |(other, _)| other)))
}
