//! Lowers AArch64 code to `Instruction`s. The decoder knows NEON, but not SVE.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{
    self, InstDecoder, Opcode, Operand, SIMDSizeCode, ShiftStyle, SizeCode,
};

use super::instruction::{
    Access, Class, Effect, Flow, Instruction, ORED_OFFSETS, Operator, Register, Registers, Sum,
    Target, Width, by_prefix, has_prefix,
};

const YIELD: u32 = 0xd503_203f;

const MEMORY_CLASSES: &[(&str, Class)] = &[
    ("CAS STX STLX", Class::CompareAndSwap),
    ("LDX LDAX", Class::ExclusiveLoad),
    (
        "SWP LDADD LDCLR LDEOR LDSET LDSMAX LDSMIN LDUMAX LDUMIN",
        Class::Atomic,
    ),
];
const FP_CLASSES: &[(&str, Class)] = &[
    ("FMADD FMSUB FNMADD FNMSUB FMLA FMLS FCMLA", Class::Fma),
    ("FDIV", Class::FpDivision),
    ("FSQRT", Class::SquareRoot),
    (
        "FADD FSUB FMUL FNMUL FMAX FMIN FABD FRECP FRSQRT",
        Class::Other,
    ),
];
const OPERATORS: &[(&str, Operator)] = &[
    ("FADD FSUB", Operator::FpAdd),
    ("FMUL", Operator::FpMultiply),
    ("FMAX FMIN", Operator::FpMinOrMax),
    ("ADD SUB ADC SADDW UADDW SADALP UADALP CSINC", Operator::Add),
    ("MUL", Operator::Multiply),
    ("SMAX SMIN UMAX UMIN", Operator::MinOrMax),
    ("AND", Operator::And),
    ("ORR", Operator::Or),
    ("EOR", Operator::Xor),
    ("FCM FCCMP", Operator::FpCompare),
    ("CCM CM", Operator::Compare),
    ("CSEL FCSEL BSL BIT BIF", Operator::Select),
    ("MRS", Operator::Unknown),
];
const ACCUMULATING: &str = "FMLA FMLS FCMLA MLA MLS SMLAL SMLSL UMLAL UMLSL SDOT UDOT";
const READING_DESTINATION: &str =
    "MOVK BFM INS BSL BIT BIF SSRA USRA SADALP UADALP SABA UABA SLI SRI";
/// Scalar code uses these on whole registers too, for constants, signs and copies.
const REARRANGING: &str =
    "FMOV MOVI MVNI ORR AND EOR BSL BIT BIF DUP INS UMOV SMOV EXT ZIP UZP TRN";

pub fn decode(address: u64, bytes: &[u8]) -> Vec<Instruction> {
    let words = bytes.as_chunks::<4>().0.iter().zip(0..);
    words
        .map(|(word, n)| lower(address.wrapping_add(4 * n), word))
        .collect()
}

/// The last byte and the target of each call and unconditional jump, and whether it is a jump.
/// The jump of a `switch` is left out: it goes to a sum of two registers that was just made.
pub fn transfers(address: u64, bytes: &[u8]) -> Vec<(u64, Target, bool)> {
    let mut sum = None;
    let mut is_in_branch_group = |word: &[u8; 4]| {
        let bits = u32::from_le_bytes(*word);
        let is_to_sum = bits & 0xffff_fc1f == 0xd61f_0000 && sum == Some(bits >> 5 & 31);
        sum = (word[3] == 0x8b).then_some(bits & 31);
        word[3] & 0x1c == 0x14 && !is_to_sum
    };
    let words = bytes
        .as_chunks::<4>()
        .0
        .iter()
        .zip(0..)
        .filter(|(word, _)| is_in_branch_group(word));
    let branches = words.map(|(word, n)| lower(address.wrapping_add(4 * n), word));
    let transfers = branches.filter_map(|branch| match branch.flow {
        Flow::Call(target) => Some((branch.address.wrapping_add(3), target, false)),
        Flow::Jump(target) => Some((branch.address.wrapping_add(3), target, true)),
        _ => None,
    });
    transfers.collect()
}

