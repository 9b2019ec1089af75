//! Every estimator extrapolates noise-free series to rounding.

use tsforecast::{Arima, AutoArima, Criterion, Strategy, Termination, Var};

use crate::support::{assert_close, interleave, noise, tabulate};

fn generate_recurrences(len: usize) -> Vec<Vec<f64>> {
    vec![
        tabulate(len, |_| 0.5),
        tabulate(len, |t| 5.0 + 0.5 * t),
        tabulate(len, |t| 0.2 * 1.1_f64.powf(t)),
        tabulate(len, |t| 1e3 - 7.0 * 1.1_f64.powf(t)),
        tabulate(len, |t| 3.0 + 0.8_f64.powf(t)),
    ]
}

#[test]
fn every_strategy_extrapolates_lines_and_geometric_series() {
    for strategy in [Strategy::Stepwise, Strategy::Grid, Strategy::HoldOut { len: 3 }] {
        for len in [5, 6, 9, 19, 100] {
            for y in generate_recurrences(len + 5) {
                let fit = AutoArima::new().strategy(strategy).fit(&y[..len]).unwrap();
                assert_eq!(fit.termination(), Termination::ExactFit);
                assert_close(&fit.forecast(5).unwrap().mean, &y[len..], 1e-11 * y[len].abs());
            }
        }
    }
}

#[test]
fn short_quantised_series_is_not_an_exact_fit() {
    for unit in [1.0, 0.1] {
        let staircase = |len| tabulate(len, |t| (10.0 + (t / 2.0).ceil()) * unit);
        let short = AutoArima::new().fit(&staircase(7)).unwrap();
        assert!(short.forecast(1).unwrap().std_dev[0] > 0.1 * unit);
        assert_eq!(AutoArima::new().fit(&staircase(20)).unwrap().termination(), Termination::ExactFit);
    }
}

#[test]
fn recurrence_is_detected_despite_gaps() {
    for y in generate_recurrences(30) {
        let mut observed = y[..25].to_vec();
        [0, 2, 11, 12, 24].into_iter().for_each(|t| observed[t] = f64::NAN);
        assert_close(&AutoArima::new().fit(&observed).unwrap().forecast(5).unwrap().mean, &y[25..], 1e-9);
    }
}

#[test]
fn seasonal_sinusoidal_and_cubic_series_are_extrapolated() {
    let seasonal = tabulate(60, |t| 0.1 * t + (t % 12.0).powi(2) % 7.0);
    for (y, period) in
        [(seasonal, 12), (tabulate(60, |t| 4.0 + (0.7 * t).sin()), 1), (tabulate(60, |t| t * t * t), 1)]
    {
        let fit = AutoArima::new().period(period).fit(&y[..50]).unwrap();
        assert_close(&fit.forecast(10).unwrap().mean, &y[50..], 1e-9 * y[50].abs());
    }
}

#[test]
fn fixed_order_fit_finds_explosive_recurrence() {
    let y = tabulate(25, |t| 2.0 * 1.1_f64.powf(t));
    for arima in [Arima::new(1, 0, 0), Arima::new(1, 1, 0), Arima::new(2, 1, 1).constant(true)] {
        let fit = arima.fit(&y[..20]).unwrap();
        assert_close(&fit.ar()[..1], &[1.1], 1e-10);
        assert_close(&fit.forecast(5).unwrap().mean, &y[20..], 1e-10);
    }
}

#[test]
fn var_extrapolates_recurrences_among_collinear_and_noisy_series() {
    for noisy_count in [0, 2, 33] {
        let mut series = generate_recurrences(24);
        series.extend((0..noisy_count).map(|seed| noise(24, seed)));
        let rows = interleave(&series);
        let fit = Var::select(3, Criterion::Hqic)
            .minimum_norm()
            .fit(&rows[..19 * series.len()], series.len())
            .unwrap();
        for (forecast, y) in fit.forecast(5).unwrap().iter().zip(&series[..5]) {
            assert_close(&forecast.mean, &y[19..], 1e-9);
        }
    }
}
