//! Lowers x86-64 code to `Instruction`s.

use iced_x86::{self as iced, FlowControl, InstructionInfo, Mnemonic, OpAccess, OpKind};

use super::Position;
use super::instruction::{
    Access, Class, Effect, Flow, Instruction, ORED_OFFSETS, Operator, Register, Registers, Sum,
    Target, Width, by_prefix, has_prefix,
};

pub fn decode(address: u64, bytes: &[u8]) -> Vec<Instruction> {
    let mut factory = iced::InstructionInfoFactory::new();
    iced::Decoder::with_ip(64, bytes, address, iced::DecoderOptions::NONE)
        .into_iter()
        .map(|raw| {
            Decoded {
                info: factory.info(&raw),
                raw: &raw,
            }
            .lower()
        })
        .collect()
}

/// As `super::instruction_at`. `bytes` are those of the function at `start`.
pub fn instruction_at(start: u64, bytes: &[u8], address: u64) -> Option<Position> {
    let mut rest = iced::Decoder::with_ip(64, bytes, start, iced::DecoderOptions::NONE)
        .into_iter()
        .skip_while(|raw| raw.ip() < address)
        .peekable();
    rest.peek().filter(|raw| raw.ip() == address)?;
    let is_in_loop = rest.any(|raw| {
        raw.mnemonic() != Mnemonic::Call
            && matches!(target(&raw), Target::Address(to) if (start..=address).contains(&to))
    });
    Some(Position { is_in_loop })
}

/// The last byte and the target of each call and unconditional jump, and whether it is a jump.
/// The jump of a `switch` is left out: it goes to a sum, or through a table at an address that `holds_cases`.
pub fn transfers(
    address: u64,
    bytes: &[u8],
    holds_cases: impl Fn(u64) -> bool,
) -> Vec<(u64, Target, bool)> {
    let mut case = None;
    let is_transfer = |raw: &iced::Instruction| {
        let register = Some(raw.op0_register().full_register());
        let register = register.filter(|_| raw.op0_kind() == OpKind::Register);
        let reads_case = || {
            raw.memory_base() == iced::Register::None
                && raw.memory_index_scale() == 8
                && holds_cases(raw.memory_displacement64())
        };
        let is_case = register.is_some() && register == case;
        match raw.mnemonic() {
            Mnemonic::Call | Mnemonic::Jmp | Mnemonic::Ret => case = None,
            Mnemonic::Add if raw.op1_kind() == OpKind::Register => case = register,
            Mnemonic::Mov if reads_case() => case = register,
            _ if is_case => case = None,
            _ => {}
        }
        raw.mnemonic() == Mnemonic::Call
            || raw.mnemonic() == Mnemonic::Jmp && !is_case && !reads_case()
    };
    iced::Decoder::with_ip(64, bytes, address, iced::DecoderOptions::NONE)
        .into_iter()
        .filter(is_transfer)
        .map(|raw| {
            (
                raw.next_ip().wrapping_sub(1),
                target(&raw),
                raw.mnemonic() == Mnemonic::Jmp,
            )
        })
        .collect()
}

/// Where `bytes`, which may be code or data, seem to take an address: as a constant, with `lea`, or in a conditional jump.
/// Each place comes with that address.
pub fn references(address: u64, bytes: &[u8]) -> impl Iterator<Item = (u64, u64)> {
    bytes.windows(6).zip(5..).map(move |(window, offset)| {
        let last = address.wrapping_add(offset);
        let number = u32::from_le_bytes([window[2], window[3], window[4], window[5]]);
        let is_relative = window[0] == 0x8d && window[1] & 0xc7 == 0x05
            || window[0] == 0x0f && window[1] & 0xf0 == 0x80;
        match is_relative {
            true => (last, last.wrapping_add_signed(1 + i64::from(number as i32))),
            false => (last, number.into()),
        }
    })
}

fn target(raw: &iced::Instruction) -> Target {
    match raw.op0_kind() {
        OpKind::NearBranch64 => Target::Address(raw.near_branch_target()),
        _ if raw.is_ip_rel_memory_operand() => Target::Slot(raw.ip_rel_memory_address()),
        _ => Target::Computed,
    }
}

