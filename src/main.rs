mod cli;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    cli::Arguments::parse().run().unwrap_or_else(|error| {
        cli::report(&error);
        ExitCode::from(2)
    })
}
