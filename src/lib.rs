//! Turns MAQAO ONE View and Linux perf profiles into advice linked to source lines.

mod error;
pub mod profile;

pub use error::{Error, Result};
