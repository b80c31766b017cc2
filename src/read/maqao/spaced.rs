//! Tables whose tabs have become spaces. A tab just before a tab stop becomes a single one,
//! so some cells are told apart only by what they hold.

use super::header::{Field, Header, known_title_length};
use super::label::{LoopLabel, unmark};
use super::table::{Cell, CellRow};

fn parts(line: &str) -> impl Iterator<Item = &str> {
    let parts = line.split("  ").map(str::trim);
    parts.filter(|part| !part.is_empty())
}

/// A title ends with its unit, or where a known one starts.
pub fn titles(line: &str) -> Vec<Cell> {
    let known = |text: &str| {
        known_title_length(text).filter(|&end| end == text.len() || text[end..].starts_with(' '))
    };
    let mut titles = Vec::new();
    for mut rest in parts(line) {
        while !rest.is_empty() {
            let stem = known(rest).unwrap_or(rest.len());
            let ends_title = |&at: &usize| {
                ["(%)", "(s)"].iter().any(|unit| rest[..at].ends_with(unit))
                    || at >= stem && known(&rest[at + 1..]).is_some()
            };
            let mut gaps = rest.match_indices(' ').map(|(at, _)| at);
            let (title, others) = rest.split_at(gaps.find(ends_title).unwrap_or(rest.len()));
            titles.push(Cell::from(title));
            rest = others.trim_start();
        }
    }
    titles
}

pub fn cells(line: &str) -> Vec<Cell> {
    // The label of a loop without source lines has two spaces of its own.
    let line = line.replace(" -  - ", " - - ");
    parts(&line).map(Cell::from).collect()
}

/// Gives each column of `row` its own cell, from the one after `name` on.
pub fn mend(row: &mut CellRow, header: &Header, name: usize) {
    let is_loop = LoopLabel::parse(unmark(row.text(name)).1).is_some();
    let fields = Vec::from_iter(header.columns.iter().map(|column| column.field));
    for at in name..fields.len() - 1 {
        let (text, next) = (row.text(at), row.text(at + 1));
        let end = match (fields[at], fields[at + 1]) {
            _ if at >= row.cells.len() => break,
            (Field::Name, Field::Module) if is_loop => Some(text.len()),
            (Field::Name, Field::Module) => end_of_name(text, next),
            (Field::Categories, _) => end_of_categories(text),
            (Field::Module, _) => (text.split_once(' '))
                .and_then(|(module, rest)| starts_with_number(rest).then_some(module.len())),
            _ if starts_with_number(text) => text.find(' '),
            _ => None,
        };
        if let Some((own, rest)) = end.map(|end| text.split_at(end)) {
            row.cells.splice(at..=at, [own, rest].map(Cell::from));
        }
    }
}

fn starts_with_number(text: &str) -> bool {
    let word = text.split(' ').next().unwrap_or_default();
    word == "NA" || !word.is_empty() && word.bytes().all(|it| b"0123456789.,".contains(&it))
}

/// If no module stands before the figures, it is the last word in front of them.
fn end_of_name(text: &str, next: &str) -> Option<usize> {
    let mut name = text;
    while let Some((start, _)) = name.rsplit_once(' ').filter(|it| starts_with_number(it.1)) {
        name = start;
    }
    name.rfind(' ').filter(|_| starts_with_number(next))
}

/// In `Exe (%): 100.00 GNU C17`, that is before `GNU`.
fn end_of_categories(text: &str) -> Option<usize> {
    const UNIT: &str = "(%): ";
    let figure = text.rfind(UNIT)? + UNIT.len();
    Some(figure + text[figure..].find(' ')?)
}
