//! The settings that a folder of rules brings along.

use serde::de::IgnoredAny;

use super::Config;
use crate::error::{Error, Result};
use crate::wording::{code, list};
use crate::yaml::{self, Document, Ordered};

/// The others are about one project's folders, output or machines.
const KEYS: [&str; 7] = [
    "rules",
    "families",
    "accept",
    "exclude",
    "own_modules",
    "own_paths",
    "foreign_paths",
];

impl Config {
    /// Call it once all rule folders are known.
    pub(crate) fn load_packs(&mut self) -> Result<()> {
        self.packs.clear();
        let mut seen = Vec::from_iter(self.file.iter().flat_map(|file| file.canonicalize()));
        for folder in &self.settings.rule_folders {
            let file = folder.join(Self::FILE_NAME);
            let Some(real) = file.canonicalize().ok().filter(|real| !seen.contains(real)) else {
                continue;
            };
            seen.push(real);
            let text = yaml::read_text(&file)?;
            let document = Document::new(file.display().to_string(), text, false);
            // It may have been the name of a rule's file first.
            if document.has_key("id") {
                continue;
            }
            let Some(keys) = document.parse::<Option<Ordered<IgnoredAny>>>()? else {
                continue;
            };
            if let Some(key) = keys.keys().find(|key| !KEYS.contains(&key.as_str())) {
                let help = format!("its settings can have {}", list(&KEYS.map(code)));
                let error = Error::new(format!("a rule pack cannot set `{key}`")).advise(help);
                return Err(document.at_key(key, error));
            }
            self.packs.push((document.parse()?, document));
        }
        Ok(())
    }
}
