//! MAQAO ONE View reports. Every form is cut into tables, whose rows become records, which are
//! gathered into one listing for each run. An experiment's other files then add to the listings.

mod damage;
mod delimited;
mod experiment;
mod facts;
mod finish;
mod fused;
mod header;
mod label;
mod listing;
mod nesting;
mod number;
mod page;
mod paste;
mod record;
mod series;
mod spaced;
mod table;
mod threads;

pub use experiment::{may_be_read, read as read_folder};

use crate::Result;
use crate::profile::Profile;

/// Reads a saved page, a pasted table or a CSV file. `None` when the text is none of them.
pub fn read_text(text: &str) -> Option<Result<Profile>> {
    if page::looks_like_a_page(text) {
        Some(page::read_alone(text))
    } else {
        paste::read(text)
    }
}
