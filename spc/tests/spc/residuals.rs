//! Regression, factor models and principal components.

use std::assert_matches;

use proptest::prelude::*;
use spc::{Error, FactorModel, Loading, factor_analysis, linear_fit, positive_root, principal_components};

use crate::support::{GAP, assert_near, config, normal};

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).filter(|product| !product.is_nan()).sum()
}

fn column(rows: usize) -> impl Strategy<Value = Vec<f64>> {
    prop::collection::vec(prop_oneof![12 => (-3..=3).prop_map(f64::from), 1 => Just(GAP)], rows)
}

/// Twelve variables that mix `count` factors, each with a noise of a tenth to a fifth.
fn simulate_factor_table(count: u64, rows: usize, seed: u64) -> Vec<Vec<f64>> {
    let factors: Vec<Vec<f64>> = (0..count).map(|factor| normal(seed + 100 + factor, rows)).collect();
    let variable = |index: u64| {
        let (mix, noise) = (normal(seed + 200 + index, factors.len()), normal(seed + 300 + index, rows));
        let common =
            |row: usize| factors.iter().zip(&mix).map(|(factor, loading)| factor[row] * loading).sum::<f64>();
        (0..rows).map(|row| common(row) + get_noise(index as usize) * noise[row]).collect()
    };
    (0..12).map(variable).collect()
}

fn duplicate_first_column(mut columns: Vec<Vec<f64>>, repeats: bool) -> Vec<Vec<f64>> {
    columns.extend(columns.first().filter(|_| repeats).cloned());
    columns
}

fn get_noise(variable: usize) -> f64 {
    0.1 + 0.01 * variable as f64
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn residuals_are_orthogonal_to_every_column(
        (columns, y) in (0..30_usize).prop_flat_map(|rows| (prop::collection::vec(column(rows), 0..4), column(rows))),
        repeats in any::<bool>(),
    ) {
        let columns = duplicate_first_column(columns, repeats);
        let fit = linear_fit(&columns, &y).unwrap();
        for (row, &residual) in fit.residuals.iter().enumerate() {
            let expected = y[row] - columns.iter().zip(&fit.coefficients).map(|(values, slope)| values[row] * slope).sum::<f64>();
            prop_assert!((residual - expected).abs() < 1e-9 || (residual.is_nan() && expected.is_nan()));
        }
        prop_assert!(columns.iter().all(|column| dot(column, &fit.residuals).abs() < 1e-9));
        prop_assert!((fit.residual_squares - dot(&fit.residuals, &fit.residuals)).abs() < 1e-9);
    }

    #[test]
    fn any_table_has_a_factor_model(
        columns in (0..40_usize).prop_flat_map(|rows| prop::collection::vec(column(rows), 1..9)),
        repeats in any::<bool>(),
    ) {
        let columns = duplicate_first_column(columns, repeats);
        let model = factor_analysis(&columns, columns[0].len(), &vec![1e-3; columns.len()]).unwrap();
        prop_assert!(model.count() < columns.len());
        prop_assert!(model.projection(|_| true).freedoms().iter().all(|fraction| (0.0..=1.0).contains(fraction)));
    }

    #[test]
    fn scores_with_gaps_equal_weighted_fit_of_observed_variables(row in column(7), count in 1..4_usize, seed in 0..100_u64) {
        let loading = |index: u64| Loading { mix: normal(7 * seed + index, 6).try_into().unwrap(), noise: 1.0 + index as f64 };
        let model = FactorModel::new(count, (0..7).map(loading).collect()).unwrap();
        let scaled = |value: &dyn Fn(usize) -> f64| -> Vec<f64> {
            (0..7).map(|index| value(index) / model.loadings()[index].noise).collect()
        };
        let design: Vec<_> = (0..count).map(|factor| scaled(&|index| model.loadings()[index].mix[factor])).collect();
        let fit = linear_fit(&design, &scaled(&|index| row[index])).unwrap();

        let mut by_column = Vec::new();
        let columns: Vec<[f64; 1]> = row.iter().map(|&value| [value]).collect();
        let has_gaps = model.projection(|_| true).scores_of_columns(&columns, &mut by_column).unwrap();
        prop_assert_eq!(has_gaps, row.iter().any(|value| value.is_nan()));
        let without = model.projection(|index| !row[index].is_nan()).scores(&row).unwrap();
        for (factor, expected) in fit.coefficients.iter().enumerate() {
            for actual in [by_column[factor][0], without[factor]] {
                prop_assert!((fit.freedom == 0) == actual.is_nan() && (actual.is_nan() || (actual - expected).abs() < 1e-6));
            }
        }
    }

    #[test]
    fn full_pca_leaves_zero_residual(rows in prop::collection::vec(prop::collection::vec(-2..=2, 6), 1..9)) {
        let rows: Vec<Vec<f64>> = rows.iter().map(|row| row.iter().copied().map(f64::from).collect()).collect();
        let actual = principal_components(&rows, usize::MAX, 0.0).unwrap();
        prop_assert!(actual.squares.is_sorted_by(|a, b| a >= b) && actual.squares.len() <= 6);
        let mut squares = vec![0.0; actual.squares.len()];
        for mut row in rows {
            let scores = actual.remove_from(&mut row).unwrap();
            squares.iter_mut().zip(scores).for_each(|(sum, score)| *sum += score * score);
            prop_assert!(dot(&row, &row) < 1e-16);
        }
        prop_assert!(squares.iter().zip(&actual.squares).all(|(a, b)| (a - b).abs() < 1e-9));
    }
}

