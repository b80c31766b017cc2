//! Turns a sample's addresses into positions in binaries, unwinding its stack where it has one.

use std::cell::{Cell, LazyCell};

use rustc_hash::{FxHashMap, FxHashSet};

use super::attribute::Sample;
use super::header::Header;
use super::kernel::KernelSymbols;
use super::modules::Module;
use super::processes::{History, Processes, View};
use crate::binary::Unwinder;
use crate::profile::Architecture;
use crate::read::bytes::Bytes;
use crate::samples::intern::{Set, intern};
use crate::samples::{MAX_DEPTH, ModuleId, PointId};

/// Markers in a call chain that say whose addresses follow.
const CONTEXT_KERNEL: u64 = -128_i64 as u64;
const CONTEXT_USER: u64 = -512_i64 as u64;
const FIRST_CONTEXT: u64 = -4095_i64 as u64;

/// A position in code, whatever process ran it. A caller's is the last byte of its call instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Spot {
    Code {
        module: ModuleId,
        address: u64,
    },
    /// In a module whose binary is missing.
    Somewhere(ModuleId),
    /// An index into `Spots::kernel_functions`, since each boot loads the kernel somewhere else.
    Kernel(Option<u32>),
    Nowhere,
}

impl Spot {
    pub fn module(self) -> Option<ModuleId> {
        match self {
            Self::Code { module, .. } | Self::Somewhere(module) => Some(module),
            Self::Kernel(_) | Self::Nowhere => None,
        }
    }
}

/// The spots of all recordings of a run.
#[derive(Default)]
pub struct Spots {
    /// A spot's index is its `PointId`.
    pub all: Set<Spot>,
    pub kernel_functions: Set<Box<str>>,
    /// Whether samples came with a copy of the stack.
    pub are_unwound: bool,
    /// Those whose caller lay beyond that copy.
    pub overruns: FxHashSet<PointId>,
}

type Lazy<'a, T> = LazyCell<T, Box<dyn FnOnce() -> T + 'a>>;

pub struct Stacks<'a> {
    spots: &'a mut Spots,
    processes: &'a Processes,
    modules: &'a [Module<'a>],
    known: FxHashMap<(View, u64), PointId>,
    kernel: Lazy<'a, Option<KernelSymbols>>,
    known_in_kernel: FxHashMap<u64, PointId>,
    /// With perf's numbers for the instruction, stack and frame pointers and the link register.
    unwinder: Option<(Unwinder, [u32; 4])>,
}

impl<'a> Stacks<'a> {
    pub fn new(
        spots: &'a mut Spots,
        processes: &'a Processes,
        modules: &'a [Module<'a>],
        header: &'a Header,
        history: &'a History,
    ) -> Self {
        let unwinder = header.architecture.map(|architecture| {
            let registers = match architecture {
                // There is no link register, so any will do.
                Architecture::X86_64 => [8, 7, 6, 8],
                Architecture::AArch64 => [32, 31, 29, 30],
            };
            (Unwinder::new(architecture), registers)
        });
        Self {
            spots,
            kernel: LazyCell::new(Box::new(|| KernelSymbols::find(header, history))),
            known_in_kernel: FxHashMap::default(),
            processes,
            modules,
            known: FxHashMap::default(),
            unwinder,
        }
    }

    /// Fills `stack` with the sampled point, then its callers outwards.
    pub fn resolve(
        &mut self,
        sample: &Sample,
        is_in_kernel: bool,
        view: Option<View>,
        stack: &mut Vec<PointId>,
    ) {
        stack.clear();
        stack.push(self.point(is_in_kernel, view, sample.ip));
        let (mut is_kernel, mut is_first) = (is_in_kernel, true);
        for address in sample.chain.iter() {
            match address {
                CONTEXT_USER if !sample.stack.is_empty() => break,
                CONTEXT_KERNEL | CONTEXT_USER => {
                    (is_kernel, is_first) = (address == CONTEXT_KERNEL, true)
                }
                FIRST_CONTEXT.. => break,
                // Each part of a chain starts where it was interrupted, and goes on with return addresses.
                _ if std::mem::take(&mut is_first) => {
                    if is_kernel != is_in_kernel {
                        stack.push(self.point(is_kernel, view, address));
                    }
                }
                _ => stack.push(self.point(is_kernel, view, address.wrapping_sub(1))),
            }
        }
        if !sample.stack.is_empty()
            && let Some((mut unwinder, registers)) = self.unwinder.take()
        {
            self.unwind(&mut unwinder, registers, sample, is_in_kernel, view, stack);
            self.unwinder = Some((unwinder, registers));
            self.spots.are_unwound = true;
        }
    }

    fn unwind(
        &mut self,
        unwinder: &mut Unwinder,
        registers: [u32; 4],
        sample: &Sample,
        is_in_kernel: bool,
        view: Option<View>,
        stack: &mut Vec<PointId>,
    ) -> Option<()> {
        let [ip, sp, fp, link] = registers.map(|number| sample.registers.get(number));
        let (ip, sp) = (ip?, sp?);
        unwinder.start(ip, sp, fp?, link?);
        let is_overrun = Cell::new(false);
        let read_stack = |address: u64| {
            let rest = sample.stack.get(address.checked_sub(sp)? as usize..);
            let word = rest.and_then(|rest| Bytes(rest).u64());
            is_overrun.set(is_overrun.get() || word.is_none());
            word
        };
        let mut point = self.point(false, view, ip);
        if is_in_kernel {
            stack.push(point);
        }
        while stack.len() < MAX_DEPTH {
            let Spot::Code { module, address } = self.spot(point) else {
                break;
            };
            let binary = self.modules[module as usize].binary()?;
            let Some(return_address) = unwinder.step(binary, address, read_stack) else {
                self.spots
                    .overruns
                    .extend(is_overrun.get().then_some(point));
                break;
            };
            point = self.point(false, view, return_address.checked_sub(1)?);
            stack.push(point);
        }
        Some(())
    }

    pub fn spot(&self, point: PointId) -> Spot {
        self.spots.all[point as usize]
    }

    pub fn point(&mut self, is_kernel: bool, view: Option<View>, address: u64) -> PointId {
        if is_kernel {
            return self.kernel_point(address);
        }
        let point = view.and_then(|view| self.user_point(view, address));
        point.unwrap_or_else(|| intern(&mut self.spots.all, Spot::Nowhere))
    }

    fn kernel_point(&mut self, address: u64) -> PointId {
        *self.known_in_kernel.entry(address).or_insert_with(|| {
            let name = self
                .kernel
                .as_ref()
                .and_then(|kernel| kernel.name_at(address));
            let function = name.map(|name| intern(&mut self.spots.kernel_functions, name.into()));
            intern(&mut self.spots.all, Spot::Kernel(function))
        })
    }

    /// Unmapped addresses are not remembered: a derailed stack brings new ones with every sample.
    fn user_point(&mut self, view: View, address: u64) -> Option<PointId> {
        if let Some(point) = self.known.get(&(view, address)) {
            return Some(*point);
        }
        let (module, offset) = self.processes.locate(view, address)?;
        let binary = self.modules[module as usize].binary();
        let spot = match binary.and_then(|binary| binary.address_of_offset(offset)) {
            Some(address) => Spot::Code { module, address },
            None => Spot::Somewhere(module),
        };
        let point = intern(&mut self.spots.all, spot);
        self.known.insert((view, address), point);
        Some(point)
    }
}
