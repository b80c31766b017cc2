//! What is known of compilers, runtimes and systems: their symbols, modules and paths.
//!
//! Readers and rules both ask here, so that they agree. It imports nothing else of ours.

mod accounts;
pub mod arm;
pub mod command;
pub mod git;
mod language;
pub mod machine;
pub mod module;
pub mod openmp;
pub mod path;
pub mod suffix;
pub mod symbol;
pub mod user;

pub use language::Language;

fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}
