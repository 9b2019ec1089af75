//! The result types of the charts: signals, rules and limits.

use std::fmt;

/// A side of the centre line, or of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Side {
    /// Above the centre, or rising.
    Upper,
    /// Below the centre, or falling.
    Lower,
    /// Both sides, or a pattern that has no side.
    Both,
}

impl Side {
    /// Converts two flags, of which at least one is set. A lookup table avoids an unpredictable branch.
    #[inline(always)]
    pub(crate) fn from_flags(upper: bool, lower: bool) -> Self {
        [Self::Upper, Self::Lower, Self::Both][usize::from(lower) + usize::from(upper & lower)]
    }
}

/// A pattern that signals, in Nelson's order. A sigma is a third of the way to a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Rule {
    /// One point beyond a control limit.
    BeyondLimits,
    /// Points in a row on one side of the centre: nine for Nelson, eight for Western Electric.
    Run,
    /// Six points in a row, all rising or all falling.
    Trend,
    /// Fourteen points in a row, alternately up and down.
    Alternation,
    /// Two of three points beyond two sigma on one side, this point among them.
    TwoOfThree,
    /// Four of five points beyond one sigma on one side, this point among them.
    FourOfFive,
    /// Fifteen points in a row within one sigma.
    Stratification,
    /// Eight points in a row beyond one sigma, on either side.
    Mixture,
}

impl Rule {
    /// Every rule, in Nelson's order.
    pub const ALL: [Self; 8] = [
        Self::BeyondLimits,
        Self::Run,
        Self::Trend,
        Self::Alternation,
        Self::TwoOfThree,
        Self::FourOfFive,
        Self::Stratification,
        Self::Mixture,
    ];

    pub(crate) const fn bit(self) -> u8 {
        1 << self as u8
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::BeyondLimits => "beyond a limit",
            Self::Run => "a run on one side",
            Self::Trend => "a trend",
            Self::Alternation => "alternating up and down",
            Self::TwoOfThree => "two of three beyond two sigma",
            Self::FourOfFive => "four of five beyond one sigma",
            Self::Stratification => "fifteen within one sigma",
            Self::Mixture => "eight beyond one sigma",
        })
    }
}

/// One rule completed by one point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Signal {
    /// The point's position, from 0, gaps counted.
    pub index: usize,
    /// The rule that it completed.
    pub rule: Rule,
    /// Where the pattern lies, or which way it goes.
    pub side: Side,
}

/// The signals of one point, in the order of their rules. It allocates nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Signals {
    pub(crate) index: usize,
    /// A bit per rule; a pattern without a side is in both.
    pub(crate) upper: u8,
    pub(crate) lower: u8,
}

impl Signals {
    #[inline]
    pub(crate) fn from_limit_flags(index: usize, upper: bool, lower: bool) -> Self {
        Self { index, upper: upper.into(), lower: lower.into() }
    }

    /// Whether the point is in control.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.upper | self.lower == 0
    }

    /// Whether the point completed `rule`.
    pub fn contains(&self, rule: Rule) -> bool {
        (self.upper | self.lower) & rule.bit() != 0
    }
}

impl Iterator for Signals {
    type Item = Signal;

    #[inline]
    fn next(&mut self) -> Option<Signal> {
        let rule = *Rule::ALL.get((self.upper | self.lower).trailing_zeros() as usize)?;
        let side = Side::from_flags(self.upper & rule.bit() != 0, self.lower & rule.bit() != 0);
        self.upper &= !rule.bit();
        self.lower &= !rule.bit();
        Some(Signal { index: self.index, rule, side })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = (self.upper | self.lower).count_ones() as usize;
        (count, Some(count))
    }
}

impl ExactSizeIterator for Signals {}

/// A centre line between two control limits. A point on a limit is inside.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Limits {
    /// The lower control limit.
    pub lower: f64,
    /// The centre line.
    pub centre: f64,
    /// The upper control limit.
    pub upper: f64,
}

impl Limits {
    pub(crate) fn from_half_width(centre: f64, half_width: f64) -> Self {
        Self { lower: centre - half_width, centre, upper: centre + half_width }
    }

    pub(crate) fn clamp_to(self, min: f64, max: f64) -> Self {
        Self { lower: self.lower.max(min), upper: self.upper.min(max), ..self }
    }

    #[inline]
    pub(crate) fn evaluate(&self, value: f64, index: usize) -> Signals {
        Signals::from_limit_flags(index, value > self.upper, value < self.lower)
    }
}
