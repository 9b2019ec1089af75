//! The stored form of a struct of two fields, the second a positive number, with an optional third field.
//!
//! Positional formats such as bincode cannot detect a missing field. A negated second field therefore marks
//! the presence of the third, and a value without it has the two-field layout of format version 1.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error as _, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::check_positive;

/// The name of the struct, and those of its three fields.
pub(crate) type Layout = (&'static str, &'static [&'static str; 3]);

#[derive(Deserialize)]
pub(crate) struct Extended<B, E> {
    #[serde(alias = "k", alias = "whitening")]
    pub base: B,
    #[serde(alias = "h")]
    pub limit: f64,
    #[serde(alias = "variant", alias = "baseline")]
    pub extension: Option<E>,
}

impl<B: Serialize, E: Serialize> Extended<B, E> {
    pub fn write<S: Serializer>(&self, serializer: S, (name, fields): Layout) -> Result<S::Ok, S::Error> {
        let is_extended = self.extension.is_some();
        let mut output = serializer.serialize_struct(name, 2 + usize::from(is_extended))?;
        output.serialize_field(fields[0], &self.base)?;
        output.serialize_field(fields[1], &if is_extended { -self.limit } else { self.limit })?;
        if is_extended {
            output.serialize_field(fields[2], &self.extension)?;
        }
        output.end()
    }
}

impl<'de, B: Deserialize<'de>, E: Deserialize<'de>> Extended<B, E> {
    pub fn read<D: Deserializer<'de>>(deserializer: D, (name, fields): Layout) -> Result<Self, D::Error> {
        let stored: Self = deserializer.deserialize_struct(name, fields, ExtendedVisitor(PhantomData))?;
        let limit = if stored.extension.is_some() { -stored.limit } else { stored.limit };
        Ok(Self { limit: check_positive("a saved scale", limit).map_err(D::Error::custom)?, ..stored })
    }
}

struct ExtendedVisitor<B, E>(PhantomData<(B, E)>);

impl<'de, B: Deserialize<'de>, E: Deserialize<'de>> Visitor<'de> for ExtendedVisitor<B, E> {
    type Value = Extended<B, E>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a struct of two or three fields")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        Extended::deserialize(MapAccessDeserializer::new(map))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let base = fields.next_element()?.ok_or_else(|| A::Error::invalid_length(0, &self))?;
        let limit: f64 = fields.next_element()?.ok_or_else(|| A::Error::invalid_length(1, &self))?;
        let extension = if limit < 0.0 { fields.next_element::<Option<E>>()?.flatten() } else { None };
        Ok(Extended { base, limit, extension })
    }
}
