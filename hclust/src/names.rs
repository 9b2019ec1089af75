//! The names of methods and metrics, as text.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::method::Method;
use crate::metric::Metric;

/// SciPy's name for the method.
impl Display for Method {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Reads SciPy's names, R's `mcquitty` and `ward.D2`, and `UPGMA`, `WPGMA`, `UPGMC` and `WPGMC`, in any letter
/// case.
///
/// ```
/// assert_eq!("ward".parse(), Ok(hclust::Method::Ward));
/// ```
impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name.trim().to_lowercase().as_str() {
            "single" => Self::Single,
            "complete" => Self::Complete,
            "average" | "upgma" => Self::Average,
            "weighted" | "wpgma" | "mcquitty" => Self::Weighted,
            "ward" | "ward.d2" => Self::Ward,
            "centroid" | "upgmc" => Self::Centroid,
            "median" | "wpgmc" => Self::Median,
            _ => {
                let expected = "single, complete, average, weighted, ward, centroid or median";
                return Err(Error::UnknownName { what: "method", name: name.to_owned(), expected });
            }
        })
    }
}

/// The variant in lower case, such as `euclidean` or `minkowski(3.0)`.
impl Display for Metric {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Reads what [`Display`] writes, SciPy's `cityblock`, R's `maximum` and `binary`, and scikit-learn's `l1` and
/// `l2`, in any letter case.
///
/// ```
/// assert_eq!("minkowski(3)".parse(), Ok(hclust::Metric::Minkowski(3.0)));
/// ```
impl FromStr for Metric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name.trim().to_lowercase().as_str() {
            "euclidean" | "l2" => Self::Euclidean,
            "manhattan" | "cityblock" | "l1" => Self::Manhattan,
            "chebyshev" | "maximum" => Self::Chebyshev,
            "cosine" => Self::Cosine,
            "correlation" => Self::Correlation,
            "hamming" => Self::Hamming,
            "jaccard" | "binary" => Self::Jaccard,
            other => {
                let p = other.strip_circumfix("minkowski(", ")").and_then(|p| p.trim().parse().ok());
                let expected = "euclidean, manhattan, chebyshev, minkowski(p) with p above 0, cosine, \
                                correlation, hamming or jaccard";
                let error = || Error::UnknownName { what: "metric", name: name.to_owned(), expected };
                Self::Minkowski(p.filter(|&p: &f64| p > 0.0).ok_or_else(error)?)
            }
        })
    }
}
