//! Serialisation of fitted models.

use std::assert_matches;

use serde_json::{Value, json};
use tsforecast::{
    Arima, ArimaFit, AutoArima, Criterion, Deterministic, Error, Forecast, Lambda, Strategy, Var, VarFit,
    Vecm,
};

use crate::support::{assert_close, interleave, random_walk, tabulate};

fn seasonal_fit() -> ArimaFit {
    let (mut y, x) = (random_walk(40, 1), random_walk(40, 2));
    y[7] = f64::NAN;
    let mut fit =
        Arima::new(1, 0, 1).seasonal(1, 1, 0, 4).constant(true).fit_with(&y[..36], &x[..36], 1).unwrap();
    fit.append_with(&y[36..], &x[36..]).unwrap();
    fit
}

fn round_trip<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

#[test]
fn serde_round_trip_preserves_model() {
    let fit = seasonal_fit();
    let restored = round_trip(&fit);
    assert_eq!(restored.forecast_with(2, &[1.0, 2.0]), fit.forecast_with(2, &[1.0, 2.0]));
    assert_eq!(restored.coefficients(), fit.coefficients());
    assert_close(restored.residuals(), fit.residuals(), 0.0);

    for y in [tabulate(12, |t| 1.5_f64.powf(t)), vec![3.5]] {
        let exact = AutoArima::new().fit(&y).unwrap();
        assert_eq!(round_trip(&exact).forecast(3), exact.forecast(3));
    }
    let var = Var::select(3, Criterion::Hqic).fit(&random_walk(90, 3), 3).unwrap();
    assert_eq!(round_trip(&var).forecast(3), var.forecast(3));
}

fn subset_fit() -> ArimaFit {
    let (y, mut x) = (random_walk(40, 1), random_walk(40, 2));
    x[0] = f64::NAN;
    Arima::new(0, 1, 0).ar_lags(&[3]).ma_lags(&[2]).fit_with(&y, &interleave(&[vec![1.0; 40], x]), 2).unwrap()
}

#[test]
fn serde_round_trip_preserves_subset_lags_and_dropped_regressors() {
    let (fit, restored) = (subset_fit(), round_trip(&subset_fit()));
    assert_eq!(restored.dropped_regressors(), [0]);
    assert_eq!(restored.coefficients(), fit.coefficients());
    assert_eq!(restored.forecast_with(1, &[1.0, 2.0]), fit.forecast_with(1, &[1.0, 2.0]));
    assert_close(restored.fitted(), fit.fitted(), 0.0);
    let options = Arima::new(0, 1, 0).ma_lags(&[1, 4]).box_cox(Lambda::Auto);
    assert_eq!(round_trip(&options), options);
}

#[test]
fn serde_round_trip_preserves_box_cox_var_and_vecm_forecasts() {
    let positive: Vec<f64> = random_walk(40, 1).iter().map(|value| (0.1 * value).exp()).collect();
    let box_cox = Arima::new(0, 1, 1).box_cox(0.3).fit(&positive).unwrap();
    assert_eq!(round_trip(&box_cox).forecast(3).unwrap(), round_trip(&box_cox.forecast(3).unwrap()));
    let (rows, x) = (random_walk(80, 2), random_walk(40, 3));
    let var = Var::new(2).fit_with(&rows, 2, &x, 1).unwrap();
    assert_eq!(round_trip(&var).forecast_with(1, &[1.0]).unwrap(), var.forecast_with(1, &[1.0]).unwrap());
    let vecm = Vecm::new(1, 1, Deterministic::RestrictedTrend).fit_with(&rows, 2, &x, 1).unwrap();
    assert_eq!(round_trip(&vecm).forecast_with(1, &[1.0]).unwrap(), vecm.forecast_with(1, &[1.0]).unwrap());
}

/// Deserialises `sample`, and asserts that it serialises back to the same JSON.
#[track_caller]
fn read_sample<T: serde::Serialize + serde::de::DeserializeOwned>(sample: &Value) -> T {
    let value: T = serde_json::from_value(sample.clone()).unwrap();
    assert_eq!(&serde_json::to_value(&value).unwrap(), sample);
    value
}

