//! Tests on code small enough to write out. Compiled loops are in the system tests.

mod lowering;

use proptest::prelude::*;

use super::instruction::{Class, Instruction};
use super::invariants::analyse;
use super::streams::{Stride, streams};
use super::trace::Trace;
use super::{Function, aarch64, branches, facts, skid, x86};
use crate::profile::{Architecture, Metric, Metrics};

fn function(code: Vec<Instruction>, samples: &[(u64, f64)]) -> Function {
    Function::new(Architecture::X86_64, code, samples.iter().copied(), |_| {
        None
    })
}

fn loop_metrics(function: &Function) -> Vec<Metrics<Metric>> {
    let ids = 0..function.nest.bodies.len();
    let traces: Vec<_> = ids.clone().map(|id| Trace::of(function, id)).collect();
    ids.skip(1)
        .map(|id| facts::metrics(function, id, &traces, None))
        .collect()
}

#[rustfmt::skip]
const CONDITIONAL_CALL: &[u8] = &[
    0xf2, 0x0f, 0x10, 0x07,       //  0: movsd xmm0, [rdi]
    0x66, 0x0f, 0x2e, 0xc1,       //  4: ucomisd xmm0, xmm1
    0x76, 0x05,                   //  8: jbe 15
    0xe8, 0x00, 0x10, 0x00, 0x00, // 10: call
    0x48, 0x83, 0xc7, 0x08,       // 15: add rdi, 8
    0x48, 0x39, 0xd7,             // 19: cmp rdi, rdx
    0x75, 0xe8,                   // 22: jne 0
    0xc3,
];

#[rustfmt::skip]
const RETRIED_UPDATE: &[u8] = &[
    0x48, 0x83, 0xc7, 0x04,       //  0: add rdi, 4
    0x48, 0x8b, 0x06,             //  4: mov rax, [rsi]
    0x48, 0x8d, 0x50, 0x01,       //  7: lea rdx, [rax + 1]
    0xf0, 0x48, 0x0f, 0xb1, 0x16, // 11: lock cmpxchg [rsi], rdx
    0x75, 0xf2,                   // 16: jne 4
    0x48, 0x39, 0xcf,             // 18: cmp rdi, rcx
    0x75, 0xe9,                   // 21: jne 0
    0xc3,
];

#[test]
fn a_path_without_samples_does_not_speak_for_the_loop() {
    let calls_and_paths = |samples| {
        let metrics = &loop_metrics(&function(x86::decode(0, CONDITIONAL_CALL), samples))[0];
        [Metric::Calls, Metric::Paths].map(|metric| metrics.get(metric).unwrap())
    };
    assert_eq!(calls_and_paths(&[(4, 500.0)]), [0.0, 1.0]);
    assert_eq!(calls_and_paths(&[(4, 500.0), (10, 20.0)]), [1.0, 2.0]);
    assert_eq!(
        calls_and_paths(&[(4, 2.0)]),
        [1.0, 2.0],
        "too few samples to tell"
    );
}

#[test]
fn an_atomic_is_charged_the_samples_after_it() {
    let function = function(
        x86::decode(0, RETRIED_UPDATE),
        &[(7, 5.0), (11, 1.0), (16, 60.0)],
    );
    assert_eq!(function.nest.bodies.len(), 2);
    assert_eq!(
        skid::costs(&function, 1, None, &[Class::CompareAndSwap]),
        [(3, 61.0)]
    );
}

#[test]
fn a_cache_miss_after_a_division_is_not_charged_to_it() {
    #[rustfmt::skip]
    let lookup = [
        0x48, 0x8b, 0x07,       //  0: mov rax, [rdi]
        0x31, 0xd2,             //  3: xor edx, edx
        0x48, 0xf7, 0xf1,       //  5: div rcx
        0x48, 0x8b, 0x04, 0xd6, //  8: mov rax, [rsi + rdx * 8]
        0x48, 0x01, 0xc3,       // 12: add rbx, rax
        0xc3,
    ];
    let function = function(x86::decode(0, &lookup), &[(8, 10.0), (12, 90.0)]);
    assert_eq!(
        skid::costs(&function, 0, None, &[Class::IntegerDivision]),
        [(2, 10.0)]
    );
}

