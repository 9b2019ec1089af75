//! Forecasts a shop's monthly sales, simulated here, and backtests the method.

use tsforecast::{AutoArima, Backtest};

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

fn main() -> tsforecast::Result<()> {
    let season = [-60.0, -75.0, -20.0, 0.0, 15.0, 30.0, 45.0, 25.0, -10.0, 5.0, 55.0, 160.0];
    let mut sales: Vec<f64> = (0..84_u32)
        .map(|month| {
            let noise = f64::from(month.pow(3) % 101) / 2.0;
            800.0 + 3.0 * f64::from(month) + season[month as usize % 12] + noise
        })
        .collect();
    // One month's records were lost.
    sales[40] = f64::NAN;

    let auto = AutoArima::new().period(12);
    let search = auto.search(&sales)?;
    let fit = search.best;
    println!("Best of {} models: {fit}", search.candidates.len());
    let residual_test = fit.ljung_box(24)?;
    println!("Ljung-Box p-value of the residuals: {:.2}\n", residual_test.p_value);

    let forecast = fit.forecast(6)?;
    let interval = forecast.interval(0.9)?;
    for (step, (month, mean)) in MONTHS.iter().zip(&forecast.mean).enumerate() {
        println!("{month}  {mean:6.0}  (90%: {:.0} to {:.0})", interval.lower[step], interval.upper[step]);
    }

    let backtest = Backtest::new(60).horizon(3).level(0.9).period(12);
    let accuracy = backtest.run(&sales, |past, steps| auto.fit(past)?.forecast(steps))?.overall;
    let (error, coverage) = (accuracy.mae, 100.0 * accuracy.coverage);
    println!("\nOver the last two years: mean absolute error {error:.1}, {coverage:.0}% inside the interval");
    for (baseline, result) in backtest.run_baselines(&sales)? {
        println!("  {baseline}: {:.1}", result.overall.mae);
    }
    Ok(())
}
