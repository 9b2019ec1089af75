//! Johansen's tests and the vector error-correction model.

use proptest::prelude::*;
use tsforecast::{Deterministic, Johansen, RankTest, Trend, Var, Vecm};

use crate::multivariate::var::{System, assert_forecasts_agree, parse_system};
use crate::support::{
    assert_agrees, assert_close, assert_error_contains, assert_relatively_close, config, degenerate_series,
    interleave, load_reference, load_reference_cases, noise, parse_counts, parse_numbers, random_walk,
    tabulate,
};

/// Each case with its name in statsmodels.
const CASES: [(Deterministic, &str); 5] = [
    (Deterministic::None, "n"),
    (Deterministic::RestrictedConstant, "ci"),
    (Deterministic::Constant, "co"),
    (Deterministic::RestrictedTrend, "coli"),
    (Deterministic::Trend, "colo"),
];
const URCA_CASES: [(Deterministic, &str); 3] = [
    (Deterministic::RestrictedConstant, "const"),
    (Deterministic::RestrictedTrend, "trend"),
    (Deterministic::Constant, "none"),
];

fn collect_statistics(tests: &[RankTest]) -> Vec<f64> {
    tests.iter().map(|test| test.statistic).collect()
}

fn simulate_walks(len: usize, dim: usize, seed: u64) -> Vec<Vec<f64>> {
    Vec::from_fn(dim, |series| random_walk(len, 100 * seed + series as u64))
}

/// Returns three series with one cointegrating relation.
fn simulate_cointegrated(seed: u64) -> Vec<Vec<f64>> {
    let mut series = simulate_walks(80, 2, seed);
    let errors = noise(80, !seed);
    series.insert(0, Vec::from_fn(80, |t| series[0][t] - 2.0 * series[1][t] + errors[t]));
    series
}

#[test]
fn johansen_matches_urca_and_statsmodels() {
    for case in load_reference_cases("systems").iter().filter(|case| case["lags"] != 0) {
        let System { rows, dim, regressors, columns, lags, .. } = parse_system(case);
        for (deterministic, name) in URCA_CASES {
            let test =
                Johansen::new(lags, deterministic).test_with(&rows, dim, &regressors, columns).unwrap();
            assert_agrees(&test.eigenvalues, &case["urca"][name]["eigenvalues"]);
            assert_agrees(&collect_statistics(&test.trace), &case["urca"][name]["trace"]);
            assert_agrees(&collect_statistics(&test.max_eigenvalue), &case["urca"][name]["max_eigenvalue"]);
        }
        for (deterministic, name) in [CASES[0], CASES[2]] {
            let test = Johansen::new(lags, deterministic).test(&rows, dim).unwrap();
            assert_agrees(&collect_statistics(&test.trace), &case["coint_johansen"][name]);
        }
    }
}

/// statsmodels has the values of MacKinnon, Haug and Michelis (1999). urca has those of Osterwald-Lenum
/// (1992), from fewer and shorter simulated paths.
#[test]
fn critical_values_match_published_tables() {
    for (source, cases, dim, tolerance) in [
        ("statsmodels_critical_values", &[CASES[0], CASES[2], CASES[4]][..], 12, 0.015),
        ("urca_critical_values", &URCA_CASES[..2], 11, 0.045),
    ] {
        for &(deterministic, name) in cases {
            let test =
                Johansen::new(0, deterministic).test(&interleave(&simulate_walks(60, dim, 1)), dim).unwrap();
            for (tests, statistic) in [(&test.trace, "trace"), (&test.max_eigenvalue, "max_eigenvalue")] {
                let actual: Vec<f64> = tests.iter().rev().flat_map(|test| test.critical_values).collect();
                assert_relatively_close(
                    &actual,
                    &parse_numbers(&load_reference(source)[name][statistic]),
                    tolerance,
                );
            }
        }
    }
}

#[test]
fn asymptotic_p_values_are_uniform_without_cointegration() {
    const REPLICATIONS: u64 = 1500;
    for ((deterministic, _), power) in CASES.into_iter().zip([0, 0, 1, 1, 2]) {
        for dim in [1, 3] {
            let test_walks = |seed: u64| {
                let mut series = simulate_walks(300, dim, seed);
                (0..)
                    .zip(&mut series[0])
                    .for_each(|(t, value)| *value += f64::from(power * i32::pow(t, power as u32)));
                let test = Johansen::new(0, deterministic).test(&interleave(&series), dim).unwrap();
                [test.trace[0].asymptotic_p_value, test.max_eigenvalue[0].asymptotic_p_value]
            };
            let p_values: Vec<f64> = (0..REPLICATIONS).flat_map(test_walks).collect();
            for level in [0.01, 0.05, 0.25, 0.7_f64] {
                let fraction = p_values.iter().filter(|&&p_value| p_value < level).count() as f64
                    / p_values.len() as f64;
                assert_close(
                    &[fraction],
                    &[level],
                    4.0 * (level * (1.0 - level) / REPLICATIONS as f64).sqrt(),
                );
            }
        }
    }
}

