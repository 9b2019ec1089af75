//! The edges, as an engineer would meet them.

use shm_pipeline::Verdict;
use shm_pipeline::growth::simulate::{self, Crack, Evolution, Figure};
use shm_pipeline::growth::{
    Backtest, Caution, Defect, Error, Forecaster, Geometry, Horizon, Method, Observations, Reason, Status,
};

use super::{assert_close, forecast_at, get_clouds, get_outline, list_times, make_lengths};

#[test]
fn too_few_inspections_cannot_be_assessed() {
    for count in 0..4 {
        let prognosis = Forecaster::new()
            .critical_length(50.0)
            .forecast(&make_lengths(list_times(count), |t| 1.0 + t))
            .unwrap();
        assert_eq!(
            (prognosis.verdict, prognosis.critical.status),
            (Verdict::CannotAssess, Status::CannotAssess)
        );
        assert_eq!(prognosis.critical.reason, Some(Reason::TooFew { needed: 4, found: count as usize }));
        assert!(prognosis.forecasts.iter().all(|forecast| forecast.length_interval.is_none()));
    }
    let short = Backtest::new(Forecaster::new()).run(&make_lengths(list_times(6), |t| 1.0 + t));
    assert_eq!(short, Err(Error::TooFew { needed: 7, found: 6 }));
}

#[test]
fn verdict_follows_the_earliest_time() {
    let defect = make_lengths(list_times(12), |t| 1.0 + 0.5 * t);
    let run = |forecaster: Forecaster| forecaster.forecast(&defect).unwrap();
    assert_eq!(run(Forecaster::new()).verdict, Verdict::CannotAssess);
    let critical = Forecaster::new().critical_length(11.0);
    let earliest = run(critical.clone()).critical.earliest.unwrap();
    assert_eq!(run(critical.clone().horizon(Horizon::At(vec![earliest - 0.01]))).verdict, Verdict::NoAlarm);
    let at_earliest = run(critical.horizon(Horizon::At(vec![earliest])));
    assert_eq!(at_earliest.verdict, Verdict::Alarm);
    assert_close(at_earliest.forecasts[0].length_interval.unwrap()[1], 11.0, 1e-4);
}

#[test]
fn length_once_reached_stays_reached() {
    let defect = Defect::new(vec![0.0, 10.0, 20.0], Observations::Lengths(vec![4.0, 6.0, 4.9]));
    let prognosis = Forecaster::new().critical_length(5.0).forecast(&defect).unwrap();
    let critical = prognosis.critical;
    assert_eq!((prognosis.verdict, critical.status), (Verdict::Alarm, Status::Reached));
    assert_eq!([critical.earliest, critical.expected, critical.latest], [0.0, 5.0, 10.0].map(Some));
}

#[test]
fn only_a_dormant_defect_is_never_critical() {
    let status = |length: fn(f64) -> f64| {
        let prognosis =
            Forecaster::new().critical_length(10.0).forecast(&make_lengths(list_times(15), length)).unwrap();
        assert_eq!(prognosis.estimate.unwrap().is_growing, length(1.0) > length(0.0));
        prognosis.critical.status
    };
    assert_eq!(status(|_| 5.0), Status::Never);
    assert_eq!(status(|t| 5.0 + 1e-3 * t), Status::Forecast);
    assert_eq!(status(|t| 5.0 - 0.01 * t), Status::CannotAssess);
}

#[test]
fn sudden_surge_is_reported_and_brings_the_earliest_time_close() {
    let defect =
        make_lengths(list_times(16), |t| 5.0 + 0.01 * (t + t.sin()) + if t > 14.0 { 1.5 } else { 0.0 });
    let prognosis = Forecaster::new().critical_length(8.0).forecast(&defect).unwrap();
    assert!(prognosis.cautions.contains(&Caution::Surged));
    assert_eq!(prognosis.verdict, Verdict::Alarm, "{:?}", prognosis.critical);
}

#[test]
fn misreading_does_not_make_the_forecast_late() {
    let misread =
        |at: f64, value: f64| {
            let defect = make_lengths(list_times(20), |t| {
                if t == at { value } else { 5.0 + 0.2 * t + 0.02 * (t * t).sin() }
            });
            Forecaster::new().critical_length(15.0).forecast(&defect).unwrap()
        };
    for prognosis in [misread(7.0, 14.0), misread(10.0, 1.0)] {
        assert!(prognosis.cautions.contains(&Caution::Wild { inspections: 1 }));
        assert_close(prognosis.critical.expected.unwrap(), 50.0, 0.03);
    }
    assert_eq!(misread(7.0, 14.0).list_caution_times(&Caution::Wild { inspections: 1 }), [7.0]);
    let last = misread(19.0, 6.0);
    assert!(last.cautions.contains(&Caution::Dropped) && last.critical.earliest.unwrap() < 50.0);
}

