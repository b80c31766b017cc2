//! Subscripts as sums of products of names, such as `i*n + j - 1`.

use std::collections::BTreeMap;

const MAX_TERMS: usize = 32;
const MAX_FACTORS: usize = 8;
/// Keeps sums and products of coefficients far from overflow.
const MAX_COEFFICIENT: i128 = 1 << 40;

/// The coefficient of each product of names. None is 0, and the names of a product are sorted.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Polynomial(BTreeMap<Vec<String>, i128>);

impl Polynomial {
    pub fn number(value: i64) -> Self {
        Self::from_iter([(Vec::new(), value.into())])
    }

    pub fn name(name: &str) -> Self {
        Self::from_iter([(vec![name.to_owned()], 1)])
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.0.clone().into_iter().chain(other.0.clone()).collect()
    }

    pub fn minus(&self, other: &Self) -> Self {
        let negated = other.0.iter().map(|(names, c)| (names.clone(), -c));
        self.0.clone().into_iter().chain(negated).collect()
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        (self.is_small() && other.is_small()).then_some(())?;
        let products = self.0.iter().flat_map(|(a, c)| {
            other.0.iter().map(move |(b, d)| {
                let mut names = [&a[..], b].concat();
                names.sort();
                (names, c * d)
            })
        });
        Some(products.collect()).filter(Self::is_small)
    }

    pub fn is_small(&self) -> bool {
        let fits =
            |(names, c): (&Vec<_>, &i128)| names.len() <= MAX_FACTORS && c.abs() <= MAX_COEFFICIENT;
        self.0.len() <= MAX_TERMS && self.0.iter().all(fits)
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn term_count(&self) -> usize {
        self.0.len()
    }

    pub fn constant(&self) -> Option<i64> {
        let is_constant = self.names().next().is_none();
        let sum: i128 = self.0.values().sum();
        sum.try_into().ok().filter(|_| is_constant)
    }

    pub fn only_adds(&self) -> bool {
        self.0.values().all(|&c| c > 0)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().flatten().map(String::as_str)
    }

    /// The factor of `name`, and the terms without it.
    pub fn split(&self, name: &str) -> (Self, Self) {
        self.divided(&Self::name(name))
    }

    /// The quotient by the first term of `divisor`, and the terms that this does not divide.
    pub fn divided(&self, divisor: &Self) -> (Self, Self) {
        let (mut quotient, mut rest) = (Vec::new(), Vec::new());
        for (names, &c) in &self.0 {
            let divided = divisor.0.first_key_value().and_then(|(factors, d)| {
                let mut left = names.clone();
                for factor in factors {
                    left.remove(left.iter().position(|name| name == factor)?);
                }
                (c % d == 0).then(|| (left, c / d))
            });
            match divided {
                Some(term) => quotient.push(term),
                None => rest.push((names.clone(), c)),
            }
        }
        (Self::from_iter(quotient), Self::from_iter(rest))
    }

    /// Orders the lengths of rows: a plane has more factors than a row.
    pub fn magnitude(&self) -> (usize, i128) {
        (self.names().count(), self.0.values().map(|c| c.abs()).sum())
    }
}

impl FromIterator<(Vec<String>, i128)> for Polynomial {
    fn from_iter<I: IntoIterator<Item = (Vec<String>, i128)>>(terms: I) -> Self {
        let mut sum = BTreeMap::new();
        for (names, coefficient) in terms {
            *sum.entry(names).or_default() += coefficient;
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Self(sum)
    }
}
