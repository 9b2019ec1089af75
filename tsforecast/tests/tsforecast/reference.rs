//! Agreement with R and statsmodels, from the values that `tests/fixtures/generate.py` records.

use serde_json::Value;
use tsforecast::{
    Adf, Arima, ArimaFit, AutoArima, Criterion, Kpss, Method, Order, Trend, Var, acf, differences_needed,
    ljung_box, pacf, seasonal_strength,
};

use crate::support::{assert_agrees, assert_close, parse_counts, parse_numbers};

const STEPS: usize = 6;

fn parse_records(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn compute_std_dev(y: &[f64]) -> f64 {
    let observed: Vec<f64> = y.iter().copied().filter(|value| !value.is_nan()).collect();
    let mean = observed.iter().sum::<f64>() / observed.len() as f64;
    (observed.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / observed.len() as f64).sqrt()
}

/// Returns the fit of `case`, and the regressors of the forecast steps.
fn fit_case(case: &Value, method: Method) -> (ArimaFit, Vec<f64>) {
    let (y, mut regressors, order) =
        (parse_numbers(&case["y"]), parse_numbers(&case["regressors"]), parse_counts(&case["order"]));
    let columns = parse_counts(&case["columns"])[0];
    let future = regressors.split_off(y.len() * columns);
    let arima = Arima::new(order[0], order[1], order[2]).seasonal(
        order[3],
        order[4],
        order[5],
        parse_counts(&case["period"])[0],
    );
    (
        arima.constant(case["constant"] == true).method(method).fit_with(&y, &regressors, columns).unwrap(),
        future,
    )
}

fn load_arima_cases() -> Vec<Value> {
    parse_records(include_str!("../fixtures/arima.jsonl"))
}

#[test]
fn likelihood_is_at_least_that_of_r_and_statsmodels() {
    let mut compared_count = 0;
    for (index, case) in load_arima_cases().iter().enumerate() {
        let actual = fit_case(case, Method::MaximumLikelihood).0.log_likelihood();
        for reference in [&case["r"]["log_likelihood"], &case["statsmodels_log_likelihood"]] {
            let Some(reference) = reference.as_f64() else { continue };
            assert!(actual > reference - 0.01, "case {index}: {actual} against {reference}");
            compared_count += 1;
        }
    }
    assert!(compared_count > 480, "{compared_count}");
}

#[test]
fn results_match_r_at_same_optimum() {
    let (mut same_optimum_count, mut std_error_count) = (0, 0);
    for (index, case) in
        load_arima_cases().iter().enumerate().filter(|(_, case)| case["r"]["log_likelihood"].is_number())
    {
        let ((fit, future), r) = (fit_case(case, Method::MaximumLikelihood), &case["r"]);
        // R terminates early on flat likelihoods, and its coefficients then differ from the optimum.
        if fit.log_likelihood() > parse_numbers(&r["log_likelihood"])[0] + 1e-5 {
            continue;
        }
        println!("case {index}: {fit}");
        same_optimum_count += 1;
        let (forecast, tolerance) =
            (fit.forecast_with(STEPS, &future).unwrap(), 1e-3 * compute_std_dev(&parse_numbers(&case["y"])));
        assert_close(&forecast.mean, &parse_numbers(&r["mean"]), tolerance);
        assert_close(&forecast.interval(0.95).unwrap().upper, &parse_numbers(&r["upper"]), tolerance);
        assert_close(
            &fit.residuals()[fit.residuals().len() - 3..],
            &parse_numbers(&r["last_residuals"]),
            tolerance,
        );
        // With two seasonal AR terms, R's standard errors are not those of its likelihood's Hessian.
        if !fit.has_root_near_unit_circle() && fit.seasonal_ar().len() < 2 {
            std_error_count += 1;
            let approximation_offset =
                2.0 * (parse_numbers(&r["printed_log_likelihood"])[0] - fit.log_likelihood());
            assert_close(
                &[fit.aic(), fit.aicc(), fit.bic()].map(|value| value - approximation_offset),
                &parse_numbers(&r["criteria"]),
                1e-3,
            );
            let expected = parse_numbers(&r["coefficients"]).into_iter().zip(parse_numbers(&r["std_errors"]));
            for (coefficient, (value, std_error)) in fit.coefficients().iter().zip(expected) {
                assert_close(
                    &[coefficient.value, coefficient.std_error.unwrap()],
                    &[value, std_error],
                    0.02 * std_error,
                );
            }
        }
    }
    println!("{same_optimum_count} at the same optimum, {std_error_count} of them clear of the unit circle");
    assert!(same_optimum_count > 150 && std_error_count > 100);
}

#[test]
fn airline_model_has_exact_likelihood() {
    let case = load_arima_cases().into_iter().find(|case| case["name"] == "air_passengers").unwrap();
    assert_close(&[fit_case(&case, Method::MaximumLikelihood).0.log_likelihood()], &[244.6965], 1e-4);
}

#[test]
fn small_conditional_fits_match_r() {
    let mut compared_count = 0;
    for case in load_arima_cases().iter().filter(|case| case["conditional"].is_object()) {
        let (fit, r) = (fit_case(case, Method::ConditionalSumOfSquares).0, &case["conditional"]);
        if fit.ma().len() < 2 && fit.seasonal_ar().is_empty() {
            compared_count += 1;
            assert_close(&[fit.log_likelihood()], &parse_numbers(&r["printed_log_likelihood"]), 1e-4);
            assert_close(
                &fit.forecast(STEPS).unwrap().mean,
                &parse_numbers(&r["mean"]),
                1e-3 * compute_std_dev(&parse_numbers(&case["y"])),
            );
        }
    }
    assert!(compared_count >= 7);
}

#[test]
fn var_matches_r_and_statsmodels() {
    for case in parse_records(include_str!("../fixtures/var.jsonl")) {
        let (rows, dim) = (parse_numbers(&case["rows"]), parse_counts(&case["dim"])[0]);
        let trend = match case["trend"].as_str().unwrap() {
            "none" => Trend::None,
            "const" => Trend::Constant,
            _ => Trend::Linear,
        };
        let select = |criterion| Var::select(4, criterion).trend(trend).fit(&rows, dim).unwrap();
        for (index, criterion) in
            [Criterion::Aic, Criterion::Hqic, Criterion::Bic, Criterion::Fpe].into_iter().enumerate()
        {
            let fit = select(criterion);
            assert_eq!(fit.lags(), parse_counts(&case["selected"])[index]);
            let as_in_r = |&value: &f64| if criterion == Criterion::Fpe { value.exp() } else { value };
            assert_agrees(&fit.criteria().iter().map(as_in_r).collect::<Vec<_>>(), &case["criteria"][index]);
        }
        let fit = select(Criterion::Hqic);
        assert_agrees(&fit.coefficients().concat(), &case["coefficients"]);
        assert_agrees(&fit.intercepts(), &case["intercepts"]);
        assert_agrees(&fit.trend_slopes(), &case["trend_slopes"]);
        assert_agrees(&fit.covariance(), &case["covariance"]);
        assert_agrees(fit.residuals().rchunks(dim).next().unwrap(), &case["last_residuals"]);
        assert_agrees(&fit.root_moduli().unwrap(), &case["root_moduli"]);
        assert_eq!(fit.is_stable(), Ok(parse_numbers(&case["root_moduli"])[0] < 1.0));
        assert_agrees(&fit.impulse_responses(4).unwrap().concat(), &case["responses"]);
        assert_agrees(&fit.orthogonal_impulse_responses(4).unwrap().concat(), &case["orthogonal_responses"]);

        let forecasts = fit.forecast(STEPS).unwrap();
        let means: Vec<f64> = forecasts.iter().flat_map(|forecast| forecast.mean.clone()).collect();
        assert_agrees(&means, &case["mean"]);
        assert_agrees(&means, &case["statsmodels_mean"]);
        let upper: Vec<f64> =
            forecasts.iter().flat_map(|forecast| forecast.interval(0.9).unwrap().upper).collect();
        assert_agrees(&upper, &case["upper"]);

        let test = fit.granger(&[0], &(1..dim).collect::<Vec<_>>()).unwrap();
        let (numerator, denominator) = test.degrees_of_freedom;
        assert_close(
            &[test.statistic, test.p_value, numerator as f64, denominator as f64],
            &parse_numbers(&case["granger"]),
            1e-8,
        );
    }
}

#[test]
fn tests_and_correlations_match_r_and_statsmodels() {
    for case in parse_records(include_str!("../fixtures/stationarity.jsonl")) {
        let y = parse_numbers(&case["y"]);
        let options = [Trend::None, Trend::Constant, Trend::Linear].into_iter().flat_map(|trend| {
            [Criterion::Aic, Criterion::Bic].map(|criterion| Adf::new().trend(trend).criterion(criterion))
        });
        for (index, adf) in options.enumerate() {
            let test = adf.test(&y).unwrap().tested().unwrap();
            let actual = [test.statistic, test.p_value, test.lags as f64, test.observations as f64];
            assert_close(
                &[&actual[..], &test.critical_values].concat(),
                &parse_numbers(&case["adf"][index]),
                1e-8,
            );
        }
        assert_agrees(&[Adf::new().lags(2).test(&y).unwrap().tested().unwrap().statistic], &case["ur_df"]);
        for linear_trend in [false, true] {
            let test = Kpss::new().lags(3).linear_trend(linear_trend).test(&y).unwrap().tested().unwrap();
            assert_agrees(&[test.statistic, test.p_value], &case["kpss"][usize::from(linear_trend)]);
        }
        assert_agrees(&[Kpss::new().test(&y).unwrap().tested().unwrap().statistic], &case["ur_kpss"]);
        let test = ljung_box(&y, 8, 2).unwrap();
        assert_close(&[test.statistic, test.p_value], &parse_numbers(&case["ljung_box"]), 1e-8);
        assert_agrees(&acf(&y, 10).unwrap(), &case["acf"]);
        assert_agrees(&pacf(&y, 10).unwrap()[1..], &case["pacf"]);
        assert_eq!(differences_needed(&y, 2), Ok(parse_counts(&case["differences"])[0]));
        if let Some(strength) = case["seasonal_strength"].as_f64() {
            assert_close(
                &[seasonal_strength(&y, parse_counts(&case["period"])[0]).unwrap()],
                &[strength],
                1e-8,
            );
        }
    }
}

#[test]
fn search_selects_r_order_or_lower_aicc() {
    let mut differing_count = 0;
    for case in parse_records(include_str!("../fixtures/stationarity.jsonl")) {
        let search = AutoArima::new()
            .period(parse_counts(&case["period"])[0])
            .search(&parse_numbers(&case["y"]))
            .unwrap();
        let matches_r_order = |Order { p, d, q, seasonal_p, seasonal_d, seasonal_q, .. }| {
            [p, d, q, seasonal_p, seasonal_d, seasonal_q][..] == parse_counts(&case["auto_order"])
        };
        let reference = search.candidates.iter().find(|candidate| matches_r_order(candidate.order)).unwrap();
        assert!(search.best.aicc() < reference.score.unwrap() + 1e-4, "{}", case["name"]);
        differing_count += usize::from(!matches_r_order(search.best.order()));
    }
    assert!(differing_count <= 1, "{differing_count}");
}
