//! Libraries of an earlier build that hold an edited file. Both sides of a comparison get the same one.

use std::path::{Path, PathBuf};

use super::lab::Site;
use crate::binary::compiled_from;
use crate::wording::{code, one_line};
use crate::{Error, Result};

/// Each such library, and the name of the edited file. `edited` are the sources in which the sides differ.
fn libraries<'a>(
    site: &'a Site,
    edited: &'a [PathBuf],
) -> impl Iterator<Item = (&'a PathBuf, String)> {
    let is_edited = move |name: &String| edited.iter().any(|file| file.ends_with(name));
    let source = move |library| compiled_from(library).into_iter().find(is_edited);
    (site.leftovers.iter()).filter_map(move |library| Some((library, source(library)?)))
}

fn shown(library: &Path, site: &Site) -> String {
    let inner = library.strip_prefix(&site.top).unwrap_or(library);
    one_line(&inner.to_string_lossy())
}

pub fn refuse(
    site: &Site,
    edited: &[PathBuf],
    which: &str,
    is_used: impl Fn(&PathBuf) -> bool,
) -> Result<()> {
    let Some((library, source)) = libraries(site, edited).find(|it| is_used(it.0)) else {
        return Ok(());
    };
    let (library, source) = (shown(library, site), one_line(&source));
    Err(Error::new(format!(
        "the build of {which} did not make {library}, which holds your edited {source}"
    ))
    .advise("Have --build make that library too. If the program does not use it, remove it."))
}

/// A build can fall back on other code where a library is missing.
pub fn warnings(site: &Site, edited: &[PathBuf]) -> Vec<String> {
    Vec::from_iter(libraries(site, edited).map(|(library, source)| {
        format!(
            "The build did not make {}, which holds your edited {}. Both versions were measured without that library.",
            code(&shown(library, site)),
            code(&source)
        )
    }))
}
