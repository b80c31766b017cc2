//! The loop nests of the analysed functions, with the full paths of their source regions.

use serde_json::Value;

use super::data;
use crate::profile::{Lines, Metric, Node, NodeId};
use crate::read::folder::Folder;
use crate::read::maqao::damage::Damage;
use crate::read::maqao::label;
use crate::read::maqao::listing::Listing;

struct NestedLoop {
    id: u32,
    /// An index into the function's loops, which is smaller than this loop's own.
    outer: Option<usize>,
    is_innermost: bool,
    regions: Vec<Lines>,
}

pub fn add(listings: &mut [Listing], folder: &Folder, damage: &mut Damage) {
    for file in folder.files() {
        let Some(module) = module_of(file) else {
            continue;
        };
        let Some(function) = data::read(folder, file, damage) else {
            continue;
        };
        let mut loops = Vec::new();
        flatten(&function["__fct"]["loops"], None, &mut loops);
        for listing in listings.iter_mut() {
            add_function(listing, module, &loops);
        }
    }
}

/// `fct_<module>_<id>.json`, or `<module>_fct_<id>.lua` in the oldest versions.
fn module_of(file: &str) -> Option<&str> {
    let (start, _) = file.rsplit_once('_')?;
    start.strip_prefix("fct_").or(start.strip_suffix("_fct"))
}

/// The loops directly inside `node` are its keys `_<id>`.
fn flatten(node: &Value, outer: Option<usize>, loops: &mut Vec<NestedLoop>) {
    for (key, inner) in node.as_object().into_iter().flatten() {
        let Some(id) = key.strip_prefix('_').and_then(|id| id.parse().ok()) else {
            continue;
        };
        let index = loops.len();
        loops.push(NestedLoop {
            id,
            outer,
            is_innermost: true,
            regions: regions(inner),
        });
        flatten(inner, Some(index), loops);
        loops[index].is_innermost = loops.len() == index + 1;
    }
}

fn regions(node: &Value) -> Vec<Lines> {
    let mut regions = Vec::new();
    for file in node["src_regions"].as_array().into_iter().flatten() {
        regions.extend(
            file["regions"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|lines| {
                    let line = |index: usize| lines[index].as_u64()?.try_into().ok();
                    label::lines_of(file["path"].as_str()?, line(0)?, line(1)?)
                }),
        );
    }
    regions
}

/// The function is the one that LProf gives for any of its loops. Those it omits had no samples.
fn add_function(listing: &mut Listing, module: &str, loops: &[NestedLoop]) {
    let find = |listing: &Listing, id| listing.loops.get(&(module.into(), id)).copied();
    let Some(sampled) = loops.iter().find_map(|nested| find(listing, nested.id)) else {
        return;
    };
    let outwards = std::iter::successors(Some(sampled), |&id| listing.run.nodes[id].parent);
    let function = outwards.last().unwrap_or(sampled);
    let mut ids: Vec<NodeId> = Vec::with_capacity(loops.len());
    for nested in loops {
        let id = find(listing, nested.id).unwrap_or_else(|| {
            let mut node = Node {
                loop_id: Some(nested.id),
                ..Node::default()
            };
            node.metrics.set(Metric::SelfShare, 0.0);
            listing.add_loop(node, function)
        });
        listing.nest(id, nested.outer.map_or(function, |outer| ids[outer]));
        let node = &mut listing.run.nodes[id];
        node.innermost = Some(nested.is_innermost);
        if !nested.regions.is_empty() {
            node.lines.clone_from(&nested.regions);
            node.has_unlisted_lines = false;
        }
        ids.push(id);
    }
}
