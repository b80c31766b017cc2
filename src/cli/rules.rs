//! The `rules` subcommands.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Subcommand;
use miette::{IntoDiagnostic, Result};
use perf_advisor::{Advisor, RuleListing, SchemaOf, read_reports};

use super::{Listing, output, project};

#[derive(Subcommand)]
pub enum Command {
    /// List the rules, where each comes from, and what the project changed
    List {
        /// A table, or JSON
        #[arg(long, value_enum, default_value_t)]
        format: Listing,
    },
    /// Describe a rule; with a report, show why it does or does not fire
    Explain {
        /// The rule's id, as `rules list` shows it
        id: String,
        /// A report to try the rule on. Several are runs of one program, and the last is judged
        #[arg(value_name = "REPORT")]
        reports: Vec<PathBuf>,
        /// An earlier report, or an earlier --format json output, for a rule that reads it
        #[arg(long, value_name = "REPORT", requires = "reports")]
        baseline: Option<PathBuf>,
    },
    /// Run the tests that are written in each rule, built in or the project's
    Test {
        /// A folder with more rules
        dir: Option<PathBuf>,
    },
    /// Write a working rule, with tests, into .perf-advisor/rules
    New {
        /// The new rule's id: lower-case words joined by -, such as halo-pack
        id: String,
    },
    /// Print a JSON Schema for editors
    Schema {
        /// The kind of file: a rule, config for perf-advisor.yaml, or a rule folder's families.yaml, shared.yaml or toolchains.yaml
        #[arg(value_enum, default_value = "rule")]
        of: SchemaOf,
    },
    /// Print every field and function that rules can use
    Fields,
    /// Describe every rule, in Markdown
    Reference,
}

impl Command {
    pub fn run(self, mut project: project::Options) -> Result<ExitCode> {
        if let Self::Test { dir: Some(folder) } = &self {
            project.rules.push(folder.clone());
        }
        let advisor = || -> Result<Advisor> { Ok(Advisor::new(project.config()?)?) };
        match self {
            Self::Test { .. } => return test(&advisor()?),
            Self::List {
                format: Listing::Text,
            } => output::print(table(&advisor()?.list_rules())),
            Self::List {
                format: Listing::Json,
            } => output::print(
                serde_json::to_string_pretty(&advisor()?.list_rules()).into_diagnostic()? + "\n",
            ),
            Self::Explain { id, reports, .. } if reports.is_empty() => {
                output::print(advisor()?.rule_page(&id)?)
            }
            Self::Explain {
                id,
                reports,
                baseline,
            } => {
                let profile = project.with_remarks(read_reports(&reports)?)?;
                let advisor = advisor()?;
                let baseline = baseline
                    .map(|path| advisor.read_baseline(&path))
                    .transpose()?;
                output::print(advisor.trace_rule_against(&id, &profile, baseline.as_ref())?)
            }
            Self::New { id } => {
                let advisor = advisor()?;
                output::create(
                    &advisor.config().rule_folder.join(format!("{id}.yaml")),
                    &advisor.starter_rule(&id)?,
                )
            }
            Self::Schema { of } => output::print(perf_advisor::schema(of)),
            Self::Fields => output::print(advisor()?.field_reference()),
            Self::Reference => output::print(advisor()?.rule_reference()?),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

fn test(advisor: &Advisor) -> Result<ExitCode> {
    let report = advisor.test_rules()?;
    let failed = report.failures.len();
    report
        .failures
        .into_iter()
        .for_each(|failure| super::report(&failure.into()));
    output::print(format!("{} passed, {failed} failed\n", report.passed))?;
    Ok(ExitCode::from(u8::from(failed > 0)))
}

fn table(rules: &[RuleListing]) -> String {
    let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
    let mut table = String::new();
    for rule in rules {
        let _ = writeln!(
            table,
            "{:<width$}  {:<3}  {} ({})",
            rule.id,
            if rule.enabled { "on" } else { "off" },
            rule.title,
            rule.source
        );
        for change in &rule.changes {
            let _ = writeln!(
                table,
                "{:<width$}         {} ({})",
                "", change.setting, change.source
            );
        }
    }
    table
}
