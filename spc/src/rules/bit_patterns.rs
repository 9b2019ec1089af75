//! Bit-parallel evaluation of the run rules.
//!
//! Each point is reduced to a few predicates, such as "above two sigma". A word holds one predicate for the
//! 16 previous points and up to 48 new ones, oldest in the lowest bit. A rule is then a few shifts and ANDs
//! for any number of new points: 48 for a slice, one for a monitor.

use fearless_simd::{i64x8, prelude::*};

use crate::numeric::simd::set_bits;
use crate::{Rule, Rules, Side, Signal, Signals, Ties};

const HISTORY_LENGTH: usize = 16;
pub(crate) const BLOCK: usize = 64 - HISTORY_LENGTH;

/// The predicates of the new points, one bit for each. All are false for a gap.
#[derive(Default)]
pub(crate) struct ZoneMasks {
    /// Above the centre by more than 0, 1, 2 and 3 sigma.
    pub above: [u64; 4],
    pub below: [u64; 4],
    pub present: u64,
    pub rising: u64,
    pub falling: u64,
    pub repeated: u64,
}

/// The predicates of the last 16 points. Pairs are upper, then lower.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct History {
    side: [u16; 2],
    step: [u16; 2],
    one_sigma: [u16; 2],
    two_sigma: [u16; 2],
    inner: u16,
    outer: u16,
}

/// For each rule, the new points that complete it on the upper side and on the lower.
pub(crate) struct RuleMatches([[u64; 2]; 8]);

impl History {
    /// Appends `count` new points, from 1 to [`BLOCK`], and returns the rules that they complete.
    #[inline(always)]
    pub fn advance(&mut self, rules: Rules, masks: &ZoneMasks, count: usize) -> RuleMatches {
        let (on_centre, repeated) = match rules.ties {
            Ties::Break => (0, 0),
            Ties::Skip => (masks.present & !(masks.above[0] | masks.below[0]), masks.repeated),
        };
        let side = append_both_sides(&mut self.side, [masks.above[0], masks.below[0]], on_centre, count);
        let [rising, falling] =
            append_both_sides(&mut self.step, [masks.rising, masks.falling], repeated, count);
        let one_sigma = append_both_sides(&mut self.one_sigma, [masks.above[1], masks.below[1]], 0, count);
        let two_sigma = append_both_sides(&mut self.two_sigma, [masks.above[2], masks.below[2]], 0, count);
        let beyond_one = masks.above[1] | masks.below[1];
        let inner = append_points(&mut self.inner, masks.present & !beyond_one, count);
        let outer = append_points(&mut self.outer, beyond_one, count);
        let reversals = (rising & falling << 1) | (falling & rising << 1);

        let mut matches = [
            [masks.above[3], masks.below[3]],
            extract_new_points([match_run(side[0], rules.run), match_run(side[1], rules.run)], on_centre),
            extract_new_points(
                [match_run(rising, rules.trend - 1), match_run(falling, rules.trend - 1)],
                repeated,
            ),
            extract_new_points([match_run(reversals, 12); 2], repeated),
            extract_new_points([match_two_of_three(two_sigma[0]), match_two_of_three(two_sigma[1])], 0),
            extract_new_points([match_four_of_five(one_sigma[0]), match_four_of_five(one_sigma[1])], 0),
            extract_new_points([match_run(inner, 15); 2], 0),
            extract_new_points([match_run(outer, 8); 2], 0),
        ];
        for (points, rule) in matches.iter_mut().zip(Rule::ALL) {
            *points = if rules.contains(rule) { *points } else { [0; 2] };
        }
        RuleMatches(matches)
    }

    /// Clears the bits that can no longer complete one of the zone rules in `rules`, so that equivalent
    /// histories are equal.
    pub fn canonicalise(self, rules: Rules) -> Self {
        let keep_last = |rule, word: u16, points: u32| {
            if rules.contains(rule) { word & !u16::MAX.unbounded_shr(points) } else { 0 }
        };
        let keep_run = |rule, word: u16| keep_last(rule, word, word.leading_ones());
        Self {
            side: self.side.map(|word| keep_run(Rule::Run, word)),
            step: [0; 2],
            // Nothing before the second miss can be part of four of five.
            one_sigma: self.one_sigma.map(|word| {
                let first_miss_filled = word | 0x8000u16.unbounded_shr(word.leading_ones());
                keep_last(Rule::FourOfFive, word, first_miss_filled.leading_ones().min(4))
            }),
            two_sigma: self.two_sigma.map(|word| keep_last(Rule::TwoOfThree, word, 2)),
            inner: keep_run(Rule::Stratification, self.inner),
            outer: keep_run(Rule::Mixture, self.outer),
        }
    }
}

