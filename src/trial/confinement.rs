//! Keeps a build inside its copy, and makes sure that the command runs what it made there.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::Plan;
use super::lab::Site;
use super::relocate::HOMES;
use super::tree::{Files, Tree, is_product, new_binaries};
use crate::platform::Language;
use crate::profile::{Kind, Metric, Node, Profile};
use crate::wording::one_line;
use crate::{Error, Result};

const BUILD_INSIDE: &str = "The build runs in a copy of the project that has no programs or object files, and must make the program there.";
/// The endings of the names of settings that say where to install.
const DESTINATIONS: [&str; 3] = ["prefix", "destdir", "bindir"];

/// A tool of the system can have the name of something that is built, but it takes less of the run than this.
const NAMESAKE_SHARE: f64 = 5.0;

/// A build that names the program's folder outside the project would write over the user's program.
pub fn check_builds_inside(build: &str, command: &[OsString], tree: &Tree) -> Result<()> {
    let is_outside = |word: &String| {
        let is_moved =
            tree.spellings.replace(word.as_bytes(), |_| Some("".into())) != word.as_bytes();
        word.starts_with('/') && word.len() > 1 && !word.starts_with("/dev/") && !is_moved
    };
    let run = words(command);
    let named = build.split([' ', ';', '"', '\'']).map(destination);
    let mut outside = named.map(with_home).filter(is_outside);
    match outside.find(|folder| run.iter().any(|word| Path::new(word).starts_with(folder))) {
        Some(folder) => Err(Error::new(format!(
            "the build and the command share {folder}, which is outside the project"
        ))
        .advise(BUILD_INSIDE)),
        None => Ok(()),
    }
}

fn destination(word: &str) -> &str {
    let installs = |name: &str| {
        DESTINATIONS
            .iter()
            .any(|it| name.to_lowercase().ends_with(it))
    };
    match word.split_once('=') {
        Some((name, value)) if installs(name) => value,
        _ => word.trim_start_matches("-B"),
    }
}

fn with_home(word: &str) -> String {
    let rest = HOMES
        .iter()
        .find_map(|it| word.strip_prefix(it)?.strip_prefix('/'));
    match std::env::home_dir().zip(rest) {
        Some((home, rest)) => home.join(rest).display().to_string(),
        None => word.into(),
    }
}

/// Also those inside `sh -c '...'`.
fn words(command: &[OsString]) -> Vec<String> {
    let split = |word: &OsString| {
        let word = word.to_string_lossy();
        let parts = word.split([' ', ';']).chain([&*word]);
        Vec::from_iter(parts.map(with_home))
    };
    command.iter().flat_map(split).collect()
}

/// The compiled programs that the command names: as it finds them, and their real paths.
fn programs(site: &Site) -> Vec<(PathBuf, PathBuf)> {
    let search_path = site.job.search_path();
    let program = |word: &String| {
        let folders = std::env::split_paths(&search_path).filter(|_| !word.contains('/'));
        let mut places = folders.chain([PathBuf::new()]);
        let found = places.find_map(|folder| {
            Some(site.job.folder.join(folder).join(word)).filter(|file| file.is_file())
        })?;
        let real = found.canonicalize().ok().filter(|real| is_product(real))?;
        Some((found, real))
    };
    words(&site.job.command)
        .iter()
        .filter_map(program)
        .collect()
}

fn name_of(program: &Path) -> String {
    one_line(&program.file_name().unwrap_or_default().to_string_lossy())
}

/// Through a link, all builds would write the same program, which is the user's own.
pub fn check_links(site: &Site) -> Result<()> {
    let place = site.top.parent().unwrap_or(&site.top);
    let leaves = |(found, real): &(PathBuf, PathBuf)| {
        found.starts_with(&site.top) && !real.starts_with(place)
    };
    match programs(site).into_iter().find(leaves) {
        Some((found, _)) => Err(Error::new(format!(
            "{} lies behind a link that leads out of the project",
            name_of(&found)
        ))
        .advise("Build the program into a folder inside the project. Name any other program by its real path.")),
        None => Ok(()),
    }
}

