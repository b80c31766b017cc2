//! Gives the sampled spots their names and lines.

use super::modules::Module;
use super::stacks::{Spot, Spots};
use crate::profile::Node;
use crate::progress::Progress;
use crate::samples::{Address, Point};

pub fn points(spots: &Spots, modules: &[Module], progress: &Progress) -> Vec<Point> {
    let points = spots.all.iter().enumerate().map(|(done, spot)| {
        progress.step("Reading symbols and lines", done, spots.all.len());
        match *spot {
            Spot::Code { module, address } => point_at(modules, (module, address)),
            Spot::Somewhere(module) => Point::new(&modules[module as usize].name, None),
            Spot::Kernel(function) => Point::new(
                Node::KERNEL,
                function.map(|index| &*spots.kernel_functions[index as usize]),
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