#[test]
fn readings_that_repeat_are_not_taken_as_exact() {
    let prognosis =
        Forecaster::new().critical_length(5.1).forecast(&make_lengths(list_times(4), |_| 5.0)).unwrap();
    assert_eq!((prognosis.critical.status, prognosis.critical.expected), (Status::Forecast, None));
}

#[test]
fn intervals_widen_and_lengths_stay_bounded() {
    let crack = Crack::default().pixels(5);
    let prognosis = Forecaster::new().horizon(Horizon::Steps(60)).forecast(&crack).unwrap();
    let widths: Vec<f64> = prognosis
        .forecasts
        .iter()
        .map(|f| f.length_interval.unwrap())
        .map(|[low, high]| high - low)
        .collect();
    assert!(widths[..10].is_sorted(), "{widths:?}");
    let cap = prognosis.history.lengths()[29] + 10.0 * prognosis.estimate.unwrap().rate * 60.0 * 2000.0;
    assert!(prognosis.forecasts.iter().all(|forecast| forecast.length <= 1.001 * cap));
    assert!(prognosis.cautions.contains(&Caution::Runaway));
    assert!(prognosis.cautions.iter().any(|caution| matches!(caution, Caution::BeyondHistory { .. })));
}

#[test]
fn interval_at_short_horizon_is_as_narrow_as_the_readings() {
    let defect = make_lengths(list_times(20), |t| 4.0 / (1.0 - t / 80.0).powi(2) + 0.1 * (t * t).sin());
    for time in [19.0, 19.2] {
        let [low, high] = forecast_at(&defect, time).forecasts[0].length_interval.unwrap();
        assert!(6.4 < low && high < 7.4, "{low} to {high}");
    }
}

#[test]
fn jittering_outlines_stay_near_no_change() {
    let prognosis = forecast_at(&simulate::grid(Figure::Polygon, Evolution::Linear, 12, 3.0, 2), 16.0);
    assert!(prognosis.cautions.iter().any(|caution| matches!(caution, Caution::Noisy { .. })));
    assert!(get_outline(&prognosis).area() < 1.5 * prognosis.history.outlines()[11].area());
}

#[test]
fn defect_that_only_widens_is_seen_to_grow() {
    let slot = |t: f64| vec![[-10.0, 0.0], [10.0, 0.0], [0.0, 1.0 + 0.2 * t], [0.0, -1.0]];
    let defect =
        Defect::new(list_times(10).collect(), Observations::Flat(list_times(10).map(slot).collect()));
    let prognosis = forecast_at(&defect, 14.0);
    assert_close(get_outline(&prognosis).area(), 48.0, 0.03);
    assert_close(prognosis.forecasts[0].length, 20.0, 1e-6);
}

#[test]
fn shapes_with_no_thickness_are_forecast() {
    let line = list_times(8).map(|t| vec![[0.0, 0.0], [3.0 + 0.6 * t, 4.0 + 0.8 * t]]).collect();
    let sheet = list_times(8)
        .map(|t| vec![[0.0, 0.0, 0.0], [1.0, 1.0, 0.0], [1.0, -1.0, 0.0], [3.0 + 0.6 * t, 0.0, 0.0]])
        .collect();
    for (observations, length) in [(Observations::Flat(line), 15.0), (Observations::Solid(sheet), 9.0)] {
        let defect = Defect::new(list_times(8).collect(), observations);
        for method in [Method::Default, Method::Paper, Method::PaperVar, Method::Drift] {
            let prognosis =
                Forecaster::new().method(method).horizon(Horizon::At(vec![10.0])).forecast(&defect).unwrap();
            assert_close(prognosis.forecasts[0].length, length, 1e-3);
            assert!(get_outline(&prognosis).content() < 1e-3, "{method:?}");
        }
    }
}

#[test]
fn gaps_order_and_repeats_do_not_change_the_forecast() {
    let clean = make_lengths(list_times(10), |t| 2.0 + 0.3 * t + 0.05 * t.sin());
    let Observations::Lengths(mut values) = clean.observations.clone() else { unreachable!() };
    let mut times = clean.times.clone();
    times.extend([-1.0, 4.5, 3.0]);
    values.extend([0.0, f64::NAN, 1.0]);
    times.reverse();
    values.reverse();
    let messy = forecast_at(&Defect::new(times, Observations::Lengths(values)), 12.0);
    assert_eq!(messy.forecasts, forecast_at(&clean, 12.0).forecasts);
    assert_eq!(
        messy.cautions,
        [Caution::NothingSeen { inspections: 2, later: 1 }, Caution::SharedTimes { inspections: 1 }]
    );
}

#[test]
fn long_log_is_forecast() {
    let log = make_lengths(list_times(100_000), |t| 1.0 + 1e-4 * t + 0.01 * (t * t).sin());
    assert_close(forecast_at(&log, 150_000.0).forecasts[0].length, 16.0, 0.02);
}

