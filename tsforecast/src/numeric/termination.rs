/// The reason why a fit terminated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Termination {
    /// The likelihood is at a maximum.
    Converged,
    /// The model reproduces the series to rounding, so its variance is zero.
    ExactFit,
    /// The likelihood was still increasing at the iteration limit.
    IterationLimit,
    /// The likelihood stopped increasing before a maximum, usually while approaching an AR unit root.
    Stalled,
}