/// The asymptotic test rejects in about 20% to 90% of these samples.
#[test]
fn selected_rank_keeps_its_size_in_short_samples() {
    for (dim, len, lags, autocorrelation) in
        [(3, 30, 1, 0.0), (4, 40, 2, 0.0), (6, 50, 2, 0.0), (3, 60, 1, 0.8)]
    {
        let is_rejected = |&seed: &u64| {
            let mut rows = interleave(&simulate_walks(len, dim, seed));
            (dim..rows.len()).for_each(|index| rows[index] += autocorrelation * rows[index - dim]);
            let test = Johansen::new(lags, Deterministic::RestrictedConstant).test(&rows, dim).unwrap();
            test.select_rank(0.05).unwrap() > 0
        };
        let rejected_count = (0..200).filter(is_rejected).count();
        assert!((3..=20).contains(&rejected_count), "{dim} series of {len}: {rejected_count}");
    }
}

#[test]
fn p_values_are_asymptotic_in_long_samples() {
    let rows = interleave(&simulate_walks(20_000, 3, 1));
    let test = Johansen::new(1, Deterministic::RestrictedTrend).test(&rows, 3).unwrap();
    let p_values = test.p_values(0).unwrap();
    let expected = [test.trace[0].asymptotic_p_value, test.max_eigenvalue[0].asymptotic_p_value];
    assert_close(&[p_values.trace, p_values.max_eigenvalue], &expected, 0.005);
}

#[test]
fn trace_test_selects_the_simulated_rank() {
    let johansen = Johansen::new(1, Deterministic::RestrictedConstant);
    let select_rank =
        |series: &[Vec<f64>]| johansen.test(&interleave(series), 3).unwrap().select_rank(0.05).unwrap();
    assert!((0..100).filter(|&seed| select_rank(&simulate_cointegrated(seed)) == 1).count() > 85);
    assert_eq!(select_rank(&[1, 2, 3].map(|seed| noise(80, seed))), 3);
}

#[test]
fn vecm_matches_statsmodels() {
    for case in load_reference_cases("systems") {
        let System { rows, dim, regressors, future, columns, lags } = parse_system(&case);
        for (deterministic, name) in CASES {
            let vecm = Vecm::new(lags, parse_counts(&case["rank"])[0], deterministic);
            let (fit, expected) =
                (vecm.fit_with(&rows, dim, &regressors, columns).unwrap(), &case["vecm"][name]);
            println!("{fit}");
            assert_agrees(&fit.cointegrating_vectors().concat(), &expected["vectors"]);
            assert_agrees(&fit.loadings().concat(), &expected["loadings"]);
            assert_agrees(&fit.short_run_coefficients().concat(), &expected["short_run"]);
            assert_agrees(&fit.regressor_coefficients(), &expected["regressor_coefficients"]);
            assert_agrees(&fit.covariance(), &expected["covariance"]);
            assert_agrees(&[fit.log_likelihood()], &expected["log_likelihood"]);
            assert_agrees(
                &fit.orthogonal_impulse_responses(2).unwrap().concat(),
                &expected["orthogonal_responses"],
            );
            assert_forecasts_agree(&fit.forecast_with(6, &future).unwrap(), expected);
        }
    }
}

#[test]
fn degenerate_input_is_rejected() {
    let (johansen, vecm) =
        (Johansen::new(1, Deterministic::Constant), Vecm::new(1, 1, Deterministic::Constant));
    let (walk, rows) = (random_walk(40, 1), interleave(&simulate_walks(40, 2, 1)));
    for other in [vec![3.0; 40], walk.clone(), tabulate(40, |t| 0.3 * t), tabulate(40, |t| 1.1_f64.powf(t))] {
        let rows = interleave(&[walk.clone(), other]);
        assert_error_contains(johansen.test(&rows, 2), "series 1 is constant, noise-free, or collinear");
        assert_error_contains(vecm.fit(&rows, 2), "series 1 is constant, noise-free, or collinear");
    }
    assert_error_contains(johansen.test(&rows[..16], 2), "needed 9, found 8");
    assert_error_contains(johansen.test(&rows, 0), "dim is 0");
    assert_error_contains(johansen.test(&noise(1300, 1), 13), "above the limit of 12");
    assert_error_contains(johansen.test(&[f64::NAN; 40], 2), "value 0 of the rows");
    assert_error_contains(johansen.test(&rows, 2).unwrap().select_rank(5.0), "alpha is 5");
    assert_error_contains(Johansen::new(usize::MAX, Deterministic::None).test(&rows, 2), "above the limit");
    assert_error_contains(Vecm::new(1, 3, Deterministic::None).fit(&rows, 2), "rank is 3");
    assert_error_contains(johansen.test(&rows, 2).unwrap().p_values(2), "rank is 2");
    let many_lags = Johansen::new(150, Deterministic::None).test(&noise(1000, 1), 2).unwrap();
    assert_error_contains(many_lags.select_rank(0.05), "is 302, above the limit of 300");
}