/// Mnemonics without their `v`, and what they compute.
const SIMD_OPERATORS: &[(&str, Operator)] = &[
    ("add sub", Operator::FpAdd),
    ("mul", Operator::FpMultiply),
    ("min max", Operator::FpMinOrMax),
    ("padd psub", Operator::Add),
    ("pmull", Operator::Multiply),
    ("pmin pmax", Operator::MinOrMax),
    ("pand", Operator::And),
    ("por", Operator::Or),
    ("pxor", Operator::Xor),
    ("cmp comi ucomi", Operator::FpCompare),
    ("pcmp", Operator::Compare),
    ("blend pblend", Operator::Select),
];
const FP_CLASSES: &[(&str, Class)] = &[
    ("fmadd fmsub fnmadd fnmsub", Class::Fma),
    ("div fdiv fidiv", Class::FpDivision),
    ("sqrt fsqrt", Class::SquareRoot),
    (
        "add sub mul min max hadd hsub rcp rsqrt fadd fsub fmul",
        Class::Other,
    ),
];
/// Scalar code uses these on whole registers too, for signs, selections and copies.
const REARRANGING: &str =
    "zero and or xor pand por pxor pternlog blend unpck punpck shuf pshuf perm";
const MOVING: &str = "mov lddqu maskmov pmaskmov broadcast pbroadcast insert extract pinsr pextr";
/// These keep the rest of their destination, which nothing then uses.
const MERGING: &str = "cvt sqrt rcp rsqrt round rndscale";

struct Decoded<'a> {
    raw: &'a iced::Instruction,
    info: &'a InstructionInfo,
}

