//! One file of a rule folder, parsed as what its name says it is.

use std::path::{Path, PathBuf};

use super::spec::{RuleSpec, SharedSpec};
use super::{FamilySpec, Origin, built_in, released};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::yaml::{self, Document, Ordered};

pub struct RuleFile {
    pub content: Content,
    pub origin: Origin,
}

pub enum Content {
    Families(Ordered<FamilySpec>),
    Toolchains,
    Shared(Box<SharedSpec>),
    Rule(Box<RuleSpec>),
}

/// The YAML files in and under a folder, in the order of their paths.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut walk = ignore::WalkBuilder::new(folder);
    let walk = walk.standard_filters(false).hidden(true);
    let mut paths = Vec::new();
    for entry in walk.sort_by_file_path(Path::cmp).build() {
        let path = entry
            .map_err(|cause| Error::io("read the rule folder", folder, cause))?
            .into_path();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if (extension == "yaml" || extension == "yml") && path.is_file() {
            paths.push(path);
        }
    }
    Ok(paths)
}

impl RuleFile {
    /// `None` for a copy of a built-in file, so that our own `rules` folder can be given too.
    pub fn read(path: &Path, folder: &Path) -> Result<Option<Self>> {
        let text = yaml::read_text(path)?;
        let name = path.strip_prefix(folder).unwrap_or(path);
        let is_copy = |file: &built_in::File| file.text == text && name == Path::new(file.path);
        if built_in::FILES.iter().any(is_copy) || released::had_file(name, &text) {
            return Ok(None);
        }
        let document = Document::new(path.display().to_string(), text, false);
        // The folder's settings, which `Config` reads.
        if name == Path::new(Config::FILE_NAME) && !document.has_key("id") {
            return Ok(None);
        }
        Self::parse(path, document, path.parent().map(Path::to_owned)).map(Some)
    }

    /// A built-in file has no `folder`.
    pub fn parse(path: &Path, document: Document, folder: Option<PathBuf>) -> Result<Self> {
        let content = match path.file_stem().and_then(|stem| stem.to_str()) {
            Some("families") => Content::Families(document.parse()?),
            // A project may have had a rule in a file of this name first.
            Some("toolchains") if !document.has_key("id") => Content::Toolchains,
            Some("shared") => Content::Shared(document.parse()?),
            _ => Content::Rule(document.parse()?),
        };
        let origin = Origin {
            document,
            folder,
            changes: Vec::new(),
        };
        Ok(Self { content, origin })
    }
}
