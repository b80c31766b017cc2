//! What holds for any bytes taken as code. Property tests and the fuzzer both check it.

use super::instruction::{Class, Instruction};
use super::observed::{Observer, Snapshot};
use super::trace::Trace;
use super::{Function, aarch64, branches, cycles, facts, skid, x86};
use crate::profile::{Architecture, Metric, Metrics};

pub(super) fn function(code: Vec<Instruction>, samples: &[(u64, f64)]) -> Function {
    Function::new(Architecture::X86_64, code, samples.iter().copied(), |_| {
        None
    })
}

pub(super) fn loop_metrics(function: &Function) -> Vec<Metrics<Metric>> {
    let ids = 0..function.nest.bodies.len();
    let traces: Vec<_> = ids.clone().map(|id| Trace::of(function, id)).collect();
    ids.skip(1)
        .map(|id| facts::metrics(function, id, &traces, None))
        .collect()
}

pub fn analyse(architecture: Architecture, bytes: &[u8]) {
    let code = match architecture {
        Architecture::X86_64 => x86::decode(0x1000, bytes),
        Architecture::AArch64 => aarch64::decode(0x1000, bytes),
    };
    let samples: Vec<_> = code
        .iter()
        .step_by(3)
        .map(|it| (it.address, 50.0))
        .collect();
    let function = function(code, &samples);
    for metrics in loop_metrics(&function) {
        assert!(metrics.iter().all(|(_, value)| value >= 0.0));
        assert!(metrics.get(Metric::VectorizationRatio) <= Some(100.0));
    }
    observe(&function, bytes);
    for (id, body) in function.nest.bodies.iter().enumerate().skip(1) {
        let parent = &function.nest.bodies[body.parent.unwrap()];
        assert!(body.blocks.iter().all(|&block| parent.contains(block)));
        let costs = skid::costs(
            &function,
            id,
            None,
            &[Class::IntegerDivision, Class::Atomic],
        );
        assert!(costs.iter().map(|cost| cost.1).sum::<f64>() <= function.samples.iter().sum());
    }
}

/// Any registers give figures that are not negative, or none.
fn observe(function: &Function, bytes: &[u8]) {
    let sampled = function.instructions.iter().step_by(3).cycle().take(120);
    let snapshots = sampled.zip(0_u32..).map(|(instruction, ordinal)| {
        let word = |number: usize| {
            let byte = bytes[(number * 7 + ordinal as usize / 3) % bytes.len()];
            (i64::from(byte as i8) as u64)
                .rotate_left(byte.into())
                .wrapping_mul(ordinal.into())
        };
        Snapshot {
            address: instruction.address,
            process: 1,
            thread: (ordinal / 60).into(),
            seconds: f64::from(ordinal / 2),
            ordinal,
            follows_pause: false,
            registers: std::array::from_fn(word),
            stack: std::array::from_fn(word),
            stack_hash: Some(0),
        }
    });
    let snapshots: Vec<_> = snapshots.collect();
    let snapshots: Vec<_> = snapshots.iter().collect();
    branches::entry_samples(function);
    for id in 0..function.nest.bodies.len() {
        let Some(trace) = Trace::of(function, id) else {
            continue;
        };
        branches::on_data(function, id, &trace);
        let lost = branches::mispredicted(function, id, Some(&trace), |_| Some(true));
        assert!(lost.iter().map(|cost| cost.1).sum::<f64>() <= function.samples.iter().sum());
        let mut figures = vec![cycles::cycles(function, id, &trace).map(|cycles| cycles.chain)];
        if let Some(observer) = Observer::new(function, id, &trace, &snapshots) {
            let (pace, memory) = (observer.pace(None), observer.memory(Some(1e-9)));
            figures.extend([
                pace.trip_count,
                pace.iteration_seconds,
                observer.target_changes(),
            ]);
            figures.extend([memory.footprint_bytes, memory.bytes_per_second]);
        }
        assert!(
            !figures.iter().flatten().any(|figure| *figure < 0.0),
            "{figures:?}"
        );
    }
}
