//! One output: a format, where it goes, and the links that work there.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use miette::{Result, miette};
use perf_advisor::in_ci;
use perf_advisor::{Format, Links};

use super::guard::{self, Inputs};
use super::{output, terminal};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FormatName {
    /// The advice page
    Markdown,
    /// Markdown for a pull-request comment: permalinks, a size limit and a hidden marker
    Comment,
    /// The terminal view
    Text,
    /// Everything, for scripts and for a later --baseline
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// A GitLab Code Quality report
    Gitlab,
}

#[derive(Clone)]
pub struct Destination {
    format: FormatName,
    /// Absent for standard output.
    pub file: Option<PathBuf>,
}

impl Destination {
    pub fn new(format: FormatName, file: Option<&Path>) -> Self {
        let file = file.filter(|file| {
            !["-", "/dev/stdout", "/dev/fd/1"]
                .map(Path::new)
                .contains(file)
        });
        Self {
            format,
            file: file.map(Path::to_owned),
        }
    }

    /// Reads `FORMAT=FILE`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let parts = text.split_once('=').filter(|(_, file)| !file.is_empty());
        let (name, file) = parts.ok_or("expected FORMAT=FILE, such as sarif=advice.sarif")?;
        let format = FormatName::from_str(name, true).map_err(|_| {
            let known = FormatName::value_variants()
                .iter()
                .filter_map(ValueEnum::to_possible_value);
            let known: Vec<_> = known.map(|value| value.get_name().to_owned()).collect();
            format!("the formats are {}", known.join(", "))
        })?;
        Ok(Self::new(format, Some(Path::new(file))))
    }

    pub fn format(&self) -> Format {
        match self.format {
            FormatName::Markdown => Format::Markdown,
            FormatName::Comment => Format::Comment,
            FormatName::Text if self.file.is_none() => terminal::view(),
            FormatName::Text => Format::Text { color: false },
            FormatName::Json => Format::Json,
            FormatName::Sarif => Format::Sarif,
            FormatName::Github => Format::Github,
            FormatName::Gitlab => Format::Gitlab,
        }
    }

    /// A relative link works only on a page that lies among the sources.
    pub fn links(&self, chosen: Option<Links>) -> Links {
        let is_summary = |file| {
            std::env::var_os("GITHUB_STEP_SUMMARY")
                .is_some_and(|summary| output::is_same_file(file, summary.as_ref()))
        };
        let is_shown_elsewhere = || self.kept_file().map_or_else(in_ci, is_summary);
        match (self.format, chosen) {
            (FormatName::Text | FormatName::Sarif | FormatName::Github | FormatName::Gitlab, _) => {
                Links::None
            }
            (_, Some(links)) => links,
            (format, None) if format == FormatName::Comment || is_shown_elsewhere() => {
                Links::Permalink
            }
            _ => Links::Relative,
        }
    }

    pub fn folder(&self) -> &Path {
        self.kept_file().map_or(Path::new("."), output::folder_of)
    }

    fn kept_file(&self) -> Option<&Path> {
        self.file.as_deref().filter(|file| !output::is_stream(file))
    }

    pub fn write(&self, text: &str) -> Result<()> {
        self.file
            .as_ref()
            .map_or_else(|| output::print(text), |file| output::replace(file, text))
    }
}

/// Fails if an output cannot be written, or would replace an input, other work or another output.
pub fn check(destinations: &[Destination], inputs: &Inputs) -> Result<()> {
    for (index, destination) in destinations.iter().enumerate() {
        if let Some(file) = &destination.file {
            inputs.check("output", file)?;
            guard::check_kind(file)?;
            output::check_writable(file)?;
        }
        let collides = |other: &Destination| match (destination.kept_file(), other.kept_file()) {
            (Some(file), Some(other)) => output::is_same_file(file, other),
            _ => destination.file.is_none() && other.file.is_none(),
        };
        if destinations[..index].iter().any(collides) {
            let name = destination
                .file
                .as_deref()
                .unwrap_or(Path::new("standard output"));
            return Err(miette!(
                help = "give each format a file of its own",
                "two outputs go to {}",
                name.display()
            ));
        }
    }
    Ok(())
}
