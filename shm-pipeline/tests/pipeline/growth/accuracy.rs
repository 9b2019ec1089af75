//! Forecasts against simulated truth.

use shm_pipeline::growth::simulate::{self, Crack, Evolution, Figure};
use shm_pipeline::growth::{
    Backtest, Basis, Caution, Defect, Forecaster, Geometry, Law, Method, Score, Trial,
};

use super::{assert_close, list_times, make_lengths};

fn run_trials(
    defects: impl IntoIterator<Item = Defect>,
    method: Method,
    seen: usize,
    steps: &[usize],
) -> Vec<Trial> {
    let backtest = Backtest::new(Forecaster::new()).methods(&[method]).steps(steps).seen(seen..=seen);
    defects.into_iter().flat_map(|defect| backtest.run(&defect).unwrap().trials).collect()
}

#[test]
fn published_methods_are_exact_on_noise_free_growth() {
    for method in [Method::Paper, Method::PaperVar] {
        for figure in Figure::ALL {
            for evolution in [Evolution::Linear, Evolution::Geometric] {
                let score = Score::of(
                    &run_trials([simulate::grid(figure, evolution, 21, 0.0, 0)], method, 20, &[1]),
                    method,
                    1,
                );
                let case = format!("{method:?} {figure:?} {evolution:?}: {score:?}");
                assert!(score.overlap.unwrap() > 0.998 && score.area_difference.unwrap() < 0.002, "{case}");
            }
        }
    }
}

#[test]
fn default_follows_the_papers_grid() {
    let cells =
        Figure::ALL.into_iter().flat_map(|figure| Evolution::ALL.map(|evolution| (figure, evolution)));
    let defects = cells
        .cycle()
        .zip(0..80)
        .map(|((figure, evolution), seed)| simulate::grid(figure, evolution, 25, 0.02, seed));
    let trials = run_trials(defects, Method::Default, 20, &[1, 5]);
    for (steps, iou) in [(1, 0.975), (5, 0.955)] {
        let score = Score::of(&trials, Method::Default, steps);
        assert!(score.iou.unwrap() > iou, "{score:?}");
        assert!(score.coverage.unwrap() > 0.85 && score.containment.unwrap() > 0.85, "{score:?}");
    }
}

#[test]
fn default_keeps_a_cracks_tip() {
    let trials = run_trials((0..20).map(|seed| Crack::default().pixels(seed)), Method::Default, 20, &[10]);
    let score = Score::of(&trials, Method::Default, 10);
    assert!(
        score.iou.unwrap() > 0.67 && score.tip_error.unwrap() > 0.0 && score.coverage.unwrap() > 0.85,
        "{score:?}"
    );
}

#[test]
fn kink_is_reported_and_followed() {
    let kinked = |seed| Crack { kink: Some((19, 0.6)), ..Crack::default() }.pixels(seed);
    let score = Score::of(&run_trials((0..8).map(kinked), Method::Default, 21, &[1]), Method::Default, 1);
    assert!(score.overlap.unwrap() > 0.95, "{score:?}");
    let cautions = |seen| Forecaster::new().forecast(&kinked(0).first(seen)).unwrap().cautions;
    assert!(cautions(21).contains(&Caution::Turned { since: 1 }));
    assert_eq!(cautions(20), []);
}

#[test]
fn pit_is_forecast_in_three_dimensions() {
    let pit = simulate::pit(15, 300, 0.01, 3);
    let iou = |method| Score::of(&run_trials([pit.clone()], method, 10, &[5]), method, 5).iou.unwrap();
    assert!(iou(Method::Default) > 0.93 && iou(Method::NoChange) < 0.65, "{}", iou(Method::Default));
    assert!(iou(Method::Paper) > 0.3);
}

#[test]
fn noise_free_laws_are_identified_on_uneven_times() {
    type Curve = fn(f64) -> f64;
    let laws: [(Law, Curve); 5] = [
        (Law::Linear, |t| 2.0 + 0.1 * t),
        (Law::Paris, |t| 2.0 / (1.0 - t / 60.0).powi(2)),
        (Law::Paris, |t| 2.0 / (1.0 - t / 50.0).powf(0.73)),
        (Law::Geometric, |t| 3.0 + 2.0 * 1.1_f64.powf(t)),
        (Law::Slowing, |t| (4.0 + 2.0 * t).sqrt()),
    ];
    for (law, length) in laws {
        let defect = make_lengths(list_times(20).map(|t| t + 0.4 * t.sin()), length);
        let geometry = (law == Law::Paris).then_some(Geometry::Infinite);
        let prognosis =
            Forecaster::new().geometry(geometry).critical_length(length(35.0)).forecast(&defect).unwrap();
        let critical = prognosis.critical;
        assert_close(critical.expected.unwrap(), 35.0, 0.005);
        assert!(critical.earliest.unwrap() < 35.0 && critical.latest.unwrap() > 35.0);
        assert!(matches!(&prognosis.basis, Basis::Laws(laws) if laws[0].0 == law), "{:?}", prognosis.basis);
    }
}

#[test]
fn interval_on_remaining_life_covers_for_any_exponent() {
    for exponent in [2.0, 3.0, 4.0, 5.0, 6.0] {
        let covers = |&seed: &u64| {
            let crack =
                Crack { exponent, inspections: 36, last_length: 14.0, ..Crack::default() }.lengths(seed);
            let whole = Forecaster::new().forecast(&crack).unwrap().history;
            let forecaster = Forecaster::new().critical_length(whole.lengths()[35]);
            let critical = forecaster.forecast(&crack.first(20)).unwrap().critical;
            (critical.earliest.unwrap()..critical.latest.unwrap_or(f64::INFINITY))
                .contains(&whole.times()[35])
        };
        assert!((0..20).filter(covers).count() >= 18, "exponent {exponent}");
    }
}