#[test]
fn simulated_factors_and_noises_are_recovered() {
    for (count, seed) in (0..5).flat_map(|count| (0..4).map(move |seed| (count, 1000 * seed))) {
        let mut columns = simulate_factor_table(count, 2000, seed);
        columns[3].iter_mut().step_by(7).for_each(|value| *value = GAP);
        let model = factor_analysis(&columns, 2000, &[1e-6; 12]).unwrap();
        assert_eq!(model.count() as u64, count);
        for (index, loading) in model.loadings().iter().enumerate().filter(|_| count > 0) {
            assert_near(loading.noise / get_noise(index), 1.0, 0.4);
        }
        let projection = model.projection(|_| true);
        assert_near((0..12).map(|index| projection.leak(index, index)).sum(), count as f64, 1e-9);
    }
}

#[test]
fn factors_of_separate_groups_are_all_found_at_any_scale() {
    for (count, rows, scale) in
        [(2, 500, 1.0), (4, 500, 1e-90), (6, 500, 1e80), (1, 20, 1e80), (1, 20, 1e-90)]
    {
        let variable = |index: u64| -> Vec<f64> {
            let both = normal(index / 3, rows).into_iter().zip(normal(50 + index, rows));
            both.map(|(common, noise)| scale * (common + 0.1 * noise)).collect()
        };
        let columns: Vec<_> = (0..3 * count).map(variable).collect();
        let model = factor_analysis(&columns, rows, &vec![1e-6 * scale; columns.len()]).unwrap();
        assert_eq!(model.count() as u64, count);
        model.loadings().iter().for_each(|loading| assert_near(loading.noise / scale, 0.1, 0.04));
    }
}

#[test]
fn unidentified_factors_have_nan_scores() {
    let loading = |[a, b]: [f64; 2]| Loading { mix: [a, b, 0.0, 0.0, 0.0, 0.0], noise: 1.0 };
    let model =
        FactorModel::new(2, [[1.0, 1.0], [2.0, 2.0], [1.0, 1.0], [0.0, 1.0]].map(loading).into()).unwrap();
    for last in [2, 3] {
        assert!(model.projection(|index| index <= last).scores(&[1.0, 2.1, 1.0, GAP]).unwrap()[0].is_nan());
    }
    assert_near(model.projection(|_| true).scores(&[3.0, 6.0, GAP, 1.0]).unwrap()[0], 2.0, 1e-9);
}

#[test]
fn collinear_and_offset_columns_preserve_precision() {
    let columns = [[1.0; 6], [1.0, 1.0, 1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0, 1.0, 1.0]];
    let fit = linear_fit(&columns, &[1.0, 2.0, 3.0, 7.0, 8.0, 9.0].map(|value| 1e5 + value)).unwrap();
    assert_near(fit.residual_squares, 4.0, 1e-9);
    assert!(fit.freedom == 4 && fit.coefficients[2] == 0.0 && fit.inverse[8] > 1e10);

    let seconds: Vec<f64> = (0..100).map(|minute| 1.7e9 + 60.0 * f64::from(minute)).collect();
    let y: Vec<f64> = seconds.iter().map(|second| 2.0 * (second - 1.7e9)).collect();
    assert_near(linear_fit(&[vec![1.0; 100], seconds], &y).unwrap().coefficients[1], 2.0, 1e-9);
    assert_matches!(linear_fit(&[[1e-170, 0.0]], &[1.0, 2.0]), Err(Error::OutOfRange { .. }));
}

#[test]
fn invalid_tables_are_rejected() {
    let infinite = |result: Result<(), Error>| matches!(result, Err(Error::NonFinite { index: 1, .. }));
    let (valid, bad) = ([1.0, 2.0, 4.0], [1.0, f64::INFINITY, 3.0]);
    assert!(
        infinite(linear_fit(&[valid, bad], &valid).map(drop))
            && infinite(linear_fit(&[valid], &bad).map(drop))
    );
    assert!(infinite(factor_analysis(&[valid, bad], 3, &[1.0; 2]).map(drop)));
    assert!(infinite(principal_components(&[valid, bad], 1, 0.0).map(drop)));
    let model = FactorModel::new(1, vec![Loading { mix: [1.0; 6], noise: 1.0 }; 3]).unwrap();
    assert!(infinite(model.projection(|_| true).scores(&bad).map(drop)));

    assert!(matches!(linear_fit(&[[1.0]], &valid), Err(Error::LengthMismatch { .. })));
    assert_matches!(linear_fit(&[valid.map(|value| value * 1e200)], &valid), Err(Error::OutOfRange { .. }));
    assert!(principal_components(&[[1.0, GAP]], 1, 0.0).is_err());
    assert!(factor_analysis(&[valid], 3, &[0.0]).is_err());
    assert!(FactorModel::new(7, Vec::new()).is_err());
    assert!(FactorModel::new(1, vec![Loading { mix: [GAP; 6], noise: 1.0 }]).is_err());
}

#[test]
fn positive_root_converges_from_distant_guess_or_fails() {
    assert_near(positive_root(1e-100, 1e-14, |x| Ok(x * x - 2.0)).unwrap(), 2_f64.sqrt(), 1e-13);
    assert_near(
        positive_root(1.0, 1e-12, |x| Ok(if x > 5.0 { f64::INFINITY } else { -1.0 })).unwrap(),
        5.0,
        1e-10,
    );
    assert!(positive_root(1.0, 1e-9, |_| Ok(1.0)).is_err() && positive_root(1.0, 1e-9, |_| Ok(GAP)).is_err());
    let fails_near_root = |x: f64| if (x - 2.0).abs() < 0.01 { Err(Error::NoSpread) } else { Ok(x - 2.0) };
    assert_eq!(positive_root(1.0, 1e-9, fails_near_root), Err(Error::NoSpread));
    assert!(positive_root(-1.0, 1e-9, |x| Ok(x - 1.0)).is_err());
}