#[test]
fn collinear_regressors_are_dropped() {
    let (rows, x) = (interleave(&simulate_cointegrated(1)), noise(80, 7));
    for (deterministic, _) in CASES {
        let constant = if deterministic == Deterministic::None { 0.0 } else { 3.0 };
        let regressors = interleave(&[vec![constant; 80], x.clone(), x.iter().map(|x| 2.0 * x).collect()]);
        let (johansen, vecm) = (Johansen::new(1, deterministic), Vecm::new(1, 1, deterministic));
        let (test, expected) = (
            johansen.test_with(&rows, 3, &regressors, 3).unwrap(),
            johansen.test_with(&rows, 3, &x, 1).unwrap(),
        );
        assert_eq!(test.dropped_regressors, [0, 2]);
        assert_close(&collect_statistics(&test.trace), &collect_statistics(&expected.trace), 1e-7);
        assert_close(&[test.p_values(1).unwrap().trace], &[expected.p_values(1).unwrap().trace], 1e-7);
        let (fit, expected) =
            (vecm.fit_with(&rows, 3, &regressors, 3).unwrap(), vecm.fit_with(&rows, 3, &x, 1).unwrap());
        assert_eq!(fit.dropped_regressors(), [0, 2]);
        assert!(fit.to_string().contains("regressor 2 dropped"));
        assert_close(
            &fit.forecast_with(1, &[constant, 1.0, 2.0]).unwrap()[0].mean,
            &expected.forecast_with(1, &[1.0]).unwrap()[0].mean,
            1e-8,
        );
    }
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn statistics_are_likelihood_ratios_of_vecms(
        seed in 0..1000_u64,
        lags in 0..3_usize,
        case in 0..5_usize,
    ) {
        let (rows, deterministic) = (interleave(&simulate_cointegrated(seed)), CASES[case].0);
        let fits = Vec::from_fn(4, |rank| Vecm::new(lags, rank, deterministic).fit(&rows, 3).unwrap());
        let ratios = Vec::from_fn(3, |rank| 2.0 * (fits[3].log_likelihood() - fits[rank].log_likelihood()));
        assert_close(
            &collect_statistics(&Johansen::new(lags, deterministic).test(&rows, 3).unwrap().trace),
            &ratios,
            1e-7,
        );
        for (rank, fit) in fits.iter().enumerate() {
            let unit_root_count =
                fit.root_moduli().unwrap().iter().filter(|modulus| (*modulus - 1.0).abs() < 1e-8).count();
            prop_assert_eq!(unit_root_count, 3 - rank);
            let residuals = fit.residuals();
            let variance =
                residuals.iter().step_by(3).map(|value| value * value).sum::<f64>() / (79 - lags) as f64;
            assert_relatively_close(&[variance], &fit.covariance()[..1], 1e-9);
        }
        let trend = [Trend::None, Trend::Constant, Trend::Linear][case.div_ceil(2)];
        let var = Var::new(lags + 1).trend(trend).fit(&rows, 3).unwrap();
        assert_close(&fits[3].level_coefficients().concat(), &var.coefficients().concat(), 1e-8);
        assert_close(&fits[3].intercepts(), &var.intercepts(), 1e-8);
        assert_close(&fits[3].trend_slopes(), &var.trend_slopes(), 1e-8);
    }

    #[test]
    fn results_are_equivariant_under_change_of_units(
        seed in 0..1000_u64,
        power in -200..200,
        case in 1..5_usize,
    ) {
        let (original, unit) = (simulate_cointegrated(seed), 10_f64.powi(power));
        let mut changed = original.clone();
        changed[1].iter_mut().for_each(|value| *value = (*value + 1e4) * unit);
        let summarise = |series: &[Vec<f64>], unit: f64, origin: f64| {
            let (rows, deterministic) = (interleave(series), CASES[case].0);
            let fit = Vecm::new(1, 1, deterministic).fit(&rows, 3).unwrap();
            let statistic = Johansen::new(1, deterministic).test(&rows, 3).unwrap().trace[0].statistic;
            [
                statistic,
                fit.cointegrating_vectors()[0][1] * unit,
                fit.forecast(3).unwrap()[1].mean[2] / unit - origin,
            ]
        };
        assert_close(&summarise(&changed, unit, 1e4), &summarise(&original, 1.0, 0.0), 1e-6);
    }

    #[test]
    fn degenerate_series_gives_no_nan(y in degenerate_series(), dim in 1..3_usize, case in 0..5_usize) {
        let complete: Vec<f64> = y.into_iter().filter(|value| !value.is_nan()).collect();
        let (rows, deterministic) = (&complete[..complete.len() / dim * dim], CASES[case].0);
        let test = Johansen::new(1, deterministic).test(rows, dim).map(|test| test.to_string());
        let fit = Vecm::new(1, 1, deterministic).fit(rows, dim).map(|fit| fit.to_string());
        prop_assert!([test, fit].iter().flatten().all(|summary| !summary.contains("NaN")));
    }
}
