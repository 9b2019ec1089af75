//! `tsforecast` beside its peers.

mod workflows;

use anofox_forecast::core::TimeSeries;
use anofox_forecast::models::Forecaster;
use anofox_forecast::models::arima::AutoARIMA;
use chrono::DateTime;
use shm_benches::series::{M3Series, airline, arima, m3, system};
use shm_benches::{Script, Table};
use tsforecast::{Adf, Arima, AutoArima, Backtest, Criterion, Var};

/// The time of a fit depends on its series, so each job fits this many.
const SERIES_COUNT: u64 = 8;

pub fn run(table: &Table) {
    for (len, targets) in [(30, [10.0, 10.0]), (200, [10.0, 8.0]), (10_000, [5.0, 4.0])] {
        for (ar, ma, target) in
            [(&[0.6][..], &[0.3][..], targets[0]), (&[0.6, -0.3], &[0.4, 0.2], targets[1])]
        {
            let order = [ar.len(), 1, ma.len(), 0, 0, 0, 1];
            let job =
                format!("tsforecast/ARIMA({},1,{}), {SERIES_COUNT} series of {len}", ar.len(), ma.len());
            compare_fit(table, &job, target, order, |seed| arima(ar, ma, &[1], len, seed));
        }
    }
    let job = format!("tsforecast/airline model, {SERIES_COUNT} series of 144");
    compare_fit(table, &job, 100.0, [0, 1, 1, 0, 1, 1, 12], |seed| airline(144, seed));
    compare_search(table, "yearly", 1, 10.0);
    compare_search(table, "monthly", 24, 20.0);
    compare_search_with_gap(table, 12, 144);
    compare_search_with_gap(table, 24, 480);
    compare_var(table);
    compare_adf(table);
    for (len, lags) in [(1000, 40), (100_000, 50_000), (1_000_000, 20_000)] {
        compare_acf(table, len, lags);
    }
    workflows::run(table);
    compare_threads(table);
}

/// A peer agrees unless it finds a higher likelihood. R's is approximate, hence the slack.
fn compare_fit(table: &Table, job: &str, target: f64, order: [usize; 7], simulate: impl Fn(u64) -> Vec<f64>) {
    let Some(row) = table.row(job, target) else { return };
    let [p, d, q, seasonal_p, seasonal_d, seasonal_q, period] = order;
    let model = Arima::new(p, d, q).seasonal(seasonal_p, seasonal_d, seasonal_q, period);
    let all: Vec<Vec<f64>> = (0..SERIES_COUNT).map(simulate).collect();
    let values = all.concat();
    let script = |file| {
        Script::new(file, "arima")
            .array("y", &values)
            .option("series", SERIES_COUNT)
            .option("order", order.to_vec())
    };
    let mut row = row
        .ours(
            || all.iter().map(|y| model.fit(y).expect("the series is long enough")).collect::<Vec<_>>(),
            |fits| fits.iter().map(|fit| fit.log_likelihood()).collect(),
        )
        .script(script("tsforecast.py"));
    // On the other models R is several times slower than the fastest peer.
    if period > 1 {
        row = row.script(script("tsforecast.R"));
    }
    row.agree_if(|ours, theirs| {
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| *a > b - 0.02)
    });
}

/// Searches differ, so the peer agrees unless its MASE is over 2% better.
fn compare_search(table: &Table, frequency: &str, stride: usize, target: f64) {
    let Some(row) = table.row(&format!("tsforecast/order search, M3 {frequency}"), target) else { return };
    let all: Vec<M3Series> =
        m3().into_iter().filter(|series| series.frequency == frequency).step_by(stride).collect();
    let dated = |series: &M3Series| {
        let days = (0..series.train.len() as i64).filter_map(|day| DateTime::from_timestamp(86_400 * day, 0));
        TimeSeries::univariate(days.collect(), series.train.clone()).expect("the dates rise")
    };
    let dated: Vec<TimeSeries> = all.iter().map(dated).collect();
    let ours = |series: &M3Series| {
        let fit = AutoArima::new().period(series.period).fit(&series.train).expect("the search never fails");
        fit.forecast(series.test.len()).expect("the horizon is short").mean
    };
    let theirs = |(series, dated): (&M3Series, &TimeSeries)| {
        let mut model = if series.period > 1 { AutoARIMA::seasonal(series.period) } else { AutoARIMA::new() };
        match model.fit(dated).and_then(|()| model.predict(series.test.len())) {
            Ok(forecast) => forecast.primary().to_vec(),
            Err(_) => vec![series.train[series.train.len() - 1]; series.test.len()],
        }
    };
    let mase = |forecasts: Vec<Vec<f64>>| {
        vec![
            all.iter().zip(&forecasts).map(|(series, forecast)| series.mase(forecast)).sum::<f64>()
                / all.len() as f64,
        ]
    };
    row.ours(|| all.iter().map(ours).collect(), mase)
        .peer("anofox-forecast", || all.iter().zip(&dated).map(theirs).collect(), mase)
        .agree_if(|ours, theirs| ours[0] <= 1.02 * theirs[0]);
}

