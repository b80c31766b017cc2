//! Project settings: `perf-advisor.yaml`.

mod pack;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::advice::Level;
use crate::baseline::Noise;
use crate::error::{Error, Result};
use crate::render::LEAST_BYTES;
use crate::rule::spec::Adjustment;
use crate::rule::{FamilySpec, ProjectRules, RuleSettings, add_patterns};
use crate::source::{Exclusions, Glob};
use crate::yaml::{self, Document, Ordered};

/// A project's settings, with their paths made relative to the current directory.
#[derive(Debug)]
pub struct Config {
    pub settings: Settings,
    /// The file that the settings were read from.
    pub file: Option<PathBuf>,
    /// Where the project's own rules are, whether or not that folder exists yet.
    pub rule_folder: PathBuf,
    pub(crate) document: Document,
    /// The settings that come with rule folders.
    packs: Vec<(Settings, Document)>,
}

/// The settings of perf-advisor. Paths are relative to this file.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    /// Where the sources are. Default: the enclosing git work tree, else the current directory.
    pub source_roots: Vec<PathBuf>,
    /// Where the folders of the machine that built the program are on this one.
    pub(crate) path_map: Ordered<PathBuf>,
    /// Shared libraries that are the project's own code, as regular expressions.
    pub(crate) own_modules: Vec<String>,
    /// Source paths that are the project's although they look like a system's.
    pub(crate) own_paths: Vec<String>,
    /// Source paths that are not the project's, such as a vendored library's.
    pub(crate) foreign_paths: Vec<String>,
    /// Globs for source files that get no findings, such as `vendor/**`.
    #[serde(deserialize_with = "yaml::one_or_many")]
    pub(crate) exclude: Vec<String>,
    /// Rule folders besides `.perf-advisor/rules`.
    pub rule_folders: Vec<PathBuf>,
    /// A tera template for the Markdown page.
    pub template: Option<PathBuf>,
    /// Exit with status 1 when a finding is at least this severe.
    pub fail_on: Option<Level>,
    /// How much a cost must move before a comparison with a baseline reports it.
    pub noise: Noise,
    /// Default: permalinks in comments and on standard output in CI, else relative links.
    pub links: Option<Links>,
    /// The form of a permalink, such as `{repository}/browse/{path}?at={commit}#{start}[-{end}]`.
    pub link_pattern: Option<String>,
    /// The most bytes of Markdown. Default: 65536 for a comment or with a baseline, else no limit.
    pub max_bytes: Option<usize>,
    /// Goes into a comment's hidden marker, so that each job updates a comment of its own.
    pub comment_id: Option<String>,
    /// Changes to rules, by id.
    pub(crate) rules: Ordered<Adjustment>,
    /// New symbol families, and more symbols for known ones.
    pub(crate) families: Ordered<FamilySpec>,
    /// Findings that are known and need no action.
    pub(crate) accept: Vec<Acceptance>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Links {
    /// From the folder of the page
    Relative,
    /// To the commit that is checked out
    Permalink,
    /// No links
    None,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Acceptance {
    pub rule: String,
    /// A function's name, with or without its namespace or module.
    pub function: Option<String>,
    /// The end of a file's path.
    pub file: Option<String>,
    pub reason: String,
}

impl Settings {
    /// The key of a value that has the right type but makes no sense, and what is wrong with it.
    pub(crate) fn mistake(&self) -> Option<(String, Error)> {
        let is_name = |id: &String| {
            (1..=100).contains(&id.len())
                && !id.contains("--")
                && id
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let (key, problem) = if let Some(name) = self.noise.invalid_setting() {
            (
                format!("noise.{name}"),
                "the noise must be a number from 0 up".into(),
            )
        } else if self.max_bytes.is_some_and(|bytes| bytes < LEAST_BYTES) {
            (
                "max_bytes".into(),
                format!("a page needs at least {LEAST_BYTES} bytes"),
            )
        } else if !self.comment_id.iter().all(is_name) {
            (
                "comment_id".into(),
                "a comment id has up to 100 letters, digits, `_`, `.` and single `-`".into(),
            )
        } else {
            (
                "link_pattern".into(),
                pattern_mistake(self.link_pattern.as_ref()?)?,
            )
        };
        Some((key, Error::new(problem)))
    }
}

fn pattern_mistake(pattern: &str) -> Option<String> {
    const FIELDS: [&str; 6] = [
        "{repository}",
        "{commit}",
        "{path}",
        "{name}",
        "{start}",
        "{end}",
    ];
    let rest = FIELDS
        .iter()
        .fold(pattern.to_owned(), |rest, field| rest.replace(field, ""));
    (rest.contains(['{', '}']) || !pattern.contains("{path}")).then(|| {
        format!(
            "a link pattern needs {{path}}, and its fields are {}",
            FIELDS.join(", ")
        )
    })
}

impl Default for Config {
    /// Only the built-in rules, and no file is read.
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            file: None,
            rule_folder: Self::RULE_FOLDER.into(),
            document: Document::new("", "", true),
            packs: Vec::new(),
        }
    }
}

