//! The types of input that the entry points accept.

use std::rc::Rc;

use tsforecast::{
    Adf, Arima, AutoArima, Backtest, Baseline, BoxCox, Deterministic, Johansen, Kpss, Rows, Sample, Var,
    Vecm, acf, differences_needed, fourier_terms, ljung_box, pacf, seasonal_strength,
};

use crate::support::{assert_error_contains, random_walk};

/// Calls every generic entry point, and returns the results as text.
fn describe_results<T: Sample>(y: &[T], x: &[T]) -> String {
    let mut fit = Arima::new(1, 1, 0).fit_with(&y[..50], &x[..50], 1).unwrap();
    fit.append_with(&y[50..], &x[50..]).unwrap();
    let results: [&dyn std::fmt::Debug; 16] = [
        &fit.forecast_with(1, &[1.0]).unwrap(),
        &AutoArima::new().search(y).unwrap().candidates,
        &AutoArima::new().fit_each(&[y])[0].as_ref().unwrap().aicc(),
        &Arima::new(0, 1, 0).box_cox(0.5).fit(y).unwrap().forecast(1).unwrap(),
        &BoxCox::guerrero(y, 4).unwrap().transform(y).unwrap(),
        &Var::new(1).fit_with(y, 2, x, 2).unwrap().coefficients(),
        &Vecm::new(1, 1, Deterministic::Constant).fit(y, 2).unwrap().log_likelihood(),
        &Johansen::new(1, Deterministic::Constant).test(y, 2).unwrap(),
        &Backtest::new(50).run(y, |past, steps| Baseline::Drift.forecast(past, steps)).unwrap(),
        &Adf::new().test(y).unwrap(),
        &Kpss::new().test(y).unwrap(),
        &acf(y, 3).unwrap(),
        &pacf(y, 3).unwrap(),
        &ljung_box(y, 3, 0).unwrap(),
        &differences_needed(y, 2).unwrap(),
        &seasonal_strength(y, 4).unwrap(),
    ];
    format!("{results:?}")
}

#[test]
fn equal_numbers_give_equal_results_in_every_type() {
    let [y, x] = [1, 2].map(|seed| {
        random_walk(60, seed).iter().map(|value| (10.0 * value + 500.0) as u32).collect::<Vec<_>>()
    });
    let to_f32 = |counts: &[u32]| counts.iter().map(|&count| count as f32).collect::<Vec<_>>();
    let to_f64 = |counts: &[u32]| counts.iter().map(|&count| f64::from(count)).collect::<Vec<_>>();
    let expected = describe_results(&to_f64(&y), &to_f64(&x));
    assert_eq!(describe_results(&to_f32(&y), &to_f32(&x)), expected);
    assert_eq!(describe_results(&y, &x), expected);
}

#[test]
fn regressors_may_differ_in_type_from_the_series() {
    let counts: Vec<u32> = random_walk(60, 1).iter().map(|value| (10.0 * value + 500.0) as u32).collect();
    let readings: Vec<f32> = counts.iter().map(|&count| count as f32).collect();
    let terms = fourier_terms(&[(12.0, 1)], 0..60).unwrap();
    fn describe_fits<T: Sample>(y: &[T], terms: &Rows) -> String {
        let (arima, x) = (Arima::new(1, 0, 0), &terms[..60]);
        let (mut fit, mut box_cox) =
            (arima.fit_with(y, terms, 2).unwrap(), arima.box_cox(0.5).fit_with(y, terms, 2).unwrap());
        fit.append_with(y, terms).unwrap();
        box_cox.append_with(y, terms).unwrap();
        let auto = AutoArima::new().fit_with(y, terms, 2).unwrap();
        let var = Var::new(1).fit_with(y, 2, x, 2).unwrap();
        let vecm = Vecm::new(1, 1, Deterministic::Constant).fit_with(y, 2, x, 2).unwrap();
        let test = Johansen::new(1, Deterministic::Constant).test_with(y, 2, x, 2).unwrap();
        format!("{fit}{box_cox}{auto}{var}{vecm}{test}")
    }
    let expected = describe_fits(&readings.iter().map(|&value| f64::from(value)).collect::<Vec<_>>(), &terms);
    assert_eq!(describe_fits(&readings, &terms), expected);
    assert_eq!(describe_fits(&counts, &terms), expected);
    let arima = Arima::new(1, 0, 0);
    assert!(expected.starts_with(&arima.fit_with(&readings, &terms, 2).unwrap().to_string()));
    assert!(
        (arima.fit_with(&readings, &counts, 1).unwrap().forecast_with(1, &[7.0]).unwrap().mean[0] - 7.0)
            .abs()
            < 1e-9
    );
}

#[test]
fn literals_containers_and_empty_regressors_need_no_annotation() {
    let (arima, y) = (Arima::new(0, 1, 0), vec![0.1, 0.3, 0.7]);
    let shared = Rc::new(y.clone());
    let mut appended = arima.fit_with(&y[..2], &[], 0).unwrap();
    appended.append_with(&[0.7], &[]).unwrap();
    let each = arima.fit_each(&[vec![0.1, 0.3, 0.7]]).remove(0);
    for fit in [arima.fit(&[0.1, 0.3, 0.7]), arima.fit(&y), arima.fit(&shared), each, Ok(appended)] {
        assert!((fit.unwrap().forecast_with(1, &[]).unwrap().mean[0] - 0.7).abs() < 1e-15);
    }
}

#[test]
fn columns_are_interleaved() {
    let rows = Rows::from_columns(&[vec![1.0_f32, 2.0, 3.0], vec![4.0, 5.0, 6.0]]).unwrap();
    assert_eq!((&rows[..], rows.columns()), (&[1.0, 4.0, 2.0, 5.0, 3.0, 6.0][..], 2));
    assert_error_contains(
        Rows::from_columns(&[vec![1.0, 2.0], vec![3.0]]),
        "expected 2 values in the column",
    );
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_converts_in_any_layout() {
    let array = ndarray::array![[1.0_f32, 2.0, 3.0], [4.0, 5.0, 6.0]];
    assert_eq!(Rows::from(&array), Rows::from_columns(&[[1, 4], [2, 5], [3, 6]]).unwrap());
    assert_eq!(Rows::from(&array.t()), Rows::from_columns(&[[1, 2, 3], [4, 5, 6]]).unwrap());
    assert_eq!(Baseline::Drift.forecast(&Rows::from(&array.column(1)), 1).unwrap().mean, [8.0]);
}

#[cfg(feature = "nalgebra")]
#[test]
fn nalgebra_converts_to_row_major() {
    let matrix = nalgebra::DMatrix::from_row_slice(2, 3, &[1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(Rows::from(&matrix), Rows::from_columns(&[[1, 4], [2, 5], [3, 6]]).unwrap());
    assert_eq!(Baseline::Drift.forecast(&Rows::from(&matrix.column(1)), 1).unwrap().mean, [8.0]);
}
