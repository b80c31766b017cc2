//! `advise` and `run`.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};
use std::thread::{self, ScopedJoinHandle};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use miette::{Result, miette};
use perf_advisor::advice::{Advice, Level};
use perf_advisor::profile::Profile;
use perf_advisor::{Advisor, Format, LinkStyle, Linker, Links, Rotation, Study, read_reports};

use super::destination::{self, Destination, FormatName};
use super::guard::{self, Inputs};
use super::{project, record, terminal};

/// A shorter report is read sooner than the rules load.
const SHORT_REPORT_BYTES: u64 = 64 << 10;
/// As much as the main thread has.
const STACK_BYTES: usize = 8 << 20;

#[derive(Args)]
pub struct Options {
    /// Write the advice to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write [default: text on a terminal, else markdown]
    #[arg(long, value_enum)]
    format: Option<FormatName>,
    /// Write another format too, as in sarif=advice.sarif; repeatable
    #[arg(long, value_name = "FORMAT=FILE", value_parser = Destination::parse)]
    also: Vec<Destination>,
    /// An earlier report, or an earlier --format json output, to compare with
    #[arg(long, value_name = "REPORT")]
    pub baseline: Option<PathBuf>,
    /// Exit with status 1 when a finding is at least this severe; in a comparison, only a new or worse one counts
    #[arg(long, value_name = "SEVERITY", value_parser = severity())]
    fail_on: Option<Level>,
    /// How to link to the source [default: permalink in a comment and on standard output in CI, else relative]
    #[arg(long, value_enum)]
    links: Option<Links>,
    /// Shorten Markdown to this size [default: 65536 for a comment or with --baseline]
    #[arg(long, value_name = "BYTES")]
    max_bytes: Option<usize>,
    /// A name that is hidden in the comment, so that each CI job finds and updates its own
    #[arg(long, value_name = "NAME")]
    comment_id: Option<String>,
    /// A template, in the Tera language, that replaces or extends the Markdown page
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    #[command(flatten)]
    pub project: project::Options,
}

fn severity() -> impl TypedValueParser<Value = Level> {
    PossibleValuesParser::new(["high", "medium", "low"])
        .try_map(|name| Level::named(&name).ok_or("not a severity"))
}

/// Files are read while the rules load. A pipe is not, since it could keep a mistake in the options waiting.
fn file_bytes(reports: &[PathBuf]) -> Option<u64> {
    let bytes = |report: &PathBuf| {
        let about = report
            .metadata()
            .ok()
            .filter(|_| report != Path::new("-"))?;
        about.is_file().then_some(about.len())
    };
    reports.iter().map(bytes).sum()
}

/// The longer work stays on this thread, which is already running.
fn side_by_side<A, B: Send>(longer: impl FnOnce() -> A, shorter: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        let other = builder.spawn_scoped(scope, &shorter);
        let joined =
            |other: ScopedJoinHandle<B>| other.join().unwrap_or_else(|it| resume_unwind(it));
        (longer(), other.map_or_else(|_| shorter(), joined))
    })
}

/// All that can be checked and loaded before there is a profile.
pub struct Job {
    pub advisor: Advisor,
    baseline: Option<Advice>,
    destinations: Vec<Destination>,
    /// Whether this command has run the program.
    pub has_run: bool,
    /// The one that this command has made.
    recording: Option<PathBuf>,
}

impl Options {
    pub fn advise(&self, reports: &[PathBuf]) -> Result<ExitCode> {
        if self
            .baseline
            .as_ref()
            .is_some_and(|baseline| baseline == Path::new("-") && reports.contains(baseline))
        {
            return Err(miette!(
                "standard input cannot be both the report and the baseline"
            ));
        }
        let prepare = || {
            let mut inputs = Inputs::default();
            inputs.add("a report", reports);
            self.prepare(inputs, &[])
        };
        let read = || read_reports(reports);
        // A baseline is read first, so that only one profile is in memory at a time.
        let (job, profile) = match file_bytes(reports).filter(|_| self.baseline.is_none()) {
            Some(..SHORT_REPORT_BYTES) => side_by_side(prepare, read),
            Some(_) => {
                let (profile, job) = side_by_side(read, prepare);
                (job, profile)
            }
            None => (Ok(prepare()?), read()),
        };
        job?.deliver(self.project.with_remarks(profile?)?)
    }

    pub fn run(&self, command: &[OsString], recording: &Path) -> Result<ExitCode> {
        let mut inputs = Inputs::default();
        inputs.add_command(command);
        let mut job = self.prepare(inputs, &Rotation::targets(recording))?;
        // Advice that is piped or redirected must not have the program's output in it.
        let is_stdout_taken = !std::io::stdout().is_terminal()
            && job
                .destinations
                .iter()
                .any(|destination| destination.file.is_none());
        let stdout = if is_stdout_taken {
            std::io::stderr().into()
        } else {
            Stdio::inherit()
        };
        terminal::progress("Recording. Ctrl-C ends the program, with advice on what ran.");
        let recorded = perf_advisor::record(command, recording, stdout)?;
        terminal::progress("Analysing the recording.");
        (job.has_run, job.recording) = (true, Some(recorded.path.clone()));
        let advised = perf_advisor::read_recording(&recorded.path)
            .map_err(Into::into)
            .and_then(|profile| job.deliver(self.project.with_remarks(profile)?));
        match record::conclude(recorded) {
            Ok(()) => advised,
            Err(failure) => {
                advised.inspect_err(super::report).ok();
                Err(failure)
            }
        }
    }

