//! Where in the source a row is.

use std::sync::Arc;

use super::table::Table;
use super::value::Row;
use crate::platform::path::public_path;
use crate::platform::symbol::short_name;
use crate::profile::{Kind, Lines, Node, NodeId, Site, SiteKind};
use crate::rule::Extent;
use crate::source::{Clues, Lookup, Span};

pub const MAX_LOCATIONS: usize = 40;
/// Lines this close belong together: comments and declarations produce no code.
const MAX_GAP_LINES: u32 = 8;

#[derive(Clone)]
pub struct Place {
    pub function: Arc<str>,
    /// What the report says.
    pub lines: Option<Lines>,
    /// What was found under the source roots.
    pub lookup: Lookup,
    /// Whether only the source can show that `lines` names the right file.
    pub is_file_unsure: bool,
}

impl Place {
    pub fn span(&self) -> Option<&Span> {
        match &self.lookup {
            Lookup::Found(span) => Some(span),
            _ => None,
        }
    }

    pub fn at(&self, span: Span) -> Self {
        Self {
            lookup: Lookup::Found(span),
            ..self.clone()
        }
    }

    /// A call tree names the calling function, but not its line.
    fn at_calls(self, caller: &Node) -> Self {
        let callees = caller.notes.iter().map(|(_, name)| short_name(name));
        let calls = self
            .span()
            .and_then(|function| function.calls_to(&Vec::from_iter(callees)));
        calls.map_or_else(|| self.clone(), |span| self.at(span))
    }

    /// Stays as it is where the source has no such construct around it.
    pub fn widened(self, extent: Option<Extent>) -> Self {
        let wider = self
            .span()
            .zip(extent)
            .and_then(|(span, extent)| match extent {
                Extent::Loop => span.enclosing_loop(),
                Extent::Nest => span.enclosing_nest(),
                Extent::Function => span.enclosing_function(),
                Extent::Omp => span.waiting_construct(),
            });
        wider.map_or_else(|| self.clone(), |span| self.at(span))
    }
}

