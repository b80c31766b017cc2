//! Turns MAQAO ONE View and Linux perf profiles into advice linked to source lines.

pub mod binary;
mod error;
pub mod profile;
pub mod read;
pub mod record;
pub mod source;
pub mod symbol;

pub use error::{Error, Result};
