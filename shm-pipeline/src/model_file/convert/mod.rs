//! Conversions between the stored types and the workflows' types, field by field.

use super::Result;

/// Converts a value to and from its stored type `S`.
pub(super) trait Convert<S>: Sized {
    fn to_stored(self) -> S;
    fn from_stored(stored: S) -> Result<Self>;
}

/// Implements [`Convert`] for types that are stored as they are.
macro_rules! convert_identical {
    ($($type:ty),*) => {$(
        impl Convert<$type> for $type {
            fn to_stored(self) -> Self {
                self
            }

            fn from_stored(stored: Self) -> Result<Self> {
                Ok(stored)
            }
        }
    )*};
}

/// Implements [`Convert`] for a struct whose stored type has fields of the same names.
macro_rules! convert_struct {
    ($type:ty => $stored:ident { $($field:ident),* }) => {
        impl Convert<stored::$stored> for $type {
            fn to_stored(self) -> stored::$stored {
                stored::$stored { $($field: self.$field.to_stored()),* }
            }

            fn from_stored(stored: stored::$stored) -> Result<Self> {
                Ok(Self { $($field: Convert::from_stored(stored.$field)?),* })
            }
        }
    };
}

/// Implements [`Convert`] for an enum whose stored type has unit variants of the same names.
macro_rules! convert_enum {
    ($type:ty => $stored:ident { $($variant:ident),* }) => {
        impl Convert<stored::$stored> for $type {
            fn to_stored(self) -> stored::$stored {
                match self { $(Self::$variant => stored::$stored::$variant),* }
            }

            fn from_stored(stored: stored::$stored) -> Result<Self> {
                Ok(match stored { $(stored::$stored::$variant => Self::$variant),* })
            }
        }
    };
}

/// Implements serde's traits through the stored type, for a model that is serialised without a model file.
macro_rules! serialise_as {
    ($type:ty => $stored:ident) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                Convert::<stored::$stored>::to_stored(self.clone()).serialize(serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(
                deserializer: D,
            ) -> std::result::Result<Self, D::Error> {
                Self::from_stored(stored::$stored::deserialize(deserializer)?)
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}

mod strain;
pub(super) mod strain_migration;
mod ultrasonic;

convert_identical!(bool, usize, f64, [f64; 2], [f64; 6], String, stsa::Machine, stsa::Features);

impl<S, T: Convert<S>> Convert<Vec<S>> for Vec<T> {
    fn to_stored(self) -> Vec<S> {
        self.into_iter().map(T::to_stored).collect()
    }

    fn from_stored(stored: Vec<S>) -> Result<Self> {
        stored.into_iter().map(T::from_stored).collect()
    }
}

impl<S, T: Convert<S>> Convert<Option<S>> for Option<T> {
    fn to_stored(self) -> Option<S> {
        self.map(T::to_stored)
    }

    fn from_stored(stored: Option<S>) -> Result<Self> {
        stored.map(T::from_stored).transpose()
    }
}