fn lower(address: u64, word: &[u8; 4]) -> Instruction {
    let mut lowered = Instruction {
        address,
        ..Instruction::default()
    };
    let Ok(raw) = InstDecoder::default().decode(&mut U8Reader::new(word)) else {
        lowered.class = Class::Undecoded;
        return lowered;
    };
    let name = format!("{:?}", raw.opcode);
    let name = name.split('(').next().unwrap_or_default();
    let relative = raw.operands.iter().find_map(|operand| match operand {
        Operand::PCOffset(offset) => Some(address.wrapping_add_signed(*offset)),
        _ => None,
    });
    let target = relative.map_or(Target::Computed, Target::Address);
    let branch = |on| Flow::Branch {
        to: relative.unwrap_or(address),
        on,
    };
    match name {
        "B" | "BR" | "BRAA" | "BRAAZ" | "BRAB" | "BRABZ" => lowered.flow = Flow::Jump(target),
        "Bcc" | "BCcc" => lowered.flow = branch(Register::FLAGS.into()),
        "CBZ" | "CBNZ" | "TBZ" | "TBNZ" => lowered.flow = branch(registers(&raw.operands[0])),
        "ISB" => lowered.class = Class::SpinHint,
        "HINT" if u32::from_le_bytes(*word) == YIELD => lowered.class = Class::SpinHint,
        "HINT" => lowered.class = Class::Padding,
        "Invalid" => lowered.class = Class::Undecoded,
        "PRFM" | "PRFUM" => {}
        _ if name.starts_with("BL") => lowered.call(target),
        _ if has_prefix(name, "RET ERET BRK HLT UDF") => lowered.flow = Flow::Stop,
        _ if has_prefix(name, "LD ST CAS SWP") => lower_memory(&raw, name, relative, &mut lowered),
        _ if simd_bits(&raw.operands).is_some() => lower_simd(&raw, name, &mut lowered),
        _ => lower_integer(&raw, name, relative, &mut lowered),
    }
    if lowered.flow == Flow::Call(Target::Computed) {
        lowered.pointer = Some(Sum::of(register(&raw.operands[0])));
    }
    lowered
}

fn lower_memory(
    raw: &a64::Instruction,
    name: &str,
    literal: Option<u64>,
    lowered: &mut Instruction,
) {
    let (address, update) = raw
        .operands
        .iter()
        .find_map(addressing)
        .unwrap_or((Sum::constant(literal.unwrap_or(0) as i64), None));
    let data: Vec<_> = raw.operands.iter().flat_map(transferred).collect();
    let bytes = match raw.operands[0] {
        Operand::Register(..) if name.ends_with('B') => 1,
        Operand::Register(..) if name.ends_with('H') => 2,
        Operand::Register(..) if name.ends_with("SW") => 4,
        Operand::Register(SizeCode::W, _) => 4,
        Operand::SIMDRegisterGroup(_, _, element, _) if name.ends_with('R') => bits(element) / 8,
        _ => simd_bits(&raw.operands).map_or(8, |bits| bits / 8),
    };
    lowered.class = by_prefix(MEMORY_CLASSES, name).unwrap_or(Class::Transfer);
    if matches!(lowered.class, Class::Atomic | Class::CompareAndSwap) {
        let at = Access { address, bytes };
        let result = raw.operands[usize::from(lowered.class == Class::Atomic)];
        lowered.effects.push(Effect::Load {
            to: Register::OPERAND,
            at,
        });
        lowered.compute(
            registers(&result).with(Register::OPERAND),
            Operator::Unknown,
            Register::OPERAND.into(),
        );
        return lowered.effects.push(Effect::Store {
            from: Register::OPERAND,
            at,
        });
    }
    lowered.width = Some(Width {
        bits: bytes * 8,
        is_packed: bytes == 16,
    });
    for (register, n) in data.into_iter().zip(0..) {
        let at = Access {
            address: address.offset_by(n * i64::from(bytes)),
            bytes,
        };
        if name.starts_with("LD") {
            lowered.effects.push(Effect::Load {
                to: register.unwrap_or(Register::OPERAND),
                at,
            });
        } else {
            if register.is_none() {
                lowered.set(Register::OPERAND, Sum::default());
            }
            lowered.effects.push(Effect::Store {
                from: register.unwrap_or(Register::OPERAND),
                at,
            });
        }
    }
    // A pair can load over its own base register.
    lowered
        .effects
        .sort_by_key(|effect| effect.writes().meets(address.registers()));
    if let Some((base, sum)) = update {
        lowered.set(base, sum);
    }
}

/// The address, and the new value of the base register if it gets one.
fn addressing(operand: &Operand) -> Option<(Sum, Option<(Register, Sum)>)> {
    let base = |number: u16| Register(number as u8);
    Some(match *operand {
        Operand::RegPreIndex(n, offset, writes_back) => {
            let address = Sum::of(base(n)).offset_by(offset.into());
            (address, writes_back.then_some((base(n), address)))
        }
        Operand::RegPostIndex(n, offset) => (
            Sum::of(base(n)),
            Some((base(n), Sum::of(base(n)).offset_by(offset.into()))),
        ),
        Operand::RegPostIndexReg(n, step) => (
            Sum::of(base(n)),
            Some((base(n), Sum::of(base(n)).plus(general(step), 1))),
        ),
        Operand::RegRegOffset(n, index, _, _, shift) => (
            Sum::of(base(n)).plus(general(index), 1 << (shift & 63)),
            None,
        ),
        _ => return None,
    })
}

