//! Follows stacks outwards to the statements that allocate the memory which rows work on.

use indexmap::IndexMap;

use super::callers::Reached;
use super::place::Place;
use super::table::Table;
use super::value::{Row, Rows};
use crate::profile::{FrameId, Lines, Node};
use crate::source::{Span, Trace};

/// Each costs lookups in the source, so only so many of the project's frames and of the busiest paths are followed.
const MAX_FRAMES: usize = 6;
const MAX_PATHS: usize = 64;

#[derive(PartialEq, Eq, Hash)]
struct Path {
    /// The index of the row, if that is the project's own code.
    own_row: Option<usize>,
    /// The project's frames above it.
    frames: Vec<FrameId>,
    is_inferred: bool,
}

impl Table<'_> {
    pub fn allocations(&self, rows: &[Row]) -> Rows {
        let mut found = Vec::<(Place, Reached)>::new();
        for (path, share) in self.busiest_paths(rows) {
            let call = |&frame: &FrameId| self.place(&self.call(frame, Reached::default()));
            let own = path.own_row.map(|index| self.hot_place(&rows[index]));
            let mut places = own
                .into_iter()
                .chain(path.frames.iter().map(call))
                .peekable();
            // Without a line, any memory that the function names may be the one.
            let is_guess = path.is_inferred || places.peek().is_some_and(|it| it.lines.is_none());
            let Some(place) = allocation(places) else {
                continue;
            };
            let index = found.iter().position(|it| it.0.lookup == place.lookup);
            let index = index.unwrap_or_else(|| {
                found.push((place, Reached::default()));
                found.len() - 1
            });
            found[index].1.share += share;
            found[index].1.inferred_share += if is_guess { share } else { 0.0 };
        }
        self.sorted(found.into_iter().map(|(place, time)| {
            let mut node = Node::function(place.function.clone(), "");
            let lines = |span: &Span| Lines::new(span.file.path(), span.start_line, span.end_line);
            node.lines.extend(place.span().map(lines));
            time.into_row(node, place.span().cloned())
        }))
    }

    fn busiest_paths(&self, rows: &[Row]) -> IndexMap<Path, f64> {
        let mut paths = IndexMap::<Path, f64>::new();
        for (index, row) in rows.iter().enumerate() {
            let path = |frames, is_inferred| Path {
                own_row: self.is_own(row).then_some(index),
                frames,
                is_inferred,
            };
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
                let path = path(frames.take(MAX_FRAMES).collect(), stack.is_inferred);
                *paths.entry(path).or_default() += stack.share * part;
                rest -= stack.share * part;
            }
            *paths.entry(path(Vec::new(), false)).or_default() += rest.max(0.0);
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
