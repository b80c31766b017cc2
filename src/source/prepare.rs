//! Rewrites code into what the grammars can parse, with every line in its place.

use super::comments::{Syntax, blank};
use super::directive::{Directive, LineRange};

/// Which branches of `#if` are kept. Branches that each open the same block need `First`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Branches {
    All,
    First,
}

pub(super) fn for_parser(
    code: &str,
    syntax: Syntax,
    directives: &[Directive],
    branches: Branches,
) -> Vec<u8> {
    let mut lines: Vec<Vec<u8>> = code.lines().map(Vec::from).collect();
    let hidden = directives.iter().map(|directive| directive.lines);
    for range in hidden.chain(dropped_branches(directives, branches)) {
        lines[range.first as usize - 1..range.last as usize]
            .iter_mut()
            .for_each(Vec::clear);
    }
    match syntax {
        Syntax::FixedFortran => to_free_form(&mut lines),
        Syntax::Cpp => lines.iter_mut().for_each(|line| spell_out_lambda(line)),
        Syntax::C | Syntax::FreeFortran => {}
    }
    lines.push(Vec::new());
    lines.join(&b'\n')
}

fn dropped_branches(directives: &[Directive], branches: Branches) -> Vec<LineRange> {
    let mut dropped: Vec<LineRange> = Vec::new();
    // For each open `#if`, the line from which its code is dropped, and whether a branch was kept.
    let mut open: Vec<(Option<u32>, bool)> = Vec::new();
    for directive in directives.iter().filter(|directive| !directive.is_pragma) {
        let (word, line) = (directive.word(0), directive.lines.first);
        if word.starts_with("if") {
            let is_dead = directive.word(1) == "0" && directive.word(2).is_empty();
            open.push((is_dead.then_some(line), !is_dead));
        } else if (word.starts_with("el") || word == "endif")
            && let Some((from, was_kept)) = open.pop()
        {
            if let Some(from) = from {
                dropped.truncate(dropped.partition_point(|inner| inner.first < from));
                dropped.push(LineRange::new(from, line));
            }
            if word != "endif" {
                open.push((
                    (was_kept && branches == Branches::First).then_some(line),
                    true,
                ));
            }
        }
    }
    dropped
}

fn to_free_form(lines: &mut [Vec<u8>]) {
    let mut previous: Option<usize> = None;
    for index in 0..lines.len() {
        let line = &mut lines[index];
        // Columns 73 to 80 of a punched card hold its number.
        if line.len() == 80
            && line[72..].iter().all(u8::is_ascii_alphanumeric)
            && line[79].is_ascii_digit()
        {
            line.truncate(72);
        }
        if line.trim_ascii().is_empty() {
            continue;
        }
        let mark = match line.as_slice() {
            [b'\t', b'1'..=b'9', ..] => Some(1),
            [b' ', b' ', b' ', b' ', b' ', mark, ..] if !b" \t0".contains(mark) => Some(5),
            _ => None,
        };
        if let (Some(mark), Some(previous)) = (mark, previous) {
            line[mark] = b' ';
            if !lines[previous].trim_ascii_end().ends_with(b"&") {
                lines[previous].extend(b" &");
            }
        }
        previous = Some(index);
    }
}

/// Portability layers hide a lambda's capture in a macro: `KOKKOS_LAMBDA (int i) {`.
fn spell_out_lambda(line: &mut [u8]) {
    const SUFFIX: &[u8] = b"_LAMBDA";
    let Some(at) = line
        .windows(SUFFIX.len())
        .position(|window| window == SUFFIX)
    else {
        return;
    };
    let end = at + SUFFIX.len();
    if line[end..].trim_ascii_start().starts_with(b"(") {
        let prefix = line[..at]
            .iter()
            .rev()
            .take_while(|b| b.is_ascii_uppercase() || **b == b'_');
        let start = at - prefix.count();
        blank(&mut line[start..end]);
        line[start..start + 3].copy_from_slice(b"[=]");
    }
}
