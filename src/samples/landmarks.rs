//! Notes where the compiler saw the code that matters, so that an edited source file can be told.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use super::intern::Map;
use super::{ModuleId, Point, Samples};
use crate::binary::Binary;
use crate::profile::Landmarks;

/// A function with less of the time, its callees' included, is hardly ever linked.
const MIN_SHARE: f64 = 0.1;

/// By source path. `binary_of` gives the binaries that have lines, each with the time of its build if known.
pub fn collect<'a>(
    samples: &Samples,
    points: &[Point],
    binary_of: impl Fn(ModuleId) -> Option<(&'a Binary, Option<SystemTime>)>,
) -> BTreeMap<Arc<str>, Arc<Landmarks>> {
    let mut of_point = vec![0.0; points.len()];
    for stack in &samples.stacks {
        for &point in &stack.points {
            of_point[point as usize] += stack.share;
        }
    }
    let mut of_function: Map<_, f64> = Map::default();
    for (point, share) in points.iter().zip(of_point) {
        if let (Some((module, _)), Some(start), false) =
            (point.address, point.function_start, point.source.is_empty())
        {
            *of_function.entry((module, start)).or_default() += share;
        }
    }
    let mut files = BTreeMap::<_, Landmarks>::new();
    for ((module, start), _) in of_function
        .into_iter()
        .filter(|(_, share)| *share >= MIN_SHARE)
    {
        let Some((binary, built)) = binary_of(module) else {
            continue;
        };
        let function = binary.function_at(start);
        for (path, position) in function
            .into_iter()
            .flat_map(|it| binary.positions(it.addresses))
        {
            let file = files.entry(path).or_insert_with(|| Landmarks {
                positions: Vec::new(),
                built,
            });
            file.positions.push(position);
            file.built = file.built.min(built);
        }
    }
    let finished = files.into_iter().map(|(path, mut file)| {
        file.positions.sort_unstable();
        file.positions.dedup();
        (path, Arc::new(file))
    });
    finished.collect()
}
