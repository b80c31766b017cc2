//! Instructions that are easily misread.

use super::*;
use crate::binary::code::cycles::cycles;
use crate::binary::code::instruction::{Effect, Register, Registers};

/// These instructions, counted down in `rdx`.
fn x86_loop(instructions: &[&[u8]]) -> Function {
    let mut code = instructions.concat();
    code.extend([0x48, 0xff, 0xca, 0x75, (-5 - code.len() as i8) as u8, 0xc3]);
    function(x86::decode(0, &code), &[])
}

fn metric(function: &Function, metric: Metric) -> Option<f64> {
    loop_metrics(function)[0].get(metric)
}

fn reads(code: &[Instruction]) -> Registers {
    code[0].effects.last().unwrap().reads()
}

#[test]
fn a_large_step_back_in_32_bits_is_negative() {
    #[rustfmt::skip]
    let function = x86_loop(&[
        &[0x48, 0x63, 0xc8], // movsxd rcx, eax
        &[0xf2, 0x0f, 0x10, 0x04, 0xcf], // movsd xmm0, [rdi + rcx * 8]
        &[0x05, 0x18, 0xfc, 0xff, 0xff], // add eax, -1000
    ]);
    assert_eq!(metric(&function, Metric::StrideBytes), Some(8000.0));
}

#[test]
fn the_low_bits_of_a_counter_are_no_counter() {
    let is_linear = |code: Vec<Instruction>| matches!(code[0].effects[..], [Effect::Set { .. }]);
    // movzx ecx, al
    assert!(!is_linear(x86::decode(0, &[0x0f, 0xb6, 0xc8])));
    for (word, is_whole) in [
        (0xd37d_2420_u32, false), // ubfiz x0, x1, 3, 10
        (0x5300_1c20, false),     // uxtb w0, w1
        (0x8b21_0c40, false),     // add x0, x2, w1, uxtb 3
        (0xd37d_7c20, true),      // ubfiz x0, x1, 3, 32
        (0x531c_6c20, true),      // lsl w0, w1, 4
        (0x8b21_4c40, true),      // add x0, x2, w1, uxtw 3
    ] {
        let code = aarch64::decode(0, &word.to_le_bytes());
        assert_eq!(is_linear(code), is_whole, "{word:x}");
    }
}

#[test]
fn a_masked_store_needs_nothing_of_the_one_before() {
    #[rustfmt::skip]
    let function = x86_loop(&[
        &[0xc4, 0xe2, 0x75, 0x2f, 0x07], // vmaskmovpd [rdi], ymm1, ymm0
        &[0x48, 0x83, 0xc7, 0x20], // add rdi, 32
    ]);
    assert_eq!(metric(&function, Metric::Recurrences), Some(0.0));
}

#[test]
fn what_a_gather_loads_is_data() {
    #[rustfmt::skip]
    let function = x86_loop(&[
        &[0xc5, 0xed, 0x76, 0xd2], // vpcmpeqd ymm2, ymm2, ymm2
        &[0xc5, 0xfe, 0x6f, 0x0e], // vmovdqu ymm1, [rsi]
        &[0xc4, 0xe2, 0x6d, 0x90, 0x04, 0x8f], // vpgatherdd ymm0, [rdi + ymm1 * 4], ymm2
        &[0xc5, 0xf9, 0x7e, 0xc0], // vmovd eax, xmm0
        &[0x8b, 0x0c, 0x83], // mov ecx, [rbx + rax * 4]
        &[0x48, 0x83, 0xc6, 0x20], // add rsi, 32
    ]);
    assert_eq!(metric(&function, Metric::StrideIndirect), Some(2.0));
}

