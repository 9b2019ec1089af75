//! Explicit keys for the private types that a saved monitor holds.

/// Implements serde's traits for a struct with exactly these keys, under the `serde` feature.
///
/// The keys are a released format. After renaming a field, write `key: field`; a new field needs a migration
/// or `#[serde(default)]`.
macro_rules! store_keys {
    ($type:ident => $($(#[$attribute:meta])* $key:ident $(: $field:ident)?),*) => {
        #[cfg(feature = "serde")]
        #[allow(non_camel_case_types)]
        const _: () = {
            #[derive(serde::Serialize, serde::Deserialize)]
            #[serde(deny_unknown_fields)]
            struct Stored<$($key),*> {
                $($(#[$attribute])* $key: $key),*
            }

            impl serde::Serialize for $type {
                fn serialize<S: serde::Serializer>(&self, serializer: S) -> core::result::Result<S::Ok, S::Error> {
                    let Self { $($($field:)? $key),* } = self;
                    Stored { $($key),* }.serialize(serializer)
                }
            }

            impl<'de> serde::Deserialize<'de> for $type {
                fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> core::result::Result<Self, D::Error> {
                    let Stored { $($key),* } = Stored::deserialize(deserializer)?;
                    Ok(Self { $($($field:)? $key),* })
                }
            }
        };
    };
}

pub(crate) use store_keys;