/// No old build may pass for the new one, and no one program for both sides.
pub fn check_built(
    plan: &Plan,
    site: &Site,
    tree: &Tree,
    files: &Files,
    which: &str,
) -> Result<()> {
    let program = Path::new(&site.job.command[0]);
    let file = site.job.folder.join(program);
    let is_missing = program.iter().count() > 1 && file.starts_with(&site.top) && !file.exists();
    let name = Path::new(&plan.command[0]).display();
    let built = Vec::from_iter(new_binaries(&site.top));
    let is_compiled = |name: &PathBuf| Language::of_file(&name.to_string_lossy()).is_some();
    let problem = match (&plan.build, stray_program(site, tree, files, &built)) {
        (None, _) if is_missing => {
            return Err(Error::new(format!("{name} has to be built for {which}"))
                .advise("Give the command that builds it, as in --build 'make -j'."));
        }
        (Some(_), _) if is_missing => format!("the build of {which} did not make {name}"),
        (_, Some(stray)) => {
            return Err(Error::new(format!(
                "the command would run an existing {}, and not that of {which}",
                name_of(&stray)
            ))
            .advise("Give --build, and name the program where the build makes it, as in ./app."));
        }
        (Some(_), _) if built.is_empty() && files.keys().any(is_compiled) => {
            check_links(site)?;
            format!("the build of {which} compiled nothing inside the project")
        }
        (Some(_), _) => return check_links(site),
        (None, _) => return Ok(()),
    };
    Err(Error::new(problem).advise(BUILD_INSIDE))
}

/// Only a recording tells what a script starts, and which libraries a program loads.
/// `edited` are the user's source files in which the sides differ, so that something must be built.
pub fn check_ran(profile: &Profile, site: &Site, edited: &[PathBuf], which: &str) -> Result<()> {
    let Some(run) = profile.runs.first().filter(|run| !run.loaded.is_empty()) else {
        return Ok(());
    };
    let built = Vec::from_iter(new_binaries(&site.top));
    let namesakes = |file: &Path| {
        let name = file.file_name().map(OsString::from);
        built
            .iter()
            .filter(move |it| it.file_name() == name.as_deref())
    };
    // A script can make a program and remove it, or run a copy of what was built.
    let is_built = |file: &&PathBuf| match file.starts_with(&site.top) {
        true => built.contains(file) || !file.exists(),
        false => namesakes(file).any(|it| fs::read(it).ok() == fs::read(file).ok()),
    };
    let (ours, others): (Vec<_>, Vec<_>) = run.loaded.iter().partition(is_built);
    let functions = |file: &Path| {
        let is_its = |node: &&Node| file.file_name() == Some((*node.module).as_ref());
        Vec::from_iter(run.nodes_of(Kind::Function).filter(is_its))
    };
    let share = |file: &Path| {
        let shares = functions(file)
            .into_iter()
            .filter_map(|it| it.metrics.get(Metric::Share));
        shares.sum::<f64>()
    };
    // Whatever its name, it was built earlier from the user's own files.
    let has_edited_code = |file: &Path| {
        let mut lines = functions(file).into_iter().flat_map(|node| &node.lines);
        lines.any(|lines| edited.iter().any(|it| it == Path::new(&*lines.path)))
    };
    if let Some(file) = ours.iter().find(|file| has_edited_code(file)) {
        return Err(Error::new(format!(
            "the build of {which} made {} from your own files, and not from their copies",
            name_of(file)
        ))
        .advise("Have the build name its sources by relative paths, or configure it in the command, as in --build 'cmake -B new && cmake --build new'."));
    }
    let stray = others.into_iter().find(|file| {
        namesakes(file).next().is_some() && (ours.is_empty() || share(file) >= NAMESAKE_SHARE)
            || has_edited_code(file)
    });
    let problem = match stray {
        Some(stray) => format!(
            "the command ran an existing {}, and not that of {which}",
            name_of(stray)
        ),
        None if ours.is_empty() && !(edited.is_empty() && built.is_empty()) => {
            format!("the command ran nothing that was built from {which}")
        }
        None => return Ok(()),
    };
    Err(Error::new(problem).advise(
        "Give --build, and have your script reach the program and its libraries by paths inside the project.",
    ))
}

/// The user's own build of the program, or an installed one, where the command names none of the copy.
fn stray_program(site: &Site, tree: &Tree, files: &Files, built: &[PathBuf]) -> Option<PathBuf> {
    let programs = Vec::from_iter(programs(site).into_iter().map(|(_, real)| real));
    (!programs.iter().any(|it| it.starts_with(&site.top))).then_some(())?;
    let is_copied = |folder: &Path| folder.as_os_str().is_empty() || files.contains_key(folder);
    programs.into_iter().find(|program| {
        let inner = program.strip_prefix(&tree.root).ok();
        inner.and_then(Path::parent).is_some_and(is_copied)
            || built.iter().any(|it| it.file_name() == program.file_name())
    })
}
