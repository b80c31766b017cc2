//! The command line.

mod advise;
mod destination;
mod guard;
mod heap;
mod manual;
mod measure;
mod output;
mod project;
mod record;
mod rules;
mod terminal;

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand, ValueEnum};
use manual::{examples, overview};
use miette::{IntoDiagnostic, Result};
use perf_advisor::{Config, Inspection, STARTER_CONFIG, read_reports};

#[derive(Parser)]
#[command(version, about, after_help = overview())]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Advise on a profile from perf-advisor, Linux perf, MAQAO ONE View or gprof
    #[command(after_help = examples("advise"))]
    Advise {
        /// A file, a directory, or - for standard input. Several reports are runs of one program, and the last is judged
        #[arg(required = true, value_name = "REPORT")]
        reports: Vec<PathBuf>,
        #[command(flatten)]
        options: advise::Options,
    },
    /// Record a program, then advise on it
    #[command(after_help = examples("run"))]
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
    /// Record and advise, then measure the environment variables and compiler flags that the findings suggest
    #[command(after_help = examples("try"), mut_arg("baseline", |it| it.hide(true)))]
    Try(measure::Options),
    /// Build your working tree and an earlier commit, run them in turn, and report what changed
    #[command(after_help = examples("compare"), mut_arg("baseline", |it| it.hide(true)))]
    Compare {
        /// A branch, tag or commit. The comparison is with the commit where your work branched off from it
        #[arg(long, value_name = "GIT-REF")]
        base: String,
        #[command(flatten)]
        options: measure::Options,
    },
    /// Record a program, or one rank of a job, for `advise`
    #[command(after_help = examples("record"))]
    Record {
        /// The file to write; under srun or mpirun, a folder that gets a file for each rank
        #[arg(short, long, value_name = "PATH")]
        output: PathBuf,
        /// The program and its arguments
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    /// Show the functions, loops and figures that were read from a report
    Inspect {
        /// A file, a directory, or - for standard input
        report: PathBuf,
        /// Tables, or JSON with every metric
        #[arg(long, value_enum, default_value_t)]
        format: Listing,
    },
    /// List, explain, test and write rules
    #[command(after_help = examples("rules"))]
    Rules {
        #[command(flatten)]
        project: project::Options,
        #[command(subcommand)]
        command: rules::Command,
    },
    /// Write a commented perf-advisor.yaml
    Init,
    /// Print a completion script for a shell
    Completions {
        /// The shell that will load the script
        shell: clap_complete::Shell,
    },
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
        if std::io::stderr().is_terminal() {
            perf_advisor::on_progress(show_status);
        }
        // Each rank of a job has a recorder, which should stay small.
        if !matches!(self.command, Command::Record { .. }) {
            heap::prepare();
        }
        match self.command {
            Command::Advise { reports, options } => return options.advise(&reports),
            Command::Run {
                recording,
                options,
                command,
            } => return options.run(&command, &recording),
            Command::Try(options) => return options.try_changes(),
            Command::Compare { base, options } => return options.compare(&base),
            Command::Record { output, command } => record::run(&command, &output),
            Command::Rules { project, command } => return command.run(project),
            Command::Inspect { report, format } => {
                let profile = read_reports(&[report])?;
                output::print(match format {
                    Listing::Text => Inspection::new(&profile).to_string(),
                    Listing::Json => Inspection::new(&profile).to_json(),
                })
            }
            Command::Init => output::create(&Config::discover()?.file_or_place(), STARTER_CONFIG),
            Command::Completions { shell } => output::print(manual::completions(shell)),
            Command::Man => output::print(manual::man_page().into_diagnostic()?),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Writes over the last status.
fn show_status(status: &str) {
    let _ = write!(std::io::stderr(), "\r\x1b[K{status}");
}

/// Unlike `eprintln!`, this does not panic when standard error is closed.
pub fn report(error: &miette::Report) {
    let _ = writeln!(std::io::stderr(), "{error:?}");
}
