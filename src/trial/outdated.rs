//! Libraries of an earlier build that hold an edited file. Both sides of a comparison get the same one.

use std::path::{Path, PathBuf};

use super::lab::Site;
use crate::binary::compiled_from;
use crate::wording::{code, one_line};
use crate::{Error, Result};

/// Each such library, and the name of the edited file. `edited` are the sources in which the sides differ, from the project's top.
fn libraries<'a>(
    site: &'a Site,
    edited: &'a [PathBuf],
) -> impl Iterator<Item = (&'a PathBuf, String)> {
    site.leftovers.iter().filter_map(move |library| {
        let folder = library.parent()?.strip_prefix(&site.top).ok()?;
        // A library gives no folders. One that lies among its sources is taken to hold none from above.
        let is_edited = |name: &String| {
            let is_beside = library.with_file_name(name).is_file();
            let mut namesakes = edited.iter().filter(|file| file.ends_with(name));
            namesakes.any(|file| !is_beside || file.starts_with(folder))
        };
        Some((library, compiled_from(library).into_iter().find(is_edited)?))
    })
}

/// Whether the build `made` the same library, perhaps in another build folder.
pub fn is_remade(library: &Path, made: &[PathBuf]) -> bool {
    let mut namesakes = (made.iter()).filter(|it| it.file_name() == library.file_name());
    namesakes.any(|it| compiled_from(library).is_subset(&compiled_from(it)))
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
            "The build did not make {}, which holds your edited {}. If the program should use that library, the edit was not measured.",
            code(&shown(library, site)),
            code(&source)
        )
    }))
}
