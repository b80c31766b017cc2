//! Points the paths in a build's files, variables and commands somewhere else.

use std::borrow::Cow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use regex::bytes::Regex;

pub const HOMES: [&str; 5] = ["~", "$HOME", "${HOME}", "$(HOME)", "$ENV{HOME}"];

/// How Ninja and Make write a space in a path.
const SPACES: [&str; 2] = ["$ ", "\\ "];

/// Finds paths by their beginning.
pub struct Paths(Regex);

impl Paths {
    /// `/app` begins a path in `-I/app` and `DIR=/app`, but not in `bin/app` or `$(BIN)/app`.
    pub fn matching(pattern: &str) -> Self {
        let pattern = format!(r#"(?:^|(?-u:[\s"'=:,;(\[<>@&|`]))(?:-[A-Za-z]*)?({pattern})"#);
        Self(Regex::new(&pattern).expect("its parts are ours or escaped"))
    }

    /// The ways in which a user writes this folder.
    pub fn of_folder(folder: &Path) -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        let variable = |name| std::env::var_os(name).map(PathBuf::from);
        let is_folder = |path: &&Path| path.canonicalize().is_ok_and(|real| real == folder);
        let typed = variable("PWD").unwrap_or(here);
        let typed = typed.ancestors().find(is_folder).unwrap_or(folder);
        let mut spellings = Vec::from([folder, typed].map(|path| path.display().to_string()));
        let home = variable("HOME").filter(|home| home.parent().is_some());
        let below_home = home.and_then(|home| {
            let below = |path: &Path| Some(path.strip_prefix(&home).ok()?.display().to_string());
            below(typed).or(below(folder))
        });
        if let Some(rest) = below_home.filter(|rest| !rest.is_empty()) {
            spellings.extend(HOMES.map(|home| format!("{home}/{rest}")));
        }
        let spaced = spellings.iter().filter(|it| it.contains(' '));
        let escaped = spaced.flat_map(|it| SPACES.map(|space| it.replace(' ', space)));
        spellings.extend(Vec::from_iter(escaped));
        spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
        let patterns = Vec::from_iter(spellings.iter().map(|it| regex::escape(it)));
        Self::matching(&patterns.join("|"))
    }

    /// Puts `folder` in the place of each match, with its spaces written alike.
    pub fn move_to<'t>(&self, folder: &Path, text: &'t [u8]) -> Cow<'t, [u8]> {
        self.replace(text, |found| {
            let found = String::from_utf8_lossy(found);
            Some(match SPACES.iter().find(|space| found.contains(*space)) {
                Some(space) => folder.to_string_lossy().replace(' ', space).into(),
                None => folder.into(),
            })
        })
    }

    /// `moved` gets each match that ends where a name ends.
    pub fn replace<'t>(
        &self,
        text: &'t [u8],
        moved: impl Fn(&[u8]) -> Option<PathBuf>,
    ) -> Cow<'t, [u8]> {
        let is_in_name =
            |byte: &u8| byte.is_ascii_alphanumeric() || b"._+-".contains(byte) || !byte.is_ascii();
        let (mut replaced, mut done) = (Vec::new(), 0);
        for found in self.0.captures_iter(text).filter_map(|parts| parts.get(1)) {
            if !text.get(found.end()).is_some_and(is_in_name)
                && let Some(path) = moved(found.as_bytes())
            {
                replaced.extend([&text[done..found.start()], path.as_os_str().as_bytes()].concat());
                done = found.end();
            }
        }
        match done {
            0 => text.into(),
            _ => [&replaced, &text[done..]].concat().into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_folder_at_the_start_of_a_path_is_moved() {
        let moved = |text: &str| {
            let text = Paths::matching("/app").replace(text.as_bytes(), |_| Some("/new".into()));
            String::from_utf8(text.into()).unwrap()
        };
        assert_eq!(
            moved("/app -I/app/inc A=/app:/app/lib \"/app\"\n/app"),
            "/new -I/new/inc A=/new:/new/lib \"/new\"\n/new"
        );
        assert_eq!(moved("${A:-/app} a&&/app/b"), "${A:-/new} a&&/new/b");
        let others = "./app bin/app $(BIN)/app /opt/app /apple /app.old /app-2 my-lib/app";
        assert_eq!(moved(others), others);
    }

    #[test]
    fn a_space_stays_written_as_it_was() {
        let (paths, text) = (
            Paths::of_folder("/my app".as_ref()),
            r"'/my app' /my$ app/a /my\ app/b",
        );
        let moved = paths.move_to("/new/my app".as_ref(), text.as_bytes());
        assert_eq!(*moved, *br"'/new/my app' /new/my$ app/a /new/my\ app/b");
    }
}
