//! Tests that need only Rust and the fixtures.
