//! The options that choose the project's settings and rules. Flags win over the file.

use std::path::PathBuf;

use clap::Args;
use miette::{Result, miette};
use perf_advisor::profile::Profile;
use perf_advisor::{Config, attach_remarks};

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// Where the sources are; repeatable [default: the git work tree, else the current directory]
    #[arg(long, global = true, value_name = "DIR")]
    source_root: Vec<PathBuf>,
    /// A folder with more rules; repeatable
    #[arg(long, global = true, value_name = "DIR")]
    pub rules: Vec<PathBuf>,
    /// The settings [default: the nearest perf-advisor.yaml from here upwards]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A file or folder with the compiler's remarks on vectorization; repeatable
    #[arg(long, global = true, value_name = "PATH")]
    pub remarks: Vec<PathBuf>,
}

impl Options {
    pub fn config(&self) -> Result<Config> {
        let mut config = self
            .config
            .as_deref()
            .map_or_else(Config::discover, Config::load)?;
        config.settings.rule_folders.extend_from_slice(&self.rules);
        if !self.source_root.is_empty() {
            config.settings.source_roots.clone_from(&self.source_root);
        }
        // They are read only after the profile, which can take hours to record.
        for path in &self.remarks {
            path.metadata()
                .map_err(|cause| miette!("cannot read {}: {cause}", path.display()))?;
        }
        Ok(config)
    }

    pub fn with_remarks(&self, mut profile: Profile) -> Result<Profile> {
        for path in &self.remarks {
            attach_remarks(&mut profile, path)?;
        }
        Ok(profile)
    }
}
