//! Every feature of `tsforecast`, on a small and a large input.
#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use shm_benches::series::{airline, arima, system};
use tsforecast::{
    Adf, Arima, AutoArima, Backtest, BoxCox, Deterministic, Johansen, Kpss, Method, Simulation, Strategy,
    Var, Vecm, fourier_terms,
};

/// Times `work` on what `prepare` makes for each length.
fn bench_lengths<I, O>(
    c: &mut Criterion,
    name: &str,
    lens: &[usize],
    prepare: impl Fn(usize) -> I,
    work: impl Fn(&I) -> O,
) {
    let mut group = c.benchmark_group(format!("tsforecast/{name}"));
    group.sample_size(10);
    for &len in lens {
        let mut input = None;
        group.throughput(Throughput::Elements(len as u64));
        group.bench_function(BenchmarkId::from_parameter(len), |b| {
            let input = input.get_or_insert_with(|| prepare(len));
            b.iter(|| work(input));
        });
    }
}

fn simulate_arima(len: usize) -> Vec<f64> {
    arima(&[0.6, -0.3], &[0.4, 0.2], &[1], len, 1)
}

fn simulate_monthly(len: usize) -> Vec<f64> {
    airline(len, 1)
}

fn insert_gaps(mut y: Vec<f64>) -> Vec<f64> {
    y.iter_mut().skip(5).step_by(17).for_each(|value| *value = f64::NAN);
    y
}

fn bench_fits(c: &mut Criterion) {
    let (model, seasonal) = (Arima::new(2, 1, 2), Arima::new(0, 1, 1).seasonal(0, 1, 1, 12));
    let lens = [100, 10_000, 100_000, 1_000_000];
    bench_lengths(c, "fit", &lens, simulate_arima, |y| model.fit(y));
    bench_lengths(c, "fit with gaps", &lens, |len| insert_gaps(simulate_arima(len)), |y| model.fit(y));
    bench_lengths(c, "seasonal fit", &lens, simulate_monthly, |y| seasonal.fit(y));
    bench_lengths(
        c,
        "seasonal fit with gaps",
        &lens[..2],
        |len| insert_gaps(simulate_monthly(len)),
        |y| seasonal.fit(y),
    );
    bench_lengths(c, "conditional fit", &lens[..2], simulate_arima, |y| {
        model.method(Method::ConditionalSumOfSquares).fit(y)
    });
    let with_regressors = |len| (simulate_arima(len), system(4, len));
    bench_lengths(c, "fit with regressors", &lens[..2], with_regressors, |(y, x)| model.fit_with(y, x, 4));

    let subset = model.ar_lags(&[1, 7]).ma_lags(&[4]);
    bench_lengths(c, "subset fit", &lens[..2], simulate_arima, |y| subset.fit(y));

    let fitted = |len| seasonal.fit(&simulate_monthly(len)).expect("the series is long enough");
    bench_lengths(c, "standard errors", &lens[..2], fitted, |fit| fit.coefficients());
    bench_lengths(
        c,
        "forecast",
        &[12, 10_000],
        |steps| (fitted(144), steps),
        |(fit, steps)| fit.forecast(*steps),
    );
    let with_count = |count| (fitted(144), count);
    bench_lengths(c, "simulation", &[100, 10_000], with_count, |(fit, count)| {
        fit.simulate(Simulation::new(24, *count))
    });
    bench_lengths(
        c,
        "append",
        &[12, 10_000],
        |len| (fitted(144), simulate_monthly(len)),
        |(fit, y)| fit.clone().append(y),
    );
}

fn bench_searches(c: &mut Criterion) {
    let (auto, lens) = (AutoArima::new(), [30, 10_000]);
    bench_lengths(c, "stepwise search", &[30, 10_000, 1_000_000], simulate_arima, |y| auto.fit(y));
    bench_lengths(c, "seasonal search", &[120, 10_000], simulate_monthly, |y| auto.period(12).fit(y));
    bench_lengths(
        c,
        "seasonal search with gaps",
        &[120],
        |len| insert_gaps(simulate_monthly(len)),
        |y| auto.period(12).fit(y),
    );
    bench_lengths(c, "baseline backtests", &[100, 100_000], simulate_monthly, |y| {
        Backtest::new(50).horizon(6).period(12).run_baselines(y)
    });
    bench_lengths(c, "grid search", &lens, simulate_arima, |y| auto.strategy(Strategy::Grid).fit(y));
    bench_lengths(c, "hold-out search", &lens, simulate_arima, |y| {
        auto.strategy(Strategy::HoldOut { len: 6 }).fit(y)
    });
    bench_lengths(c, "backtest", &[100, 2000], simulate_arima, |y| {
        Backtest::new(50)
            .window(200)
            .horizon(6)
            .run(y, |past, steps| Arima::new(1, 1, 1).fit(past)?.forecast(steps))
    });
}

