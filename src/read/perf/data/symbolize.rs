//! Gives the sampled spots their names and lines, and the functions what their binaries know.

use std::cell::LazyCell;
use std::ops::Range;

use super::header::Header;
use super::kernel::KernelSymbols;
use super::modules::Module;
use super::processes::History;
use super::stacks::Spot;
use crate::binary::{Binary, code};
use crate::profile::{Metric, Node, NodeId, Run};
use crate::read::perf::assemble::Assembled;
use crate::read::perf::intern::Set;
use crate::read::perf::place::Place;
use crate::read::perf::progress::Progress;
use crate::read::perf::samples::Hit;

/// Source ranges and loops cost a look-up for each row of the line table, so colder functions go without.
const MIN_SHARE_FOR_DETAIL: f64 = 0.1;

pub fn places(
    spots: &Set<Spot>,
    modules: &[Module],
    header: &Header,
    history: &History,
    progress: &Progress,
) -> Vec<Place> {
    let kernel = LazyCell::new(|| KernelSymbols::find(header, history));
    let places = spots.iter().enumerate().map(|(done, spot)| {
        progress.step("Reading symbols and lines", done, spots.len());
        match *spot {
            Spot::Code { module, address } => place_in(&modules[module as usize], address),
            Spot::Somewhere(module) => Place::new(&modules[module as usize].name, None),
            Spot::Kernel(address) => Place::new(
                Node::KERNEL,
                kernel.as_ref().and_then(|kernel| kernel.name_at(address)),
            ),
            Spot::Nowhere => Place::default(),
        }
    });
    places.collect()
}

pub fn place_in(module: &Module, address: u64) -> Place {
    let function = module
        .binary()
        .and_then(|binary| binary.function_at(address));
    let with_lines = module.binary().filter(|_| !module.is_system_library());
    Place {
        module: module.name.clone(),
        function_start: function.as_ref().map(|function| function.addresses.start),
        function: function.map(|function| function.name),
        source: with_lines.map_or_else(Vec::new, |binary| binary.frames_at(address)),
    }
}

/// A sampled function outside the system's libraries, with its machine code and its samples.
pub struct SampledFunction<'a> {
    pub node: NodeId,
    pub binary: &'a Binary,
    pub addresses: Range<u64>,
    pub samples: Vec<code::Sample>,
}

/// Hottest first.
pub fn sampled_functions<'a>(
    assembled: &Assembled,
    spots: &Set<Spot>,
    modules: &'a [Module],
) -> Vec<SampledFunction<'a>> {
    let code_of = |hit: &Hit| match spots[hit.place as usize] {
        Spot::Code { module, address } => Some((&modules[module as usize], address)),
        _ => None,
    };
    let instruction = |hit: &Hit| {
        let (_, address) = code_of(hit)?;
        Some(code::Sample {
            address,
            thread: hit.thread,
            share: hit.share,
        })
    };
    let functions = assembled
        .hits
        .iter()
        .enumerate()
        .filter_map(|(node, hits)| {
            let (module, address) =
                code_of(&hits[0]).filter(|(module, _)| !module.is_system_library())?;
            let binary = module.binary()?;
            Some(SampledFunction {
                node,
                binary,
                addresses: binary.function_at(address)?.addresses,
                samples: hits.iter().filter_map(instruction).collect(),
            })
        });
    functions.collect()
}

impl SampledFunction<'_> {
    pub fn describe(&self, run: &mut Run) {
        let node = &mut run.nodes[self.node];
        node.build = self.binary.build_at(self.addresses.start);
        if node.metrics.get(Metric::Share) >= Some(MIN_SHARE_FOR_DETAIL) {
            node.regions = self.binary.regions(self.addresses.clone());
            code::add_loops(
                run,
                self.node,
                self.binary,
                self.addresses.clone(),
                &self.samples,
            );
        }
    }
}
