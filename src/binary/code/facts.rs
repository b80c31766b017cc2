//! The metrics of a loop's own body, or of a function's code outside its loops.

use rustc_hash::FxHashSet;

use super::carried::carried;
use super::function::Function;
use super::instruction::{Class, Effect, Flow, Instruction, Width};
use super::nest::{BodyId, FUNCTION};
use super::streams::{Stride, streams};
use super::trace::Trace;
use crate::profile::{Metric, Metrics};

/// `traces` holds the trace of each loop that has one. `cpu_bits` is the CPU's vector width.
pub fn metrics(
    function: &Function,
    id: BodyId,
    traces: &[Option<Trace>],
    cpu_bits: Option<f64>,
) -> Metrics<Metric> {
    let mut metrics = Metrics::default();
    let code: Vec<_> = function
        .warm_indices(id)
        .map(|index| &function.instructions[index])
        .collect();
    let count = |is_counted: &dyn Fn(&Instruction) -> bool| {
        code.iter().filter(|it| is_counted(it)).count() as f64
    };
    let of_class = |class| count(&|instruction| instruction.class == class);

    metrics.set(Metric::Instructions, code.len() as f64);
    metrics.set(
        Metric::Calls,
        count(&|it| matches!(it.flow, Flow::Call(_)) && it.class == Class::Other),
    );
    metrics.set(
        Metric::Atomics,
        of_class(Class::Atomic) + of_class(Class::CompareAndSwap),
    );
    metrics.set(Metric::CompareAndSwaps, of_class(Class::CompareAndSwap));
    metrics.set(Metric::SpinHints, of_class(Class::SpinHint));
    if id != FUNCTION {
        add_paths_and_exits(function, id, &mut metrics);
    }
    if of_class(Class::Undecoded) > 0.0 {
        return metrics;
    }

    metrics.set(
        Metric::FpOperations,
        code.iter()
            .map(|it| f64::from(it.fp_operations))
            .sum::<f64>()
            + 0.0,
    );
    metrics.set(Metric::Fmas, of_class(Class::Fma));
    metrics.set(Metric::FpDivisions, of_class(Class::FpDivision));
    metrics.set(Metric::SquareRoots, of_class(Class::SquareRoot));
    metrics.set(Metric::IntegerDivisions, of_class(Class::IntegerDivision));
    metrics.set(Metric::SseInstructions, count(&|it| it.is_pre_avx));
    metrics.set(Metric::Gathers, of_class(Class::Gather));
    let is_store =
        |effect: &Effect| matches!(effect, Effect::Store { at, .. } if !function.is_in_frame(at));
    metrics.set(Metric::Stores, count(&|it| it.effects.iter().any(is_store)));
    let in_frame = count(&|it| it.accesses().any(|at| function.is_in_frame(at)));
    metrics.set(
        Metric::StackAccessRatio,
        100.0 * in_frame / code.len() as f64,
    );
    add_vector_use(
        &vectorizable(function, id, traces[id].as_ref()),
        cpu_bits,
        &mut metrics,
    );
    if let Some(trace) = &traces[id] {
        let outer = function
            .nest
            .outwards(id)
            .skip(1)
            .filter_map(|outer| traces[outer].as_ref());
        add_strides(trace, outer, &mut metrics);
        if !code.iter().any(|it| it.hides_dependences()) {
            let carried = carried(trace);
            metrics.set(Metric::Recurrences, carried.recurrences as f64);
            metrics.set(Metric::FpReductions, carried.fp_reductions as f64);
        }
    }
    metrics
}

/// Exits are counted along one path, since compilers copy the loop's test into each branch.
fn add_paths_and_exits(function: &Function, id: BodyId, metrics: &mut Metrics<Metric>) {
    let body = &function.nest.bodies[id];
    // For each block: the warm paths that reach it, and the most exits on the way.
    let mut reaching = vec![(0.0, 0); body.blocks.len()];
    reaching[0].0 = 1.0;
    let mut whole = (0.0, 0);
    for (position, &block) in body.blocks.iter().enumerate() {
        let (paths, exits) = reaching[position];
        let paths = if function.is_cold[block] { 0.0 } else { paths };
        let exits = exits + u32::from(body.is_left_from(&function.blocks[block]));
        for next in function.blocks[block]
            .successors
            .iter()
            .filter_map(|&next| body.position(next))
        {
            let total = if next == 0 {
                &mut whole
            } else {
                &mut reaching[next]
            };
            *total = (total.0 + paths, total.1.max(exits));
        }
        whole.1 = whole.1.max(exits);
    }
    metrics.set(Metric::Paths, f64::max(whole.0, 1.0));
    metrics.set(Metric::Exits, f64::from(whole.1));
}

