//! Symbolic values: sums of multiples of things that are not known.

use std::rc::Rc;

use super::instruction::{Operator, Register};

/// An index into `Trace::terms`. A term's inputs come before it.
pub type TermId = usize;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value {
    /// Ascending, each with a factor other than 0.
    pub terms: Rc<[(TermId, i64)]>,
    pub constant: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Storage {
    Register(Register),
    /// Addresses that differ as values are taken not to overlap.
    Memory(Value),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Term {
    /// What the storage held when the iteration began.
    Start(Storage),
    Computed(Operator, Vec<Value>),
    /// One of these, depending on the path taken.
    Merged(Vec<Value>),
}

impl Term {
    pub fn inputs(&self) -> &[Value] {
        match self {
            Self::Start(Storage::Register(_)) => &[],
            Self::Start(Storage::Memory(address)) => std::slice::from_ref(address),
            Self::Computed(_, inputs) | Self::Merged(inputs) => inputs,
        }
    }

    pub fn input_ids(&self) -> impl Iterator<Item = TermId> {
        self.inputs().iter().flat_map(Value::ids)
    }
}

impl Value {
    pub fn constant(constant: i64) -> Self {
        Self {
            constant,
            ..Self::default()
        }
    }

    pub fn of(term: TermId) -> Self {
        Self {
            terms: Rc::new([(term, 1)]),
            constant: 0,
        }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn is_zero(&self) -> bool {
        self.as_constant() == Some(0)
    }

    pub fn ids(&self) -> impl Iterator<Item = TermId> {
        self.terms.iter().map(|term| term.0)
    }

    pub fn substituted(&self, replacement: impl Fn(TermId) -> Self) -> Self {
        let terms = self.terms.iter();
        terms.fold(Self::constant(self.constant), |sum, &(id, factor)| {
            sum.plus(&replacement(id), factor)
        })
    }

    /// `self + other * factor`.
    pub fn plus(&self, other: &Self, factor: i64) -> Self {
        let constant = self
            .constant
            .wrapping_add(other.constant.wrapping_mul(factor));
        // Most sums add a constant, and can share their terms.
        let terms = match (&*self.terms, &*other.terms, factor) {
            (_, [], _) => self.terms.clone(),
            ([], _, 1) => other.terms.clone(),
            _ => self.terms_plus(other, factor),
        };
        Self { terms, constant }
    }

    fn terms_plus(&self, other: &Self, factor: i64) -> Rc<[(TermId, i64)]> {
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        terms.extend_from_slice(&self.terms);
        for &(id, times) in other.terms.iter() {
            let times = times.wrapping_mul(factor);
            match terms.binary_search_by_key(&id, |term| term.0) {
                Ok(at) => terms[at].1 = terms[at].1.wrapping_add(times),
                Err(at) => terms.insert(at, (id, times)),
            }
        }
        terms.retain(|term| term.1 != 0);
        terms.into()
    }
}
