//! As much of a type as tells whether operators and conversions do the usual thing.

use crate::source::directive::identifiers;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Type {
    Number(Number),
    Pointer(Box<Type>),
    /// With elements of its own, as a `vector` has too.
    Array(Box<Type>),
    /// An alias or a structure. Once resolved, a structure whose definition was found.
    Named(String),
    Unknown,
}

/// Of two that a name can have, the earlier is the safer guess.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Number {
    /// C++'s `complex`, for which OpenMP has no reduction.
    Complex,
    Real,
    /// Fewer than 32 bits.
    Narrow,
    /// 32 bits, which wrap around.
    Unsigned,
    Long,
    Integer,
}

/// Deeper templates are unknown, so that no walk overflows the stack.
const MAX_TYPE_BYTES: usize = 400;

impl Type {
    pub const INTEGER: Self = Self::Number(Number::Integer);

    /// From text such as `const std::vector<double *>`.
    pub fn of_c(text: &str) -> Self {
        let text = text.trim().trim_end_matches('&').trim_end();
        let text = text.strip_suffix("const").unwrap_or(text).trim_end();
        if text.len() > MAX_TYPE_BYTES || text.contains('(') {
            return Self::Unknown;
        } else if let Some(target) = text.strip_suffix('*') {
            return Self::Pointer(Box::new(Self::of_c(target)));
        }
        let Some((template, arguments)) = text.split_once('<') else {
            return Self::of_words(text);
        };
        let Some(arguments) = arguments.strip_suffix('>') else {
            return Self::Unknown;
        };
        let first = first_argument(arguments).trim().trim_end_matches("[]");
        let is_standard =
            !template.contains("::") || identifiers(template).any(|word| word == "std");
        match identifiers(template).next_back().unwrap_or_default() {
            name if !is_standard => Self::Named(name.to_owned()),
            "vector" if first == "bool" => Self::Unknown,
            "vector" | "array" | "valarray" | "deque" => Self::Array(Box::new(Self::of_c(first))),
            "span" | "unique_ptr" | "shared_ptr" => Self::Pointer(Box::new(Self::of_c(first))),
            "complex" => Self::Number(Number::Complex),
            name => Self::Named(name.to_owned()),
        }
    }

    fn of_words(text: &str) -> Self {
        let has = |words: &str| identifiers(text).any(|word| words.split(' ').any(|w| w == word));
        Self::Number(match () {
            () if has("float double float_t double_t") => Number::Real,
            () if has("char short bool _Bool int8_t uint8_t int16_t uint16_t") => Number::Narrow,
            () if has("long size_t ssize_t ptrdiff_t int64_t uint64_t intptr_t uintptr_t") => {
                Number::Long
            }
            () if has("unsigned uint32_t") => Number::Unsigned,
            () if has("int signed int32_t enum") => Number::Integer,
            () if has("string") => return Self::Array(Box::new(Self::Number(Number::Narrow))),
            () => {
                let name = identifiers(text).next_back();
                return name.map_or(Self::Unknown, |name| Self::Named(name.to_owned()));
            }
        })
    }

    /// From text in lower case, such as `integer(kind=2)` or `type(cell)`.
    pub fn of_fortran(text: &str) -> Self {
        let mut words = identifiers(text);
        let is_narrow = |kind| ["1", "2", "int8", "int16", "c_int8_t", "c_short"].contains(&kind);
        match words.next().unwrap_or("integer") {
            "type" | "class" => (words.next()).map_or(Self::Unknown, |n| Self::Named(n.to_owned())),
            "procedure" => Self::Unknown,
            "integer" if words.any(is_narrow) => Self::Number(Number::Narrow),
            "integer" | "logical" | "character" => Self::INTEGER,
            _ => Self::Number(Number::Real),
        }
    }

    /// What is sure of a name that has one of the two, as under `#if`.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Self::Number(a.min(b)),
            (Self::Array(a), Self::Array(b)) => Self::Array(Box::new(a.or(*b))),
            (Self::Array(a) | Self::Pointer(a), Self::Array(b) | Self::Pointer(b)) => {
                Self::Pointer(Box::new(a.or(*b)))
            }
            (a, b) if a == b => a,
            _ => Self::Unknown,
        }
    }

    pub fn element(&self) -> Option<&Self> {
        match self {
            Self::Pointer(element) | Self::Array(element) => Some(element),
            _ => None,
        }
    }
}

fn first_argument(arguments: &str) -> &str {
    let mut depth = 0;
    let end = arguments.find(|c| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        c == ',' && depth == 0
    });
    &arguments[..end.unwrap_or(arguments.len())]
}
