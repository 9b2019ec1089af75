//! Properties that hold for any input.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use shm_pipeline::growth::simulate::{self, Crack, Evolution, Figure};
use shm_pipeline::growth::{Defect, Fleet, Forecaster, Horizon, Method, Observations, Outline};

use super::{assert_close, forecast_at, get_clouds, get_outline};

fn make_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn make_defect(kind: u8, seed: u64) -> Defect {
    match kind {
        0 => Crack { inspections: 16, last_length: 7.0, pixel: 0.02, ..Crack::default() }.pixels(seed),
        1 => simulate::grid(Figure::Polygon, Evolution::NonUniform, 14, 0.02, seed),
        _ => simulate::grid(Figure::Circle, Evolution::RandomUniform, 14, 0.5, seed),
    }
}

/// Every number of a forecast is finite and in order, whatever went in.
fn assert_valid_forecast(defect: &Defect, method: Method, fleet: Fleet) {
    let prognosis =
        Forecaster::new().method(method).fleet(fleet).critical_length(9.0).forecast(defect).unwrap();
    for forecast in &prognosis.forecasts {
        let [low, high] = forecast.length_interval.unwrap_or([forecast.length; 2]);
        assert!(
            0.0 <= low && low <= forecast.length && forecast.length <= high && high.is_finite(),
            "{forecast:?}"
        );
        assert!(
            prognosis.estimate.is_none_or(|now| forecast.length >= now.size * (1.0 - 1e-9)),
            "{forecast:?}"
        );
        if let Some((outline, outer)) = forecast.outline.as_ref().zip(forecast.outer.as_ref()) {
            assert!(outer.length() >= 0.999 * high && outer.content() >= outline.content(), "{forecast:?}");
        }
    }
    let critical = prognosis.critical;
    assert!(
        [critical.earliest, critical.expected, critical.latest].into_iter().flatten().is_sorted(),
        "{critical:?}"
    );
}

proptest! {
    #![proptest_config(make_config(24))]

    #[test]
    fn change_of_frame_or_units_changes_the_forecast_alike(
        (kind, seed) in (0..3_u8, 0..1000_u64),
        (angle, mirror) in (0.0..6.3_f64, any::<bool>()),
        (scale, unit) in (-6.0..6.0_f64, -4.0..6.0_f64),
        (shift, epoch) in (-1e4..1e4_f64, -1e3..1e3_f64),
    ) {
        let (scale, unit, (sin, cos)) = (10_f64.powf(scale), 10_f64.powf(unit), angle.sin_cos());
        let flip = if mirror { -scale } else { scale };
        let transform = |[x, y]: [f64; 2]| [scale * (cos * x - sin * y + shift), flip * (sin * x + cos * y - shift)];
        let clock = |time: f64| unit * (time + epoch);

        let original = make_defect(kind, seed);
        let mut moved = original.clone();
        get_clouds(&mut moved).iter_mut().flatten().for_each(|point| *point = transform(*point));
        moved.times.iter_mut().for_each(|time| *time = clock(*time));
        let run = |defect: &Defect, scale: f64| {
            Forecaster::new().horizon(Horizon::Steps(4)).critical_length(40.0 * scale).forecast(defect).unwrap()
        };
        let (before, after) = (run(&original, 1.0), run(&moved, scale));

        let (was, is) = (&before.forecasts[3], &after.forecasts[3]);
        for (was, is) in [(&was.outline, &is.outline), (&was.outer, &is.outer)] {
            let expected: Vec<[f64; 2]> = was.as_ref().unwrap().shadow([0, 1]).into_iter().map(transform).collect();
            let iou = Outline::Flat(expected.try_into().unwrap()).iou(is.as_ref().unwrap());
            prop_assert!(iou > 0.9999, "IoU {iou}");
        }
        for (was, is) in was.length_interval.unwrap().into_iter().zip(is.length_interval.unwrap()) {
            assert_close(is, scale * was, 1e-4);
        }
        assert_close(after.critical.earliest.unwrap() / unit - epoch, before.critical.earliest.unwrap(), 1e-4);
    }
}

proptest! {
    #![proptest_config(make_config(96))]

    #[test]
    fn any_lengths_give_a_valid_forecast(rows in prop::collection::vec((0..40_u8, 0..8_u8), 0..24), method in 0..5_usize) {
        let (times, lengths) = rows.into_iter().map(|(time, length)| (f64::from(time).powi(3), f64::from(length))).unzip();
        assert_valid_forecast(&Defect::new(times, Observations::Lengths(lengths)), Method::ALL[method], Fleet::default());
    }

    #[test]
    fn any_fleet_and_load_give_a_valid_forecast(
        tables in prop::collection::vec(prop::collection::vec((0..20_u8, 0..8_u8, 0..3_u8), 0..10), 2..5),
    ) {
        let make_member = |rows: &Vec<(u8, u8, u8)>| {
            let (times, lengths) = rows.iter().map(|row| (f64::from(row.0), f64::from(row.1))).unzip();
            let mut defect = Defect::new(times, Observations::Lengths(lengths));
            defect.stress_ranges = rows.iter().map(|row| [row.0, row.2].map(f64::from)).collect();
            defect
        };
        let defects: Vec<Defect> = tables.iter().map(make_member).collect();
        assert_valid_forecast(&defects[0], Method::Default, Fleet::new(&defects[1..]).unwrap());
    }

    #[test]
    fn any_points_on_a_small_grid_give_a_valid_forecast(
        clouds in prop::collection::vec(prop::collection::vec([0..4_u8, 0..4_u8, 0..2_u8], 0..6), 0..12),
        (method, solid) in (0..5_usize, any::<bool>()),
    ) {
        fn points<const D: usize>(clouds: &[Vec<[u8; 3]>]) -> Vec<Vec<[f64; D]>> {
            clouds.iter().map(|cloud| cloud.iter().map(|p| std::array::from_fn(|axis| p[axis].into())).collect()).collect()
        }
        let observations = if solid { Observations::Solid(points(&clouds)) } else { Observations::Flat(points(&clouds)) };
        assert_valid_forecast(&Defect::new((0..clouds.len()).map(|i| i as f64).collect(), observations), Method::ALL[method], Fleet::default());
    }
}

#[test]
fn turning_a_solid_turns_its_forecast() {
    let turn = |[x, y, z]: [f64; 3]| {
        [(2.0 * x - y + 2.0 * z) / 3.0 + 50.0, (2.0 * x + 2.0 * y - z) / 3.0, (2.0 * y + 2.0 * z - x) / 3.0]
    };
    let pit = simulate::pit(10, 200, 0.01, 1);
    let Observations::Solid(scans) = &pit.observations else { unreachable!() };
    let turned = scans.iter().map(|scan| scan.iter().copied().map(turn).collect()).collect();
    let after = forecast_at(&Defect::new(pit.times.clone(), Observations::Solid(turned)), 13.0);
    let before = forecast_at(&pit, 13.0);
    let Outline::Solid(shape) = get_outline(&before) else { unreachable!() };
    let expected: Vec<[f64; 3]> = shape.vertices().iter().copied().map(turn).collect();
    assert!(
        Outline::Solid(hull::convex_hull_3d(&expected).unwrap().into_shape()).iou(get_outline(&after))
            > 0.9999
    );
}
