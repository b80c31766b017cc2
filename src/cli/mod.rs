//! The command line.

mod advise;
mod destination;
mod output;
mod project;
mod rules;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use miette::{IntoDiagnostic, Result};
use perf_advisor::{Config, Inspection, STARTER_CONFIG, read_reports};

const EXAMPLES: &str = "\
Examples:
  perf-advisor run -- ./app input.dat                  record with perf, then advise
  perf-advisor advise maqao_2026-01-05_10-11-12/       advise on a MAQAO experiment
  perf-advisor advise perf.data -o advice.md           write a page with links to the source
  perf-advisor advise one-thread.data perf.data        compare runs of one program
  perf-advisor advise perf.data --baseline main.json   show what is new, worse or fixed
  perf-advisor rules explain serial-section perf.data  see why a rule did or did not fire

Exit status: 0 done, 1 --fail-on was met or a rule test failed, 2 bad input or usage.";

#[derive(Parser)]
#[command(version, about, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Advise on a profiling report
    Advise {
        /// A file, a directory, or - for standard input. Several are runs of one program, in order
        #[arg(required = true, value_name = "REPORT")]
        reports: Vec<PathBuf>,
        #[command(flatten)]
        options: advise::Options,
    },
    /// Record a program with perf, then advise on it
    Run {
        /// Where to keep the recording
        #[arg(long, value_name = "FILE", default_value = "perf.data")]
        recording: PathBuf,
        #[command(flatten)]
        options: advise::Options,
        /// The program and its arguments
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    /// Show what was read from a report, before any rule
    Inspect {
        report: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Listing,
    },
    /// List, explain, test and write rules
    Rules {
        #[command(flatten)]
        project: project::Options,
        #[command(subcommand)]
        command: rules::Command,
    },
    /// Write a commented perf-advisor.yaml
    Init,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Listing {
    #[default]
    Text,
    Json,
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        match self.command {
            Command::Advise { reports, options } => return options.advise(&reports),
            Command::Run {
                recording,
                options,
                command,
            } => return options.run(&command, &recording),
            Command::Rules { project, command } => return command.run(project),
            Command::Inspect { report, format } => {
                let profile = read_reports(&[report])?;
                output::print(match format {
                    Listing::Text => Inspection::new(&profile).to_string(),
                    Listing::Json => Inspection::new(&profile).to_json(),
                })
            }
            Command::Init => output::create(&Config::discover()?.file_or_place(), STARTER_CONFIG),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut Self::command(),
                    env!("CARGO_PKG_NAME"),
                    &mut script,
                );
                output::print(script)
            }
            Command::Man => output::print(man_page().into_diagnostic()?),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

/// One page, with the options of each subcommand after the overview.
fn man_page() -> std::io::Result<Vec<u8>> {
    let (mut page, mut command) = (
        Vec::new(),
        Arguments::command().disable_help_subcommand(true),
    );
    command.build();
    clap_mangen::Man::new(command.clone()).render(&mut page)?;
    for subcommand in command
        .get_subcommands()
        .filter(|subcommand| subcommand.get_arguments().count() > 1)
    {
        let mut options = Vec::new();
        clap_mangen::Man::new(subcommand.clone()).render_options_section(&mut options)?;
        let heading = format!(
            ".SH \"OPTIONS OF {}\"",
            subcommand.get_name().to_uppercase()
        );
        page.extend(
            String::from_utf8_lossy(&options)
                .replacen(".SH OPTIONS", &heading, 1)
                .bytes(),
        );
    }
    Ok(page)
}

/// Unlike `eprintln!`, this does not panic when standard error is closed.
pub fn report(error: &miette::Report) {
    let _ = writeln!(std::io::stderr(), "{error:?}");
}
