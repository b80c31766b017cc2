//! Works out which loop is inside which where a table does not say, and never guesses.

use rustc_hash::FxHashMap;

use super::header::{Quantity, Scope};
use super::label::{Level, Marker};
use super::record::Record;

/// Figures are rounded to 0.01, so each is off by up to this much.
const ROUNDING: f64 = 0.0051;
/// Far more than any program has. Loops that seem deeper are put in the last that is kept.
pub const MAX_DEPTH: usize = 64;

/// Whether the tree's `Coverage` of a loop counts its inner loops; versions differ.
///
/// An inclusive loop cannot be smaller than its first inner loop, and exclusive loops cannot add
/// up to more than their function. `None` when the figures fit both.
pub fn scope_shown_by(records: &[Record]) -> Option<Scope> {
    let share = |record: &Record| {
        let share = record.time(Quantity::Share, Scope::Inclusive, Scope::Inclusive);
        share.unwrap_or_default()
    };
    let opens = opener(records);
    let (mut against_inclusive, mut against_exclusive) = (0.0, 0.0);
    for rows in records.chunk_by(|_, next| next.is_loop()) {
        let (function, loops) = (&rows[0], &rows[1..]);
        for pair in loops.windows(2).filter(|pair| opens(&pair[0])) {
            against_inclusive += (share(&pair[1]) - share(&pair[0]) - 2.0 * ROUNDING).max(0.0);
        }
        if !function.is_loop() && share(function) > 0.0 {
            let excess = loops.iter().map(share).sum::<f64>() - share(function);
            against_exclusive += (excess - ROUNDING * rows.len() as f64).max(0.0);
        }
    }
    (against_inclusive != against_exclusive).then_some(if against_inclusive > against_exclusive {
        Scope::Exclusive
    } else {
        Scope::Inclusive
    })
}

/// Drops the loops whose inner loops follow them, if nothing shows whether their coverage counts those. Says whether it did.
pub fn drop_unclear_outer_loops(records: &mut Vec<Record>) -> bool {
    if scope_shown_by(records).is_some() {
        return false;
    }
    let opens = opener(records);
    let has_time = |record: &Record| record.is_loop() && record.share() > Some(0.0);
    let pairs = records.windows(2);
    let are_outer = Vec::from_iter(pairs.map(|pair| opens(&pair[0]) && pair.iter().all(has_time)));
    let mut each = are_outer.iter();
    records.retain(|_| each.next() != Some(&true));
    are_outer.contains(&true)
}

/// Whether a row's inner loops follow it. Once any row is expanded, collapsed ones hide theirs.
fn opener(records: &[Record]) -> impl Fn(&Record) -> bool + use<> {
    let has_expanded = records.iter().any(|r| r.marker == Some(Marker::Expanded));
    let open = if has_expanded {
        Marker::Expanded
    } else {
        Marker::Collapsed
    };
    move |record| record.marker == Some(open)
}

/// Whether the last row of a tree lacks the loops that its glyph announces, while others have theirs.
pub fn ends_early(records: &[Record]) -> bool {
    let opens = opener(records);
    let mut pairs = records.windows(2).filter(|pair| opens(&pair[0])).peekable();
    records.last().is_some_and(&opens)
        && pairs.peek().is_some()
        && pairs.all(|pair| pair[1].is_loop())
}

/// A function or loop that later rows can still be inside.
struct Open {
    index: usize,
    /// The part of its inclusive share that its rows so far leave.
    room: Option<f64>,
    /// Whether `room` is without its own time, so that inner loops must fill it.
    must_fill: bool,
    error: f64,
}

/// The parent of each row of a tree. A paste has lost the indentation, but keeps the glyphs.
pub fn parents_in_tree(records: &[Record], unstated: Scope) -> Vec<Option<usize>> {
    let opens = opener(records);
    let mut open: Vec<Open> = Vec::new();
    let mut parents = Vec::with_capacity(records.len());
    for (index, record) in records.iter().enumerate() {
        let share = record.time(Quantity::Share, Scope::Inclusive, unstated);
        let own = record.time(Quantity::Share, Scope::Exclusive, unstated);
        let depth = match record.depth {
            _ if !record.is_loop() => 0,
            Some(depth) => depth,
            None if index > 0 && opens(&records[index - 1]) => open.len(),
            None => forced_depth(&open, share),
        };
        open.truncate(depth.min(MAX_DEPTH));
        parents.push(open.last().map(|parent| parent.index));
        if let Some(parent) = open.last_mut() {
            parent.room = parent.room.zip(share).map(|(room, share)| room - share);
            parent.error += ROUNDING;
        }
        if !record.is_loop() || record.depth.is_some() || opens(record) {
            open.push(Open {
                index,
                room: share.map(|share| share - own.unwrap_or_default()),
                must_fill: own.is_some(),
                error: 3.0 * ROUNDING,
            });
        }
    }
    parents
}

/// Inside the innermost row that still lacks inner loops, else the outermost that has room.
fn forced_depth(open: &[Open], share: Option<f64>) -> usize {
    let fits = |row: &Open| {
        let figures = row.room.zip(share);
        figures.is_some_and(|(room, share)| share <= room + row.error)
    };
    let lacks_loops = |row: &Open| row.must_fill && row.room.is_some_and(|room| room > row.error);
    let parent = (open.iter().rposition(|row| lacks_loops(row) && fits(row)))
        .or_else(|| open.iter().position(fits));
    parent.unwrap_or(0) + 1
}

/// The parent of each row of a flat list of loops: the only loop of the same function whose
/// inner loops take just this one's time.
pub fn parents_in_list(records: &[Record]) -> Vec<Option<usize>> {
    let hundredths = |record: &Record, scope| {
        let share = record.time(Quantity::Share, scope, Scope::Exclusive)?;
        Some((share * 100.0).round() as i64)
    };
    let function = |r: &Record| (r.node.module.clone(), r.node.name.clone(), r.function_id);
    let mut by_inner_share: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (index, record) in records.iter().enumerate() {
        let shares = hundredths(record, Scope::Inclusive).zip(hundredths(record, Scope::Exclusive));
        if let (Some(false), Some((all, own))) = (record.node.innermost, shares) {
            let key = (function(record), all - own);
            by_inner_share.entry(key).or_default().push(index);
        }
    }
    let parent_of = |(index, record): (usize, &Record)| {
        let level = record
            .level
            .filter(|l| matches!(l, Level::Innermost | Level::InBetween))?;
        // Any two small figures agree within their rounding.
        let share = hundredths(record, Scope::Inclusive).filter(|&share| share >= 5)?;
        let mut candidates = (share - 1..=share + 1)
            .filter_map(|near| by_inner_share.get(&(function(record), near)))
            .flatten()
            .filter(|&&other| other != index);
        let parent = *candidates.next().filter(|_| candidates.next().is_none())?;
        let is_outside = level == Level::Innermost
            || records[parent].level == Some(Level::Outermost)
            || hundredths(&records[parent], Scope::Inclusive) > Some(share);
        is_outside.then_some(parent)
    };
    records.iter().enumerate().map(parent_of).collect()
}
