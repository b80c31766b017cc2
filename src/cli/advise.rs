//! `advise` and `run`.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use miette::Result;
use perf_advisor::advice::Level;
use perf_advisor::profile::Profile;
use perf_advisor::{Advisor, Format, LinkStyle, Linker, read_reports};

use super::{output, project};

#[derive(Args)]
pub struct Options {
    /// Write to this file, with links relative to it [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// [default: markdown; text for `run` on a terminal]
    #[arg(long, value_enum)]
    format: Option<FormatName>,
    /// Exit with status 1 when a finding is at least this severe
    #[arg(long, value_name = "SEVERITY", value_parser = severity())]
    fail_on: Option<Level>,
    /// A tera template that replaces or extends the Markdown page
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    #[command(flatten)]
    project: project::Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    Markdown,
    /// The terminal view
    Text,
    Json,
}

fn severity() -> impl TypedValueParser<Value = Level> {
    PossibleValuesParser::new(["high", "medium", "low"])
        .try_map(|name| Level::named(&name).ok_or("not a severity"))
}

impl Options {
    pub fn advise(&self, reports: &[PathBuf]) -> Result<ExitCode> {
        let advisor = self.prepare(reports)?;
        self.deliver(&advisor, read_reports(reports)?, FormatName::Markdown)
    }

    pub fn run(&self, command: &[OsString], recording: &Path) -> Result<ExitCode> {
        let advisor = self.prepare(&[recording.to_owned()])?;
        let profile = perf_advisor::record_program(command, recording)?;
        let is_watched = self.output.is_none() && std::io::stdout().is_terminal();
        self.deliver(
            &advisor,
            profile,
            if is_watched {
                FormatName::Text
            } else {
                FormatName::Markdown
            },
        )
    }

    /// Finds every mistake in the options before a long program runs.
    fn prepare(&self, reports: &[PathBuf]) -> Result<Advisor> {
        let mut config = self.project.config()?;
        let settings = &mut config.settings;
        settings.template = self.template.clone().or(settings.template.take());
        settings.fail_on = self.fail_on.or(settings.fail_on);
        if let Some(file) = &self.output {
            let inputs = reports
                .iter()
                .chain(&config.settings.template)
                .chain(&config.file);
            output::check_target(file, inputs.map(PathBuf::as_path))?;
        }
        Ok(Advisor::new(config)?)
    }

    fn deliver(
        &self,
        advisor: &Advisor,
        profile: Profile,
        default_format: FormatName,
    ) -> Result<ExitCode> {
        let mut advice = advisor.advise(&profile)?;
        let from_dir = self
            .output
            .as_deref()
            .map_or(Path::new("."), output::folder_of)
            .to_owned();
        advice.link(&Linker::new(LinkStyle::Relative { from_dir }));
        let format = match self.format.unwrap_or(default_format) {
            FormatName::Markdown => Format::Markdown,
            FormatName::Text => Format::Text {
                color: self.output.is_none() && output::wants_color(),
            },
            FormatName::Json => Format::Json,
        };
        let text = advisor.render(&advice, format)?;
        self.output
            .as_ref()
            .map_or_else(|| output::print(&text), |file| output::replace(file, &text))?;
        // Freeing a large profile piece by piece would only delay the exit.
        std::mem::forget(profile);
        let fails = advisor
            .config()
            .settings
            .fail_on
            .is_some_and(|severity| advice.reaches(severity));
        Ok(ExitCode::from(u8::from(fails)))
    }
}