impl Config {
    pub const FILE_NAME: &str = "perf-advisor.yaml";
    const RULE_FOLDER: &str = ".perf-advisor/rules";

    /// The nearest project from the current directory upwards, or else the defaults.
    pub fn discover() -> Result<Self> {
        let depth = std::env::current_dir().map_or(1, |here| here.ancestors().count());
        let mut folders = (0..depth).map(|steps| PathBuf::from("../".repeat(steps)));
        match folders
            .clone()
            .flat_map(|folder| {
                [
                    folder.join(Self::FILE_NAME),
                    folder.join("perf-advisor.yml"),
                ]
            })
            .find(|file| file.is_file())
        {
            Some(file) => Self::load(&file),
            None => Ok(
                match folders.find(|folder| folder.join(Self::RULE_FOLDER).is_dir()) {
                    Some(folder) => {
                        Self::in_folder(&folder, Settings::default(), Self::default().document)
                    }
                    None => Self::default(),
                },
            ),
        }
    }

    /// The settings file, or where it belongs if there is none yet.
    pub fn file_or_place(&self) -> PathBuf {
        let place = || self.folder().join(Self::FILE_NAME);
        self.file.clone().unwrap_or_else(place)
    }

    pub(crate) fn folder(&self) -> &Path {
        self.rule_folder.ancestors().nth(2).unwrap_or(Path::new(""))
    }

    pub fn load(file: &Path) -> Result<Self> {
        let document = Document::new(file.display().to_string(), yaml::read_text(file)?, false);
        let settings: Settings = document.parse::<Option<Settings>>()?.unwrap_or_default();
        if let Some((key, error)) = settings.mistake() {
            return Err(document.at(&key, error));
        }
        Ok(Self {
            file: Some(file.to_owned()),
            ..Self::in_folder(file.parent().unwrap_or(file), settings, document)
        })
    }

    fn in_folder(folder: &Path, mut settings: Settings, document: Document) -> Self {
        let mapped = settings.path_map.values_mut();
        for path in settings
            .source_roots
            .iter_mut()
            .chain(&mut settings.rule_folders)
            .chain(&mut settings.template)
            .chain(mapped)
        {
            *path = folder.join(&*path);
        }
        let rule_folder = folder.join(Self::RULE_FOLDER);
        settings
            .rule_folders
            .extend(rule_folder.is_dir().then(|| rule_folder.clone()));
        Self {
            settings,
            file: None,
            rule_folder,
            document,
            packs: Vec::new(),
        }
    }

    /// The packs' settings, and then the project's, which win.
    pub(crate) fn layers(&self) -> impl Iterator<Item = (&Settings, &Document)> {
        let packs = self.packs.iter();
        let packs = packs.map(|(settings, document)| (settings, document));
        packs.chain([(&self.settings, &self.document)])
    }

    pub(crate) fn project_rules(&self) -> ProjectRules<'_> {
        let settings = self.layers().map(|(settings, document)| RuleSettings {
            document,
            adjustments: &settings.rules,
            families: &settings.families,
            own_modules: &settings.own_modules,
            own_paths: &settings.own_paths,
            foreign_paths: &settings.foreign_paths,
        });
        ProjectRules {
            folders: &self.settings.rule_folders,
            settings: settings.collect(),
        }
    }

    /// A pack's globs too are about the project's files.
    pub(crate) fn exclusions(&self) -> Result<Exclusions> {
        let mut all = Exclusions::default();
        for (settings, document) in self.layers() {
            for (index, text) in settings.exclude.iter().enumerate() {
                let underline = |error| document.at(&format!("exclude.{index}"), error);
                all.globs
                    .push(Glob::new(text, self.folder()).map_err(underline)?);
            }
            let (foreign, own) = (&settings.foreign_paths, &settings.own_paths);
            add_patterns(&mut all.foreign_paths, foreign, document, "foreign_paths")?;
            add_patterns(&mut all.own_paths, own, document, "own_paths")?;
        }
        Ok(all)
    }
}
