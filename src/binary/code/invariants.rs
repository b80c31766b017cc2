//! What holds for any bytes taken as code. Property tests and the fuzzer both check it.

use super::instruction::{Class, Instruction};
use super::trace::Trace;
use super::{Function, aarch64, facts, skid, x86};
use crate::profile::{Architecture, Metric, Metrics};

pub(super) fn function(code: Vec<Instruction>, samples: &[(u64, f64)]) -> Function {
    Function::new(code, samples.iter().copied(), |_| None)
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