impl Table<'_> {
    /// A function's definition, a loop, or a call's line.
    pub fn place(&self, row: &Row) -> Place {
        let (node, lines) = (self.node(row), self.lines(row));
        let clues = self.clues(node);
        let lookup = match (row, &lines) {
            (Row::Call(call), _) if call.span.is_some() => call.span.clone().into(),
            (Row::Call(call), Some(line)) if !call.is_function => {
                self.sources.find_line(line, clues)
            }
            (_, Some(lines)) if node.kind == Kind::Loop => self.sources.find_loop(lines, clues),
            _ => match node.parent {
                Some(parent) => return self.place(&Row::Node(parent)),
                None => self.sources.find_function(lines.as_ref(), clues),
            },
        };
        let place = self.place_of(row, lines, lookup);
        match row {
            Row::Call(_) if place.lines.is_none() => place.at_calls(node),
            _ => place,
        }
    }

    /// The whole of a function, by its name alone.
    pub fn definition(&self, node: &Node) -> Option<Span> {
        match self.sources.find_function(None, self.clues(node)) {
            Lookup::Found(span) => Some(span),
            _ => None,
        }
    }

    fn place_of(&self, row: &Row, lines: Option<Lines>, lookup: Lookup) -> Place {
        let function = self.name(row);
        let is_unsure = |lines| self.run.context.may_misname_file(&function, lines);
        Place {
            is_file_unsure: lines.as_ref().is_some_and(is_unsure),
            function,
            lines,
            lookup,
        }
    }

    /// Like `place`, but for a function the part that holds most of its time.
    pub fn hot_place(&self, row: &Row) -> Place {
        let Some(id) = row.id().filter(|_| self.node(row).kind == Kind::Function) else {
            return self.place(row);
        };
        let holds_most = |&id: &NodeId| self.share(&Row::Node(id)) * 2.0 > self.share(row);
        let hot_loops = std::iter::successors(Some(id), |&id| {
            self.children(id).first().copied().filter(holds_most)
        });
        if let Some(hot_loop) = hot_loops
            .skip(1)
            .map(Row::Node)
            .filter(|row| self.lines(row).is_some())
            .last()
        {
            return self.place(&hot_loop);
        }
        // A line outside the definition was inlined from elsewhere, and is not where to start.
        let definition = self.place(row);
        let is_inside = |place: &Place| {
            definition
                .span()
                .is_none_or(|whole| place.span().is_some_and(|part| whole.holds(part)))
        };
        let hottest_lines = self
            .site_places(row, SiteKind::Sampled)
            .take(MAX_LOCATIONS)
            .find(is_inside);
        hottest_lines.map_or(definition, |place| place.widened(Some(Extent::Loop)))
    }

    /// The project's own lines that hold such instructions, with neighbours joined, the hottest first.
    pub fn site_places(&self, row: &Row, kind: SiteKind) -> impl Iterator<Item = Place> {
        let mut joined = join(
            self.own_sites(row, kind),
            if kind == SiteKind::Sampled { 1 } else { 2 },
        );
        joined.sort_by(|a, b| b.1.total_cmp(&a.1));
        let place = move |(lines, _)| {
            let lookup = self.sources.find_line(&lines, self.clues(self.node(row)));
            self.place_of(row, Some(lines), lookup)
        };
        joined.into_iter().map(place)
    }

    /// The sites in the row and its inner loops.
    pub fn sites(&self, row: &Row, kind: SiteKind) -> impl Iterator<Item = &Site> {
        let nest = row.id().map(|id| self.nest(id)).unwrap_or_default();
        nest.into_iter()
            .flat_map(|id| &self.run.nodes[id].sites)
            .filter(move |site| site.kind == kind)
    }

    /// Each site as the project's own line and a share.
    pub fn own_sites(&self, row: &Row, kind: SiteKind) -> Vec<(Lines, f64)> {
        self.sites(row, kind)
            .filter_map(|site| {
                Some((
                    site.lines
                        .iter()
                        .find(|line| self.are_own_lines(line))?
                        .clone(),
                    site.share,
                ))
            })
            .collect()
    }

    /// The lines that best stand for the row: the project's own, and not a header's if there are others.
    pub fn lines(&self, row: &Row) -> Option<Lines> {
        let node = self.node(row);
        let own = node.lines.iter().filter(|lines| self.are_own_lines(lines));
        // Machine code tells where a loop is written, be that a header, and the calls that inlined it come after.
        let is_decoded = node.kind == Kind::Loop && self.run.context.has_decoded_loops;
        if let Some(written) = own
            .clone()
            .next()
            .filter(|first| is_decoded && first.is_header())
        {
            return Some(written.clone());
        }
        // With more lines unlisted, a header is only what was inlined first, such as a generic `forall`.
        let trusted = own.filter(|lines| !(node.has_unlisted_lines && lines.is_header()));
        let joined = join(
            trusted.map(|lines| (lines.clone(), 0.0)).collect(),
            MAX_GAP_LINES,
        );
        joined
            .into_iter()
            .map(|(lines, _)| lines)
            .rev()
            .max_by_key(|lines| {
                (
                    !lines.is_header(),
                    lines.end_line.saturating_sub(lines.start_line),
                )
            })
    }

    /// A bare file name says nothing about the folder, so it is no path.
    pub fn path(&self, row: &Row) -> Option<String> {
        if !self.is_own(row) {
            return Some(String::new());
        }
        let place = self.place(row);
        match place.lookup {
            Lookup::Found(span) => Some(span.file.path().to_owned()),
            Lookup::Changed(path) => Some(path),
            _ => Some(public_path(&place.lines?.path)).filter(|path| path.contains('/')),
        }
    }

    /// `file:lines`, or else the function's name.
    pub fn label(&self, row: &Row) -> String {
        self.lines_today(row)
            .map_or_else(|| self.name(row).to_string(), |lines| lines.to_string())
    }

    /// `lines` for people, who look at the file as it is now.
    pub fn lines_today(&self, row: &Row) -> Option<Lines> {
        let clues = self.clues(self.node(row));
        Some(self.sources.renumbered(&self.lines(row)?, clues))
    }

    fn are_own_lines(&self, lines: &Lines) -> bool {
        lines.start_line > 0 && self.catalogue.is_own_path(&lines.path)
    }

    fn clues<'n>(&'n self, node: &'n Node) -> Clues<'n> {
        Clues {
            function: &node.name,
            uses_openmp: self.uses_openmp,
            landmarks: Some(&self.run.landmarks),
        }
    }
}

/// Joins the lines of a file that are at most `gap` lines apart, adding their shares.
fn join(mut lines: Vec<(Lines, f64)>, gap: u32) -> Vec<(Lines, f64)> {
    lines.sort_by(|a, b| a.0.cmp(&b.0));
    lines.dedup_by(|(next, share), (joined, total)| {
        let is_near =
            next.path == joined.path && next.start_line <= joined.end_line.saturating_add(gap);
        if is_near {
            joined.end_line = joined.end_line.max(next.end_line);
            *total += *share;
        }
        is_near
    });
    lines
}