impl RuleMatches {
    /// The new points that complete any rule.
    #[inline(always)]
    pub fn any(&self) -> u64 {
        self.0.iter().fold(0, |any, [upper, lower]| any | upper | lower)
    }

    /// The signals of a single new point, which is point `index` of the chart.
    #[inline(always)]
    pub fn to_signals(&self, index: usize) -> Signals {
        let mut signals = Signals { index, upper: 0, lower: 0 };
        for (rule, [upper, lower]) in self.0.iter().enumerate() {
            signals.upper |= (upper << rule) as u8;
            signals.lower |= (lower << rule) as u8;
        }
        signals
    }

    /// Adds the signals of all new points, the first of which is point `first_index` of the chart.
    #[inline(always)]
    pub fn push_all<S: Simd>(&self, simd: S, first_index: usize, output: &mut Vec<Signal>) {
        let points = self.any();
        if points == 0 {
            return;
        }
        let (mut upper_words, mut lower_words) = (i64x8::splat(simd, 0), i64x8::splat(simd, 0));
        for (rule, [upper, lower]) in self.0.iter().enumerate() {
            (upper_words[rule], lower_words[rule]) = (upper.cast_signed(), lower.cast_signed());
        }
        for offset in set_bits(points) {
            // Moving a point's bits to the signs gives a mask with a bit for each rule.
            let upper = (upper_words << (63 - offset as u32)).simd_lt(0).to_bitmask();
            let lower = (lower_words << (63 - offset as u32)).simd_lt(0).to_bitmask();
            for rule in set_bits(upper | lower) {
                let side = Side::from_flags(upper >> rule & 1 != 0, lower >> rule & 1 != 0);
                output.push(Signal { index: first_index + offset, rule: Rule::ALL[rule % 8], side });
            }
        }
    }
}

#[inline(always)]
fn match_run(mut word: u64, points: usize) -> u64 {
    let mut covered = 1;
    for _ in 0..HISTORY_LENGTH.ilog2() {
        let shift = covered.min(points - covered);
        word &= word << shift;
        covered += shift;
    }
    word
}

#[inline(always)]
fn match_two_of_three(word: u64) -> u64 {
    word & (word << 1 | word << 2)
}

#[inline(always)]
fn match_four_of_five(word: u64) -> u64 {
    let (a, b, c, d) = (word << 1, word << 2, word << 3, word << 4);
    word & ((a & b & (c | d)) | (c & d & (a | b)))
}

/// Returns `history` followed by the `count` bits of `new`, and stores the last 16 bits in `history`.
#[inline(always)]
fn append_points(history: &mut u16, new: u64, count: usize) -> u64 {
    let word = u64::from(*history) | new << HISTORY_LENGTH;
    *history = (word >> count) as u16;
    word
}

/// [`append_points`] for both sides, after removing the bits of the `skipped` points.
#[inline(always)]
fn append_both_sides(history: &mut [u16; 2], mut new: [u64; 2], skipped: u64, mut count: usize) -> [u64; 2] {
    for (removed_count, position) in set_bits(skipped).enumerate() {
        let lower_bits = (1 << (position - removed_count)) - 1;
        new = new.map(|word| (word & lower_bits) | (word >> 1 & !lower_bits));
        count -= 1;
    }
    [append_points(&mut history[0], new[0], count), append_points(&mut history[1], new[1], count)]
}

/// Returns the new points' bits of both `words`, with a zero reinserted for each of the `skipped` points.
#[inline(always)]
fn extract_new_points(words: [u64; 2], skipped: u64) -> [u64; 2] {
    let mut new = [words[0] >> HISTORY_LENGTH, words[1] >> HISTORY_LENGTH];
    for position in set_bits(skipped) {
        let lower_bits = (1 << position) - 1;
        new = new.map(|word| (word & lower_bits) | (word & !lower_bits) << 1);
    }
    new
}
