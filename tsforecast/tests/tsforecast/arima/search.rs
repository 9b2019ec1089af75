//! Order searches, batch fits and backtests.

use tsforecast::{Arima, AutoArima, Backtest, Criterion, Forecast, Strategy};

use crate::support::{assert_close, noise, random_walk, tabulate};

fn simulate_ar2(len: usize, seed: u64) -> Vec<f64> {
    let mut y = noise(len, seed);
    (2..len).for_each(|t| y[t] += 0.5 * y[t - 1] - 0.6 * y[t - 2]);
    y
}

#[test]
fn grid_evaluates_every_order_and_selects_minimum_score() {
    let y = simulate_ar2(300, 1);
    let auto = AutoArima::new().criterion(Criterion::Bic).max_p(3).max_q(2);
    let search = auto.strategy(Strategy::Grid).search(&y).unwrap();
    assert_eq!(search.candidates.len(), 12);
    assert_eq!(search.best.order().to_string(), "(2,0,0)");
    let min_score =
        search.candidates.iter().filter_map(|candidate| candidate.score.ok()).fold(f64::INFINITY, f64::min);
    assert_close(&[search.best.bic(), auto.fit(&y).unwrap().bic()], &[min_score; 2], 1e-5);
}

#[test]
fn hold_out_score_equals_rmse_of_training_fit() {
    let y = random_walk(40, 2);
    let search =
        AutoArima::new().strategy(Strategy::HoldOut { len: 5 }).max_p(1).max_q(0).search(&y).unwrap();
    assert_eq!(search.candidates.len(), 8);
    for candidate in &search.candidates {
        let fit = Arima::from(candidate.order).constant(candidate.constant).fit(&y[..35]).unwrap();
        let sum_of_squares: f64 =
            fit.forecast(5).unwrap().mean.iter().zip(&y[35..]).map(|(a, b)| (a - b).powi(2)).sum();
        assert_close(&[candidate.score.unwrap()], &[(sum_of_squares / 5.0).sqrt()], 1e-5);
    }
    let best_candidate =
        search.candidates.iter().min_by(|a, b| a.score.unwrap().total_cmp(&b.score.unwrap())).unwrap();
    let refit = Arima::from(best_candidate.order).constant(best_candidate.constant).fit(&y).unwrap();
    assert_close(&search.best.forecast(3).unwrap().mean, &refit.forecast(3).unwrap().mean, 1e-5);
}

#[test]
fn undifferenced_candidates_always_include_mean() {
    let search = AutoArima::new().search(&simulate_ar2(200, 3)).unwrap();
    assert!(!search.candidates.is_empty());
    assert!(search.candidates.iter().all(|candidate| candidate.order.d == 0 && candidate.constant));
}

#[test]
fn differences_are_selected_on_regression_residuals() {
    let x = random_walk(200, 4);
    let y: Vec<f64> = x.iter().zip(simulate_ar2(200, 5)).map(|(x, error)| 10.0 * x + error).collect();
    assert_eq!(AutoArima::new().fit(&y).unwrap().order().d, 1);
    let fit = AutoArima::new().fit_with(&y, &x, 1).unwrap();
    assert_eq!(fit.order().d, 0);
    assert_close(&[fit.coefficients().last().unwrap().value], &[10.0], 0.05);
}

#[test]
fn seasonality_is_detected_despite_gaps() {
    let noise = random_walk(96, 6);
    let truth = tabulate(96, |t| 10.0 * (t % 12.0 - 5.0).abs() + 0.3 * noise[t as usize]);
    let y: Vec<f64> = (0..84).map(|t| if t % 5 == 1 { f64::NAN } else { truth[t] }).collect();
    let fit = AutoArima::new().period(12).fit(&y).unwrap();
    assert_eq!(fit.order().seasonal_d, 1);
    assert_close(&fit.forecast(12).unwrap().mean, &truth[84..], 4.0);
}

#[test]
fn fit_each_matches_individual_fits() {
    let series: Vec<Vec<f64>> =
        (0..20).map(|seed| random_walk(if seed == 7 { 0 } else { 60 }, seed)).collect();
    let (arima, auto) = (Arima::new(1, 1, 1), AutoArima::new());
    let forecast = |fit: tsforecast::Result<tsforecast::ArimaFit>| fit?.forecast(2);
    let (fixed_fits, auto_fits) = (arima.fit_each(&series), auto.fit_each(&series));
    assert_eq!([fixed_fits.len(), auto_fits.len()], [series.len(); 2]);
    for ((y, fixed), selected) in series.iter().zip(fixed_fits).zip(auto_fits) {
        assert_eq!([fixed.is_ok(), selected.is_ok()], [!y.is_empty(); 2]);
        assert_eq!(forecast(fixed), forecast(arima.fit(y)));
        assert_eq!(forecast(selected), forecast(auto.fit(y)));
    }
}

#[test]
fn backtest_scores_each_horizon() {
    let y = [1.0, 2.0, 4.0, 7.0, f64::NAN, 16.0];
    let first_value = |past: &[f64], steps| Ok(Forecast::new(vec![past[0]; steps], vec![3.0; steps]));
    let result = Backtest::new(2).horizon(2).window(2).run(&y, first_value).unwrap();
    assert_eq!(result.origins, [2, 3, 4, 5]);
    let [one, two] = result.by_step[..] else { panic!("two steps were forecast") };
    assert_eq!((one.step, one.count, two.count, result.overall.count), (Some(1), 3, 2, 5));
    assert_close(
        &[one.mae, one.coverage, two.bias, two.rmse],
        &[17.0 / 3.0, 2.0 / 3.0, 9.0, 90_f64.sqrt()],
        1e-12,
    );
    assert_eq!(result.overall.mase, Some(7.0));
}

#[test]
fn interval_coverage_matches_level() {
    let y = simulate_ar2(1500, 7);
    let backtest = Backtest::new(300).horizon(3).stride(3).level(0.8);
    let result = backtest.run(&y, |past, steps| Arima::new(2, 0, 0).fit(past)?.forecast(steps)).unwrap();
    assert_close(&[result.overall.coverage], &[0.8], 0.04);
}