/// The reference is the same search without the gap, which may be up to three times as fast. The forecasts agree
/// if they differ by less than half their standard deviation.
fn compare_search_with_gap(table: &Table, period: usize, len: usize) {
    let job =
        format!("tsforecast/order search with one gap, period {period}, {SERIES_COUNT} series of {len}");
    let Some(row) = table.row(&job, 0.34) else { return };
    let mut ma = vec![0.0; period];
    ma[period - 1] = -0.55;
    let complete: Vec<Vec<f64>> =
        (0..SERIES_COUNT).map(|seed| arima(&[0.6], &ma, &[period], len, seed)).collect();
    let mut with_gap = complete.clone();
    for (index, y) in with_gap.iter_mut().enumerate() {
        y[(index + 1) * len / (SERIES_COUNT as usize + 2)] = f64::NAN;
    }
    let search = |all: &[Vec<f64>]| -> Vec<f64> {
        let forecast = |y: &Vec<f64>| AutoArima::new().period(period).fit(y)?.forecast(1);
        all.iter().map(|y| forecast(y).expect("the search never fails").mean[0]).collect()
    };
    row.ours(|| search(&with_gap), |means| means)
        .peer("without the gap", || search(&complete), |means| means)
        .agree_if(|ours, theirs| ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 0.5));
}

/// inferust does not choose the order, so it fits each one; its fit at our order must be ours.
fn compare_var(table: &Table) {
    const DIM: usize = 10;
    let Some(row) = table.row("tsforecast/VAR, 10 series of 1,000, lags to 10", 5.0) else { return };
    let rows = system(DIM, 1000);
    let columns: Vec<Vec<f64>> =
        (0..DIM).map(|column| rows[column..].iter().step_by(DIM).copied().collect()).collect();
    let ours = || Var::select(10, Criterion::Hqic).fit(&rows, DIM).expect("there are enough rows");
    let theirs = |lags| inferust::time_series::Var::new(lags).fit(&columns).expect("there are enough rows");
    let lags = ours().lags();
    row.ours(ours, |fit| fit.coefficients()[0].clone())
        .peer(
            "inferust",
            || (1..=10).map(theirs).collect::<Vec<_>>(),
            |fits| {
                fits[lags - 1].coefficients.iter().flat_map(|equation| equation[1..=DIM].to_vec()).collect()
            },
        )
        .agree_within(1e-8);
}

fn compare_adf(table: &Table) {
    let Some(row) = table.row("tsforecast/ADF, 1,000 values, lags to 22", 10.0) else { return };
    let y = arima(&[0.6, -0.3], &[0.4], &[1], 1000, 1);
    let ours =
        || Adf::new().max_lags(22).test(&y).ok().and_then(|outcome| outcome.tested()).expect("y is noisy");
    let theirs = || anofox_forecast::validation::adf_test(&y, Some(22));
    row.ours(ours, |test| vec![test.statistic, test.p_value, test.lags as f64])
        .peer("anofox-forecast", theirs, |test| vec![test.statistic, test.p_value, test.lags as f64])
        .agree_within(1e-6);
}

fn compare_acf(table: &Table, len: usize, lags: usize) {
    let Some(row) = table.row(&format!("tsforecast/ACF, {len} values, {lags} lags"), 2.0) else { return };
    let y = arima(&[0.6, -0.3], &[0.4], &[], len, 1);
    let mut row = row.ours(|| tsforecast::acf(&y, lags).expect("y is noisy"), |values| values);
    // inferust sums each lag directly, which takes seconds on the large inputs.
    if lags < 100 {
        row = row.peer(
            "inferust",
            || inferust::time_series::acf(&y, lags).expect("y is noisy"),
            |values| values,
        );
    }
    row.script(Script::new("tsforecast_workflows.py", "acf").array("y", &y).option("lags", lags))
        .agree_within(1e-12);
}

fn compare_threads(table: &Table) {
    let all: Vec<Vec<f64>> = (0..40).map(|seed| airline(96, seed)).collect();
    table.scaling("tsforecast/two threads, search on 40 monthly series", || {
        let fits = AutoArima::new().period(12).fit_each(&all);
        fits.into_iter().map(|fit| fit?.forecast(12)).collect::<Vec<_>>()
    });
    let y = arima(&[0.6], &[0.3], &[1], 1000, 1);
    table.scaling("tsforecast/two threads, backtest from 500 origins", || {
        Backtest::new(500).horizon(6).run(&y, |past, steps| Arima::new(1, 1, 1).fit(past)?.forecast(steps))
    });
}
