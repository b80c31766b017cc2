//! Tests that need only Rust and the fixtures.

mod advice;
mod baseline;
mod causes;
mod command;
mod experiments;
mod files;
mod formats;
mod gprof;
mod hostile;
mod made_up;
mod maqao;
mod page;
mod perf;
mod platform;
mod project;
mod remarks;
mod rule_keys;
mod rules;
mod settings;
mod snapshots;
mod source;
mod stale;
mod stored;
mod templates;
mod transcript;
mod tutorial;
mod unsupported;
mod verdict;

use proptest::test_runner::{Config as ProptestConfig, RngSeed};

/// The same cases on every run.
fn fixed_cases(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}