#[test]
fn clearing_or_filling_registers_carries_nothing() {
    #[rustfmt::skip]
    let function = x86_loop(&[
        &[0x62, 0xf3, 0x75, 0x48, 0x25, 0xc9, 0xff], // vpternlogd zmm1, zmm1, zmm1, 255
        &[0xc5, 0xfb, 0x58, 0x07], // vaddsd xmm0, xmm0, [rdi]
        &[0xc5, 0xf8, 0x77], // vzeroupper
        &[0x48, 0x83, 0xc7, 0x08], // add rdi, 8
    ]);
    let carried = [Metric::Recurrences, Metric::FpReductions];
    assert_eq!(
        carried.map(|it| metric(&function, it)),
        [Some(0.0), Some(1.0)]
    );
}

#[test]
fn the_dependences_of_x87_code_are_unknown() {
    #[rustfmt::skip]
    let function = x86_loop(&[
        &[0xdd, 0x07], // fld qword ptr [rdi]
        &[0xd9, 0xfa], // fsqrt
        &[0xdd, 0x1f], // fstp qword ptr [rdi]
        &[0x48, 0x83, 0xc7, 0x08], // add rdi, 8
    ]);
    assert_eq!(metric(&function, Metric::SquareRoots), Some(1.0));
    assert_eq!(metric(&function, Metric::Recurrences), None);
    assert!(cycles(&function, 1, &Trace::of(&function, 1).unwrap()).is_none());
}

#[test]
fn a_system_call_goes_through_no_pointer() {
    assert_eq!(x86::decode(0, &[0x0f, 0x05])[0].pointer, None);
}

#[test]
fn a_write_to_part_of_a_register_keeps_the_rest() {
    let keeps = |code: Vec<_>| reads(&code).meets(Register::vector(0).into());
    #[rustfmt::skip]
    let partial: [&[u8]; 2] = [
        &[0x62, 0xf1, 0xfd, 0x49, 0x28, 0xc1], // vmovapd zmm0{k1}, zmm1
        &[0x0f, 0x16, 0xc1], // movlhps xmm0, xmm1
    ];
    assert_eq!(partial.map(|code| keeps(x86::decode(0, code))), [true; 2]);
    for (word, is_partial) in [
        (0x6f07_17e0_u32, true), // bic v0.4s, 255
        (0x4e61_6820, true),     // fcvtn2 v0.4s, v1.2d
        (0x4ec2_6820, false),    // trn2 v0.2d, v1.2d, v2.2d
    ] {
        assert_eq!(keeps(aarch64::decode(0, &word.to_le_bytes())), is_partial);
    }
}

#[test]
fn adrp_gives_the_start_of_a_page() {
    // adrp x0, one page on
    let code = aarch64::decode(0x1234, &0xb000_0000_u32.to_le_bytes());
    assert!(matches!(code[0].effects[..], [Effect::Set { sum, .. }] if sum.offset == 0x2000));
}

#[test]
fn the_jump_of_a_switch_is_no_tail_call() {
    let jumps = |code: &[&[u8]]| x86::transfers(0, &code.concat(), |table| table == 16).len();
    let (add, jump): (&[u8], &[u8]) = (&[0x48, 0x01, 0xd0], &[0xff, 0xe0]);
    let (clear_other, load): (&[u8], &[u8]) = (&[0x31, 0xc9], &[0x48, 0x8b, 0x00]);
    assert_eq!(jumps(&[add, clear_other, jump]), 0);
    assert_eq!(jumps(&[add, load, jump]), 1);
    for (table, count) in [(16, 0), (24, 1)] {
        let entry = &[0xc5, table, 0, 0, 0];
        assert_eq!(jumps(&[&[0xff, 0x24], entry]), count);
        assert_eq!(jumps(&[&[0x48, 0x8b, 0x04], entry, jump]), count);
    }
    // `add x0, x1, w0, sxtb #2`, and then `br x0` or `br x16`.
    for (branch, count) in [(0xd61f_0000_u32, 0), (0xd61f_0200, 1)] {
        let code = [0x8b20_8820, branch].map(u32::to_le_bytes).concat();
        assert_eq!(aarch64::transfers(0, &code).len(), count);
    }
}
