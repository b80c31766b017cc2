//! Shapes of YAML values that serde has no ready form for.

use std::fmt;
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// A mapping that keeps the order in which it was written.
pub type Ordered<T> = indexmap::IndexMap<String, T>;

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

/// For a list of texts that people also write as one.
pub fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(Either::<Vec<String>>::deserialize(deserializer)?
        .as_slice()
        .to_vec())
}