fn lower_integer(
    raw: &a64::Instruction,
    name: &str,
    relative: Option<u64>,
    lowered: &mut Instruction,
) {
    let [to, a, b, addend] = raw.operands.each_ref().map(register);
    let sources =
        |range| -> Registers { raw.operands[1..range].iter().filter_map(register).collect() };
    if matches!(name, "ADDS" | "SUBS" | "ANDS" | "ADCS" | "SBCS" | "BICS") {
        lowered.compute(Register::FLAGS, Operator::Compare, sources(3));
    }
    if matches!(name, "SDIV" | "UDIV") {
        lowered.class = Class::IntegerDivision;
    }
    match (to, name) {
        (_, "CCMP" | "CCMN") => lower_generic(raw, name, lowered),
        (None, _) => {}
        (Some(to), "MADD" | "SMADDL" | "UMADDL" | "MSUB" | "SMSUBL" | "UMSUBL") => {
            lowered.compute(
                Register::PRODUCT,
                Operator::Multiply,
                Registers::default().with(a).with(b),
            );
            let sign = if name.contains("SUB") { -1 } else { 1 };
            lowered.set(to, Sum::of(addend).plus(Register::PRODUCT, sign));
        }
        (Some(to), "ADR" | "ADRP") => {
            let within_page = if name == "ADRP" { 0xfff } else { 0 };
            let address = relative.unwrap_or(0) & !within_page;
            lowered.set(to, Sum::constant(address as i64));
        }
        (Some(to), _) => match linear_result(raw) {
            Some(sum) => lowered.set(to, sum),
            None => lower_generic(raw, name, lowered),
        },
    }
}

/// Indices are taken not to overflow, so extending 32 bits to 64 is a copy.
fn linear_result(raw: &a64::Instruction) -> Option<Sum> {
    use ShiftStyle::{ASR, LSR, ROR, UXTB, UXTH};
    let [to, first, second, third] = raw.operands;
    let add = |sum: Sum, operand, sign: i64| match operand {
        Operand::Immediate(value) => Some(sum.offset_by(sign * i64::from(value))),
        Operand::ImmShift(value, shift) => {
            Some(sum.offset_by(sign.wrapping_mul(i64::from(value) << (shift & 63))))
        }
        Operand::RegShift(LSR | ASR | ROR | UXTB | UXTH, ..) => None,
        Operand::RegShift(_, shift, _, number) => {
            Some(sum.plus(general(number), sign << (shift & 63)))
        }
        Operand::Register(_, number) => Some(sum.plus(general(number), sign)),
        _ => None,
    };
    match (raw.opcode, second, third) {
        (Opcode::ADD | Opcode::ADDS, ..) => add(Sum::of(register(&first)), second, 1),
        (Opcode::SUB | Opcode::SUBS, ..) => add(Sum::of(register(&first)), second, -1),
        (Opcode::ORR, ..) if register(&first).is_none() => add(Sum::default(), second, 1),
        (Opcode::ORR, Operand::Imm64(bits), _) if ORED_OFFSETS.contains(&(bits as i64)) => {
            Some(Sum::of(register(&first)).offset_by(bits as i64))
        }
        (Opcode::ORR, Operand::Immediate(bits), _) if ORED_OFFSETS.contains(&bits.into()) => {
            add(Sum::of(register(&first)), second, 1)
        }
        (Opcode::MOVZ, ..) => add(Sum::default(), first, 1),
        // A field narrower than an index is a mask, as in `a[i & 1023]`. A plain shift has no field.
        (Opcode::UBFM, Operand::Immediate(rotation), Operand::Immediate(top))
            if top < 30 && top + 1 != rotation =>
        {
            None
        }
        (Opcode::UBFM | Opcode::SBFM, Operand::Immediate(rotation), Operand::Immediate(top)) => {
            let size = if matches!(to, Operand::Register(SizeCode::W, _)) {
                32
            } else {
                64
            };
            let shift =
                (rotation == 0 || top < rotation).then(|| (size - rotation % size) % size)?;
            Some(Sum::default().plus(register(&first), 1 << shift))
        }
        _ => None,
    }
}

