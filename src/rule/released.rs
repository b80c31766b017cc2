//! Tells what a project's files could have known of the built-in rules from what came later.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::yaml::{Document, Ordered};

#[derive(Deserialize)]
struct Release {
    files: FxHashMap<PathBuf, u32>,
    families: Vec<String>,
    retired: Ordered<Ordered<String>>,
}

static DOCUMENT: LazyLock<Document> =
    LazyLock::new(|| Document::new("released.yaml", include_str!("released.yaml"), true));
static FIRST: LazyLock<Release> =
    LazyLock::new(|| DOCUMENT.parse().expect("released.yaml is valid"));

pub fn had_rule(id: &str) -> bool {
    let mut files = FIRST.files.keys();
    files.any(|path| path.file_stem().is_some_and(|stem| stem == id))
}

pub fn had_family(id: &str) -> bool {
    FIRST.families.iter().any(|known| known == id)
}

/// Whether `text` is what stood at `path` in the built-in rule folder.
pub fn had_file(path: &Path, text: &str) -> bool {
    FIRST.files.get(path).is_some_and(|&sum| {
        let mut crc = flate2::Crc::new();
        crc.update(text.as_bytes());
        crc.sum() == sum
    })
}

/// The `let` names that the rule has lost or changed, and the document that they stand in.
pub fn retired_names(id: &str) -> Option<(&'static Ordered<String>, &'static Document)> {
    Some((FIRST.retired.get(id)?, &DOCUMENT))
}
