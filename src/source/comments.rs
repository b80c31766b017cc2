//! Blanks comments. Every byte keeps its offset, and directives to the compiler stay.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    C,
    Cpp,
    FreeFortran,
    FixedFortran,
}

impl Syntax {
    /// An unknown suffix is taken for C++, as in `cmath`.
    pub fn of(path: &str, text: &str) -> Self {
        use crate::profile::Language;
        match Language::of_file(path) {
            Some(Language::C) => Self::C,
            Some(Language::Fortran) if is_fixed_form(path, text) => Self::FixedFortran,
            Some(Language::Fortran) => Self::FreeFortran,
            _ => Self::Cpp,
        }
    }

    pub fn is_fortran(self) -> bool {
        matches!(self, Self::FreeFortran | Self::FixedFortran)
    }
}

/// Many projects keep free form in `.f` or `.F` files, which shows in the first five columns.
fn is_fixed_form(path: &str, text: &str) -> bool {
    let is_free = |line: &str| {
        let label = line
            .bytes()
            .take(5)
            .take_while(|byte| !b"!\t#".contains(byte));
        let is_comment = line.starts_with(['c', 'C', '*', 'd', 'D']);
        !is_comment && label.clone().any(|byte| byte.is_ascii_alphabetic())
    };
    let has_old_suffix = path.ends_with("77") || !path.ends_with(|c: char| c.is_ascii_digit());
    has_old_suffix && !text.lines().any(is_free)
}

pub(super) fn without_comments(text: &str, syntax: Syntax) -> String {
    let mut code = text.as_bytes().to_vec();
    if syntax.is_fortran() {
        for line in code.split_mut(|&byte| byte == b'\n') {
            let start = fortran_comment(line, syntax == Syntax::FixedFortran);
            blank(&mut line[start..]);
        }
    } else {
        let mut at = 0;
        while let Some(comment) = next_c_comment(text.as_bytes(), at) {
            at = comment.end;
            blank(&mut code[comment]);
        }
    }
    String::from_utf8(code).expect("comments start and end at ASCII characters")
}

pub(super) fn blank(bytes: &mut [u8]) {
    for byte in bytes.iter_mut().filter(|byte| **byte != b'\n') {
        *byte = b' ';
    }
}

fn next_c_comment(text: &[u8], mut at: usize) -> Option<Range<usize>> {
    let past = |from: usize, end: &[u8]| {
        memchr::memmem::find(&text[from..], end)
            .map_or(text.len(), |found| from + found + end.len())
    };
    loop {
        at += memchr::memchr3(b'/', b'"', b'\'', text.get(at..)?)?;
        at = match (&text[..at], &text[at..]) {
            (_, [b'/', b'/', ..]) => return Some(at..past(at, b"\n")),
            (_, [b'/', b'*', ..]) => return Some(at..past(at + 2, b"*/")),
            (_, [b'/', ..]) => at + 1,
            // A digit separator: 1'000.
            ([.., b'0'..=b'9'], [b'\'', ..]) => at + 1,
            ([.., b'R'], [b'"', rest @ ..]) => {
                match rest.iter().take(17).position(|&b| b == b'(') {
                    Some(length) => past(at + 1, &[b")", &rest[..length], b"\""].concat()),
                    None => literal_end(text, at),
                }
            }
            _ => literal_end(text, at),
        };
    }
}

/// A literal that is never closed ends with its line.
fn literal_end(text: &[u8], open: usize) -> usize {
    let mut at = open + 1;
    while text
        .get(at)
        .is_some_and(|&byte| byte != text[open] && byte != b'\n')
    {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}

/// Where the line's comment starts, or its length.
fn fortran_comment(line: &[u8], is_fixed: bool) -> usize {
    let indent = line.len() - line.trim_ascii_start().len();
    let from = match line.get(indent) {
        Some(b'#') => return line.len(),
        Some(b'!') if is_fixed && indent == 5 => indent + 1,
        Some(b'!') if has_sentinel(&line[indent + 1..]) => indent + 1,
        Some(b'c' | b'C' | b'*') if is_fixed && indent == 0 => {
            if !has_sentinel(&line[1..]) {
                return 0;
            }
            1
        }
        _ => 0,
    };
    let mut quote = None;
    for (at, &byte) in line.iter().enumerate().skip(from) {
        match (quote, byte) {
            (None, b'!') => return at,
            (None, b'\'' | b'"') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    line.len()
}

/// Whether what follows a comment's first character makes it a directive.
pub(super) fn has_sentinel(rest: &[u8]) -> bool {
    let known = ["$omp", "$acc", "dir$", "dec$", "gcc$"];
    rest.get(..4).is_some_and(|start| {
        known
            .iter()
            .any(|k| start.eq_ignore_ascii_case(k.as_bytes()))
    })
}
