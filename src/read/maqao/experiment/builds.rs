//! The compiler and flags of each source file.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::platform::path::is_header;
use crate::profile::Build;
use crate::read::folder::Folder;
use crate::read::maqao::damage::{Damage, whole_csv};
use crate::read::maqao::label::file_name;
use crate::read::maqao::listing::Listing;

/// `None` when the folder does not say.
pub fn add(listings: &mut [Listing], sources: &Folder, damage: &mut Damage) -> Option<()> {
    damage.read(sources, "compilation_options.csv", |text| {
        let rows = whole_csv(text)?;
        let [module, file, options] =
            ["module", "src_file", "opts"].map(|title| rows[0].position(title));
        let (module, file, options) = (module?, file?, options?);
        let mut by_file: FxHashMap<_, Option<Arc<Build>>> = FxHashMap::default();
        for row in &rows[1..] {
            let Some(build) = Build::from_producer(row.text(options)) else {
                continue;
            };
            let key = (row.text(module), file_name(row.text(file)));
            let known = by_file
                .entry(key)
                .or_insert_with(|| Some(Arc::new(build.clone())));
            // A header can be compiled in several ways.
            known.take_if(|known| **known != build);
        }
        for node in listings
            .iter_mut()
            .flat_map(|listing| &mut listing.run.nodes)
        {
            let mut files: Vec<_> = node.lines.iter().map(|region| region.file_name()).collect();
            // A function was compiled with its source file, whatever it inlined.
            files.sort_by_key(|file| is_header(file));
            let build = files
                .iter()
                .find_map(|&file| by_file.get(&(&*node.module, file)).cloned()?);
            node.build = node.build.take().or(build);
        }
        Some(())
    })
}
