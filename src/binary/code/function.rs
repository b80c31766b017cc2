//! A decoded function with its samples: its loops, and which of its blocks are cold.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::graph::{self, Block, BlockId};
use super::instruction::{
    Access, Class, Effect, Flow, Instruction, Register, Registers, Sum, Target, by_prefix,
    has_prefix,
};
use super::nest::{BodyId, FUNCTION, Nest};
use super::trace::Trace;
use crate::profile::Architecture;

/// libgcc's and compiler-rt's stand-ins for one atomic instruction.
const ATOMIC_HELPERS: &[(&str, Class)] = &[
    ("__aarch64_cas", Class::CompareAndSwap),
    ("__aarch64_swp __aarch64_ld", Class::Atomic),
];
/// What follows a call to these is unrelated code.
const NEVER_RETURNING: &str = "__assert_fail __stack_chk_fail __cxa_throw __cxa_rethrow _Unwind_Resume \
    std::__throw_ std::terminate _gfortran_runtime_error _gfortran_os_error _gfortran_stop_ \
    _gfortran_error_stop_ core::panicking::";

/// A block needs this many samples at an even spread before their absence means anything.
const MIN_EXPECTED_SAMPLES: f64 = 3.0;
/// The part of an even spread below which a block is cold.
const COLD_PART: f64 = 0.01;
/// A CPU finishes this many instructions at once, so a shorter block can run and get no sample.
const RETIRED_TOGETHER: usize = 8;
/// A retry loop only recomputes one value.
const MAX_RETRY_BLOCKS: usize = 16;
const MAX_RETRY_BYTES: u64 = 32;

pub struct Function {
    pub instructions: Vec<Instruction>,
    /// For each instruction, the name of what it calls.
    pub callees: Vec<Option<Arc<str>>>,
    /// For each instruction, the samples on it.
    pub samples: Vec<f64>,
    /// The mean of those, over the blocks that have any.
    pub usual_samples: f64,
    /// By the index of a direct call, the samples on its callee's first instruction, from any caller.
    pub samples_after_call: FxHashMap<usize, f64>,
    pub blocks: Vec<Block>,
    pub nest: Nest,
    /// For each block, whether it runs too seldom to speak for its loop.
    pub is_cold: Vec<bool>,
    /// For each instruction that can be reached, its block.
    pub block_of: Vec<Option<BlockId>>,
    /// The general registers that a call leaves as they were.
    pub callee_saved: Registers,
    has_frame_pointer: bool,
}

pub fn is_atomic_helper(name: &str) -> bool {
    by_prefix(ATOMIC_HELPERS, name).is_some()
}

impl Function {
    /// `samples` are addresses with the number of samples on each.
    pub fn new(
        architecture: Architecture,
        mut instructions: Vec<Instruction>,
        samples: impl IntoIterator<Item = (u64, f64)>,
        name_of: impl Fn(Target) -> Option<Arc<str>>,
    ) -> Self {
        let callees = instructions
            .iter_mut()
            .map(|instruction| resolve_call(instruction, &name_of))
            .collect();
        drop_direct_retries(&mut instructions);
        let blocks = graph::blocks(&instructions);
        let mut block_of = vec![None; instructions.len()];
        for (id, block) in blocks.iter().enumerate() {
            block_of[block.instructions.clone()].fill(Some(id));
        }
        let mut effects = instructions
            .iter()
            .flat_map(|instruction| &instruction.effects);
        let mut function = Self {
            has_frame_pointer: effects.any(|effect| {
                matches!(effect, Effect::Set { to: Register::FRAME, sum } if is_frame_setup(sum))
            }),
            callee_saved: match architecture {
                Architecture::X86_64 => [3, 12, 13, 14, 15, 29, 31].map(Register).into_iter().collect(),
                Architecture::AArch64 => (19..=29).chain([31]).map(Register).collect(),
            },
            samples: vec![0.0; instructions.len()],
            usual_samples: 0.0,
            samples_after_call: FxHashMap::default(),
            nest: Nest::find(&blocks, |_| true),
            is_cold: vec![false; blocks.len()],
            instructions,
            callees,
            block_of,
            blocks,
        };
        for (address, count) in samples {
            if let Some(index) = function.index_at(address) {
                function.samples[index] += count;
            }
        }
        let sampled = (0..function.blocks.len()).filter(|&block| function.samples_in(block) > 0.0);
        let size: usize = sampled.map(|block| function.indices(block).len()).sum();
        function.usual_samples = function.samples.iter().sum::<f64>() / size.max(1) as f64;
        function.dissolve_retry_loops();
        for body in 0..function.nest.bodies.len() {
            function.mark_cold_blocks(body);
        }
        function
    }

    /// `at_entry` gives the samples on the first instruction of the function at an address.
    pub fn add_callee_samples(&mut self, at_entry: impl Fn(u64) -> Option<f64>) {
        let calls = self.instructions.iter().enumerate();
        let sampled = calls.filter_map(|(index, instruction)| match instruction.flow {
            Flow::Call(Target::Address(address)) => Some((index, at_entry(address)?)),
            _ => None,
        });
        self.samples_after_call = sampled.collect();
    }

