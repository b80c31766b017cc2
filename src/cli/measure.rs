//! `try` and `compare`.

use std::ffi::OsString;
use std::io::{IsTerminal, Write, stderr};
use std::os::unix::fs::FileTypeExt;
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use miette::{Result, miette};
use perf_advisor::{Advisor, Measured, Plan};

use super::advise;
use super::guard::Inputs;

const TRY_LIMIT: Duration = Duration::from_secs(300);
const COMPARE_LIMIT: Duration = Duration::from_secs(120);

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// A shell command that builds the program. It runs in copies of the project
    #[arg(long, value_name = "BUILD")]
    build: Option<String>,
    /// How long to keep measuring [default: 300 for try; 120 for compare, after the builds]
    #[arg(long, value_name = "SECONDS", value_parser = duration)]
    time_limit: Option<Duration>,
    #[command(flatten)]
    advice: advise::Options,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    const YEAR: f64 = 365.0 * 86_400.0;
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok();
    let seconds = seconds.filter(|seconds| *seconds > 0.0 && *seconds <= YEAR);
    (seconds.map(Duration::from_secs_f64))
        .ok_or("expected a number of seconds above 0, such as 120")
}

impl Options {
    pub fn try_changes(self) -> Result<ExitCode> {
        self.carry_out(TRY_LIMIT, Advisor::try_changes)
    }

    pub fn compare(self, base: &str) -> Result<ExitCode> {
        self.carry_out(COMPARE_LIMIT, |advisor, plan| {
            advisor.compare_with(base, plan)
        })
    }

    fn carry_out(
        self,
        default_limit: Duration,
        measure: impl FnOnce(&mut Advisor, &Plan) -> perf_advisor::Result<Measured>,
    ) -> Result<ExitCode> {
        if self.advice.baseline.is_some() {
            return Err(miette!(
                help = "`run --baseline` compares with a saved report",
                "this command measures its own baseline, and takes no --baseline"
            ));
        }
        let mut inputs = Inputs::default();
        inputs.add_command(&self.command);
        let mut job = self.advice.prepare(inputs, &[])?;
        let recorder = std::env::current_exe()
            .map_err(|cause| miette!("cannot find this program's own file: {cause}"))?;
        let mut plan = Plan::new(
            self.command,
            recorder,
            self.time_limit.unwrap_or(default_limit),
        );
        (plan.build, plan.remarks, plan.tell) = (self.build, self.advice.project.remarks, tell);
        if std::fs::metadata("/dev/stdin").is_ok_and(|input| input.file_type().is_fifo()) {
            tell(
                "A pipe cannot be read again, so the program gets no input from it. `< FILE` works.",
            );
        }
        let measured = measure(&mut job.advisor, &plan)?;
        job.has_run = true;
        let status = job.publish(measured.advice, measured.profile)?;
        match measured.is_interrupted {
            true => Err(miette!(
                "interrupted: the advice has what was measured until then"
            )),
            false => Ok(status),
        }
    }
}

/// Also in a log, since these commands take minutes. On a terminal it takes the place of the status.
fn tell(news: &str) {
    let clear = if stderr().is_terminal() {
        "\r\x1b[K"
    } else {
        ""
    };
    let _ = writeln!(stderr(), "{clear}perf-advisor: {news}");
}