    fn format(&self) -> FormatName {
        // Whoever names a template wants to see its page.
        let is_plain = self.output.is_none() && self.template.is_none();
        match self.format {
            Some(format) => format,
            None if is_plain && std::io::stdout().is_terminal() => FormatName::Text,
            None => FormatName::Markdown,
        }
    }

    /// Finds every mistake in the options before a long program runs.
    pub fn prepare(&self, mut inputs: Inputs, recordings: &[PathBuf]) -> Result<Job> {
        let mut config = self.project.config()?;
        let settings = &mut config.settings;
        settings.template = self.template.clone().or(settings.template.take());
        settings.comment_id = self.comment_id.clone().or(settings.comment_id.take());
        settings.fail_on = self.fail_on.or(settings.fail_on);
        settings.links = self.links.or(settings.links);
        settings.max_bytes = self.max_bytes.or(settings.max_bytes);

        let mut destinations = self.also.clone();
        destinations.push(Destination::new(self.format(), self.output.as_deref()));
        inputs.add("the baseline", &self.baseline);
        inputs.add_remarks(&self.project.remarks);
        inputs.add("a rule", &config.settings.rule_folders);
        inputs.add("the template", &config.settings.template);
        inputs.add("the settings", &config.file);
        for recording in recordings {
            inputs.check("recording", recording)?;
        }
        inputs.add("a recording", recordings);
        destination::check(&destinations, &inputs)?;

        let advisor = Advisor::new(config)?;
        let baseline = self
            .baseline
            .as_deref()
            .map(|path| advisor.read_baseline(path));
        Ok(Job {
            baseline: baseline.transpose()?,
            advisor,
            destinations,
            has_run: false,
            recording: None,
        })
    }
}

impl Job {
    fn deliver(self, profile: Profile) -> Result<ExitCode> {
        let is_saved = |output: &Destination| matches!(output.format(), Format::Json);
        let advice = match &self.baseline {
            Some(baseline) => self.advisor.review(&profile, baseline, &Study::default()),
            None if self.destinations.iter().any(is_saved) => self.advisor.advise(&profile),
            None => self.advisor.advise_briefly(&profile),
        }?;
        self.publish(advice, profile)
    }

    pub fn publish(self, mut advice: Advice, profile: Profile) -> Result<ExitCode> {
        let (advisor, settings) = (&self.advisor, &self.advisor.config().settings);
        for file in self.destinations.iter().flat_map(|output| &output.file) {
            // The profiled command may have built a program of that name.
            guard::check_kind(file)?;
            guard::check_sources(file, &profile)?;
        }
        let permalinks = Linker::new(LinkStyle::Permalink {
            pattern: settings.link_pattern.clone(),
        });
        let render = |destination: &Destination| {
            match destination.links(settings.links) {
                Links::Permalink => advice.link(&permalinks),
                Links::Relative => advice.link(&Linker::new(LinkStyle::Relative {
                    from_dir: destination.folder().to_owned(),
                })),
                Links::None => advice.unlink(),
            }
            advisor.render(&advice, destination.format())
        };
        // Nothing is written unless everything could be rendered.
        let texts: Vec<_> = self
            .destinations
            .iter()
            .map(render)
            .collect::<Result<_, _>>()?;
        for (destination, text) in self.destinations.iter().zip(texts) {
            destination.write(&text)?;
        }
        self.announce(&advice)?;
        if let Some(grounds) = &advice.grounds
            && advice.is_unusable()
            && settings.fail_on.is_some()
        {
            let error = miette!(
                help = grounds.seen.clone().unwrap_or_default(),
                "`--fail-on` cannot be checked, because the report is unusable. {}.",
                grounds.title
            );
            return Err(error);
        }
        if let Some(comparison) = &advice.comparison
            && (advice.runs.last().into_iter().chain([&comparison.baseline]))
                .any(|run| run.has_ended_early)
            && settings.fail_on.is_some()
        {
            return Err(miette!(
                help = "Record both versions again, and let the program run to its end.",
                "`--fail-on` cannot be checked, because the program failed or was stopped in one of the runs."
            ));
        }
        let fails = settings
            .fail_on
            .is_some_and(|severity| advice.reaches(severity));
        // Freeing all this piece by piece would only delay the exit.
        std::mem::forget((profile, advice, self));
        Ok(ExitCode::from(u8::from(fails)))
    }

    /// Where all the advice went to files, the user still learns the verdict. `advise` is silent in a script.
    fn announce(&self, advice: &Advice) -> Result<()> {
        let files = self.destinations.iter().map(|output| output.file.as_ref());
        if let Some(mut files) = files.collect::<Option<Vec<_>>>()
            && (self.has_run || std::io::stderr().is_terminal())
        {
            files.extend(&self.recording);
            terminal::announce(&self.advisor.render(advice, terminal::headline())?, &files);
        }
        Ok(())
    }
}
