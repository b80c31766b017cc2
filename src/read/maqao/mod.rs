//! MAQAO ONE View reports. Every form is cut into tables, whose rows become records, which are
//! gathered into one listing for each run.

mod delimited;
mod facts;
mod finish;
mod fused;
mod header;
mod label;
mod listing;
mod nesting;
mod number;
mod paste;
mod record;
mod table;

use crate::Result;
use crate::profile::Profile;

/// Reads a pasted table or a CSV file. `None` when the text is neither.
pub fn read_text(text: &str) -> Option<Result<Profile>> {
    paste::read(text)
}
