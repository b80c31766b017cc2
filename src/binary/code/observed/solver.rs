//! Expresses a symbolic value by what the registers hold at one instruction.

use crate::binary::code::instruction::Registers;
use crate::binary::code::trace::Trace;
use crate::binary::code::value::{TermId, Value};

/// Linear equations between the trace's terms and the registers, in echelon form.
pub struct Solver {
    /// Registers take part as terms, numbered from here.
    first_register: TermId,
    /// Each is zero, and is the only one after it that has its term.
    equations: Vec<(TermId, i64, Value)>,
}

/// A sum of multiples of registers, over a divisor.
pub struct Formula {
    first_register: TermId,
    sum: Value,
    divisor: i64,
}

impl Solver {
    pub fn new(trace: &Trace, index: usize, trusted: Registers) -> Self {
        let mut solver = Self {
            first_register: trace.terms.len(),
            equations: Vec::new(),
        };
        let general = trusted.iter().filter(|register| register.is_general());
        let mut held: Vec<_> = general
            .filter_map(|register| Some((register, trace.held_before(index, register)?)))
            .collect();
        // A large constant is an address in the file, which differs from that in memory.
        held.sort_by_key(|(_, value)| (value.terms.len(), value.constant.unsigned_abs()));
        for (register, value) in held {
            let register = Value::of(solver.first_register + usize::from(register.0));
            let (equation, _) = solver.reduce(value.plus(&register, -1));
            if let Some(&(term, factor)) = equation.terms.first()
                && term < solver.first_register
            {
                solver.equations.push((term, factor, equation));
            }
        }
        solver
    }

    pub fn solve(&self, value: &Value) -> Option<Formula> {
        let is_mentioned = |id| {
            let mut equations = self.equations.iter();
            equations.any(|(.., equation)| equation.ids().any(|other| other == id))
        };
        // Most values fail this, which is much quicker than reducing them.
        value.ids().all(is_mentioned).then_some(())?;
        let (sum, divisor) = self.reduce(value.clone());
        let is_solved = sum.ids().all(|id| id >= self.first_register);
        (is_solved && divisor != 0).then_some(Formula {
            first_register: self.first_register,
            sum,
            divisor,
        })
    }

    /// A multiple of `value` without the terms that the equations give, and which multiple it is.
    fn reduce(&self, mut value: Value) -> (Value, i64) {
        let mut multiple = 1_i64;
        for (term, factor, equation) in &self.equations {
            let Some(&(_, times)) = value.terms.iter().find(|(id, _)| id == term) else {
                continue;
            };
            value = if times.wrapping_rem(*factor) == 0 {
                value.plus(equation, times.wrapping_div(*factor).wrapping_neg())
            } else {
                multiple = multiple.wrapping_mul(*factor);
                let scaled = Value::default().plus(&value, *factor);
                scaled.plus(equation, times.wrapping_neg())
            };
        }
        (value, multiple)
    }
}

impl Formula {
    pub fn value(&self, registers: &[u64; 32]) -> i64 {
        let terms = self.sum.terms.iter();
        let sum = terms.fold(self.sum.constant, |sum, &(id, factor)| {
            let register = registers[id - self.first_register] as i64;
            sum.wrapping_add(register.wrapping_mul(factor))
        });
        sum.wrapping_div(self.divisor)
    }
}
