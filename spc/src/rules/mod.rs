//! Which rules a Shewhart chart applies.

pub(crate) mod bit_patterns;

use crate::Rule;
use crate::error::{Result, check_pattern_length, require};

/// What a point on the centre line does to a run, and a repeated value to a trend or an alternation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Ties {
    /// It ends the pattern.
    #[default]
    Break,
    /// It is skipped: it neither ends the pattern nor counts towards it.
    Skip,
}

/// A set of rules. Every point that completes one gives a signal, and a gap ends every run.
///
/// ```
/// use spc::{Rule, Rules, Ties};
///
/// let rules = Rules::LIMITS.with(Rule::Run).run_of(7).ties(Ties::Skip);
/// assert!(rules.contains(Rule::Run) && !Rules::NELSON.without(Rule::Run).contains(Rule::Run));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Rules {
    pub(crate) enabled: u8,
    #[cfg_attr(
        feature = "serde",
        serde(deserialize_with = "crate::serde_checks::deserialize_pattern_length")
    )]
    pub(crate) run: usize,
    #[cfg_attr(
        feature = "serde",
        serde(deserialize_with = "crate::serde_checks::deserialize_pattern_length")
    )]
    pub(crate) trend: usize,
    pub(crate) ties: Ties,
}

impl Rules {
    /// Only a point beyond a limit signals. This is the default.
    pub const LIMITS: Self = Self { enabled: Rule::BeyondLimits.bit(), run: 9, trend: 6, ties: Ties::Break };
    /// Beyond a limit, two of three, four of five, and a run of eight.
    pub const WESTERN_ELECTRIC: Self =
        Self::LIMITS.with(Rule::TwoOfThree).with(Rule::FourOfFive).with(Rule::Run).run_of(8);
    /// All eight of Nelson's rules.
    pub const NELSON: Self = Self { enabled: u8::MAX, ..Self::LIMITS };

    /// Adds a rule.
    pub const fn with(self, rule: Rule) -> Self {
        Self { enabled: self.enabled | rule.bit(), ..self }
    }

    /// Removes a rule.
    pub const fn without(self, rule: Rule) -> Self {
        Self { enabled: self.enabled & !rule.bit(), ..self }
    }

    /// Sets how many points, from 2 to 16, complete [`Rule::Run`].
    pub const fn run_of(self, points: usize) -> Self {
        Self { run: points, ..self }
    }

    /// Sets how many points, from 2 to 16, complete [`Rule::Trend`].
    pub const fn trend_of(self, points: usize) -> Self {
        Self { trend: points, ..self }
    }

    /// Sets what ties do. By default they break a pattern.
    pub const fn ties(self, ties: Ties) -> Self {
        Self { ties, ..self }
    }

    /// Whether `rule` is in the set.
    pub const fn contains(self, rule: Rule) -> bool {
        self.enabled & rule.bit() != 0
    }

    /// Whether any rule looks at more than one point.
    pub(crate) fn has_patterns(self) -> bool {
        self.without(Rule::BeyondLimits).enabled != 0
    }

    pub(crate) fn validate(self) -> Result<Self> {
        require(self.enabled != 0, "the number of rules", 0.0, "at least 1")?;
        check_pattern_length(self.run)?;
        check_pattern_length(self.trend)?;
        Ok(self)
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::LIMITS
    }
}
