//! Gives the sampled spots their names and lines.

use std::cell::LazyCell;

use super::header::Header;
use super::kernel::KernelSymbols;
use super::modules::Module;
use super::processes::History;
use super::stacks::Spot;
use crate::profile::Node;
use crate::progress::Progress;
use crate::samples::intern::Set;
use crate::samples::{Address, Point};

pub fn points(
    spots: &Set<Spot>,
    modules: &[Module],
    header: &Header,
    history: &History,
    progress: &Progress,
) -> Vec<Point> {
    let kernel = LazyCell::new(|| KernelSymbols::find(header, history));
    let points = spots.iter().enumerate().map(|(done, spot)| {
        progress.step("Reading symbols and lines", done, spots.len());
        match *spot {
            Spot::Code { module, address } => point_at(modules, (module, address)),
            Spot::Somewhere(module) => Point::new(&modules[module as usize].name, None),
            Spot::Kernel(address) => Point::new(
                Node::KERNEL,
                kernel.as_ref().and_then(|kernel| kernel.name_at(address)),
            ),
            Spot::Nowhere => Point::default(),
        }
    });
    points.collect()
}

pub fn point_at(modules: &[Module], (id, address): Address) -> Point {
    let module = &modules[id as usize];
    let function = module
        .binary()
        .and_then(|binary| binary.function_at(address));
    let with_lines = module.binary().filter(|_| !module.is_system_library());
    Point {
        module: module.name.clone(),
        address: Some((id, address)),
        function_start: function.as_ref().map(|function| function.addresses.start),
        function: function.map(|function| function.name),
        source: with_lines.map_or_else(Vec::new, |binary| binary.frames_at(address)),
    }
}
