/// The deterministic terms in a regression.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Trend {
    /// No deterministic term: the series has a meaningful zero.
    None,
    /// A constant.
    #[default]
    Constant,
    /// A constant and a linear trend.
    Linear,
}

impl Trend {
    pub(crate) fn terms(self) -> usize {
        match self {
            Self::None => 0,
            Self::Constant => 1,
            Self::Linear => 2,
        }
    }

    /// Returns the terms at `time` in a series of `len` values, with time scaled to the range -1 to 1.
    pub(crate) fn at(self, time: usize, len: usize) -> Vec<f64> {
        [1.0, scale_time(time, len)][..self.terms()].to_vec()
    }

    /// Returns a column of `len` values for each term.
    pub(crate) fn columns(self, len: usize) -> Vec<Vec<f64>> {
        let times = || Vec::from_fn(len, |time| scale_time(time, len));
        Vec::from_fn(self.terms(), |term| if term == 0 { vec![1.0; len] } else { times() })
    }
}

fn scale_time(time: usize, len: usize) -> f64 {
    2.0 * time as f64 / len as f64 - 1.0
}
