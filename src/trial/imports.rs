//! Makes sure that Python imports the copy's modules. A recording shows only the interpreter.

use std::fs;
use std::path::{Path, PathBuf};

use super::lab::{Lab, Site};
use crate::profile::Profile;
use crate::wording::one_line;
use crate::{Error, Result};

pub fn runs_python(profile: &Profile) -> bool {
    let files = profile.runs.iter().flat_map(|run| &run.loaded);
    let mut names = files.filter_map(|file| file.file_name()?.to_str());
    names.any(|name| name.trim_start_matches("lib").starts_with("python"))
}

/// Runs `site` once more, and refuses an import from elsewhere that stands for one of the `edited` modules.
/// `other` is the copy of the other version.
pub fn check_imports(lab: &mut Lab, site: &Site, other: &Path, edited: &[PathBuf]) -> Result<()> {
    // Below this folder, Python writes a file for each module, at the whole path of its source.
    let (cache, mut probe) = (lab.place()?, site.clone());
    probe.job.env.extend([
        ("PYTHONPYCACHEPREFIX".into(), cache.clone().into()),
        ("PYTHONDONTWRITEBYTECODE".into(), "".into()),
    ]);
    // What it imported counts however it ends.
    lab.time(&probe, lab.plan.time_limit).ok();
    let walk = ignore::WalkBuilder::new(&cache)
        .standard_filters(false)
        .build();
    let imported = walk.flatten().filter_map(|entry| {
        let compiled = Path::new("/").join(entry.path().strip_prefix(&cache).ok()?);
        (compiled.extension()? == "pyc").then_some(())?;
        Some(compiled.with_file_name(format!("{}.py", compiled.file_prefix()?.display())))
    });
    let is_outside =
        |file: &PathBuf| (file.canonicalize()).is_ok_and(|it| !it.starts_with(&site.top));
    let outside = Vec::from_iter(imported.filter(is_outside));
    let is_replaced = |name: &&PathBuf| {
        let mut namesakes = (outside.iter()).filter(|it| it.file_name() == name.file_name());
        namesakes.any(|file| stands_for(file, name, [&site.top, other]))
    };
    match edited.iter().find(is_replaced) {
        Some(name) => Err(Error::new(format!(
            "Python imported an installed {}, so both versions would run the same code",
            one_line(&name.to_string_lossy())
        ))
        .advise("Have it import from the project, as in -- env PYTHONPATH=src python app.py.")),
        None => Ok(()),
    }
}

/// A module of a package is known by its path there. A single one can have the name of any other, so its text must agree.
fn stands_for(file: &Path, name: &Path, tops: [&Path; 2]) -> bool {
    let ours = tops[0].join(name);
    match path_in_package(&ours) {
        Some(inner) => path_in_package(file) == Some(inner),
        None => fs::read(file).is_ok_and(|text| {
            let is_same = |top: &&Path| fs::read(top.join(name)).is_ok_and(|ours| ours == text);
            !text.is_empty() && tops.iter().any(is_same)
        }),
    }
}

/// It begins with the outermost package.
fn path_in_package(file: &Path) -> Option<&Path> {
    let is_package = |folder: &&Path| folder.join("__init__.py").exists();
    let package = file.ancestors().skip(1).take_while(is_package).last()?;
    file.strip_prefix(package.parent()?).ok()
}
