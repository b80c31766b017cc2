//! Visits every value of a file. It fails at a wanted value, and at whatever serde_yaml would misread silently.

use std::cell::Cell;
use std::fmt;

use serde::Deserializer;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

/// Aliases can make a small file stand for a huge one.
const MAX_EXPANDED_BYTES: usize = 16 << 20;
const BYTES_PER_VALUE: usize = 32;
/// Sections that are natural to leave empty, with their entries commented out.
const SECTIONS: [&str; 8] = [
    "accept",
    "families",
    "let",
    "path_map",
    "rule_folders",
    "rules",
    "tests",
    "thresholds",
];

/// `target` is a path of keys and list indexes. The error holds the position of its value.
pub fn walk(text: &str, target: Option<&[&str]>) -> Result<(), serde_yaml::Error> {
    let budget = &Cell::new(MAX_EXPANDED_BYTES);
    Walk {
        text,
        target,
        budget,
        may_be_blank: true,
    }
    .deserialize(serde_yaml::Deserializer::from_str(text))
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    text: &'a str,
    target: Option<&'a [&'a str]>,
    budget: &'a Cell<usize>,
    may_be_blank: bool,
}

impl Walk<'_> {
    fn enter<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        if self.target.is_some_and(<[_]>::is_empty) {
            return Err(E::custom("found"));
        }
        let left = self.budget.get().checked_sub(bytes + BYTES_PER_VALUE);
        self.budget.set(
            left.ok_or_else(|| E::custom("the file expands to more than the limit of 16 MB"))?,
        );
        Ok(())
    }

    fn step(self, key: &str) -> Self {
        let target = self
            .target
            .and_then(<[_]>::split_first)
            .filter(|(next, _)| **next == key)
            .map(|(_, rest)| rest);
        Self {
            target,
            may_be_blank: SECTIONS.contains(&key),
            ..self
        }
    }

    /// Whether `value`, a slice of the file, is followed by something like ` #pragma`.
    fn is_cut_short(self, value: &str) -> bool {
        let end = (value.as_ptr().addr() + value.len()).wrapping_sub(self.text.as_ptr().addr());
        let comment = self
            .text
            .get(end..)
            .and_then(|rest| rest.trim_start_matches(' ').strip_prefix('#'));
        comment.is_some_and(|comment| comment.starts_with(char::is_alphanumeric))
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($method:ident($($type:ty)?)),*) => {
        $(fn $method<E: de::Error>(self $(, _: $type)?) -> Result<(), E> { self.enter(0) })*
    };
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("plain YAML")
    }

    visit_scalars!(
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64)
    );

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        if self.may_be_blank {
            self.enter(0)
        } else {
            Err(E::custom("the value is blank"))
        }
    }

    fn visit_borrowed_str<E: de::Error>(self, value: &str) -> Result<(), E> {
        if self.is_cut_short(value) {
            Err(E::custom("` #` cuts this text short"))
        } else {
            self.visit_str(value)
        }
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<(), E> {
        self.enter(value.len())
    }

    fn visit_enum<A: de::EnumAccess<'de>>(self, _: A) -> Result<(), A::Error> {
        Err(de::Error::custom(
            "`!` starts a YAML tag; write `not` for negation",
        ))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.enter(0)?;
        let mut index = 0;
        while items
            .next_element_seed(self.step(&index.to_string()))?
            .is_some()
        {
            index += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        self.enter(0)?;
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(key) = entries.next_key::<String>()? {
            self.enter(key.len())?;
            entries.next_value_seed(self.step(&key))?;
            if key == "<<" {
                return Err(de::Error::custom("merge keys (`<<`) are not supported"));
            }
            if let Some(key) = seen.replace(key) {
                return Err(de::Error::custom(format!("the key `{key}` appears twice")));
            }
        }
        Ok(())
    }
}
