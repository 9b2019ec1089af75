//! The choice of procedure.

use std::fmt;

/// Which procedure judges the records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Method {
    /// Several dimensionless features, against each specimen's own baseline.
    #[default]
    Default,
    /// The published procedure, with its errata mended.
    Paper,
}

impl Method {
    /// `default` or `paper`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Paper => "paper",
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