impl Decoded<'_> {
    fn lower(&self) -> Instruction {
        let mut lowered = Instruction {
            address: self.raw.ip(),
            class: self.class(),
            is_pre_avx: self.raw.encoding() == iced::EncodingKind::Legacy
                && self
                    .info
                    .used_registers()
                    .iter()
                    .any(|used| used.register().is_xmm()),
            ..Instruction::default()
        };
        match self.raw.flow_control() {
            FlowControl::Call | FlowControl::IndirectCall => {
                lowered.call(target(self.raw));
                lowered.pointer = self.pointer();
            }
            FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => {
                lowered.flow = Flow::Jump(target(self.raw));
            }
            FlowControl::ConditionalBranch => {
                let to = self.raw.near_branch_target();
                lowered.flow = Flow::Branch {
                    to,
                    on: Register::FLAGS.into(),
                };
            }
            FlowControl::Return | FlowControl::Exception => lowered.flow = Flow::Stop,
            // `vzeroupper` keeps the part of each register that the code after it uses.
            _ if lowered.class == Class::Padding || self.raw.mnemonic() == Mnemonic::Vzeroupper => {
            }
            _ => self.lower_data(&mut lowered),
        }
        lowered
    }

    fn pointer(&self) -> Option<Sum> {
        // A system call has no operand.
        (self.raw.op_count() > 0 && target(self.raw) == Target::Computed).then(|| {
            match self.memory_operand() {
                Some(_) => self.address(),
                None => Sum::of(self.operand(0)),
            }
        })
    }

    fn class(&self) -> Class {
        use Mnemonic::*;
        match self.raw.mnemonic() {
            INVALID => Class::Undecoded,
            Nop | Int3 | Endbr64 => Class::Padding,
            Pause => Class::SpinHint,
            Div | Idiv => Class::IntegerDivision,
            Cmpxchg | Cmpxchg8b | Cmpxchg16b if self.raw.has_lock_prefix() => Class::CompareAndSwap,
            Xchg if self.memory_operand().is_some() => Class::Atomic,
            _ if self.raw.has_lock_prefix() => Class::Atomic,
            _ if self.raw.is_vsib() => Class::Gather,
            _ => Class::Other,
        }
    }

    fn lower_data(&self, lowered: &mut Instruction) {
        let memory = self.memory_access();
        let at = Access {
            address: self.address(),
            bytes: self.raw.memory_size().size() as u16,
        };
        if memory.is_some_and(is_read) {
            lowered.effects.push(Effect::Load {
                to: Register::OPERAND,
                at,
            });
        }
        let registers = self
            .info
            .used_registers()
            .iter()
            .map(|used| used.register());
        if registers
            .clone()
            .any(|used| used.is_vector_register() || used.is_st())
        {
            self.lower_simd(lowered);
        } else {
            self.lower_integer(lowered);
            if memory.is_some() && lowered.class == Class::Other {
                lowered.class = Class::Transfer;
                lowered.width = Some(Width::scalar(at.bytes.min(8) * 8));
            }
        }
        if memory.is_some_and(is_written) {
            lowered.effects.push(Effect::Store {
                from: Register::OPERAND,
                at,
            });
        }
    }

    fn lower_integer(&self, lowered: &mut Instruction) {
        use Mnemonic::*;
        let (mut reads, writes) = self.data_registers();
        if self.raw.mnemonic() == Cdqe {
            return;
        }
        if let Some((to, sum)) = self.operand(0).zip(self.linear_result()) {
            if self.raw.rflags_modified() != 0 {
                lowered.compute(Register::FLAGS, Operator::Compare, reads);
            }
            return lowered.set(to, sum);
        }
        let operator = match self.raw.mnemonic() {
            Imul => Operator::Multiply,
            And => Operator::And,
            Or => Operator::Or,
            Xor => Operator::Xor,
            Adc | Sbb => Operator::Add,
            Cmp | Test => Operator::Compare,
            Rdtsc | Rdtscp | Rdrand | Pop => Operator::Unknown,
            _ if self.raw.op_count() == 2 && self.raw.rflags_read() != 0 => Operator::Select,
            _ => Operator::Other,
        };
        if self.raw.mnemonic() == Sbb && self.operand(0) == self.operand(1) {
            reads = Register::FLAGS.into();
        }
        lowered.compute(writes, operator, reads);
    }

    /// Indices are taken not to overflow, so extending 32 bits to 64 is a copy.
    fn linear_result(&self) -> Option<Sum> {
        use Mnemonic::*;
        let first = Sum::of(self.operand(0));
        let second = self.operand(1);
        let last = self.raw.op_count().checked_sub(1)?;
        let immediate = match self.raw.op_kind(last) {
            // The decoder reads the constant of `add eax, -1000` as four billion.
            OpKind::Immediate32 if self.raw.mnemonic() != Mov => {
                Some((self.raw.immediate32() as i32).into())
            }
            _ => self.raw.try_immediate(last).ok().map(|value| value as i64),
        };
        let offset = immediate.unwrap_or(0);
        Some(match self.raw.mnemonic() {
            Lea => self.address(),
            // This is how `i & 255` is compiled.
            Movzx if self.memory_operand().is_none() => return None,
            Mov | Movsxd | Movsx | Movzx => Sum::of(second).offset_by(offset),
            Add => first.plus(second, 1).offset_by(offset),
            Sub => first.plus(second, -1).offset_by(offset.wrapping_neg()),
            Or if ORED_OFFSETS.contains(&offset) => first.offset_by(offset),
            Inc => first.offset_by(1),
            Dec => first.offset_by(-1),
            Neg => Sum::default().plus(self.operand(0), -1),
            Shl | Sal => Sum::default().plus(self.operand(0), 1 << (immediate? & 63)),
            Imul => Sum::default().plus(second, immediate?),
            Xor if second == self.operand(0) => Sum::default(),
            _ => return None,
        })
    }

    fn lower_simd(&self, lowered: &mut Instruction) {
        let name = format!("{:?}", self.raw.mnemonic()).to_ascii_lowercase();
        let name = name.strip_prefix('v').unwrap_or(&name);
        let is_move = has_prefix(name, MOVING);
        let width = self.simd_width(name, is_move);
        if let Some(class) = by_prefix(FP_CLASSES, name) {
            let lanes = width.bits / element_bits(name);
            lowered.class = class;
            lowered.fp_operations = lanes.max(1) * if class == Class::Fma { 2 } else { 1 };
        }
        if !is_move && !has_prefix(name, REARRANGING) {
            lowered.width = Some(width);
        } else if self.memory_operand().is_some() {
            lowered.class = Class::Transfer;
            lowered.width = Some(width);
        }

        let (mut reads, writes) = self.data_registers();
        let sources: Vec<_> = (0..self.raw.op_count())
            .filter_map(|n| self.operand(n))
            .collect();
        let is_masked = self.raw.op_mask() != iced::Register::None;
        match sources[..] {
            _ if is_masked && name.starts_with("mov") && self.memory_operand().is_none() => {
                return lowered.compute(writes, Operator::Select, reads);
            }
            [to, from] if name.starts_with("mov") && !has_prefix(name, "movh movlh") => {
                return lowered.set(to, Sum::of(from));
            }
            [to, _, from] if matches!(name, "movsd" | "movss") => {
                return lowered.set(to, Sum::of(from));
            }
            [to, from]
                if matches!(name, "pslld" | "psllq") && self.raw.try_immediate(2).is_ok() =>
            {
                let factor = 1 << (self.raw.immediate8() & 63);
                return lowered.set(to, Sum::default().plus(from, factor));
            }
            [a, b, c] if lowered.class == Class::Fma => {
                let (factors, addend) = match name {
                    _ if name.contains("132") => ([a, c], b),
                    _ if name.contains("213") => ([a, b], c),
                    _ => ([b, c], a),
                };
                return lowered.multiply_add(a, factors.into_iter().collect(), Some(addend), true);
            }
            _ if name.contains("gather") => reads = Register::OPERAND.into(),
            [.., last] if has_prefix(name, MERGING) => reads = last.into(),
            // Both set every bit.
            [.., a, b] if a == b && name.starts_with("pcmpeq") => reads = Registers::default(),
            _ if name.starts_with("pternlog") && self.raw.immediate8() == 0xff && !is_masked => {
                reads = Registers::default()
            }
            _ => {}
        }
        let operator = by_prefix(SIMD_OPERATORS, name).unwrap_or(Operator::Other);
        lowered.compute(writes, operator, reads);
    }

    fn simd_width(&self, name: &str, is_move: bool) -> Width {
        let registers = (0..self.raw.op_count()).map(|n| self.raw.op_register(n));
        let widest = registers
            .filter(|used| used.is_vector_register())
            .map(|used| used.size())
            .max();
        let Some(bits) = widest.map(|bytes| bytes as u16 * 8) else {
            return Width::scalar(64);
        };
        let is_scalar = name.ends_with("ss")
            || name.ends_with("sd")
            || name.ends_with("sh")
            || name.ends_with("si");
        match self.raw.memory_size().size() as u16 * 8 {
            moved @ 1..=64 if is_move => Width::scalar(moved),
            moved @ 65.. if is_move => Width::packed(moved),
            _ if is_scalar && !name.starts_with('p') => Width::scalar(element_bits(name)),
            _ => Width::packed(bits),
        }
    }

    /// The registers read and written, with a memory operand in place of its address.
    fn data_registers(&self) -> (Registers, Registers) {
        let (mut reads, mut writes) = (Registers::default(), Registers::default());
        let operands: Registers = (0..self.raw.op_count())
            .filter_map(|n| self.operand(n))
            .collect();
        let only_in_address = self.address().registers().without(operands);
        let used = self.info.used_registers().iter();
        let used = used.map(|used| (register(used.register()), used.access()));
        let memory = self
            .memory_access()
            .map(|access| (Some(Register::OPERAND), access));
        for (register, access) in used.chain(memory) {
            reads = reads.with(register.filter(|_| is_read(access)));
            writes = writes.with(register.filter(|_| is_written(access)));
        }
        let flags_if = |bits: u32| (bits != 0).then_some(Register::FLAGS);
        (
            reads
                .without(only_in_address)
                .with(flags_if(self.raw.rflags_read())),
            writes.with(flags_if(self.raw.rflags_modified())),
        )
    }

    fn operand(&self, n: u32) -> Option<Register> {
        match (n < self.raw.op_count()).then(|| self.raw.op_kind(n))? {
            OpKind::Register => register(self.raw.op_register(n)),
            OpKind::Memory => Some(Register::OPERAND),
            _ => None,
        }
    }

    /// Not that of `lea` or a prefetch.
    fn memory_operand(&self) -> Option<u32> {
        (0..self.raw.op_count()).find(|&n| {
            self.raw.op_kind(n) == OpKind::Memory && self.info.op_access(n) != OpAccess::NoMemAccess
        })
    }

    /// Unlike a masked register, masked memory is not read.
    fn memory_access(&self) -> Option<OpAccess> {
        Some(match self.info.op_access(self.memory_operand()?) {
            OpAccess::CondWrite => OpAccess::Write,
            access => access,
        })
    }

    fn address(&self) -> Sum {
        Sum::of(register(self.raw.memory_base()))
            .plus(
                register(self.raw.memory_index()),
                self.raw.memory_index_scale().into(),
            )
            .offset_by(self.raw.memory_displacement64() as i64)
    }
}

fn element_bits(name: &str) -> u16 {
    match name.as_bytes().last() {
        Some(b's') => 32,
        Some(b'h') => 16,
        _ => 64,
    }
}

/// What is written only sometimes keeps its old value otherwise.
fn is_read(access: OpAccess) -> bool {
    !matches!(
        access,
        OpAccess::None | OpAccess::NoMemAccess | OpAccess::Write
    )
}

fn is_written(access: OpAccess) -> bool {
    use OpAccess::*;
    matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite)
}

fn register(raw: iced::Register) -> Option<Register> {
    let full = raw.full_register();
    let number = full.number() as u8;
    match full {
        iced::Register::RSP => Some(Register::STACK),
        iced::Register::RBP => Some(Register::FRAME),
        _ if full.is_gpr64() => Some(Register(number)),
        _ if full.is_vector_register() => Some(Register::vector(number)),
        _ if full.is_k() => Some(Register::mask(number)),
        _ if full.is_st() => Some(Register::X87),
        _ => None,
    }
}