    /// The instruction that holds `address`.
    pub fn index_at(&self, address: u64) -> Option<usize> {
        self.instructions
            .partition_point(|instruction| instruction.address <= address)
            .checked_sub(1)
    }

    pub fn body_of(&self, index: usize) -> BodyId {
        self.block_of[index].map_or(FUNCTION, |block| self.nest.owner[block])
    }

    pub fn indices(&self, block: BlockId) -> std::ops::Range<usize> {
        self.blocks[block].instructions.clone()
    }

    pub fn samples_in(&self, block: BlockId) -> f64 {
        self.samples[self.indices(block)].iter().sum()
    }

    /// The instructions that speak for `body`: not in inner loops, not cold, not padding.
    pub fn warm_indices(&self, body: BodyId) -> impl Iterator<Item = usize> + Clone {
        let blocks = self
            .nest
            .own_blocks(body)
            .filter(|&block| !self.is_cold[block]);
        let indices = blocks.flat_map(|block| self.indices(block));
        indices.filter(|&index| self.instructions[index].class != Class::Padding)
    }

    /// The registers that the loop writes on its warm paths, inner loops included.
    pub fn written_in(&self, body: BodyId) -> Registers {
        let blocks = self.nest.bodies[body].blocks.iter();
        blocks
            .filter(|&&block| !self.is_cold[block])
            .flat_map(|&block| &self.instructions[self.indices(block)])
            .map(Instruction::writes)
            .fold(Registers::default(), Registers::union)
    }

    /// Whether it is to a variable in the stack frame. An indexed local array is not.
    pub fn is_in_frame(&self, access: &Access) -> bool {
        match access.address.terms {
            [Some((Register::STACK, 1)), None] => true,
            [Some((Register::FRAME, 1)), None] => self.has_frame_pointer,
            _ => false,
        }
    }

    fn dissolve_retry_loops(&mut self) {
        let mut is_retry = vec![false; self.blocks.len()];
        for (id, body) in self.nest.bodies.iter().enumerate().skip(1) {
            let mut indices = body.blocks.iter().flat_map(|&block| self.indices(block));
            is_retry[body.blocks[0]] = body.blocks.len() <= MAX_RETRY_BLOCKS
                && indices.any(|index| self.instructions[index].class == Class::CompareAndSwap)
                && Trace::of(self, id).is_some_and(|trace| trace.stands_still());
        }
        if is_retry.contains(&true) {
            self.nest = Nest::find(&self.blocks, |header| !is_retry[header]);
        }
    }

    fn mark_cold_blocks(&mut self, id: BodyId) {
        let own = self.nest.own_blocks(id);
        let samples: f64 = own.clone().map(|block| self.samples_in(block)).sum();
        let size: usize = own.map(|block| self.indices(block).len()).sum();
        let body = &self.nest.bodies[id];
        // A block that no earlier edge jumps over runs in every iteration.
        let mut furthest = 0;
        for &block in &body.blocks {
            let edges = &self.blocks[block];
            if self.nest.owner[block] == id && furthest > block {
                let expected = samples * self.indices(block).len() as f64 / size as f64;
                let follows_cold = edges.predecessors.iter().all(|&from| self.is_cold[from]);
                let code = &self.instructions[self.indices(block)];
                let would_show = code.len() > RETIRED_TOGETHER
                    || code.iter().any(|it| matches!(it.flow, Flow::Call(_)));
                let is_telling = would_show && expected >= MIN_EXPECTED_SAMPLES || follows_cold;
                self.is_cold[block] = is_telling && self.samples_in(block) <= expected * COLD_PART;
            }
            let is_last = body.is_repeated_from(edges) || edges.successors.is_empty();
            let inside = edges
                .successors
                .iter()
                .copied()
                .filter(|&next| body.contains(next));
            furthest = inside
                .chain(is_last.then_some(BlockId::MAX))
                .fold(furthest, BlockId::max);
        }
    }
}

/// Such a branch can go to the header of the loop around it, and then has no loop to dissolve.
fn drop_direct_retries(instructions: &mut [Instruction]) {
    for index in 1..instructions.len() {
        let before = &instructions[index - 1];
        if let Flow::Branch { to, on } = instructions[index].flow
            && before.class == Class::CompareAndSwap
            && before.writes().meets(on)
            && (instructions[0].address..=before.address).contains(&to)
            && before.address - to <= MAX_RETRY_BYTES
        {
            instructions[index].flow = Flow::Next;
        }
    }
}

/// Optimised code also points the frame register at local arrays, further up the stack.
fn is_frame_setup(sum: &Sum) -> bool {
    *sum == Sum::of(Register::STACK)
}

fn resolve_call(
    instruction: &mut Instruction,
    name_of: impl Fn(Target) -> Option<Arc<str>>,
) -> Option<Arc<str>> {
    let Flow::Call(target) = instruction.flow else {
        return None;
    };
    let name = name_of(target)?;
    if let Some(class) = by_prefix(ATOMIC_HELPERS, &name) {
        instruction.class = class;
    } else if matches!(&*name, "abort" | "exit") || has_prefix(&name, NEVER_RETURNING) {
        instruction.flow = Flow::Stop;
    }
    Some(name)
}
