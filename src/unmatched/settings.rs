//! The paths, libraries and families in the settings that match nothing.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Names, did_you_mean};
use crate::config::{Config, Settings};
use crate::engine::Table;
use crate::expr::WholeNames;
use crate::platform::path::file_name;
use crate::source::Glob;
use crate::wording::code;

/// A pack serves many projects, so only the project's own settings are held against the run.
pub fn in_settings(config: &Config, names: &Names) -> Vec<String> {
    let (settings, table) = (&config.settings, names.table);
    let problems = [
        paths(config, table),
        modules(settings, table),
        families(settings, names),
    ];
    let problems = problems.into_iter().flatten();
    problems
        .map(|text| format!("In the settings: {text}"))
        .collect()
}

fn paths(config: &Config, table: &Table) -> Vec<String> {
    let settings = &config.settings;
    let globs = Vec::from_iter(
        settings
            .exclude
            .iter()
            .flat_map(|text| Glob::new(text, config.folder())),
    );
    let patterns = [
        ("own_paths", &settings.own_paths),
        ("foreign_paths", &settings.foreign_paths),
    ];
    if globs.is_empty()
        && settings.path_map.is_empty()
        && patterns.iter().all(|(_, list)| list.is_empty())
    {
        return Vec::new();
    }
    let of_nodes = table.run.nodes.iter().flat_map(|node| {
        node.lines
            .iter()
            .chain(node.sites.iter().flat_map(|site| &site.lines))
    });
    let of_frames = table.run.frames.iter().flat_map(|frame| &frame.line);
    let reported = BTreeSet::from_iter(of_nodes.chain(of_frames).map(|lines| &*lines.path));
    let has_folders = reported.iter().any(|path| path.contains('/'));
    let mut problems = Vec::new();
    for glob in globs {
        if !reported.iter().any(|path| glob.has_reported(path))
            && !table
                .sources
                .files()
                .any(|(file, shown)| glob.has_file(file, &shown))
        {
            problems.push(format!(
                "{} under `exclude` matches no file. It is a glob such as `vendor/**`, relative to the settings file.",
                code(&glob.text)
            ));
        }
    }
    for (key, patterns) in patterns {
        for pattern in patterns {
            let names = whole(pattern);
            let is_glob =
                pattern.contains("**") || pattern.starts_with('*') || pattern.ends_with("/*");
            let matches_file = |(file, shown): (&Path, String)| {
                names.matches(&shown) || names.matches(&file.to_string_lossy())
            };
            if (has_folders || is_glob)
                && !reported
                    .iter()
                    .any(|path| names.matches(path) || names.matches(file_name(path)))
                && !table.sources.files().any(matches_file)
            {
                problems.push(format!(
                    "{} under `{key}` matches no file. It is a regular expression for the whole path, such as `.*/vendor/.*`; `exclude` takes globs.",
                    code(pattern)
                ));
            }
        }
    }
    // The prefix can name a user, so it is told by its number.
    for (prefix, number) in settings.path_map.keys().zip(1..) {
        if has_folders
            && !reported
                .iter()
                .any(|path| Path::new(path).starts_with(prefix))
        {
            problems.push(format!(
                "no path of this report starts with entry {number} of `path_map`."
            ));
        }
    }
    problems
}

fn modules(settings: &Settings, table: &Table) -> Vec<String> {
    let of_frames = table.run.frames.iter().map(|frame| &*frame.module);
    let modules = table
        .run
        .nodes
        .iter()
        .map(|node| &*node.module)
        .chain(of_frames);
    let unmatched = settings.own_modules.iter().filter(|pattern| {
        let names = whole(pattern);
        !modules.clone().any(|module| names.matches(module))
    });
    let problem = |pattern: &String| {
        format!(
            "{} under `own_modules` matches no library of this run. It must match the whole file name, as `libsolver.*` does.",
            code(pattern)
        )
    };
    unmatched.map(problem).collect()
}

fn families(settings: &Settings, known: &Names) -> Vec<String> {
    let (table, catalogue) = (known.table, known.table.catalogue);
    let built_in = catalogue.ids_seen(false);
    let mut problems = Vec::new();
    for (id, spec) in &settings.families {
        let family = catalogue.ids.iter().rposition(|known| known == id);
        let Some(family) = family else { continue };
        let is_new = family >= built_in.len();
        let others = built_in
            .iter()
            .map(String::as_str)
            .filter(|other| other != id);
        if let Some(hint) = did_you_mean(id, others.map(|id| (id, id))).filter(|_| is_new) {
            problems.push(format!(
                "{} is a new family, and adds to no built-in one.{hint}",
                code(id)
            ));
        }
        let misspelt = spec.names.iter().filter_map(|pattern| {
            let names = whole(pattern);
            let is_found = table.function_names().any(|name| names.matches(name));
            let hint = (!is_found).then(|| known.hint(pattern))??;
            Some(format!(
                "{} in the family {} matches no function.{hint}",
                code(pattern),
                code(id)
            ))
        });
        let misspelt = Vec::from_iter(misspelt);
        let has_frame = || {
            table
                .classes
                .frames
                .iter()
                .any(|class| class.family == Some(family))
        };
        if misspelt.is_empty() && is_new && table.members(&[family]).is_empty() && !has_frame() {
            problems.push(format!(
                "the family {} matches no function of this run.",
                code(id)
            ));
        }
        problems.extend(misspelt);
    }
    problems
}

fn whole(pattern: &str) -> WholeNames {
    let mut names = WholeNames::default();
    names
        .add(pattern, false)
        .expect("patterns are checked at load");
    names
}
