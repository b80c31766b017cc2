//! Gives the call that starts an OpenMP region the line of its directive.
//!
//! GCC records no line for that call, so it seems to belong to whichever statement came before.
//! The first thread's stacks show which body the call runs, and that starts at the directive.

use rustc_hash::FxHashMap;

use super::modules::Module;
use super::symbolize::point_at;
use crate::binary::SourceFrame;
use crate::platform::symbol::{is_outlined, short_name};
use crate::samples::{Point, Samples};

pub fn place_starts(samples: &Samples, points: &mut [Point], modules: &[Module]) {
    let is_start = |point: &Point| {
        (point.function.as_ref()).is_some_and(|name| name.starts_with("GOMP_parallel"))
    };
    let starts = Vec::from_iter(points.iter().map(is_start));
    if !starts.contains(&true) {
        return;
    }
    let frames = samples.stacks.iter().flat_map(|it| it.points.windows(3));
    let calls = frames.filter(|frames| starts[frames[1] as usize]);
    let calls = calls.map(|frames| (frames[2] as usize, frames[0] as usize));
    let calls = calls.filter(|&(_, body)| is_outlined(&points[body].name()));
    for (call, body) in FxHashMap::from_iter(calls) {
        let Some(directive) = directive(&points[body], modules) else {
            continue;
        };
        // The line that the call got can be in a function that was inlined just before.
        let owner = directive.function.as_deref().map(short_name);
        let symbol = points[call].name();
        let source = &mut points[call].source;
        let name = |level: &SourceFrame| short_name(level.function.as_ref().unwrap_or(&symbol));
        match source.iter().position(|level| Some(name(level)) == owner) {
            Some(level) => {
                source.drain(..level);
                source[0].line = directive.line;
            }
            None if source.is_empty() => {}
            None => source.insert(0, directive),
        }
    }
}

fn directive(body: &Point, modules: &[Module]) -> Option<SourceFrame> {
    let entry = point_at(modules, (body.address?.0, body.function_start?));
    let line = entry.source.last()?.line.clone()?;
    Some(SourceFrame {
        function: entry.function.map(|name| short_name(&name).into()),
        line: Some(line),
    })
}
