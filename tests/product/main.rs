//! Tests that need only Rust and the fixtures.

mod maqao;
mod source;
mod symbol;
