//! What holds for any bytes taken as code. Property tests and the fuzzer both check it.

use super::{Code, Function, Snapshot, aarch64, x86};
use crate::profile::{Architecture, Metric};

const SAMPLES: u32 = 96;

/// The last bytes also say where the samples fall, and what their registers hold.
pub fn analyse(architecture: Architecture, bytes: &[u8]) {
    let instructions = match architecture {
        Architecture::X86_64 => x86::decode(0x1000, bytes),
        Architecture::AArch64 => aarch64::decode(0x1000, bytes),
    };
    if instructions.is_empty() {
        return;
    }
    let choice = |index: usize| bytes[bytes.len() - 1 - index % bytes.len()];
    let (first, spread) = (usize::from(choice(0)), usize::from(choice(1)));
    let snapshots = Vec::from_iter((0..SAMPLES).map(|ordinal| {
        let index = first + ordinal as usize * 7 % (1 + spread);
        let word = |number: usize| word([3, 4, 5].map(|at| choice(at + 3 * number)), ordinal);
        Snapshot {
            address: instructions[index % instructions.len()].address,
            process: 1,
            thread: (ordinal / (SAMPLES >> (choice(2) & 3))).into(),
            seconds: f64::from(ordinal >> (choice(2) >> 2 & 1)) / 1e3,
            ordinal,
            follows_pause: choice(2) & 8 != 0 && ordinal % 5 == 0,
            registers: std::array::from_fn(word),
            stack: std::array::from_fn(|number| word(number + 32)),
            stack_hash: (choice(2) & 16 == 0).then(|| word(64)),
        }
    }));
    let samples = snapshots.iter().map(|snapshot| (snapshot.address, 5.0));
    let function = Function::new(architecture, instructions, samples.clone(), |_| None);
    for body in &function.nest.bodies[1..] {
        let parent = &function.nest.bodies[body.parent.unwrap()];
        assert!(body.blocks.iter().all(|&block| parent.contains(block)));
    }
    let total: f64 = function.samples.iter().sum();
    for part in Code::new(function, samples).parts(Some(256.0), &Vec::from_iter(&snapshots)) {
        for (metric, value) in part.metrics.iter() {
            assert!(value >= 0.0, "{metric:?} is {value}");
        }
        assert!(part.metrics.get(Metric::VectorizationRatio) <= Some(100.0));
        for cost in part.costs {
            let sum: f64 = cost.samples.iter().map(|(_, samples)| samples).sum();
            assert!(sum <= total * 1.001, "{:?} has {sum} samples", cost.metric);
        }
    }
}

/// A register that stays, counts, counts and starts again, or jumps about.
fn word([start, step, shape]: [u8; 3], ordinal: u32) -> u64 {
    let spread = |byte: u8| (i64::from(byte as i8) as u64).rotate_left(byte.into());
    let ordinal = u64::from(ordinal);
    let steps = match shape & 3 {
        0 => 0,
        1 => ordinal,
        2 => ordinal % (1 + u64::from(shape >> 2)),
        _ => ordinal.pow(2) * 7919 % 100_003,
    };
    spread(start).wrapping_add(spread(step).wrapping_mul(steps))
}
