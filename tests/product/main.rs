//! Tests that need only Rust and the fixtures.

mod advice;
mod baseline;
mod command;
mod formats;
mod hostile;
mod made_up;
mod maqao;
mod perf;
mod project;
mod remarks;
mod rules;
mod snapshots;
mod source;
mod stored;
mod symbol;
mod transcript;
mod tutorial;
