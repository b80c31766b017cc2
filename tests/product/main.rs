//! Tests that need only Rust and the fixtures.

mod advice;
mod command;
mod maqao;
mod perf;
mod project;
mod remarks;
mod rules;
mod source;
mod symbol;
mod transcript;
mod tutorial;
