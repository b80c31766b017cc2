//! YAML files that people write, and errors that underline the spot in them.
//!
//! serde_yaml keeps no positions, but its errors have one. So to find a value afterwards, we walk
//! the file again and fail on purpose when we get there.

use std::cell::Cell;
use std::fmt;
use std::io::Read;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::Path;

use schemars::JsonSchema;
use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::error::{Error, Result, suggest};

const MAX_FILE_BYTES: u64 = 4 << 20;
/// Aliases can make a small file stand for a huge one.
const MAX_EXPANDED_BYTES: usize = 16 << 20;
const BYTES_PER_VALUE: usize = 32;
/// libyaml takes quadratic time on nested brackets before it applies its own limit.
const MAX_OPEN_BRACKETS: usize = 1000;

#[derive(Debug)]
pub struct Document {
    pub name: String,
    text: String,
    /// Our own files are audited by our tests, not at every start.
    pub is_trusted: bool,
}

/// Reads a text file that a person wrote: rules, settings or a template.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::io("read", path, cause))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::io(
            "read",
            path,
            "it is larger than the limit of 4 MB",
        ));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::io("read", path, "it is not UTF-8").advise("save it as UTF-8")),
    }
}

impl Document {
    pub fn new(name: impl Into<String>, text: impl Into<String>, is_trusted: bool) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            is_trusted,
        }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        if !self.is_trusted {
            self.refuse_deep_brackets()?;
            self.walk(None).map_err(|error| self.explain(&error))?;
        }
        serde_yaml::from_str(&self.text).map_err(|error| self.explain(&error))
    }

    /// Underlines the value at `path`, which is keys and list indexes joined by dots.
    pub fn at(&self, path: &str, error: Error) -> Error {
        let start = self.find(path);
        error.underline(&self.name, &self.text, start..self.line_end(start))
    }

    /// Underlines the key that ends `path`.
    pub fn at_key(&self, path: &str, error: Error) -> Error {
        let key = path.rsplit('.').next().unwrap_or(path);
        let start = self.text[..self.find(path)].rfind(key).unwrap_or(0);
        error.underline(&self.name, &self.text, start..self.word_end(start))
    }

    /// Underlines `part` of `value`, the text at `path`. YAML changes only blanks and quoting,
    /// so the two are walked together, matching the other characters.
    pub fn inside(&self, path: &str, value: &str, part: Range<usize>, error: Error) -> Error {
        let mut position = self.find(path);
        match self.text.as_bytes().get(position) {
            Some(b'|' | b'>') => position = self.line_end(position),
            Some(b'"' | b'\'') => position += 1,
            _ => {}
        }
        let mut start = None;
        for (offset, character) in value.char_indices().filter(|(_, c)| !c.is_whitespace()) {
            let Some(found) = self.text[position..]
                .find(character)
                .filter(|_| offset < part.end)
            else {
                break;
            };
            if offset >= part.start {
                start.get_or_insert(position + found);
            }
            position += found + character.len_utf8();
        }
        error.underline(&self.name, &self.text, start.unwrap_or(position)..position)
    }

    fn find(&self, path: &str) -> usize {
        let steps: Vec<_> = path.split('.').collect();
        self.walk(Some(&steps))
            .err()
            .map_or(0, |error| self.offset(&error))
    }

    fn walk(&self, target: Option<&[&str]>) -> Result<(), serde_yaml::Error> {
        let budget = &Cell::new(MAX_EXPANDED_BYTES);
        Walk { target, budget }.deserialize(serde_yaml::Deserializer::from_str(&self.text))
    }

    fn offset(&self, error: &serde_yaml::Error) -> usize {
        self.text
            .floor_char_boundary(error.location().map_or(0, |location| location.index()))
    }

    fn line_end(&self, start: usize) -> usize {
        self.text[start..]
            .find(['\r', '\n'])
            .map_or(self.text.len(), |length| start + length)
    }

    fn word_end(&self, start: usize) -> usize {
        let length = self.text[start..].find([':', ',', '}', ' ', '\r', '\n']);
        length.map_or(self.text.len(), |length| start + length)
    }

    fn explain(&self, error: &serde_yaml::Error) -> Error {
        let (message, start) = (error.to_string(), self.offset(error));
        let message = message.split(" at line ").next().unwrap_or_default();
        let line_start = self.text[..start].rfind('\n').map_or(0, |end| end + 1);
        let (message, help) = match message
            .split_once(", expected ")
            .filter(|_| message.contains("unknown "))
        {
            Some((problem, known)) => {
                let typed = problem.split('`').nth(1).unwrap_or_default();
                (
                    problem.replace("unknown field", "unknown key"),
                    suggest(typed, known.split('`').skip(1).step_by(2)),
                )
            }
            None if self.text[line_start..self.line_end(start)].contains('\t') => (
                message.to_owned(),
                Some("YAML is indented with spaces, not tabs".into()),
            ),
            None if message.contains("not allowed") || message.contains("did not find") => {
                let help = "put text that holds `: ` or starts with a quote or `{{` on its own line, after `>-`";
                (message.to_owned(), Some(help.into()))
            }
            None => (message.to_owned(), None),
        };
        Error::new(message).with_help(help).underline(
            &self.name,
            &self.text,
            start..self.word_end(start),
        )
    }

    fn refuse_deep_brackets(&self) -> Result<()> {
        let mut open = 0_usize;
        for byte in self.text.bytes() {
            match byte {
                b'[' | b'{' => open += 1,
                b']' | b'}' => open = open.saturating_sub(1),
                _ => {}
            }
            if open > MAX_OPEN_BRACKETS {
                let problem = format!("brackets are nested more than {MAX_OPEN_BRACKETS} deep");
                return Err(Error::new(problem).within(&self.name));
            }
        }
        Ok(())
    }
}