#[test]
fn a_branch_is_mispredicted_only_if_the_core_waits_on_both_of_its_ways() {
    #[rustfmt::skip]
    let x86 = x86::decode(0, &[
        0x83, 0x3f, 0x00,       // cmp dword [rdi], 0
        0x7e, 0x06,             // jle over two
        0x48, 0xff, 0xc0,       // inc rax
        0x48, 0x01, 0xc1,       // add rcx, rax
        0x48, 0x83, 0xc7, 0x04, // add rdi, 4
        0x48, 0x39, 0xd7,       // cmp rdi, rdx
        0x75, 0xec,             // jne 0
        0xc3,
    ]);
    let aarch64: [u32; 8] = [
        0xb940_0003, // ldr w3, [x0]
        0x3400_0063, // cbz w3, over two
        0x9100_0484, // add x4, x4, 1
        0x8b04_00a5, // add x5, x5, x4
        0x9100_1000, // add x0, x0, 4
        0xeb02_001f, // cmp x0, x2
        0x54ff_ff41, // b.ne 0
        0xd65f_03c0,
    ];
    for code in [
        x86,
        aarch64::decode(0, aarch64.map(u32::to_le_bytes).as_flattened()),
    ] {
        let lost = |samples: [f64; 7], are_mixed| {
            let addresses = code.iter().map(|instruction| instruction.address);
            let function = function(code.clone(), &Vec::from_iter(addresses.zip(samples)));
            branches::mispredicted(&function, 1, Trace::of(&function, 1).as_ref(), |_| {
                are_mixed
            })
        };
        assert_eq!(
            lost([0.0, 50.0, 20.0, 200.0, 30.0, 170.0, 0.0], None),
            [(1, 370.0)]
        );
        assert_eq!(
            lost([0.0, 50.0, 20.0, 5.0, 30.0, 370.0, 0.0], None),
            [],
            "one way"
        );
        assert_eq!(
            lost([0.0, 50.0, 200.0, 20.0, 170.0, 30.0, 0.0], None),
            [],
            "a slow load"
        );
        assert_eq!(
            lost([0.0, 50.0, 20.0, 200.0, 30.0, 170.0, 0.0], Some(false)),
            [],
            "sorted data"
        );
        assert_eq!(lost([70.0; 7], None), [], "an even spread");
    }
}

#[test]
fn a_gather_has_a_stride_unless_its_indices_are_loaded() {
    let strides = |indices: [u8; 4]| {
        #[rustfmt::skip]
        let rest = [
            0xc4, 0xe2, 0xe5, 0x93, 0x04, 0xcf, // vgatherqpd ymm0, [rdi + ymm1 * 8], ymm3
            0x48, 0x83, 0xc6, 0x20,             // add rsi, 32
            0x48, 0x39, 0xd6,                   // cmp rsi, rdx
            0x75, 0xed,                         // jne 0
        ];
        let function = function(x86::decode(0, &[&indices[..], &rest].concat()), &[]);
        let trace = Trace::of(&function, 1).unwrap();
        let gathers = streams(&trace, |touch| touch.is_gather);
        Vec::from_iter(gathers.iter().map(|stream| stream.stride))
    };
    // vpaddq ymm1, ymm1, ymm2; and vmovdqu ymm1, [rsi]
    assert_eq!(strides([0xc5, 0xf5, 0xd4, 0xca]), [Stride::RunTime]);
    assert_eq!(strides([0xc5, 0xfe, 0x6f, 0x0e]), [Stride::Indirect]);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_x86_bytes_give_nested_loops(pieces in prop::collection::vec((any::<[u8; 6]>(), -60..20_i8), 0..24)) {
        let with_branch = |(bytes, distance): &([u8; 6], i8)| [&bytes[..], &[0x75, *distance as u8]].concat();
        analyse(Architecture::X86_64, &pieces.iter().flat_map(with_branch).collect::<Vec<_>>());
    }

    #[test]
    fn any_aarch64_words_give_nested_loops(pieces in prop::collection::vec((any::<[u32; 2]>(), -20..8_i32), 0..24)) {
        let with_branch = |([a, b], distance): &([u32; 2], i32)| [*a, *b, 0x5400_0001 | (*distance as u32 & 0x7ffff) << 5];
        let bytes: Vec<_> = pieces.iter().flat_map(with_branch).flat_map(u32::to_le_bytes).collect();
        analyse(Architecture::AArch64, &bytes);
    }
}

#[test]
fn the_wait_for_a_guarded_call_is_seen_in_the_callee() {
    let lost = |in_callee: f64, are_mixed| {
        let samples = [(4, 58.0), (8, 39.0), (10, 17.0), (15, 49.0), (19, 112.0)];
        let mut function = function(x86::decode(0, CONDITIONAL_CALL), &samples);
        function.add_callee_samples(|address| (address == 0x100f).then_some(in_callee));
        let trace = Trace::of(&function, 1);
        branches::mispredicted(&function, 1, trace.as_ref(), |_| are_mixed)
    };
    assert_eq!(lost(139.0, None), [(2, 224.0)]);
    assert_eq!(lost(7.0, None), [], "one way");
    assert_eq!(lost(139.0, Some(false)), [], "sorted data");
}
