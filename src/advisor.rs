//! The pipeline: read, evaluate, locate, render.

use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;

use rustc_hash::FxHashSet;

use crate::advice::Advice;
use crate::baseline::{self, Baseline};
use crate::config::Config;
use crate::error::Result;
use crate::evaluate::Purpose;
use crate::platform::user::names_user;
use crate::profile::Profile;
use crate::read;
use crate::render::{self, Format, Templates};
use crate::rule::RuleSet;
use crate::source::Sources;

/// Reads reports as runs of one program, in the order given. `-` is standard input.
pub fn read_reports(paths: &[impl AsRef<Path>]) -> Result<Profile> {
    let mut profile = Profile::default();
    let paths: Vec<_> = paths.iter().map(AsRef::as_ref).collect();
    let mut labels = (paths.len() > 1)
        .then(|| labels(&paths))
        .into_iter()
        .flatten();
    for path in &paths {
        let mut part = read::read(path)?;
        if let ([run], Some(label)) = (&mut part.runs[..], labels.next()) {
            run.label = label;
        }
        let saved = path.metadata().and_then(|about| about.modified()).ok();
        part.runs.iter_mut().for_each(|run| run.saved = saved);
        profile.runs.append(&mut part.runs);
        profile.warnings.append(&mut part.warnings);
    }
    Ok(profile)
}

/// Records a program into the file `recording`, and reads that. The program writes to `stdout`.
///
/// A run that fails is an error here. [`record`](crate::record()) gives its recording all the same.
pub fn record_program(command: &[OsString], recording: &Path, stdout: Stdio) -> Result<Profile> {
    let recording = crate::record(command, recording, stdout)?;
    recording
        .failure
        .map_or_else(|| read_recording(&recording.path), Err)
}

/// Reads a recording that was just made on this machine. If its loops have to be held against the
/// machine's clock rate or memory bandwidth, this measures them and adds them to the file.
pub fn read_recording(path: &Path) -> Result<Profile> {
    let mut profile = read::read(path)?;
    for run in &mut profile.runs {
        if crate::record::add_ceilings(run, path).is_err() {
            let warning = "The machine's clock rate and bandwidth could not be added to the recording, so later advice on it can differ.";
            profile.warnings.push(warning.into());
        }
    }
    Ok(profile)
}

/// The last part of each path in which they all differ, so that `a/perf.data` and `b/perf.data` are `a` and `b`.
fn labels(paths: &[&Path]) -> Vec<String> {
    let parts = |steps_back: usize| {
        let parts = paths.iter().map(|path| {
            let part = path.ancestors().nth(steps_back)?;
            Some((
                part,
                part.iter().next_back()?.to_string_lossy().into_owned(),
            ))
        });
        parts.collect::<Option<Vec<_>>>()
    };
    let public = |parts: Vec<(&Path, String)>| {
        let is_private = parts.iter().any(|(part, _)| names_user(part));
        (!is_private).then(|| Vec::from_iter(parts.into_iter().map(|(_, name)| name)))
    };
    let are_distinct = |labels: &Vec<String>| FxHashSet::from_iter(labels).len() == labels.len();
    (0..)
        .map_while(parts)
        .filter_map(public)
        .find(are_distinct)
        .unwrap_or_else(|| {
            (1..=paths.len())
                .map(|number| format!("run {number}"))
                .collect()
        })
}

/// Rules, settings and templates, loaded and checked once for any number of profiles.
pub struct Advisor {
    pub(crate) config: Config,
    pub(crate) rules: RuleSet,
    pub(crate) templates: Templates,
}

impl Advisor {
    /// Any mistake in a rule, the settings, a source root or the template is an error here.
    pub fn new(mut config: Config) -> Result<Self> {
        if let Some((_, error)) = config.settings.mistake() {
            return Err(error);
        }
        config.load_packs()?;
        let rules = RuleSet::load(&config.project_rules())?;
        for (settings, document) in config.layers() {
            for (index, entry) in settings.accept.iter().enumerate() {
                let underline = |error| document.at(&format!("accept.{index}.rule"), error);
                rules.get(&entry.rule).map_err(underline)?;
            }
        }
        let templates = Templates::new(config.settings.template.as_deref())?;
        let advisor = Self {
            config,
            rules,
            templates,
        };
        advisor.sources()?;
        if advisor.config.settings.template.is_some() {
            // tera finds a misspelt field only when it gets there, which it never does for a profile without findings.
            render::fit(
                &advisor.templates,
                &advisor.sample_advice()?,
                None,
                usize::MAX,
            )?;
        }
        Ok(advisor)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Runs the rules, and finds each finding's lines under the source roots.
    pub fn advise(&self, profile: &Profile) -> Result<Advice> {
        Ok(self.evaluate(&*profile.checked()?, Purpose::Baseline)?.0)
    }

    /// Like [`advise`](Self::advise) and quicker, but without the `figures` that a baseline needs.
    pub fn advise_briefly(&self, profile: &Profile) -> Result<Advice> {
        Ok(self.evaluate(&*profile.checked()?, Purpose::Reading)?.0)
    }

    /// Reads saved JSON advice, or advises on an earlier report.
    pub fn read_baseline(&self, path: &Path) -> Result<Advice> {
        match baseline::read_baseline(path).map_err(|error| error.within("the baseline"))? {
            Baseline::Saved(advice) => Ok(*advice),
            // Its lines are not linked, so only what the reader had to say still matters.
            Baseline::Report(profile) => self.advise(&profile).map(|advice| Advice {
                warnings: profile.warnings,
                ..advice
            }),
        }
    }

    /// Call [`Advice::link`] first for links.
    pub fn render(&self, advice: &Advice, format: Format) -> Result<String> {
        let settings = &self.config.settings;
        match format {
            Format::Markdown if advice.comparison.is_none() => render::fit(
                &self.templates,
                advice,
                None,
                settings.max_bytes.unwrap_or(usize::MAX),
            ),
            Format::Markdown | Format::Comment => {
                let id = settings.comment_id.as_ref().map(|id| format!(" {id}"));
                let marker = format!("<!-- perf-advisor{} -->", id.unwrap_or_default());
                render::fit(
                    &self.templates,
                    advice,
                    Some(&marker),
                    settings.max_bytes.unwrap_or(render::COMMENT_BYTES),
                )
            }
            Format::Sarif => Ok(render::sarif(advice)),
            Format::Github => Ok(render::github(advice)),
            Format::Gitlab => Ok(render::gitlab(advice)),
            Format::Text { color } => Ok(render::text(advice, color, render::USUAL_COLUMNS)),
            Format::Terminal { color, columns } => Ok(render::text(advice, color, columns)),
            Format::Headline { color, columns } => Ok(render::headline(advice, color, columns)),
            Format::Json => Ok(render::json(advice)),
        }
    }

    pub(crate) fn sources(&self) -> Result<Sources> {
        let settings = &self.config.settings;
        let roots = if settings.source_roots.is_empty() {
            vec![Sources::default_root()]
        } else {
            settings.source_roots.clone()
        };
        let local = |path: &Path| {
            path.canonicalize()
                .unwrap_or(path.to_owned())
                .to_string_lossy()
                .into_owned()
        };
        let mapped = settings.path_map.iter();
        let path_map = mapped.map(|(recorded, here)| (recorded.to_owned(), local(here)));
        Ok(Sources::new(roots, path_map.collect())?.excluding(self.config.exclusions()?))
    }
}