fn lower_simd(raw: &a64::Instruction, name: &str, lowered: &mut Instruction) {
    let element = raw.operands.iter().find_map(|operand| match operand {
        Operand::SIMDRegisterElements(_, _, element) => Some(bits(*element)),
        _ => None,
    });
    let bits = simd_bits(&raw.operands).unwrap_or(64);
    if !has_prefix(name, REARRANGING) {
        lowered.width = Some(Width {
            bits,
            is_packed: element.is_some(),
        });
    }
    if let Some(class) = by_prefix(FP_CLASSES, name) {
        lowered.class = class;
        lowered.fp_operations =
            bits / element.unwrap_or(bits) * if class == Class::Fma { 2 } else { 1 };
    }
    match raw.operands.each_ref().map(register) {
        [Some(to), from, None, _] if name == "FMOV" => lowered.set(to, Sum::of(from)),
        [Some(to), a, b, _] if name == "ORR" && a == b && a.is_some() => {
            lowered.set(to, Sum::of(a))
        }
        [Some(to), Some(a), Some(b), addend]
            if lowered.class == Class::Fma || has_prefix(name, ACCUMULATING) =>
        {
            let is_fp = lowered.class == Class::Fma;
            lowered.multiply_add(to, Registers::from(a).with(b), addend.or(Some(to)), is_fp);
        }
        _ => lower_generic(raw, name, lowered),
    }
}

fn lower_generic(raw: &a64::Instruction, name: &str, lowered: &mut Instruction) {
    let only_compares = has_prefix(name, "FCMP FCCMP CCM");
    // `xtn2` and its like fill the upper half, and a vector's `bic` with a constant names one register.
    let updates = has_prefix(name, READING_DESTINATION)
        || name.ends_with("N2") && !has_prefix(name, "TRN")
        || matches!(name, "BIC" | "ORR")
            && matches!(raw.operands[0], Operand::SIMDRegisterElements(..))
            && register(&raw.operands[1]).is_none();
    let skipped = usize::from(!only_compares && !updates);
    let reads = raw.operands[skipped..]
        .iter()
        .map(registers)
        .fold(Registers::default(), Registers::union);
    let writes = if only_compares {
        Register::FLAGS.into()
    } else {
        registers(&raw.operands[0])
    };
    lowered.compute(
        writes,
        by_prefix(OPERATORS, name).unwrap_or(Operator::Other),
        reads,
    );
}

/// The registers of a data operand, in order; `None` for the zero register.
fn transferred(operand: &Operand) -> Vec<Option<Register>> {
    let vectors = |first: u16, count: u8| {
        (0..count)
            .map(|n| Some(Register::vector(first as u8 + n)))
            .collect()
    };
    match *operand {
        Operand::Register(_, n) | Operand::RegShift(_, _, _, n) => vec![general(n)],
        Operand::RegisterPair(_, n) => vec![general(n), general(n + 1)],
        Operand::RegisterOrSP(_, n) => vec![Some(Register(n as u8))],
        Operand::ConditionCode(_) => vec![Some(Register::FLAGS)],
        Operand::SIMDRegister(_, n)
        | Operand::SIMDRegisterElements(_, n, _)
        | Operand::SIMDRegisterElementsLane(_, n, ..)
        | Operand::SIMDRegisterElementsMultipleLane(_, n, ..) => vectors(n, 1),
        Operand::SIMDRegisterGroup(_, n, _, count)
        | Operand::SIMDRegisterGroupLane(n, _, count, _) => vectors(n, count),
        _ => Vec::new(),
    }
}

fn registers(operand: &Operand) -> Registers {
    transferred(operand).into_iter().flatten().collect()
}

fn register(operand: &Operand) -> Option<Register> {
    *transferred(operand).first()?
}

fn general(number: u16) -> Option<Register> {
    (number < 31).then_some(Register(number as u8))
}

/// The most bits that any SIMD operand uses.
fn simd_bits(operands: &[Operand]) -> Option<u16> {
    let sizes = operands.iter().filter_map(|operand| match *operand {
        Operand::SIMDRegister(size, _)
        | Operand::SIMDRegisterElements(size, ..)
        | Operand::SIMDRegisterElementsLane(_, _, size, _)
        | Operand::SIMDRegisterGroup(size, ..)
        | Operand::SIMDRegisterGroupLane(_, size, ..) => Some(bits(size)),
        _ => None,
    });
    sizes.max()
}

fn bits(size: SIMDSizeCode) -> u16 {
    match size {
        SIMDSizeCode::B => 8,
        SIMDSizeCode::H => 16,
        SIMDSizeCode::S => 32,
        SIMDSizeCode::D => 64,
        SIMDSizeCode::Q => 128,
    }
}
