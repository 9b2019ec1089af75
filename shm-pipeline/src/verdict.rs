/// The answer of a workflow, ordered from the least to the most pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Verdict {
    /// Nothing in the data passed its limit. This is not proof that the part is sound.
    NoAlarm,
    /// The data cannot support an answer.
    CannotAssess,
    /// The data passed a limit.
    Alarm,
}

impl Verdict {
    /// The most pressing of several verdicts. With none, nothing was assessed.
    pub fn worst(verdicts: impl IntoIterator<Item = Self>) -> Self {
        verdicts.into_iter().max().unwrap_or(Self::CannotAssess)
    }
}
