//! Paths as a report gives them, which are often another machine's.

use super::starts_with_any;
use super::suffix::is_source;

/// Folders whose entries are named after users. Sites number them, as in `/home1` and `/scratch2`.
const HOMES: [&str; 10] = [
    "home", "homes", "users", "people", "scratch", "lustre", "gpfs", "nfs", "beegfs", "panfs",
];
/// Folders that stand between one of those and the users.
const AREAS: [&str; 6] = ["data", "fs", "proj", "project", "projects", "work"];

/// Directories that hold the system's and the compilers' own sources.
#[rustfmt::skip]
const SYSTEM_ROOTS: [&str; 12] = [
    "usr/include/", "usr/lib/", "usr/lib32/", "usr/lib64/", "usr/libexec/",
    "usr/local/include/", "usr/local/lib/", "usr/local/lib64/",
    "opt/intel/", "opt/nvidia/", "opt/cray/", "opt/rh/",
];

/// The same, wherever a compiler was installed or the C library was built.
const SYSTEM_PARTS: [&str; 8] = [
    "/include/c++/",
    "/lib/gcc/",
    "/lib64/gcc/",
    "/lib/clang/",
    "/lib64/clang/",
    "/sysroot/usr/",
    "/sysdeps/",
    "/libstdc++-v3/",
];

/// The last part of a path from any system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// C++'s standard headers have no extension.
pub fn is_header(path: &str) -> bool {
    let extension = file_name(path)
        .rsplit_once('.')
        .map_or("h", |(_, extension)| extension);
    extension.starts_with(['h', 'H']) || matches!(extension, "tcc" | "inl" | "ipp" | "tpp")
}

/// The path's names, with `.` and `..` resolved as far as the text allows.
pub fn components(path: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for name in path.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names
}

/// How many names two paths share at their ends.
pub fn common_tail(a: &[&str], b: &[&str]) -> usize {
    a.iter()
        .rev()
        .zip(b.iter().rev())
        .take_while(|(a, b)| a == b)
        .count()
}

/// Whether the entries of the folder with these names are named after users.
pub fn holds_users(folder: &[&str]) -> bool {
    let is_among = |known: &[&str], name: &str| {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        known.iter().any(|known| stem.eq_ignore_ascii_case(known))
    };
    let mut outwards = folder
        .iter()
        .rev()
        .skip_while(|name| is_among(&AREAS, name));
    outwards.next().is_some_and(|name| is_among(&HOMES, name))
}

/// Whether it is a source of the system or of a compiler, and so no project's to change.
pub fn is_system(path: &str) -> bool {
    let is_within = |path: &str| {
        starts_with_any(path.trim_start_matches('/'), &SYSTEM_ROOTS)
            || SYSTEM_PARTS.iter().any(|part| path.contains(part))
    };
    // Rules ask this of every line, and most paths need no copy.
    if path.contains("./") || path.contains('\\') {
        is_within(&format!("/{}", components(path).join("/")))
    } else {
        is_within(path)
    }
}

/// A path that was not found, in a form that can be published.
///
/// Clusters put user names at any depth (`/lustre/project/alice/run`), so of an absolute path only
/// the part from its last `src` or `include` directory on is kept, or else the file's name.
pub fn public_path(reported: &str) -> String {
    const PROJECT_FOLDERS: [&str; 4] = ["src", "source", "Source", "include"];
    let names = components(reported);
    let users = (1..names.len()).filter(|&at| holds_users(&names[..at]));
    let users: Vec<_> = users.map(|at| names[at]).collect();
    let is_plain = !reported.starts_with(['/', '\\', '~'])
        && !reported.contains("..")
        && !reported.contains(':');
    if users.is_empty() && is_plain {
        return reported.to_owned();
    }
    if users.is_empty()
        && reported
            .strip_prefix('/')
            .is_some_and(|rest| starts_with_any(rest, &SYSTEM_ROOTS))
    {
        return format!("/{}", names.join("/"));
    }
    let file = names.len().saturating_sub(1);
    let names_user = |folder: &&str| users.iter().any(|user| folder.contains(user));
    // Nearer the top, as in `/src/alice`, the folder is not a project's.
    let start = (2..file).rfind(|&at| PROJECT_FOLDERS.contains(&names[at]));
    let start = start.filter(|&start| !names[start..file].iter().any(names_user));
    names[start.unwrap_or(file)..].join("/")
}

/// A package of Go or Java can have a folder such as `users`. `word` is the start of `name`.
fn is_in_package(name: &str, word: &str) -> bool {
    let has_dot = word.contains('.');
    match components(word)[..] {
        [host, ..] if host.contains('.') => true,
        _ if is_source(word.as_ref()) => false,
        [first, ref rest @ ..] if holds_users(&[first]) => has_dot && rest.len() == 1,
        _ => has_dot || word != name,
    }
}

/// The name of a function without the folders of its script, as in `py::solve:/home/ada/model.py`
/// or `solve (/home/ada/model.py:3)`. The slashes of `operator/` and of Go's packages stay.
pub fn without_folders(mut name: String) -> String {
    const SLASHES: [char; 2] = ['/', '\\'];
    const BOUNDS: [char; 8] = [' ', ':', ',', '(', ')', '=', '"', '\''];
    let Some(last_slash) = name.rfind(SLASHES) else {
        return name;
    };
    let word_at = |at: usize| name[at..].split(BOUNDS).next().unwrap_or_default();
    let is_path = |&at: &usize| {
        let (word, names) = (word_at(at), components(word_at(at)));
        let has_user = || (1..names.len()).any(|end| holds_users(&names[..end]));
        word.contains(SLASHES)
            && !names.is_empty()
            && (word.starts_with(['/', '\\', '~', '.'])
                || has_user() && !(at == 0 && is_in_package(&name, word)))
    };
    let starts = name
        .match_indices(BOUNDS)
        .filter(|(_, bound)| *bound != ")");
    let Some(start) = [0]
        .into_iter()
        .chain(starts.map(|(at, _)| at + 1))
        .find(is_path)
    else {
        return name;
    };
    let mut end = last_slash + 1;
    if holds_users(&components(&name[start..end])) && !is_source(word_at(end).as_ref()) {
        end += word_at(end).len();
    }
    let has_drive = matches!(
        name.as_bytes()[..start],
        [.., b' ' | b'(', b'A'..=b'Z', b':']
    );
    name.drain(start - if has_drive { "C:".len() } else { 0 }..end);
    name
}
