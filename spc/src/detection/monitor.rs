//! Evaluation of a chart one point at a time.

use std::fmt::Debug;

pub(crate) mod sealed {
    pub trait Sealed {
        /// The state that a monitor keeps between points.
        type State: Clone + Default + PartialEq + super::Debug;
    }
}

/// A fitted chart of this crate, which a [`Monitor`] can run.
pub trait Chart: sealed::Sealed {}

impl<C: sealed::Sealed> Chart for C {}

/// A chart that evaluates one point at a time, in constant memory and without allocating.
///
/// Its `push` gives exactly the signals that the chart's `signals` gives for the same points. With
/// the `serde` feature it can be saved, and resumed in the middle of a pattern.
///
/// ```
/// let mut monitor = spc::Individuals::new().known(10.0, 0.5)?.monitor();
/// assert!(monitor.push(10.4).is_empty());
/// assert!(monitor.push(12.0).contains(spc::Rule::BeyondLimits));
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(bound(
        serialize = "C: serde::Serialize, C::State: serde::Serialize",
        deserialize = "C: serde::Deserialize<'de>, C::State: serde::Deserialize<'de>"
    ))
)]
pub struct Monitor<C: Chart> {
    pub(crate) chart: C,
    pub(crate) state: C::State,
    pub(crate) count: usize,
}

impl<C: Chart> Monitor<C> {
    pub(crate) fn new(chart: C) -> Self {
        Self { chart, state: C::State::default(), count: 0 }
    }

    /// The chart, whose limits never change.
    pub fn chart(&self) -> &C {
        &self.chart
    }

    /// The number of points pushed, gaps included: the index of the next one.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Clears the chart's state, as after a repair. The point count is unchanged.
    pub fn reset(&mut self) {
        self.state = C::State::default();
    }

    /// Returns the index of an accepted point, and increments the count.
    #[inline]
    pub(crate) fn advance_index(&mut self) -> usize {
        let index = self.count;
        self.count = index.wrapping_add(1);
        index
    }
}