#[test]
fn bad_input_is_refused() {
    let good = make_lengths(list_times(8), |t| 1.0 + t);
    let error = |forecaster: Forecaster, defect: &Defect| forecaster.forecast(defect).unwrap_err();
    assert_eq!(
        error(Forecaster::new().horizon(Horizon::At(vec![3.0])), &good),
        Error::InThePast { time: 3.0, last: 7.0 }
    );
    for forecaster in [
        Forecaster::new().level(90.0),
        Forecaster::new().critical_length(-1.0),
        Forecaster::new().horizon(Horizon::Steps(0)),
        Forecaster::new().horizon(Horizon::At(vec![f64::NAN])),
    ] {
        assert!(matches!(error(forecaster, &good), Error::InvalidParameter { .. }));
    }
    let far = Forecaster::new().method(Method::Paper).horizon(Horizon::At(vec![1e6]));
    assert!(matches!(error(far, &good), Error::TooFarAhead { .. }));
    assert_eq!(
        error(Forecaster::new(), &make_lengths(list_times(8), |t| 1.5 - t)),
        Error::InvalidLength { index: 2, value: -0.5 }
    );
    assert_eq!(
        error(Forecaster::new(), &make_lengths([0.0, f64::NAN], |_| 1.0)),
        Error::NonFinite { index: 1 }
    );
    let mut crack = Crack::default().pixels(0);
    get_clouds(&mut crack)[3][7][0] = f64::NAN;
    assert!(matches!(error(Forecaster::new(), &crack), Error::Geometry(_)));
    crack.times.pop();
    assert_eq!(error(Forecaster::new(), &crack), Error::LengthMismatch { expected: 29, found: 30 });
}

#[test]
fn surge_at_the_end_of_a_long_log_is_not_thinned_away() {
    let log = make_lengths(list_times(2010), |t| {
        5.0 + 5e-4 * t + 0.005 * (t * t).sin() + 0.05 * (t - 1999.0).max(0.0)
    });
    let prognosis = Forecaster::new().critical_length(6.7).forecast(&log).unwrap();
    assert_eq!(prognosis.verdict, Verdict::Alarm);
    assert!(prognosis.forecasts[4].length_interval.unwrap()[1] > 6.76);
}

#[test]
fn width_that_overtakes_the_length_becomes_critical() {
    let ellipse = |t: f64| {
        let angles = list_times(60).map(|k| k * std::f64::consts::TAU / 60.0);
        angles.map(|angle| [5.0 * angle.cos(), (0.5 + 0.45 * t) * angle.sin()]).collect()
    };
    let defect =
        Defect::new(list_times(10).collect(), Observations::Flat(list_times(10).map(ellipse).collect()));
    let prognosis = Forecaster::new().critical_length(11.5).forecast(&defect).unwrap();
    assert_eq!(prognosis.verdict, Verdict::Alarm);
    assert_close(prognosis.critical.expected.unwrap(), 10.5 / 0.9, 0.01);
    assert!(prognosis.forecasts[4].length_interval.unwrap()[1] > 13.6);
}

#[test]
fn earliest_time_is_not_late_under_a_steep_paris_law() {
    for power in [2.5, 3.0, 3.5, 4.0] {
        // From 4 to 16 in a life of 15, read with a slight error.
        let spent = 1.0 - 4_f64.powf(1.0 - power);
        let length = |t: f64| {
            4.0 * (1.0 - spent * t / 15.0).powf(1.0 / (1.0 - power)) * (1.0 + 0.003 * (7.0 * t * t).sin())
        };
        let (defect, forecaster) =
            (make_lengths(list_times(10), length), Forecaster::new().critical_length(16.0));
        let earliest = forecaster.forecast(&defect).unwrap().critical.earliest.unwrap();
        assert!((12.0..15.0).contains(&earliest), "power {power}: {earliest}");
        let then = forecaster.horizon(Horizon::At(vec![earliest])).forecast(&defect).unwrap();
        assert_close(then.forecasts[0].length_interval.unwrap()[1], 16.0, 1e-3);
        let known = Forecaster::new().geometry(Geometry::Infinite).forecast(&defect).unwrap();
        let [lower, _, upper] = known.estimate.unwrap().exponent.unwrap();
        assert!((lower..upper).contains(&(2.0 * power)), "power {power}: {lower} to {upper}");
    }
}

#[test]
fn one_change_of_rate_is_forecast_at_least_at_the_new_rate() {
    let defect = make_lengths(list_times(11), |t| {
        5.0 + 0.1 * t + 0.1 * (t - 5.0).max(0.0) + 0.002 * (7.0 * t * t).sin()
    });
    let prognosis = Forecaster::new().critical_length(10.0).forecast(&defect).unwrap();
    assert!((20.0..=28.5).contains(&prognosis.critical.expected.unwrap()), "{:?}", prognosis.critical);
}