/// The widths of the instructions that are or could be vector instructions.
/// Spills and loads of constants say nothing about that.
fn vectorizable(function: &Function, id: BodyId, trace: Option<&Trace>) -> Vec<Width> {
    let fixed = trace.iter().flat_map(|trace| {
        trace
            .touches
            .iter()
            .filter(|touch| trace.is_invariant(&touch.address))
    });
    let fixed: FxHashSet<_> = fixed.map(|touch| touch.index).collect();
    let width = |index: usize| {
        let instruction = &function.instructions[index];
        let is_fixed = fixed.contains(&index)
            || instruction
                .accesses()
                .any(|at| function.is_in_frame(at) || at.address.terms[0].is_none());
        instruction
            .width
            .filter(|_| instruction.class != Class::Transfer || !is_fixed)
    };
    function.warm_indices(id).filter_map(width).collect()
}

fn add_vector_use(widths: &[Width], cpu_bits: Option<f64>, metrics: &mut Metrics<Metric>) {
    let packed = widths.iter().filter(|width| width.is_packed);
    let ratio = packed.clone().count() as f64 / widths.len().max(1) as f64;
    metrics.set(Metric::VectorizationRatio, 100.0 * ratio);
    metrics.set(
        Metric::VectorBits,
        f64::from(packed.map(|width| width.bits).max().unwrap_or(0)),
    );
    let mean_bits = widths
        .iter()
        .map(|width| f64::from(width.bits))
        .sum::<f64>()
        / widths.len() as f64;
    metrics.set(
        Metric::VectorLengthUse,
        cpu_bits.map(|cpu_bits| 100.0 * mean_bits / cpu_bits),
    );
}

fn add_strides<'a>(
    trace: &Trace,
    outer: impl Iterator<Item = &'a Trace>,
    metrics: &mut Metrics<Metric>,
) {
    let own = streams(trace, |touch| touch.is_own);
    let count = |is_counted: fn(Stride) -> bool| {
        own.iter()
            .filter(|stream| is_counted(stream.stride))
            .count() as f64
    };
    metrics.set(Metric::Stride0, count(|stride| stride == Stride::Zero));
    metrics.set(Metric::Stride1, count(|stride| stride == Stride::Unit));
    metrics.set(
        Metric::StrideN,
        count(|stride| matches!(stride, Stride::Constant(_))),
    );
    metrics.set(
        Metric::StrideUnknown,
        count(|stride| stride == Stride::RunTime),
    );
    metrics.set(
        Metric::StrideIndirect,
        count(|stride| stride == Stride::Indirect),
    );
    let constant = own.iter().map(|stream| match stream.stride {
        Stride::Constant(bytes) => bytes,
        _ => 0,
    });
    metrics.set(Metric::StrideBytes, constant.max().unwrap_or(0) as f64);

    let strided = own
        .iter()
        .filter(|stream| matches!(stream.stride, Stride::Constant(_) | Stride::RunTime));
    let used = strided.clone().map(|stream| stream.bytes).min();
    metrics.set(Metric::StrideUsedBytes, used.map(|bytes| bytes as f64));
    let indices: FxHashSet<_> = strided.clone().flat_map(|stream| &stream.indices).collect();
    let outer = outer.filter(|_| !indices.is_empty());
    let across = outer.flat_map(|outer| streams(outer, |touch| indices.contains(&touch.index)));
    let contiguous: FxHashSet<_> = across
        .filter(|stream| stream.stride == Stride::Unit)
        .flat_map(|stream| stream.indices)
        .collect();
    let transposed = strided.filter(|stream| contiguous.contains(&stream.indices[0]));
    metrics.set(Metric::TransposedStreams, transposed.count() as f64);
}
