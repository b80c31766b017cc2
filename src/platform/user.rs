//! Tells the names on this machine that would give away a user.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::accounts;
use super::path::holds_users;

/// Whether the last part of `path` is a user's name, or has one in it.
pub fn names_user(path: &Path) -> bool {
    let Ok(path) = std::path::absolute(path) else {
        return false;
    };
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    let parts: Vec<_> = parts.iter().map(|part| &**part).collect();
    let Some((name, above)) = parts.split_last() else {
        return false;
    };
    let is_home = || {
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        home.is_some_and(|home| path.canonicalize().is_ok_and(|real| real == home))
    };
    let logins = ["USER", "LOGNAME"].map(|variable| std::env::var(variable).ok());
    let mut logins = logins.into_iter().chain([owner(&path)]).flatten();
    holds_users(above)
        || is_home()
        || logins.any(|login| login != "root" && has_word(name, &login))
        || is_person(name)
}

/// The longest start of `path` that lies below `folder` and ends in a user's name.
pub fn deepest_user<'a>(folder: &Path, path: &'a Path) -> Option<&'a Path> {
    parts_below(folder, path).find(|part| names_user(part))
}

/// The starts of `path` that lie below `folder`, the longest first.
pub fn parts_below<'a>(folder: &Path, path: &'a Path) -> impl Iterator<Item = &'a Path> {
    path.ancestors()
        .take_while(move |part| !folder.starts_with(part))
}

/// This machine's name and its user's, in lower case.
pub fn local_names() -> Vec<String> {
    let logins = ["USER", "LOGNAME"].map(|variable| std::env::var(variable).ok());
    let own = owner(Path::new("/proc/self"));
    let host = std::fs::read_to_string("/proc/sys/kernel/hostname").ok();
    let host = host.and_then(|name| Some(name.trim().split('.').next()?.to_owned()));
    let names = logins.into_iter().chain([own, host]).flatten();
    let names = names.filter(|name| name != "root");
    names.map(|name| name.to_lowercase()).collect()
}

pub fn has_word(name: &str, word: &str) -> bool {
    !word.is_empty()
        && name.match_indices(word).any(|(at, _)| {
            !name[..at].ends_with(char::is_alphabetic)
                && !name[at + word.len()..].starts_with(char::is_alphabetic)
        })
}

fn owner(path: &Path) -> Option<String> {
    accounts::name_of(path.metadata().ok()?.uid())
}

/// The system's own accounts have low numbers, and names such as `bin` and `backup`.
fn is_person(name: &str) -> bool {
    const FIRST_PERSON: u32 = 1000;
    accounts::id_of(name) >= Some(FIRST_PERSON)
}
