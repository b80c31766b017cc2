//! Where the user's functions jump to when they end in a call.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::modules::Module;
use super::symbolize::point_at;
use crate::binary::{Binary, code};
use crate::platform::module::is_library;
use crate::platform::symbol::routine;
use crate::samples::{Address, ModuleId, Point};

/// How many functions in a row may have left.
pub const MAX_JUMPS: usize = 4;

/// Where a call or a jump leads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Destination<'a> {
    /// The start of a function of the user's, in any module.
    Users(Address),
    /// By its name for the linker.
    Library(&'a str),
    Computed,
}

#[derive(Clone, Copy)]
pub struct Jump<'a> {
    /// The start of its function.
    pub from: Address,
    pub at: Address,
    pub to: Destination<'a>,
}

pub struct Code<'a> {
    modules: &'a [Module<'a>],
    /// By `ModuleId`, for those that samples show.
    is_users: Vec<bool>,
    exports: OnceCell<FxHashMap<&'a str, Address>>,
}

impl<'a> Code<'a> {
    pub fn new(modules: &'a [Module<'a>], is_users: Vec<bool>) -> Self {
        Self {
            modules,
            is_users,
            exports: OnceCell::new(),
        }
    }

    pub fn is_users(&self, module: ModuleId) -> bool {
        self.is_users[module as usize]
    }

    pub fn binary(&self, module: ModuleId) -> Option<&'a Binary> {
        self.modules[module as usize].binary()
    }

    pub fn point_at(&self, address: Address) -> Point {
        point_at(self.modules, address)
    }

    pub fn name_at(&self, (module, address): Address) -> Option<Arc<str>> {
        Some(self.binary(module)?.function_at(address)?.name)
    }

    /// The user's binaries. A library that only passes calls on is in no sample.
    pub fn binaries(&self) -> impl Iterator<Item = (ModuleId, &'a Binary)> {
        self.modules.iter().zip(0..).filter_map(|(module, id)| {
            let may_be_users = is_library(&module.name) && !module.is_system_library();
            let binary = (self.is_users(id) || may_be_users).then(|| module.binary())??;
            (self.is_users(id) || binary.has_dwarf()).then_some((id, binary))
        })
    }

    /// The names that the linker has for their functions, one a line.
    pub fn symbols(&self) -> String {
        let symbols = self.binaries().flat_map(|(_, it)| it.linker_symbols());
        symbols.flat_map(|(name, _)| [name, "\n"]).collect()
    }

    /// `target` is that of a call in `module`.
    pub fn destination(&self, module: ModuleId, target: Option<u64>) -> Destination<'a> {
        let known = target
            .zip(self.binary(module))
            .and_then(|(target, binary)| {
                Some(match binary.import_at(target) {
                    Some(name) => self.import(name),
                    None => {
                        Destination::Users((module, binary.function_at(target)?.addresses.start))
                    }
                })
            });
        known.unwrap_or(Destination::Computed)
    }

    fn import(&self, name: &'a str) -> Destination<'a> {
        let exports = self.exports.get_or_init(|| {
            let is_shared = |id: ModuleId| is_library(&self.modules[id as usize].name);
            let libraries = self.binaries().filter(|&(id, _)| is_shared(id));
            let symbols = libraries.flat_map(|(id, binary)| {
                (binary.linker_symbols()).map(move |(name, it)| (name, (id, it.start)))
            });
            symbols.collect()
        });
        (exports.get(name)).map_or(Destination::Library(name), |&it| Destination::Users(it))
    }

    /// The jumps out of the function that starts at `from`.
    pub fn exits(&self, from @ (module, start): Address) -> Vec<Jump<'a>> {
        let function = self.binary(module).and_then(|it| it.function_at(start));
        function.map_or_else(Vec::new, |it| self.jumps_in(from, it.addresses.end))
    }

    fn jumps_in(&self, from @ (module, start): Address, end: u64) -> Vec<Jump<'a>> {
        let calls = self.binary(module).map(|it| code::calls(it, start..end));
        let jumps = calls.into_iter().flatten().filter(|call| call.is_jump);
        Vec::from_iter(jumps.map(|jump| Jump {
            from,
            at: (module, jump.address),
            to: self.destination(module, jump.target),
        }))
    }

    /// This decodes all of the user's code.
    pub fn all_jumps(&self) -> Jumps<'a> {
        let mut jumps = Jumps::default();
        for (module, binary) in self.binaries() {
            let functions = binary.linker_symbols();
            for (_, addresses) in functions.filter(|(name, _)| !name.ends_with("@plt")) {
                for jump in self.jumps_in((module, addresses.start), addresses.end) {
                    let known = jumps.by_destination.entry(jump.to).or_default();
                    if let (Destination::Library(name), []) = (jump.to, &known[..]) {
                        jumps.imports.push(name);
                    }
                    known.push(jump);
                }
            }
        }
        jumps
    }
}

#[derive(Default)]
pub struct Jumps<'a> {
    by_destination: FxHashMap<Destination<'a>, Vec<Jump<'a>>>,
    imports: Vec<&'a str>,
}

impl<'a> Jumps<'a> {
    /// The imports that a library's function can stand for.
    pub fn imports_of(&self, function: &str) -> Vec<Destination<'a>> {
        let imports = self.imports.iter().filter(|it| can_run(it, function));
        imports.map(|name| Destination::Library(name)).collect()
    }

    /// The jumps that lead to any of `ends`, be it by further jumps.
    pub fn leading_to(&self, mut ends: Vec<Destination<'a>>) -> Vec<Jump<'a>> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        for _ in 0..MAX_JUMPS {
            let known = found.len();
            let new = ends.into_iter().filter(|end| seen.insert(*end));
            found.extend(
                new.filter_map(|end| self.by_destination.get(&end))
                    .flatten(),
            );
            let start = |jump: &Jump| Destination::Users(jump.from);
            ends = found[known..].iter().map(start).collect();
        }
        found
    }
}

/// A call of `memmove` runs a variant such as `__memmove_avx_unaligned`.
pub fn can_run(import: &str, function: &str) -> bool {
    routine(function).starts_with(routine(import))
}
