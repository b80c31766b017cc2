//! Tests on code small enough to write out. Compiled loops are in the system tests.

use proptest::prelude::*;

use super::instruction::Class;
use super::invariants::{analyse, function, loop_metrics};
use super::{skid, x86};
use crate::profile::{Architecture, Metric};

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
