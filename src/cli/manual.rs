//! The examples of `--help`, shell completions and the man page.

use std::io::{self, Write};

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::Arguments;

/// A purpose, and the command lines that serve it.
const EXAMPLES: [(&str, &[&str]); 8] = [
    (
        "Record a program, then advise on it",
        &["perf-advisor run -- ./app input.dat"],
    ),
    (
        "Measure the fixes that need no change to the source",
        &["perf-advisor try --build make -- ./app"],
    ),
    (
        "See whether your branch is faster or slower than main",
        &["perf-advisor compare --base main --build make -- ./app"],
    ),
    (
        "Record each rank of a job, then advise on all of them",
        &[
            "srun perf-advisor record -o job -- ./app",
            "perf-advisor advise job",
        ],
    ),
    (
        "Write a page with links to the source, from perf.data or a MAQAO experiment",
        &["perf-advisor advise perf.data -o advice.md"],
    ),
    (
        "See how a program scales",
        &["perf-advisor advise one-thread.data eight-threads.data"],
    ),
    (
        "Show what is new, worse or fixed since a saved run",
        &["perf-advisor advise perf.data --baseline main.json"],
    ),
    (
        "See why a rule did or did not fire",
        &["perf-advisor rules explain serial-section perf.data"],
    ),
];

const EXIT_STATUS: &str = "\
Exit status:
  0  done
  1  --fail-on was met, or a rule's test failed
  2  bad input or usage, the program failed, or --fail-on could not be checked";

/// The examples that use `subcommand`, or all of them if it is empty.
pub fn examples(subcommand: &str) -> String {
    let call = format!("perf-advisor {subcommand}");
    let examples: String = EXAMPLES
        .iter()
        .filter(|(_, lines)| lines.iter().any(|line| line.contains(&call)))
        .map(|(purpose, lines)| format!("\n  {purpose}:\n    {}", lines.join("\n    ")))
        .collect();
    format!("Examples:{examples}")
}

pub fn overview() -> String {
    format!("{}\n\n{EXIT_STATUS}", examples(""))
}

pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut Arguments::command(),
        env!("CARGO_PKG_NAME"),
        &mut script,
    );
    // For bash, clap_complete takes the hyphen in our name for a subcommand, in only half of the script.
    String::from_utf8_lossy(&script).replace("perf__subcmd__advisor", "perf__advisor")
}

/// One page, where clap_mangen would make one for each subcommand.
pub fn man_page() -> io::Result<Vec<u8>> {
    let (mut page, mut command) = (
        Vec::new(),
        Arguments::command().disable_help_subcommand(true),
    );
    command.build();
    let man = Man::new(command.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    command
        .get_subcommands()
        .try_for_each(|subcommand| describe(subcommand, &mut page))?;
    writeln!(
        page,
        ".SH EXAMPLES\n.nf\n{}\n.fi",
        overview()
            .trim_start_matches("Examples:\n")
            .replace('-', r"\-")
    )?;
    Ok(page)
}

fn describe(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let (man, mut sections) = (Man::new(command.clone()), Vec::new());
    man.render_synopsis_section(&mut sections)?;
    man.render_description_section(&mut sections)?;
    man.render_options_section(&mut sections)?;
    let name = command
        .get_bin_name()
        .unwrap_or_default()
        .trim_start_matches(env!("CARGO_PKG_NAME"));
    writeln!(page, ".SH \"{}\"", name.trim().to_uppercase())?;
    for line in String::from_utf8_lossy(&sections).lines() {
        writeln!(
            page,
            "{}",
            if line.starts_with(".SH") { ".PP" } else { line }
        )?;
    }
    command
        .get_subcommands()
        .try_for_each(|subcommand| describe(subcommand, page))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_has_help(command: &Command) {
        assert!(command.get_about().is_some(), "{command}");
        for argument in command.get_arguments() {
            let name = argument.get_id();
            assert!(argument.get_help().is_some(), "{name} of {command}");
        }
        command.get_subcommands().for_each(assert_has_help);
    }

    #[test]
    fn every_command_and_argument_has_help() {
        assert_has_help(&Arguments::command());
    }
}
