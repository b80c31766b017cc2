//! A quick guess, without parsing, at the names that a file defines. It errs towards too many.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::comments::Syntax;
use super::directive::identifiers;

/// A name's hash. Letter case and Fortran's trailing underscore make no difference.
pub(super) type Key = u64;

/// Stands for any Fortran main program, since its symbol does not show its name.
pub(super) const FORTRAN_PROGRAM: &str = "MAIN__";

pub(super) fn key(name: &str) -> Key {
    let mut hasher = FxHasher::default();
    let name = name.trim_start_matches('~').trim_end_matches('_');
    let name = if name.starts_with("operator") {
        "operator"
    } else {
        name
    };
    name.bytes()
        .for_each(|byte| hasher.write_u8(byte.to_ascii_lowercase()));
    hasher.finish()
}

/// That of a Fortran module, whose name is apart from those of procedures.
pub(super) fn module_key(name: &str) -> Key {
    key(&format!("module {name}"))
}

/// `code` has no comments.
pub(super) fn defined_names(code: &str, syntax: Syntax) -> Vec<Key> {
    let mut keys = if syntax.is_fortran() {
        procedures(code)
    } else {
        functions(code)
    };
    keys.sort_unstable();
    keys.dedup();
    keys
}

fn procedures(code: &str) -> Vec<Key> {
    // The last four stand before generic names and the bindings of a type.
    const BEFORE_NAMES: [&str; 8] = [
        "subroutine",
        "function",
        "procedure",
        "program",
        "interface",
        "generic",
        "pass",
        "deferred",
    ];
    let is = |word: &str, keyword: &str| word.eq_ignore_ascii_case(keyword);
    let mut keys = Vec::new();
    let mut previous = "";
    for word in identifiers(code) {
        if is(previous, "program") {
            keys.push(key(FORTRAN_PROGRAM));
        }
        if is(previous, "module") {
            keys.push(module_key(word));
        }
        if BEFORE_NAMES.iter().any(|keyword| is(previous, keyword)) {
            keys.push(key(word));
        }
        previous = word;
    }
    keys
}

/// The names before parentheses that are followed by a body, a qualifier or an initialiser.
fn functions(code: &str) -> Vec<Key> {
    let bytes = code.as_bytes();
    let mut keys = Vec::new();
    if memchr::memmem::find(bytes, b"operator").is_some() {
        keys.push(key("operator"));
    }
    let mut open = Vec::new();
    for at in memchr::memchr2_iter(b'(', b')', bytes) {
        if bytes[at] == b'(' {
            open.push(at);
        } else if let Some(start) = open.pop() {
            let after = bytes[at + 1..].trim_ascii_start();
            if matches!(after, [b'{' | b':' | b'#' | b'_' | b'a'..=b'z' | b'A'..=b'Z', ..] | [b'-', b'>', b' ', ..])
            {
                keys.extend(name_before(&code[..start]).map(key));
            }
        }
    }
    keys
}

fn name_before(code: &str) -> Option<&str> {
    const LONGEST_NAME: usize = 256;
    let near = &code[code.ceil_char_boundary(code.len().saturating_sub(LONGEST_NAME))..];
    let near = near.trim_end();
    // An explicit specialisation: `f<int>(...)`.
    let near = if near.ends_with('>') {
        near.rsplit_once('<')?.0
    } else {
        near
    };
    identifiers(near).next_back()
}