/// Visits every value. It fails at `target`, and at whatever serde_yaml would misread silently.
#[derive(Clone, Copy)]
struct Walk<'a> {
    target: Option<&'a [&'a str]>,
    budget: &'a Cell<usize>,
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
        Self { target, ..self }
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
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64)
    );

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.enter(text.len())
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

/// A mapping that keeps the order in which it was written.
#[derive(Debug, Clone, JsonSchema)]
#[schemars(inline)]
pub struct Ordered<T>(
    #[schemars(with = "std::collections::BTreeMap<String, T>")] pub Vec<(String, T)>,
);

impl<T> Default for Ordered<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Ordered<T> {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(key, _)| key)
    }

    pub fn get(&self, key: &str) -> Option<&T> {
        self.iter()
            .find(|(known, _)| *known == key)
            .map(|(_, value)| value)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Ordered<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
            type Value = Ordered<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("lines of `name: value`")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Ordered<T>, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose())
                    .collect::<Result<_, _>>()
                    .map(Ordered)
            }
        }

        deserializer.deserialize_map(Entries(PhantomData))
    }
}

/// A value written either as one scalar or in full. Unlike serde's `untagged`, it keeps positions.
#[derive(Debug, Clone, JsonSchema)]
#[schemars(untagged, inline)]
pub enum Either<T> {
    Short(#[schemars(with = "Scalar")] String),
    Full(T),
}

/// For the schema: YAML's `true` and `2` are as good as text wherever text is expected.
#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "only describes a schema")]
pub enum Scalar {
    Text(String),
    Number(f64),
    Bool(bool),
}

macro_rules! visit_short {
    ($($method:ident($type:ty)),*) => {
        $(fn $method<E: de::Error>(self, value: $type) -> Result<Either<T>, E> { Ok(Either::Short(value.to_string())) })*
    };
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Either<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Forms<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Forms<T> {
            type Value = Either<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a value")
            }

            visit_short!(
                visit_str(&str),
                visit_bool(bool),
                visit_i64(i64),
                visit_u64(u64),
                visit_f64(f64)
            );

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Either<T>, A::Error> {
                T::deserialize(de::value::MapAccessDeserializer::new(map)).map(Either::Full)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Either<T>, A::Error> {
                T::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Either::Full)
            }
        }

        deserializer.deserialize_any(Forms(PhantomData))
    }
}

impl Either<Vec<String>> {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::Short(one) => std::slice::from_ref(one),
            Self::Full(many) => many,
        }
    }
}
