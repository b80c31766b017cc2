//! What compilers add to a function's name, and how to take it off again.

mod library;
mod other_languages;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::Language;
pub use library::{called_as, routine};
use other_languages::{is_go, is_rust, short_go_name, short_rust_name};

/// Suffixes of the copies that an optimiser makes of a function.
const CLONES: [&str; 9] = [
    ".cold",
    ".part.",
    ".isra.",
    ".constprop.",
    ".lto_priv.",
    ".localalias",
    ".llvm.",
    ".__uniq.",
    ".specialized.",
];

/// What marks an outlined OpenMP region. The name of its function, if any, comes before.
const OUTLINED: [&str; 11] = [
    "._omp_fn.",       // GCC
    ".omp_outlined",   // Clang
    ".omp_task_entry", // Clang
    ".extracted",      // icx
    ".DIR.OMP.",       // ifx
    "..omp_par",       // Flang
    "__par_loop",      // icc, ifort
    "__par_region",    // icc, ifort
    "__cray$mt$",      // Cray
    "$ck_L",           // Cray Fortran
    "$$OL$$",          // IBM XL
];

/// The name for people, and for matching across builds: `ns::Cls::f`, `module::procedure`.
pub fn short_name(name: &str) -> String {
    let name = name.trim();
    if name.starts_with(['.', '[']) {
        return name.to_owned();
    }
    let name = without_outlining(bare_name(name));
    let name = before(name, "#0x");
    let short = if !has_scope_or_types(name) {
        fortran_name(name).unwrap_or_else(|| name.to_owned())
    } else if is_go(name) {
        short_go_name(name)
    } else if is_rust(name) {
        short_rust_name(name)
    } else {
        without_types(name)
    };
    if short.is_empty() {
        name.to_owned()
    } else {
        short
    }
}

/// The name without its parameter list and its version, PLT and clone suffixes.
pub fn bare_name(name: &str) -> &str {
    let name = before(name, " [clone");
    let name = &name[..parameter_list(name).map_or(name.len(), |list| list.start)];
    let is_suffix = |at: usize| {
        // Go's `main.coldStart` is no clone.
        let is_clone = |clone| {
            name[at..]
                .strip_prefix(clone)
                .is_some_and(|rest: &str| !rest.starts_with(char::is_alphabetic))
        };
        name[at..].starts_with('@') || CLONES.into_iter().any(is_clone)
    };
    let mut marks = memchr::memchr2_iter(b'.', b'@', name.as_bytes());
    name[..marks
        .find(|&at| at > 0 && is_suffix(at))
        .unwrap_or(name.len())]
        .trim_end()
}

fn before<'a>(name: &'a str, mark: &str) -> &'a str {
    // Names are short, so setting up a search for the whole mark would cost more than it saves.
    let mut starts = memchr::memchr_iter(mark.as_bytes()[0], name.as_bytes());
    let found = starts.find(|&at| name[at..].starts_with(mark));
    &name[..found.unwrap_or(name.len())]
}

/// Whether this is the body of an OpenMP region, which the compiler made a function of.
pub fn is_outlined(name: &str) -> bool {
    let has_mark = || OUTLINED.iter().any(|mark| name.contains(mark));
    // Most names have none of the characters that the marks begin with.
    let bytes = name.as_bytes();
    let may_have_mark = memchr::memchr2(b'.', b'$', bytes).is_some() || has_pair(bytes, b'_');
    may_have_mark && (has_mark() || nvidia_parent(name).is_some())
}

/// Whether a whole call stack ends in or just beyond this function.
pub fn is_entry(name: &str) -> bool {
    let name = name.trim_start_matches('_');
    [
        "main",
        "MAIN__",
        "start",
        "start_thread",
        "clone",
        "clone3",
        "thread_start",
    ]
    .contains(&name)
        || name.starts_with("libc_start")
        || name.ends_with(".main")
}

/// The atomic operations that compilers call on AArch64, and nowhere else.
pub fn is_aarch64_helper(name: &str) -> bool {
    name.starts_with("__aarch64_")
}

/// Clang tells its unnamed OpenMP regions apart by a number or an address, which the next build changes.
pub fn lasting_name(function: &str) -> &str {
    const REGION: &str = ".omp_outlined.";
    if function.starts_with(REGION) {
        REGION
    } else {
        function
    }
}

/// The language that the form of a name gives away. A plain name can be any.
pub fn language_of(name: &str) -> Option<Language> {
    if has_scope_or_types(name) && !name.starts_with('[') {
        return (!is_go(name) && !is_rust(name)).then_some(Language::Cpp);
    }
    let is_fortran = name.starts_with("MAIN__") || short_name(name).contains("::");
    is_fortran.then_some(Language::Fortran)
}

/// The parameter types that a demangled name shows. A truncated list ends in `...`.
pub fn parameters(name: &str) -> Option<Vec<&str>> {
    let list = &name[parameter_list(name)?][1..];
    let mut types = Vec::new();
    let (mut start, mut at) = (0, 0);
    while let Some(&byte) = list.as_bytes().get(at) {
        if matches!(byte, b',' | b')') {
            types.push(list[start..at].trim());
            start = at + 1;
        }
        at = if b"(<".contains(&byte) {
            group_end(list, at)
        } else {
            at + 1
        };
    }
    if start < list.len() || !list.ends_with(')') {
        types.push("...");
    }
    types.retain(|name| !name.is_empty());
    Some(types)
}

/// A lone colon is a JIT compiler's, as in `JS:*render page.js:10`.
fn has_scope_or_types(name: &str) -> bool {
    let bytes = name.as_bytes();
    memchr::memchr3(b'(', b'<', b'[', bytes).is_some() || has_pair(bytes, b':')
}

