//! Classifies points by the zones of a Shewhart chart, and passes the bit masks to the run rules.

use fearless_simd::{f64x8, i8x64, i64x8, prelude::*};

use crate::detection::scan::{Detector, PreviousValue};
use crate::numeric::simd::dispatch_simd;
use crate::rules::bit_patterns::{BLOCK, History, ZoneMasks};
use crate::{Limits, Rules, Signal, Signals, numeric::simd};

/// The number of points classified before the rules are applied to them.
const BATCH_LENGTH: usize = 16 * BLOCK;
/// The level of a point on the centre line. A gap has level 0, and a point below the lower limit level 1.
const CENTRE_LEVEL: i8 = 5;
/// Added to a point's level if it is at least its predecessor, and again if it is greater.
const STEP_CODE: i8 = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Zones {
    pub rules: Rules,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_finite"))]
    pub centre: f64,
    /// The width of one zone: a third of the distance from the centre to a limit.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_positive"))]
    pub width: f64,
}

/// Zones with any edges, such as the quantiles of a skewed distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct ZoneEdges {
    pub rules: Rules,
    /// The centre line, the outer edges of the two inner zones, and the limits.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_zone_edges"))]
    pub edges: [Limits; 4],
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ZoneState {
    history: History,
    last: PreviousValue,
}

impl Zones {
    /// The zones of standardised points, with limits at `sigmas`.
    pub fn standardised(rules: Rules, sigmas: f64) -> Self {
        Self { rules, centre: 0.0, width: sigmas / 3.0 }
    }

    /// The signals of a whole series of points.
    pub fn signals(&self, points: &[f64]) -> Vec<Signal> {
        let mut signals = Vec::new();
        self.scan(&mut ZoneState::default(), points, 0, &mut signals);
        signals
    }

    pub fn limits(&self) -> Limits {
        self.zone_limits(3)
    }

    #[inline(always)]
    fn zone_limits(&self, zone: usize) -> Limits {
        Limits::from_half_width(self.centre, zone as f64 * self.width)
    }

    #[inline(always)]
    fn to_edges(self) -> ZoneEdges {
        let edges = [self.zone_limits(0), self.zone_limits(1), self.zone_limits(2), self.zone_limits(3)];
        ZoneEdges { rules: self.rules, edges }
    }
}

impl Detector for Zones {
    type State = ZoneState;

    fn memory_length(&self) -> usize {
        BLOCK
    }

    #[inline]
    fn step(&self, state: &mut ZoneState, value: f64, index: usize) -> Signals {
        self.to_edges().step(state, value, index)
    }

    fn scan(&self, state: &mut ZoneState, values: &[f64], first_index: usize, signals: &mut Vec<Signal>) {
        self.to_edges().scan(state, values, first_index, signals);
    }
}

/// Returns the masks of the `count` points of `codes[1..]`. `codes[0]` is that of the point before them.
#[inline(always)]
fn extract_masks<S: Simd>(simd: S, codes: &[i8], count: usize) -> ZoneMasks {
    let codes = i8x64::from_slice(simd, &codes[..64]);
    let (levels, valid) = (codes & (STEP_CODE - 1), (1 << count) - 1);
    let (present, mut masks) = (levels.simd_gt(0).to_bitmask(), ZoneMasks::default());
    masks.present = present >> 1 & valid;
    for zone in 0..4 {
        masks.above[zone] = levels.simd_gt(CENTRE_LEVEL + zone as i8).to_bitmask() >> 1 & valid;
        masks.below[zone] = levels.simd_lt(CENTRE_LEVEL - zone as i8).to_bitmask() >> 1 & masks.present;
    }
    let not_falling = codes.simd_gt(STEP_CODE).to_bitmask() >> 1 & valid;
    masks.rising = codes.simd_gt(2 * STEP_CODE).to_bitmask() >> 1 & valid;
    masks.repeated = not_falling & !masks.rising;
    masks.falling = masks.present & present & !not_falling;
    masks
}