fn bench_multivariate(c: &mut Criterion) {
    let select = Var::select(10, tsforecast::Criterion::Hqic);
    bench_lengths(c, "VAR", &[200, 10_000, 1_000_000], |len| system(10, len), |rows| select.fit(rows, 10));
    bench_lengths(
        c,
        "ridge VAR",
        &[20, 10_000],
        |len| system(40, len),
        |rows| Var::new(1).ridge(0.1).fit(rows, 40),
    );
    bench_lengths(
        c,
        "minimum-norm VAR",
        &[20, 200],
        |len| (system(2 * len, len), 2 * len),
        |(rows, dim)| Var::new(1).minimum_norm().fit(rows, *dim),
    );
    let fitted = |dim| Var::new(4).fit(&system(dim, 1000), dim).expect("there are enough rows");
    bench_lengths(c, "VAR forecast", &[3, 40], fitted, |fit| fit.forecast(24));
    bench_lengths(c, "impulse responses", &[3, 40], fitted, |fit| fit.orthogonal_impulse_responses(24));
    bench_lengths(c, "variance decomposition", &[3, 40], fitted, |fit| fit.variance_decomposition(24));
    bench_lengths(c, "VAR standard errors", &[3, 40], fitted, |fit| fit.coefficient_table());
    bench_lengths(c, "VAR simulation", &[3, 40], fitted, |fit| fit.simulate(Simulation::new(24, 100)));
    let (johansen, vecm) =
        (Johansen::new(2, Deterministic::Constant), Vecm::new(2, 3, Deterministic::Constant));
    bench_lengths(c, "Johansen", &[200, 100_000], |len| system(6, len), |rows| johansen.test(rows, 6));
    bench_lengths(c, "VECM", &[200, 100_000], |len| system(6, len), |rows| vecm.fit(rows, 6));
    bench_lengths(c, "stability", &[3, 40], fitted, |fit| fit.is_stable());
    bench_lengths(c, "Granger causality", &[3, 40], fitted, |fit| fit.granger(&[0], &[1, 2]));
}

fn bench_diagnostics(c: &mut Criterion) {
    let lens = [100, 10_000, 1_000_000];
    bench_lengths(c, "ADF", &lens, simulate_arima, |y| Adf::new().test(y));
    bench_lengths(c, "KPSS", &lens, simulate_arima, |y| Kpss::new().test(y));
    bench_lengths(c, "ACF at every lag", &lens, simulate_arima, |y| tsforecast::acf(y, y.len() - 1));
    bench_lengths(c, "PACF", &lens, simulate_arima, |y| tsforecast::pacf(y, 40));
    bench_lengths(c, "Ljung-Box", &lens, simulate_arima, |y| tsforecast::ljung_box(y, 24, 0));
    bench_lengths(c, "seasonal strength", &lens, simulate_monthly, |y| tsforecast::seasonal_strength(y, 12));
}

fn bench_transformations(c: &mut Criterion) {
    let lens = [100, 1_000_000];
    let positive =
        |len| arima(&[0.7], &[], &[], len, 1).iter().map(|value| (0.1 * value).exp()).collect::<Vec<_>>();
    bench_lengths(c, "Box-Cox lambda", &lens, positive, |y| BoxCox::guerrero(y, 12));
    bench_lengths(c, "Box-Cox transformation", &lens, positive, |y| BoxCox::new(0.3).transform(y));
    bench_lengths(c, "Fourier terms", &lens, |len| len, |&len| fourier_terms(&[(365.25, 5)], 0..len));
}

criterion_group!(
    benches,
    bench_fits,
    bench_searches,
    bench_multivariate,
    bench_diagnostics,
    bench_transformations
);
criterion_main!(benches);
