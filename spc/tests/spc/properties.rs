//! The fast algorithms against naive ones, on series full of ties, gaps and patterns.

use proptest::prelude::*;
use spc::{
    Attributes, Cusum, Distribution, Ewma, Individuals, Limit, Moments, Rule, Rules, Signal, Tails, Ties,
};

use crate::oracles;
use crate::support::{GAP, assert_near, assert_relative, config, normal};

/// Segments of noise, trends and zigzags, rounded to halves so that points fall on the zones' edges.
fn patterned_series() -> impl Strategy<Value = Vec<f64>> {
    let segment = (1..25usize, -4..=4i8, -1..=1i8, 0..3u8, 0..3u8, any::<u64>(), prop::bool::weighted(0.2));
    let segment = segment.prop_map(|(length, level, slope, zigzag, noise, seed, gap)| {
        let point = |(i, z): (usize, f64)| {
            let zigzag = f64::from(zigzag) * if i % 2 == 0 { 1.0 } else { -1.0 };
            0.5 * (f64::from(level) + f64::from(slope) * i as f64 + zigzag + f64::from(noise) * z).round()
        };
        normal(seed, length).into_iter().enumerate().map(point).chain(gap.then_some(GAP)).collect::<Vec<_>>()
    });
    prop::collection::vec(segment, 0..16).prop_map(|segments| segments.concat())
}

/// Normal readings, perhaps coarse, drifting, skewed or with gaps and spikes.
fn contaminated_series(lengths: std::ops::Range<usize>) -> impl Strategy<Value = Vec<f64>> {
    (lengths, any::<u64>(), any::<[bool; 5]>()).prop_map(
        |(length, seed, [coarse, drift, skew, gaps, spikes])| {
            let point = |(i, z): (usize, f64)| {
                let value =
                    if skew { z.exp() - 1.6 } else { z } + if drift { (i as f64 / 700.0).sin() } else { 0.0 };
                match i % 97 {
                    5 | 6 | 50 if gaps => GAP,
                    7 if spikes => 30.0 * value,
                    _ if coarse => value.round(),
                    _ => value,
                }
            };
            normal(seed, length).into_iter().enumerate().map(point).collect()
        },
    )
}

