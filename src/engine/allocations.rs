//! Follows stacks outwards to the statements that allocate the memory which rows work on.

use std::rc::Rc;

use indexmap::IndexMap;

use super::callers::Reached;
use super::classify::Class;
use super::place::Place;
use super::table::Table;
use super::value::{Call, Row, Rows};
use crate::profile::{FrameId, Lines, Metric, Node};
use crate::source::{Span, Trace};

/// Each costs lookups in the source, so only so many of the project's frames and of the busiest paths are followed.
const MAX_FRAMES: usize = 6;
const MAX_PATHS: usize = 64;

/// The row itself if it is the project's own code, and the project's frames above it.
type Path = (Option<usize>, Vec<FrameId>);

impl Table<'_> {
    pub fn allocations(&self, rows: &[Row]) -> Rows {
        let mut found = Vec::<(Place, f64)>::new();
        for ((own, frames), share) in self.busiest_paths(rows) {
            let calls = frames.iter().map(|&it| self.call(it, Reached::default()));
            let own = own.map(|index| self.hot_place(&rows[index]));
            let places = own.into_iter().chain(calls.map(|call| self.place(&call)));
            let Some(place) = allocation(places) else {
                continue;
            };
            match found.iter_mut().find(|it| it.0.lookup == place.lookup) {
                Some((_, total)) => *total += share,
                None => found.push((place, share)),
            }
        }
        let statements = found.into_iter().map(|(place, share)| {
            let mut node = Node::function(place.function.clone(), "");
            let lines = |span: &Span| Lines::new(span.file.path(), span.start_line, span.end_line);
            node.lines.extend(place.span().map(lines));
            node.metrics.set(Metric::Share, share);
            Row::Call(Rc::new(Call {
                node,
                is_inferred: false,
                class: Class::OWN,
                is_function: false,
                span: place.span().cloned(),
            }))
        });
        self.sorted(statements)
    }

    fn busiest_paths(&self, rows: &[Row]) -> IndexMap<Path, f64> {
        let mut paths = IndexMap::<Path, f64>::new();
        for (index, row) in rows.iter().enumerate() {
            let own = self.is_own(row).then_some(index);
            let function = self.functions_of(row).into_iter().next();
            let stacks = function
                .as_ref()
                .map_or(&[][..], |it| &self.node(it).callers);
            // A loop is reached through the stacks of its function.
            let whole = function.as_ref().map_or(0.0, |it| self.share(it));
            let part = if whole > 0.0 {
                self.share(row) / whole
            } else {
                0.0
            };
            let mut rest = self.share(row);
            for stack in stacks {
                let frames = stack.frames.iter().copied();
                let frames = frames.filter(|&frame| self.classes.frames[frame as usize].is_own);
                let path = (own, frames.take(MAX_FRAMES).collect());
                *paths.entry(path).or_default() += stack.share * part;
                rest -= stack.share * part;
            }
            *paths.entry((own, Vec::new())).or_default() += rest.max(0.0);
        }
        paths.sort_by(|_, a, _, b| b.total_cmp(a));
        paths.truncate(MAX_PATHS);
        paths
    }
}

/// `places` are those of a stack, from the inside out.
fn allocation(places: impl Iterator<Item = Place>) -> Option<Place> {
    let mut trace = Trace::default();
    for place in places {
        if let Some(statement) = trace.follow(place.span()?).break_value() {
            return Some(place.at(statement?));
        }
    }
    None
}
