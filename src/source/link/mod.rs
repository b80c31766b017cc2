//! URLs of source lines.

mod forge;
mod repository;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_encode, utf8_percent_encode};

use super::Span;
use super::cache::Cache;
use super::tree::work_tree;
use crate::platform::user::deepest_user;
pub use forge::in_ci;
#[cfg(fuzzing)]
pub use forge::read_any_remote;
use repository::Repository;
pub use repository::edited_after;

const UNSAFE_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');
/// What would end a Markdown link or the table cell around it.
const UNSAFE_IN_MARKDOWN: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'(')
    .add(b')')
    .add(b'<')
    .add(b'>')
    .add(b'|')
    .add(b'"')
    .add(b'`')
    .add(b'\\');

#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum LinkStyle {
    /// For a page that is written to `from_dir`.
    Relative { from_dir: PathBuf },
    /// To the commit that is checked out. `pattern` has the fields `{repository}`, `{commit}`,
    /// `{path}`, `{name}`, `{start}` and `{end}`.
    Permalink { pattern: Option<String> },
}

pub struct Linker {
    style: LinkStyle,
    repositories: Cache<PathBuf, Option<Arc<Repository>>>,
}

impl Linker {
    pub fn new(mut style: LinkStyle) -> Self {
        if let LinkStyle::Relative { from_dir } = &mut style {
            *from_dir = real_folder(from_dir);
        }
        Self {
            style,
            repositories: Cache::default(),
        }
    }

    /// A URL that can stand in a Markdown link, if one would show these very lines.
    pub fn url(&self, span: &Span) -> Option<String> {
        match &self.style {
            LinkStyle::Relative { from_dir } => {
                let path = match &span.file.location {
                    Some(file) => relative(file, from_dir)?,
                    None => span.file.path().into(),
                };
                Some(fill("{path}#L{start}[-L{end}]", &path, span))
            }
            LinkStyle::Permalink { pattern } => self.permalink(span, pattern.as_deref()),
        }
    }

    fn permalink(&self, span: &Span, pattern: Option<&str>) -> Option<String> {
        let file = span.file.location.as_deref()?;
        let top = work_tree(file.parent()?)?;
        let repository = self
            .repositories
            .get_or_insert(top.to_owned(), || Repository::at(top).map(Arc::new))?;
        let path = file
            .strip_prefix(top)
            .ok()
            .filter(|path| repository.is_committed(path))?;
        let site = repository.site.as_ref();
        let known = site.and_then(|site| site.pattern);
        // The user's pattern describes the project's own site, which need not be a submodule's.
        let is_submodule = path != Path::new(span.file.path());
        let pattern = if is_submodule {
            known.or(pattern.filter(|pattern| pattern.contains("{repository}")))?
        } else {
            pattern.or(known)?
        };
        let mut pattern = pattern.replace("{commit}", &repository.commit);
        if pattern.contains("{repository}") {
            pattern = pattern.replace("{repository}", &site?.url);
        }
        Some(fill(&pattern, path, span))
    }
}

/// A part in square brackets that holds `{end}` is left out for a single line.
fn fill(pattern: &str, path: &Path, span: &Span) -> String {
    let range = pattern
        .rsplit_once('[')
        .and_then(|(before, rest)| Some((before, rest.split_once(']')?)));
    let pattern = match range.filter(|(_, (range, _))| range.contains("{end}")) {
        Some((before, (range, after))) if span.end_line > span.start_line => {
            [before, range, after].concat()
        }
        Some((before, (_, after))) => [before, after].concat(),
        None => pattern.to_owned(),
    };
    let encoded =
        |path: &std::ffi::OsStr| percent_encode(path.as_bytes(), UNSAFE_IN_PATH).to_string();
    let url = pattern
        .replace("{start}", &span.start_line.to_string())
        .replace("{end}", &span.end_line.to_string())
        .replace("{name}", &encoded(path.file_name().unwrap_or_default()))
        .replace("{path}", &encoded(path.as_os_str()));
    utf8_percent_encode(&url, UNSAFE_IN_MARKDOWN).to_string()
}

/// Resolves links in as much of the path as exists; the page's folder may be made later.
fn real_folder(folder: &Path) -> PathBuf {
    let folder =
        std::path::absolute(Path::new(".").join(folder)).unwrap_or_else(|_| folder.to_owned());
    let resolved = |existing: &Path| {
        Some(
            existing
                .canonicalize()
                .ok()?
                .join(folder.strip_prefix(existing).ok()?),
        )
    };
    folder.ancestors().find_map(resolved).unwrap_or(folder)
}

/// None if the way would spell out a user's name. The folders of a repository are public with it.
fn relative(file: &Path, from: &Path) -> Option<PathBuf> {
    let (steps, common) = from
        .ancestors()
        .enumerate()
        .find(|(_, folder)| file.starts_with(folder))?;
    let folder = file.parent()?;
    let private = work_tree(folder).unwrap_or(folder);
    let way = Path::new(&"../".repeat(steps)).join(file.strip_prefix(common).ok()?);
    deepest_user(common, private).is_none().then_some(way)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_link_never_spells_out_a_user() {
        for home in ["/home/ada", "/scratch2/ada", "/gpfs/work/ada"] {
            let home = Path::new(home);
            let link = |from: &Path| relative(&home.join("app/a.c"), from);
            assert_eq!(link(&home.join("runs/1")), Some("../../app/a.c".into()));
            assert_eq!(link(Path::new("/tmp")), None);
            assert_eq!(link(&home.with_file_name("bob")), None);
        }
    }
}