/// Version 0.1.1 wrote the fixture, from simulated series. It must never be regenerated.
#[test]
fn released_samples_round_trip_and_keep_their_forecasts() {
    let samples: Value = serde_json::from_str(include_str!("../fixtures/serialised_0_1_1.json")).unwrap();
    let assert_matches_sample = |forecast: &Forecast, sample: &Value| {
        let expected: Forecast = read_sample(sample);
        assert_close(&forecast.mean, &expected.mean, 1e-10);
        assert_close(&forecast.std_dev, &expected.std_dev, 1e-10);
    };
    let arima = Arima::new(1, 0, 1).seasonal(1, 1, 0, 4).constant(true);
    assert_eq!(read_sample::<Arima>(&samples["arima"]), arima);
    let auto = AutoArima::new().period(4).d(1).strategy(Strategy::HoldOut { len: 3 });
    assert_eq!(read_sample::<AutoArima>(&samples["auto_arima"]), auto);
    let fit: ArimaFit = read_sample(&samples["arima_fit"]);
    assert_matches_sample(&fit.forecast_with(2, &[1.0, 2.0]).unwrap(), &samples["arima_forecast"]);
    let exact: ArimaFit = read_sample(&samples["exact_fit"]);
    assert_matches_sample(&exact.forecast(2).unwrap(), &samples["exact_forecast"]);
    let forecasts = read_sample::<VarFit>(&samples["var_fit"]).forecast(2).unwrap();
    for series in 0..2 {
        assert_matches_sample(&forecasts[series], &samples["var_forecasts"][series]);
    }
}

/// Returns the JSON pointer of every value inside `value`, and of the first three elements of each array.
fn collect_pointers(value: &Value, pointer: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| (format!("{pointer}/{name}"), value)).collect()
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .take(3)
            .map(|(index, value)| (format!("{pointer}/{index}"), value))
            .collect(),
        _ => Vec::new(),
    };
    children
        .into_iter()
        .flat_map(|(pointer, value)| [collect_pointers(value, &pointer), vec![pointer]].concat())
        .collect()
}

/// Returns every copy of `stored` in which one value is replaced by an invalid or extreme one.
fn generate_corruptions(stored: Value) -> Vec<Value> {
    let replacement =
        [json!(0), json!(1), json!(50), json!(u64::MAX), json!(-1e300), json!(0.999), json!([]), Value::Null];
    let replace = |pointer: &str, replacement: &Value| {
        let mut copy = stored.clone();
        *copy.pointer_mut(pointer).unwrap() = replacement.clone();
        copy
    };
    collect_pointers(&stored, "")
        .iter()
        .flat_map(|pointer| replacement.iter().map(|replacement| replace(pointer, replacement)))
        .collect()
}

#[test]
fn corrupted_arima_is_rejected_or_usable() {
    let (mut rejected_count, mut forecast_count) = (0, 0);
    let corrupt = |fit: ArimaFit| generate_corruptions(serde_json::to_value(fit).unwrap());
    for stored in [seasonal_fit(), subset_fit()].into_iter().flat_map(corrupt) {
        let future = vec![0.0; stored["observations"]["columns"].as_u64().unwrap_or(0).min(2) as usize];
        let Ok(fit) = serde_json::from_value::<ArimaFit>(stored) else {
            rejected_count += 1;
            continue;
        };
        assert!(fit.to_string().starts_with("ARIMA"));
        match fit.forecast_with(1, &future) {
            Ok(forecast) => {
                assert!(forecast.mean[0].is_finite());
                forecast_count += 1;
            }
            Err(error) => assert_matches!(error, Error::Overflow { .. }),
        }
    }
    assert!(rejected_count > 200 && forecast_count > 50, "{rejected_count}, {forecast_count}");
}

#[test]
fn corrupted_var_is_rejected_or_equals_a_new_fit() {
    let original = serde_json::to_value(Var::new(2).fit(&random_walk(60, 3), 2).unwrap()).unwrap();
    let (mut rejected_count, mut accepted_count) = (0, 0);
    for stored in generate_corruptions(original) {
        let Ok(fit) = serde_json::from_value::<VarFit>(stored.clone()) else {
            rejected_count += 1;
            continue;
        };
        let rows: Vec<f64> = serde_json::from_value(stored["rows"].clone()).unwrap();
        let lags = stored["options"]["lags"].as_u64().unwrap() as usize;
        let dim = stored["dim"].as_u64().unwrap() as usize;
        let forecasts = fit.forecast(1).unwrap();
        assert_eq!(forecasts, Var::new(lags).fit(&rows, dim).unwrap().forecast(1).unwrap());
        assert!(forecasts.iter().all(|forecast| forecast.mean[0].is_finite()));
        accepted_count += 1;
    }
    // Any of the six numbers is valid in each of the three modified row values.
    assert!(rejected_count > 50 && accepted_count >= 18, "{rejected_count}, {accepted_count}");
}
