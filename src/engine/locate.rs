//! Follows a rule's `locate` steps to the lines that a finding points at.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::eval::Evaluator;
use super::place::{MAX_LOCATIONS, Place};
use super::table::Table;
use super::value::Row;
use crate::advice::{Basis, Excerpt, Location, NamedFunction, digest};
use crate::platform::path::{file_name, public_path};
use crate::profile::{Kind, Lines, Node};
use crate::rule::{LocateStep, Rule};
use crate::source::{Lookup, Span};
use crate::wording::{code, list};

#[derive(Default)]
pub struct Located {
    pub locations: Vec<Location>,
    pub functions: Vec<NamedFunction>,
    /// The rows that were pointed at.
    pub rows: Vec<Row>,
    /// Why a file got no link.
    pub warnings: Vec<String>,
    /// The first and last lines of `locations`, by their path.
    held_lines: FxHashMap<String, Vec<(u32, u32)>>,
    held_functions: FxHashSet<Arc<str>>,
}

pub fn locate(rule: &Rule, evaluator: &Evaluator) -> Located {
    // One more place breaks a policy, however small it is.
    let most = if rule.is_policy {
        usize::MAX
    } else {
        MAX_LOCATIONS
    };
    let mut located = Located::default();
    for step in &rule.presentation().locate {
        if !step.is_additional && !located.rows.is_empty() {
            continue;
        }
        let rows = evaluator.selection(&step.at).unwrap_or_default();
        let own = rows.iter().filter(|row| evaluator.table.is_own(row));
        let outside = |row| evaluator.table.outside_excluded_code(rule, row).to_vec();
        let mut rows = Vec::from_iter(own.take(most).flat_map(outside));
        let seems_own = |row: &Row| !evaluator.table.seems_foreign(row);
        if step.is_candidate && rows.iter().any(seems_own) {
            rows.retain(seems_own);
        }
        for row in &rows {
            // Where threads wait is a construct of the caller, and not a call.
            let skipped = step
                .extent
                .is_none()
                .then(|| evaluator.table.skipped_call(row));
            let row = &skipped.flatten().unwrap_or_else(|| row.clone());
            let is_guess = step.is_candidate || matches!(row, Row::Call(call) if call.is_inferred);
            for place in places(step, row, evaluator.table, most) {
                if evaluator.table.is_excluded_place(row, &place) {
                    continue;
                }
                located.rows.push(row.clone());
                let known = located.locations.len();
                located.add(
                    place,
                    if is_guess {
                        Basis::Candidate
                    } else {
                        Basis::Measured
                    },
                );
                if let Some(location) = located.locations.get_mut(known) {
                    location.share = Some(evaluator.table.share(row));
                }
            }
        }
    }
    located.locations.truncate(most);
    located
}

fn places(step: &LocateStep, row: &Row, table: &Table, most: usize) -> Vec<Place> {
    let picks_lines = step.lines.is_some() || step.construct.is_some();
    let places = match step.sites {
        Some(kind) => table.site_places(row, kind).take(most).collect(),
        // The wanted lines can be anywhere in a function, not only in its hottest part.
        None if picks_lines && table.node(row).kind == Kind::Function => {
            vec![table.place(row)]
        }
        None => vec![table.hot_place(row)],
    };
    let places = places.into_iter().map(|place| place.widened(step.extent));
    if !picks_lines {
        return places.collect();
    }
    let matching = |place: Place| {
        let mut spans = Vec::new();
        if let Some(span) = place.span() {
            spans.extend(
                step.construct
                    .iter()
                    .flat_map(|&construct| span.constructs(construct)),
            );
            spans.extend(step.lines.iter().flat_map(|lines| span.matches(lines)));
        }
        Span::merged(spans)
            .into_iter()
            .map(move |span| place.at(span))
    };
    places.flat_map(matching).collect()
}

impl Located {
    /// The location of one place, or why it has no link.
    pub fn single(place: Place, basis: Basis) -> (Option<Location>, Vec<String>) {
        let mut located = Self::default();
        located.add(place, basis);
        (located.locations.pop(), located.warnings)
    }

    pub fn add(&mut self, place: Place, basis: Basis) {
        self.warnings.extend(warning(&place));
        let is_guess = place.is_file_unsure && place.span().is_none();
        let basis = if is_guess { Basis::Candidate } else { basis };
        let changed = match &place.lookup {
            Lookup::Changed(path) => Some(path),
            _ => None,
        };
        let (path, start_line, end_line) = match (place.span(), &place.lines) {
            (Some(span), _) => (span.file.path().to_owned(), span.start_line, span.end_line),
            (None, Some(lines)) => {
                let path = changed.cloned().unwrap_or_else(|| public_path(&lines.path));
                (path, lines.start_line, lines.end_line)
            }
            (None, None) => return self.add_function(&place.function, basis),
        };
        let held = self.held_lines.entry(path.clone()).or_default();
        if !(held.iter()).any(|&(start, end)| start <= start_line && end_line <= end) {
            held.push((start_line, end_line));
            self.locations.push(Location {
                label: Lines::new(&*path, start_line, end_line).to_string(),
                function: place.function.to_string(),
                is_found: place.span().is_some(),
                is_changed: changed.is_some(),
                excerpt: place
                    .span()
                    .filter(|_| self.locations.is_empty())
                    .map(Excerpt::of),
                digest: place.span().map(|span| digest(span.code())),
                span: place.span().cloned(),
                reported_path: (place.lines.as_ref())
                    .filter(|lines| lines.file_name() == file_name(&path))
                    .map(|lines| lines.path.clone()),
                share: None,
                line_shares: Default::default(),
                url: None,
                path,
                start_line,
                end_line,
                basis,
            });
        }
    }

    fn add_function(&mut self, name: &Arc<str>, basis: Basis) {
        if !Node::is_placeholder(name) && self.held_functions.insert(name.clone()) {
            self.functions.push(NamedFunction {
                name: name.to_string(),
                basis,
            });
        }
    }
}

fn warning(place: &Place) -> Option<String> {
    const MOST_LISTED: usize = 6;
    match &place.lookup {
        Lookup::Ambiguous(paths) => {
            let mut listed: Vec<_> = paths
                .iter()
                .take(MOST_LISTED)
                .map(|path| code(path))
                .collect();
            listed.extend(
                (paths.len() > MOST_LISTED).then(|| format!("{} more", paths.len() - MOST_LISTED)),
            );
            let wanted = code(
                place
                    .lines
                    .as_ref()
                    .map_or(&*place.function, |lines| lines.file_name()),
            );
            Some(format!(
                "{wanted} has no link, because {} fit equally. Name the right folder with `--source-root`.",
                list(&listed)
            ))
        }
        Lookup::Changed(path) => Some(format!(
            "{} has changed since the run, or is another copy: lines that do not fit it have no link.",
            code(path)
        )),
        Lookup::Found(span) if span.file.is_edited() => Some(format!(
            "{} has changed since the build. Its links lead to where the profiled code is now.",
            code(span.file.path())
        )),
        Lookup::Found(_) | Lookup::Missing => None,
    }
}
