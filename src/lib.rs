//! Finds out why a C, C++ or Fortran program is slow, and links the cause to its source lines.
//!
//! ```
//! use perf_advisor::{Advisor, Config, Format, LinkStyle, Linker, read_reports};
//!
//! // `Config::discover()` would read the project's settings and rules.
//! let advisor = Advisor::new(Config::default())?;
//! let profile = read_reports(&["fixtures/pasted/particles.txt"])?;
//! let mut advice = advisor.advise(&profile)?;
//! assert_eq!(advice.findings[0].rule, "atomic-contention");
//!
//! advice.link(&Linker::new(LinkStyle::Relative { from_dir: ".".into() }));
//! let page = advisor.render(&advice, Format::Markdown)?;
//! assert!(page.contains("computeForces"));
//! # Ok::<(), perf_advisor::Error>(())
//! ```

mod accept;
pub mod advice;
mod advisor;
mod authoring;
mod baseline;
mod binary;
mod config;
mod doubt;
mod engine;
mod error;
mod evaluate;
mod expr;
#[cfg(fuzzing)]
mod fuzz;
mod level;
mod platform;
pub mod profile;
mod progress;
mod quantile;
mod read;
mod record;
mod render;
mod required;
mod rotation;
mod rule;
mod samples;
mod source;
mod trial;
mod unmatched;
mod verdict;
mod wording;
mod yaml;

pub use advisor::{Advisor, read_recording, read_reports, record_program};
pub use authoring::{Change, RuleListing, STARTER_CONFIG, SchemaOf, TestReport, schema};
pub use baseline::{Diff, Noise, Shift, Study, Timing};
pub use config::{Config, Links, Settings};
pub use error::{Error, Result};
pub use progress::on_progress;
#[doc(hidden)]
pub use read::perf::is_perf_text;
pub use read::read as read_report;
pub use read::remarks::attach as attach_remarks;
pub use record::{Recording, record, record_rank};
pub use render::{Format, Inspection};
pub use rotation::Rotation;
pub use source::{LinkStyle, Linker, in_ci};
pub use trial::{Measured, Plan};

/// For our own tests and benchmarks, which are crates of their own. It changes freely.
#[doc(hidden)]
pub mod internals {
    pub use crate::binary::{Binary, Unwinder, demangle};
    pub use crate::expr::Pattern;
    pub use crate::platform::path::public_path;
    pub use crate::quantile::{median, quantile};
    pub use crate::record::description::Description;
    pub use crate::record::{Event, Journal, Sampling};
    pub use crate::samples::loops::{InstructionHit, SampledFunction, add_loops};
    pub use crate::source::{Clues, Lookup, Sources, Span};
}

/// Property tests that are the same on every run, and write no files.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 1000,
        ..Default::default()
    }
}