impl ZoneEdges {
    /// Returns each point's level among the edges, plus its step code.
    #[inline(always)]
    fn classify_lanes<S: Simd>(&self, simd: S, points: &[f64], previous: &[f64]) -> i64x8<S> {
        let (x, previous) = (f64x8::from_slice(simd, points), f64x8::from_slice(simd, previous));
        // A true lane is -1.
        let steps = x.simd_ge(previous).to_vector() + x.simd_gt(previous).to_vector();
        let mut sum = (steps << STEP_CODE.ilog2()) + x.simd_eq(x).to_vector();
        for edge in &self.edges {
            sum += x.simd_gt(edge.upper).to_vector() + x.simd_ge(edge.lower).to_vector();
        }
        -sum
    }

    /// Writes the code of each of the 16 or more points of `values[1..]`.
    #[inline(always)]
    fn classify_points<S: Simd>(&self, simd: S, values: &[f64], codes: &mut [i8]) {
        let count = values.len() - 1;
        for chunk in 0..count.div_ceil(16) {
            // The last chunk overlaps the one before it.
            let start = (16 * chunk).min(count - 16);
            let values = &values[start..][..17];
            let low = self.classify_lanes(simd, &values[1..9], &values[..8]);
            let (low, high) = low.narrow(self.classify_lanes(simd, &values[9..], &values[8..16])).split();
            let (low, high) = low.saturating_narrow(high).split();
            low.saturating_narrow(high).store_slice(&mut codes[start..][..16]);
        }
    }

    /// Scans the 16 or more points of `values[1..]`, which follow the last point that `history` holds.
    fn scan_batch(
        &self,
        history: &mut History,
        values: &[f64],
        first_index: usize,
        signals: &mut Vec<Signal>,
    ) {
        let (count, mut codes) = (values.len() - 1, [0; BATCH_LENGTH + 64]);
        codes[0] = (!values[0].is_nan()).into();
        dispatch_simd!(simd => {
            let (zones, mut local_history) = (*self, *history);
            zones.classify_points(simd, values, &mut codes[1..]);
            for start in (0..count).step_by(BLOCK) {
                let length = BLOCK.min(count - start);
                let masks = extract_masks(simd, &codes[start..], length);
                local_history.advance(zones.rules, &masks, length).push_all(simd, first_index + start, signals);
            }
            *history = local_history;
        });
    }

    #[inline(always)]
    pub fn step(&self, state: &mut ZoneState, value: f64, index: usize) -> Signals {
        if !self.rules.has_patterns() {
            return self.edges[3].evaluate(value, index);
        }
        let last = state.last.replace(value);
        let masks = ZoneMasks {
            above: std::array::from_fn(|zone| (value > self.edges[zone].upper).into()),
            below: std::array::from_fn(|zone| (value < self.edges[zone].lower).into()),
            present: (!value.is_nan()).into(),
            rising: (value > last).into(),
            falling: (value < last).into(),
            repeated: (value == last).into(),
        };
        state.history.advance(self.rules, &masks, 1).to_signals(index)
    }

    pub fn scan(&self, state: &mut ZoneState, values: &[f64], first_index: usize, signals: &mut Vec<Signal>) {
        if !self.rules.has_patterns() {
            let limits = self.edges[3];
            return simd::for_each_outside(values, limits.lower, limits.upper, &mut |offset| {
                signals.extend(limits.evaluate(values[offset], first_index + offset));
            });
        }
        let mut start = 0;
        while start < values.len() {
            let count = BATCH_LENGTH.min(values.len() - start);
            if start == 0 || count < 16 {
                signals.extend(self.step(state, values[start], first_index + start));
                start += 1;
            } else {
                self.scan_batch(
                    &mut state.history,
                    &values[start - 1..start + count],
                    first_index + start,
                    signals,
                );
                start += count;
                state.last.replace(values[start - 1]);
            }
        }
    }
}
