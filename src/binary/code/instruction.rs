//! What the analyses need to know of an instruction, whatever its architecture.

#[derive(Debug, Clone, Default)]
pub struct Instruction {
    pub address: u64,
    pub flow: Flow,
    /// For a call through a pointer: the pointer, or the address at which it is kept.
    pub pointer: Option<Sum>,
    pub class: Class,
    /// Absent where vectorization does not apply: counters, branches, register copies.
    pub width: Option<Width>,
    /// The floating-point operations it performs, over all lanes.
    pub fp_operations: u16,
    /// An SSE instruction in the encoding that compilers use only when the target lacks AVX.
    pub is_pre_avx: bool,
    /// What it does to registers and memory, in order.
    pub effects: Vec<Effect>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Next,
    Call(Target),
    /// To a place in the function, or a tail call.
    Jump(Target),
    /// Goes to `to` or on, depending on the registers in `on`.
    Branch {
        to: u64,
        on: Registers,
    },
    Stop,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Address(u64),
    /// The address that is stored at this address, as in the global offset table.
    Slot(u64),
    Computed,
}

impl Target {
    /// That of the code or of the slot.
    pub fn address(self) -> Option<u64> {
        match self {
            Self::Address(address) | Self::Slot(address) => Some(address),
            Self::Computed => None,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Class {
    #[default]
    Other,
    Padding,
    /// Its only vectorizable work is its memory access.
    Transfer,
    Fma,
    FpDivision,
    SquareRoot,
    IntegerDivision,
    Atomic,
    /// An exclusive store too.
    CompareAndSwap,
    ExclusiveLoad,
    Gather,
    SpinHint,
    Undecoded,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Width {
    pub bits: u16,
    pub is_packed: bool,
}

impl Width {
    pub fn scalar(bits: u16) -> Self {
        Self {
            bits,
            is_packed: false,
        }
    }

    pub fn packed(bits: u16) -> Self {
        Self {
            bits,
            is_packed: true,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Effect {
    Load {
        to: Register,
        at: Access,
    },
    Store {
        from: Register,
        at: Access,
    },
    /// A copy, or integer arithmetic that addresses are made of.
    Set {
        to: Register,
        sum: Sum,
    },
    Compute {
        to: Registers,
        from: Registers,
        operator: Operator,
    },
}

#[derive(Debug, Clone, Copy)]
pub struct Access {
    pub address: Sum,
    pub bytes: u16,
}

/// Told apart as far as it takes to recognise a reduction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Multiply,
    MinOrMax,
    And,
    Or,
    Xor,
    FpAdd,
    FpMultiply,
    FpMinOrMax,
    Compare,
    FpCompare,
    Select,
    /// The result does not follow from the inputs alone, as that of a call.
    Unknown,
    Other,
}

/// Clang adds such an offset with `or` where it knows that the bits are clear.
pub const ORED_OFFSETS: std::ops::Range<i64> = 1..4096;

/// Up to two registers, each times a factor, plus an offset.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Sum {
    pub terms: [Option<(Register, i64)>; 2],
    pub offset: i64,
}

impl Sum {
    pub fn constant(offset: i64) -> Self {
        Self {
            terms: [None; 2],
            offset,
        }
    }

    pub fn of(register: impl Into<Option<Register>>) -> Self {
        Self::default().plus(register, 1)
    }

    pub fn plus(mut self, register: impl Into<Option<Register>>, factor: i64) -> Self {
        let free = usize::from(self.terms[0].is_some());
        self.terms[free] = register.into().map(|register| (register, factor));
        self
    }

    pub fn offset_by(mut self, offset: i64) -> Self {
        self.offset = self.offset.wrapping_add(offset);
        self
    }

    pub fn registers(&self) -> Registers {
        self.terms.iter().flatten().map(|term| term.0).collect()
    }
}

/// General registers are 0 to 31, with AArch64's numbers for the stack and frame pointers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register(pub u8);

impl Register {
    pub const FRAME: Self = Self(29);
    pub const STACK: Self = Self(31);
    pub const FLAGS: Self = Self(72);
    /// The whole x87 register stack.
    pub const X87: Self = Self(73);
    /// Holds a memory operand while one instruction works on it.
    pub const OPERAND: Self = Self(74);
    /// Holds the product inside a multiply-add.
    pub const PRODUCT: Self = Self(75);

    pub fn is_general(self) -> bool {
        self.0 < 32
    }

    pub fn is_vector(self) -> bool {
        (32..64).contains(&self.0)
    }

    pub fn vector(number: u8) -> Self {
        Self(32 + number % 32)
    }

    pub fn mask(number: u8) -> Self {
        Self(64 + number % 8)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Registers(u128);

impl Registers {
    pub fn with(self, register: impl Into<Option<Register>>) -> Self {
        Self(self.0 | register.into().map_or(0, |register| 1 << register.0))
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Register> {
        let nonzero = |bits: u128| (bits != 0).then_some(bits);
        std::iter::successors(nonzero(self.0), move |bits| nonzero(bits & (bits - 1)))
            .map(|bits| Register(bits.trailing_zeros() as u8))
    }
}

impl From<Register> for Registers {
    fn from(register: Register) -> Self {
        Self::default().with(register)
    }
}

impl FromIterator<Register> for Registers {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> Self {
        registers.into_iter().fold(Self::default(), Self::with)
    }
}

impl Effect {
    pub fn writes(&self) -> Registers {
        match *self {
            Self::Load { to, .. } | Self::Set { to, .. } => to.into(),
            Self::Store { .. } => Registers::default(),
            Self::Compute { to, .. } => to,
        }
    }

    pub fn reads(&self) -> Registers {
        match self {
            Self::Load { at, .. } => at.address.registers(),
            Self::Store { from, at } => at.address.registers().with(*from),
            Self::Set { sum, .. } => sum.registers(),
            Self::Compute { from, .. } => *from,
        }
    }

    pub fn access(&self) -> Option<&Access> {
        match self {
            Self::Load { at, .. } | Self::Store { at, .. } => Some(at),
            _ => None,
        }
    }
}

impl Instruction {
    pub fn set(&mut self, to: Register, sum: Sum) {
        self.effects.push(Effect::Set { to, sum });
    }

    pub fn compute(&mut self, to: impl Into<Registers>, operator: Operator, from: Registers) {
        let to = to.into();
        self.effects.push(Effect::Compute { to, from, operator });
    }

    /// Two steps, so that a sum of products differs from `x = a * x + b`.
    pub fn multiply_add(
        &mut self,
        to: Register,
        factors: Registers,
        addend: Option<Register>,
        is_fp: bool,
    ) {
        let (multiply, add) = match is_fp {
            true => (Operator::FpMultiply, Operator::FpAdd),
            false => (Operator::Multiply, Operator::Add),
        };
        self.compute(Register::PRODUCT, multiply, factors);
        self.compute(to, add, Registers::from(Register::PRODUCT).with(addend));
    }

    /// Only the result registers change: code does not read what else a callee may overwrite,
    /// unless the compiler knows that this callee does not.
    pub fn call(&mut self, target: Target) {
        self.flow = Flow::Call(target);
        let results = Registers::from(Register(0)).with(Register::vector(0));
        self.compute(results, Operator::Unknown, Registers::default());
    }

    pub fn writes(&self) -> Registers {
        self.effects
            .iter()
            .map(Effect::writes)
            .fold(Registers::default(), Registers::union)
    }

    /// The x87 stack is one register to us, so what depends on what is not known.
    pub fn hides_dependences(&self) -> bool {
        self.writes().meets(Register::X87.into())
    }

    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        self.effects.iter().filter_map(Effect::access)
    }
}

/// The entry of the first row that has a prefix of `name`. Rows list prefixes between spaces.
pub fn by_prefix<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    let row = table.iter().find(|row| has_prefix(name, row.0));
    row.map(|row| row.1)
}

pub fn has_prefix(name: &str, prefixes: &str) -> bool {
    // Each instruction is tried on dozens of short prefixes, for which the library's searches are slow to start.
    let starts_with = |prefix: &[u8]| name.bytes().take(prefix.len()).eq(prefix.iter().copied());
    prefixes
        .as_bytes()
        .split(|byte| *byte == b' ')
        .any(starts_with)
}
