//! Says which binaries gave no names.

use super::modules::Module;
use super::stacks::Spot;
use crate::profile::LostBinary;
use crate::samples::intern::{Map, Set};
use crate::samples::{Point, Samples};

/// A module with a smaller share is not worth a warning.
const NOTABLE_SHARE: f64 = 2.0;
const MAX_MODULE_WARNINGS: usize = 3;

/// Notes the binaries that matter and are not as they were recorded.
pub fn note_missing_names(
    samples: &mut Samples,
    spots: &Set<Spot>,
    points: &[Point],
    modules: &[Module],
) {
    let is_program = |module: &Module| samples.run.context.program.as_deref() == Some(&module.name);
    let mut shares: Map<_, f64> = Map::default();
    let mut unnamed_kernel = 0.0;
    for hit in &samples.hits {
        let spot = spots[hit.point as usize];
        if let Some(module) = spot.module() {
            *shares.entry(module as usize).or_default() += hit.share;
        } else if matches!(spot, Spot::Kernel(_)) && points[hit.point as usize].function.is_none() {
            unnamed_kernel += hit.share;
        }
    }
    shares.sort_by(|_, a, _, b| b.total_cmp(a));
    let lost = shares.iter().filter_map(|(&module, &share_percent)| {
        let module = &modules[module];
        Some(LostBinary {
            cause: module.loss()?,
            name: module.name.to_string(),
            is_program: is_program(module),
            share_percent,
        })
    });
    let lost = lost
        .filter(|lost| lost.is_program || lost.share_percent >= NOTABLE_SHARE)
        .collect();
    let hot = shares
        .iter()
        .filter(|(_, share)| **share >= NOTABLE_SHARE)
        .map(|(module, _)| &modules[*module]);
    let notable = modules
        .iter()
        .filter(|module| is_program(module))
        .chain(hot);
    let is_earlier_build = notable.clone().any(Module::is_earlier_build);
    let distinct: Set<_> = notable.filter_map(Module::warning).collect();
    let kernel = format!(
        "The kernel's symbols are not readable here, so its {unnamed_kernel:.0}% of the time is not broken down."
    );
    let kernel = (unnamed_kernel >= NOTABLE_SHARE).then_some(kernel);
    let warnings = distinct.into_iter().take(MAX_MODULE_WARNINGS).chain(kernel);
    samples.warnings.extend(warnings);
    samples.run.context.lost_binaries = lost;
    samples.run.context.is_earlier_build = is_earlier_build;
}
