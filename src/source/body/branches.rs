//! The lines whose text does not show what was compiled: branches of `#if`, and each `#include`.

use crate::source::directive::{Directive, LineRange};
use crate::source::file::SourceFile;

/// Of the branches, those that hold code. One around `sampled` was compiled, and `#if 0` was not.
pub fn undecided(file: &SourceFile, sampled: LineRange) -> Vec<LineRange> {
    let (mut branches, mut open) = (Vec::new(), Vec::new());
    // Whether there is code above each directive, as a count, so that nested branches need no second look.
    let (mut code_runs, mut next_line) = (0, 1);
    let is_dead = |d: &Directive| d.word(0) == "if" && d.word(1) == "0" && d.word(2).is_empty();
    for directive in &file.outline().directives {
        let (word, line) = (directive.word(0), directive.lines.first);
        code_runs += usize::from((next_line..line).any(|line| file.has_code(line)));
        next_line = directive.lines.last + 1;
        if directive.is_pragma {
        } else if word == "include" {
            branches.push(directive.lines);
        } else if word.starts_with("if") {
            open.push((line, code_runs, is_dead(directive)));
        } else if (word.starts_with("el") || word == "endif")
            && let Some((first, runs_before, is_decided)) = open.pop()
        {
            let lines = LineRange::new(first, line);
            if !is_decided && code_runs > runs_before && !lines.covers(sampled) {
                branches.push(lines);
            }
            if word != "endif" {
                open.push((line, code_runs, is_decided && word == "else"));
            }
        }
    }
    branches
}
