//! The examples of `--help`, shell completions and the man page.

use std::io::{self, Write};

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::Arguments;

pub const EXAMPLES: &str = "\
Examples:
  perf-advisor run -- ./app input.dat                  record, then advise
  perf-advisor try --build make -- ./app               measure the cheap fixes
  perf-advisor compare --base main --build make -- ./app    is my branch slower?
  srun perf-advisor record -o job -- ./app             record each rank, for `advise job`
  perf-advisor advise maqao_2026-01-05_10-11-12/       advise on a MAQAO experiment
  perf-advisor advise perf.data -o advice.md           write a page with links to the source
  perf-advisor advise one-thread.data perf.data        compare runs of one program
  perf-advisor advise perf.data --baseline main.json   show what is new, worse or fixed
  perf-advisor rules explain serial-section perf.data  see why a rule did or did not fire

Exit status: 0 done, 1 --fail-on was met or a rule test failed, 2 bad input or usage.";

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
        EXAMPLES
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