fn has_pair(bytes: &[u8], byte: u8) -> bool {
    memchr::memchr_iter(byte, bytes).any(|at| bytes.get(at + 1) == Some(&byte))
}

fn without_outlining(name: &str) -> &str {
    if !is_outlined(name) {
        return name;
    }
    if let Some(parent) = nvidia_parent(name) {
        return parent;
    }
    let marks = OUTLINED.iter().filter_map(|mark| name.find(mark));
    let Some(end) = marks.min().filter(|&end| end > 0) else {
        return name;
    };
    // Intel's classic compilers write `L_main_34__par_loop0_2_0` for line 34 of `main`.
    let classic = name[..end]
        .strip_prefix("L_")
        .filter(|_| name[end..].starts_with("__par_"));
    classic
        .and_then(|parent| parent.rsplit_once('_'))
        .map_or(&name[..end], |(parent, _)| parent)
}

/// `resid_` in `__nv_resid__PARALLEL_F1L594_2`: file 1, line 594.
fn nvidia_parent(name: &str) -> Option<&str> {
    let (parent, place) = name.strip_prefix("__nv_")?.rsplit_once("_F")?;
    let is_place = place.starts_with(|c: char| c.is_ascii_digit()) && place.contains('L');
    is_place.then(|| parent.strip_suffix("_PARALLEL").unwrap_or(parent))
}

fn fortran_name(name: &str) -> Option<String> {
    // gfortran numbers contained procedures: `helper.0`.
    if let Some((name, number)) = name.split_once('.') {
        return number.parse::<u32>().is_ok().then(|| name.to_owned());
    }
    let gnu = || name.strip_prefix("__")?.split_once("_MOD_");
    let intel = || name.strip_suffix('_')?.split_once("_mp_");
    let intel_contained = || name.strip_suffix('_')?.split_once("_IP_");
    let flang = || name.strip_prefix("_QM")?.split_once('P');
    match gnu().or_else(intel).or_else(intel_contained).or_else(flang) {
        Some((module, procedure)) => Some(format!("{module}::{}", procedure.replace("_IP_", "::"))),
        None => name.strip_prefix("_QP").map(str::to_owned),
    }
}

/// Drops the return type, template arguments, ABI tags and the parameters of enclosing functions.
fn without_types(name: &str) -> String {
    let mut short = String::new();
    let mut at = 0;
    while let Some(next) = name[at..].chars().next() {
        let rest = &name[at..];
        if let Some(end) = operator_end(name, at) {
            short.push_str(name[at..end].trim_end());
            at = end;
        } else if rest.starts_with(ANONYMOUS) {
            at += ANONYMOUS.len();
        } else if rest.starts_with("{lambda") {
            short.push_str("{lambda}");
            at = group_end(name, at);
        } else if "(<[{".contains(next) {
            at = group_end(name, at);
        } else if rest.starts_with(" const::") {
            at += " const".len();
        } else {
            if next != ' ' {
                short.push(next);
            } else if !rest.trim_start().starts_with('<') {
                short.clear();
            }
            at += next.len_utf8();
        }
    }
    short
}

const ANONYMOUS: &str = "(anonymous namespace)::";

/// The function's own parameter list, with its parentheses; to the end if it is cut off.
fn parameter_list(name: &str) -> Option<Range<usize>> {
    memchr::memchr(b'(', name.as_bytes()).filter(|_| !is_go(name))?;
    let mut at = 0;
    while let Some(&byte) = name.as_bytes().get(at) {
        if let Some(end) = operator_end(name, at) {
            at = end;
        } else if b"(<{[".contains(&byte) {
            let end = group_end(name, at);
            let is_scope = name[end..].trim_start_matches(" const").starts_with("::");
            let is_type = name[..at].trim_end().ends_with("decltype");
            if byte == b'(' && at > 0 && !is_scope && !is_type {
                return Some(at..end);
            }
            at = end;
        } else {
            at += 1;
        }
    }
    None
}

/// Where the name of an operator that starts at `at` ends. Its brackets open no group.
#[inline]
fn operator_end(name: &str, at: usize) -> Option<usize> {
    // It is asked of every byte of every name.
    (name.as_bytes().get(at) == Some(&b'o')).then(|| possible_operator_end(name, at))?
}

fn possible_operator_end(name: &str, at: usize) -> Option<usize> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let (before, from) = name.as_bytes().split_at(at);
    let rest = from.strip_prefix(b"operator")?;
    if before.last().is_some_and(is_word) || rest.first().is_some_and(is_word) {
        return None;
    }
    let length = match rest {
        [b'(', b')', ..] | [b'[', b']', ..] => 2,
        [b' ', ..] => rest.iter().take_while(|byte| !b"(<".contains(byte)).count(),
        _ => rest
            .iter()
            .take_while(|byte| b"<>=!+-*/%&|^~,".contains(byte))
            .count(),
    };
    Some(at + "operator".len() + length)
}

/// Just past the bracket that closes the one at `open`, or the end of a truncated name.
fn group_end(name: &str, open: usize) -> usize {
    let bytes = name.as_bytes();
    let (opener, closer) = match bytes[open] {
        b'(' => (b'(', b')'),
        b'<' => (b'<', b'>'),
        b'[' => (b'[', b']'),
        _ => (b'{', b'}'),
    };
    let (mut depth, mut at) = (0, open);
    while let Some(&byte) = bytes.get(at) {
        depth += i32::from(byte == opener) - i32::from(byte == closer);
        at = operator_end(name, at).unwrap_or(at + 1);
        if depth == 0 {
            break;
        }
    }
    at
}
