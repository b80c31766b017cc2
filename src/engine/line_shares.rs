//! The time on each line of the source.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::table::Table;
use super::value::Row;
use crate::advice::{LineShares, Location};
use crate::profile::{Lines, SiteKind};

/// By a file's path in the report.
pub type SharesByFile = FxHashMap<Arc<str>, Arc<LineShares>>;

impl Table<'_> {
    /// Gives each location the shares of its file's lines, and the first one its listing.
    pub fn quote(&self, locations: &mut [Location]) {
        for location in locations.iter_mut() {
            // After an edit, the report's numbers stand for other lines.
            let is_as_built = location
                .span
                .as_ref()
                .is_some_and(|it| !it.file.is_edited());
            if let Some(path) = location.reported_path.as_ref().filter(|_| is_as_built) {
                let files = self.line_shares.get_or_init(|| self.shares_by_file());
                location.line_shares = files.get(path).cloned().unwrap_or_default();
            }
        }
        Location::quote_first(locations);
    }

    fn shares_by_file(&self) -> SharesByFile {
        let mut files = SharesByFile::default();
        let mut add = |line: &Lines, share: f64| {
            let file = Arc::make_mut(files.entry(line.path.clone()).or_default());
            *file.entry(line.start_line).or_default() += share;
        };
        let sites = self.run.nodes.iter().flat_map(|node| &node.sites);
        for site in sites.filter(|site| site.kind == SiteKind::Sampled) {
            for (depth, line) in site.lines.iter().enumerate() {
                if !site.lines[..depth].contains(line) {
                    add(line, site.share);
                }
            }
        }
        let foreign = self.functions.iter().filter(|row| !self.is_own(row));
        for caller in &*self.callers(&Vec::from_iter(foreign.cloned())) {
            if let Row::Call(call) = caller
                && let Some(line) = call.node.lines.first().filter(|_| !call.is_inferred)
            {
                add(line, self.share(caller));
            }
        }
        files
    }
}