fn indices(signals: &[Signal]) -> Vec<usize> {
    signals.iter().map(|signal| signal.index).collect()
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn rules_match_oracle(
        z in patterned_series(), run in 2..=16usize, trend in 2..=16usize, skip in any::<bool>(), dropped in 0..255u8,
    ) {
        let ties = if skip { Ties::Skip } else { Ties::Break };
        let all = Rules::NELSON.run_of(run).trend_of(trend).ties(ties);
        let some = Rule::ALL.into_iter().filter(|&rule| dropped >> rule as u8 & 1 == 1).fold(all, Rules::without);
        for rules in [all, some, Rules::LIMITS] {
            let chart = Individuals::new().rules(rules).known(0.0, 1.0).unwrap();
            let mut expected = oracles::rules(&z, run, trend, ties);
            expected.retain(|signals| rules.contains(signals.1));
            let signals = chart.signals(&z);
            prop_assert_eq!(signals.iter().map(|s| (s.index, s.rule, s.side)).collect::<Vec<_>>(), expected);
            let mut monitor = chart.monitor();
            prop_assert_eq!(z.iter().flat_map(|&z| monitor.push(z)).collect::<Vec<_>>(), signals);
        }
    }

    #[test]
    fn ewma_matches_oracle(z in contaminated_series(0..30_000), lambda in 0.02..1.0, start_up in any::<bool>()) {
        let chart = Ewma::new(lambda).start_up_limits(start_up).limit(Limit::Sigmas(2.1)).known(0.0, 1.0).unwrap();
        let expected = oracles::ewma(&z, lambda, 2.1, start_up);
        for (actual, expected) in chart.statistics(&z).into_iter().zip(&expected) {
            assert_near(actual, expected.0, 1e-11);
        }
        let signals = chart.signals(&z);
        prop_assert_eq!(indices(&signals), (0..z.len()).filter(|&i| expected[i].1).collect::<Vec<_>>());
        let mut monitor = chart.monitor();
        prop_assert_eq!(z.iter().flat_map(|&z| monitor.push(z)).collect::<Vec<_>>(), signals);
    }

    #[test]
    fn cusum_matches_oracle(z in contaminated_series(0..30_000), k in 0.0..1.5) {
        let chart = Cusum::new(k).known(0.0, 1.0).unwrap();
        let expected = oracles::cusum(&z, k);
        for (actual, expected) in chart.statistics(&z).concat().into_iter().zip(expected.concat()) {
            assert_near(actual, expected, 1e-7);
        }
        let signals = chart.signals(&z);
        let beyond = |&i: &usize| !z[i].is_nan() && expected[i][0].max(expected[i][1]) > 5.0;
        prop_assert_eq!(indices(&signals), (0..z.len()).filter(beyond).collect::<Vec<_>>());
        let mut monitor = chart.monitor();
        prop_assert_eq!(z.iter().flat_map(|&z| monitor.push(z)).collect::<Vec<_>>(), signals);
    }

    #[test]
    fn esd_matches_oracle(values in prop_oneof![contaminated_series(3..40), contaminated_series(200..3000)], max_outliers in 0..45usize, chunk_length in 1..500usize) {
        oracles::check_esd(&values, max_outliers, &spc::generalized_esd(&values, max_outliers, 0.05).unwrap());
        let mut tails = Tails::new(max_outliers);
        for (chunk_index, block) in values.chunks(chunk_length).enumerate() {
            tails.extend(chunk_index * chunk_length, block);
        }
        oracles::check_esd(&values, max_outliers, &tails.generalized_esd(0.05).unwrap());
        assert_near(tails.moments().variance().unwrap(), Moments::of(&values).variance().unwrap(), 1e-10);
        let critical = |test: spc::Result<spc::OutlierTest>| test.unwrap().steps.first().map(|step| step.critical);
        prop_assert_eq!(critical(tails.calibrated_esd(0.05)), critical(spc::calibrated_esd(&values, max_outliers, 0.05)));
    }

    #[test]
    fn iterated_grubbs_repeats_the_single_test(values in contaminated_series(10..4000)) {
        let (mut remaining, mut expected) = (values.clone(), Vec::new());
        while let [outlier] = spc::grubbs(&remaining, 0.1).unwrap().outliers[..] {
            expected.push(std::mem::replace(&mut remaining[outlier], GAP));
        }
        let actual = spc::iterated_grubbs(&values, 0.1).unwrap().outliers;
        prop_assert_eq!(actual.iter().map(|&index| values[index]).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn batch_and_merged_moments_match_oracle(values in contaminated_series(2..3000), split_index in any::<prop::sample::Index>()) {
        let present: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        let (mean, std_dev) = oracles::mean_and_std_dev(&present);
        let (front, back) = values.split_at(split_index.index(values.len()));
        let mut merged: Moments = front.iter().copied().collect();
        merged.merge(&Moments::of(back));
        for moments in [merged, Moments::of(&values)] {
            prop_assert_eq!(moments.count(), present.len());
            assert_near(moments.mean().unwrap(), mean, 1e-12);
            assert_near(moments.std_dev().unwrap(), std_dev, 1e-12);
        }
    }

    #[test]
    fn lag_one_statistics_match_oracle(values in contaminated_series(30..3000)) {
        let mean = Moments::of(&values).mean().unwrap();
        let sum_over_pairs = |term: fn(f64, f64) -> f64| -> f64 {
            let pairs = values.array_windows().filter(|[a, b]| !a.is_nan() && !b.is_nan());
            pairs.map(|[a, b]| term(a - mean, b - mean)).sum()
        };
        let correlation = sum_over_pairs(|a, b| 2.0 * a * b) / sum_over_pairs(|a, b| a * a + b * b);
        assert_near(spc::autocorrelation(&values).unwrap(), correlation, 1e-12);
        let moving_range = sum_over_pairs(|a, b| (a - b).abs()) / sum_over_pairs(|_, _| 1.0);
        assert_relative(Individuals::new().fit(&values).unwrap().sigma(), moving_range / spc::d2(2).unwrap(), 1e-8);
    }

    #[test]
    fn quantiles_invert_tails(exponent in -60.0..-0.01f64, numerator_df in -0.3..7.0f64, denominator_df in -0.3..7.0f64) {
        let [p, numerator_df, denominator_df] = [exponent, numerator_df, denominator_df].map(|exponent| 10f64.powf(exponent));
        let distributions = [Distribution::Normal, Distribution::StudentT(numerator_df + 0.5), Distribution::ChiSquared(numerator_df), Distribution::F(numerator_df, denominator_df)];
        for distribution in distributions {
            assert_relative(distribution.tail(distribution.upper_quantile(p).unwrap()).unwrap(), p, 1e-6);
            assert_relative(distribution.cdf(distribution.quantile(p).unwrap()).unwrap(), p, 1e-6);
        }
    }

    #[test]
    fn attribute_charts_match_oracle(samples in prop::collection::vec((1..40u8, 50..200u8), 8..40), laney in any::<bool>()) {
        let samples: Vec<(f64, f64)> = samples.into_iter().map(|(count, size)| (count.into(), size.into())).collect();
        let rate = samples.iter().map(|s| s.0).sum::<f64>() / samples.iter().map(|s| s.1).sum::<f64>();
        let kinds = [(Attributes::p(), 1.0 - rate, 0), (Attributes::np(), 1.0 - rate, 1), (Attributes::u(), 1.0, 0)];
        for (options, factor, power) in kinds {
            let sigma = |size: f64| (rate * factor / size).sqrt();
            let z: Vec<f64> = samples.iter().map(|&(count, size)| (count / size - rate) / sigma(size)).collect();
            let moving_range = z.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum::<f64>() / (z.len() - 1) as f64;
            let dispersion = if laney { moving_range / spc::d2(2).unwrap() } else { 1.0 };

            let chart = options.laney(laney).fit(samples.clone()).unwrap();
            let lower = (rate - 3.0 * dispersion * sigma(9000.0)).max(0.0) * 9000f64.powi(power);
            assert_near(chart.limits(9000.0).unwrap().lower, lower, 1e-6);
            let signals = chart.signals(samples.clone()).unwrap();
            prop_assert_eq!(indices(&signals), (0..z.len()).filter(|&i| z[i].abs() > 3.0 * dispersion).collect::<Vec<_>>());
            let mut monitor = chart.monitor();
            prop_assert_eq!(samples.iter().flat_map(|&sample| monitor.push(sample).unwrap()).collect::<Vec<_>>(), signals);
        }
    }
}
