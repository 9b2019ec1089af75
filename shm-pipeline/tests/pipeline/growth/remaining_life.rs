//! Critical times with a geometry, a load history, a fleet and a depth.

use std::assert_matches;

use shm_pipeline::Verdict;
use shm_pipeline::growth::simulate::{self, Specimen};
use shm_pipeline::growth::{
    Backtest, Caution, Defect, Error, Fleet, Forecaster, Geometry, Horizon, LifeScore, Method, Reason, Status,
};

use super::{assert_close, list_times, make_lengths};

const WIDTH: f64 = 50.0;

fn make_specimens() -> [Specimen; 3] {
    [
        (Geometry::Centre { width: WIDTH }, [6.0, 38.0]),
        (Geometry::Edge { width: WIDTH }, [6.0, 28.0]),
        (Geometry::Compact { width: WIDTH }, [13.0, 34.0]),
    ]
    .map(|(geometry, lengths)| Specimen { geometry, lengths, exponent: 3.0, scatter: 0.1, noise: 0.04 })
}

/// Returns the number of late `earliest` times in 20 runs, and the median life ratios of `earliest` and `expected`.
fn score_life(
    forecaster: &Forecaster,
    specimen: &Specimen,
    count: usize,
    end_time: f64,
) -> (usize, f64, f64) {
    let forecaster = forecaster.clone().critical_length(specimen.lengths[1]).horizon(Horizon::Steps(1));
    let compute_ratios = |seed| {
        let critical = forecaster.forecast(&specimen.inspect(count, end_time, seed)).unwrap().critical;
        [critical.earliest, critical.expected]
            .map(|time| (time.unwrap() - end_time) / (1.0 - end_time))
            .into()
    };
    let (earliest, expected): (Vec<f64>, Vec<f64>) =
        (0..20).map(compute_ratios).collect::<Vec<(f64, f64)>>().into_iter().unzip();
    let late_count = earliest.iter().filter(|&&ratio| ratio > 1.0).count();
    (late_count, spc::median(&earliest).unwrap(), spc::median(&expected).unwrap())
}

fn make_fleet(specimen: &Specimen, end_time: f64, time_scale: f64) -> Fleet {
    let make_member = |seed: usize| {
        let mut member = specimen.inspect(15, end_time, 100 + seed as u64);
        member.times.iter_mut().for_each(|time| *time *= time_scale * (0.93 + 0.005 * seed as f64));
        member
    };
    Fleet::new(&Vec::from_fn(29, make_member)).unwrap()
}

#[test]
fn geometry_factors_match_tabulated_values() {
    // At half the width: Isida's series for a centre crack, Tada's table for an edge crack, and ASTM E399's 9.66.
    let expected = [1.187, 2.826, 9.66 / (std::f64::consts::PI * 0.5).sqrt()];
    for (specimen, expected) in make_specimens().iter().zip(expected) {
        assert_close(specimen.geometry.compute_factor(0.5 * WIDTH), expected, 0.003);
    }
}

#[test]
fn earliest_is_rarely_late_in_a_part_of_unknown_geometry() {
    for specimen in make_specimens() {
        for end_time in [0.5, 0.9] {
            let score = score_life(&Forecaster::new(), &specimen, 12, end_time);
            assert!(score.0 <= 2 && score.1 > 0.4, "{specimen:?} at {end_time}: {score:?}");
        }
    }
}

#[test]
fn earliest_is_rarely_late_under_a_steep_law_at_half_life() {
    for (geometry, lengths, exponent) in
        [(Geometry::Edge { width: WIDTH }, [5.0, 30.0], 4.0), (Geometry::Infinite, [4.0, 16.0], 8.0)]
    {
        let specimen = Specimen { geometry, lengths, exponent, scatter: 0.1, noise: 0.05 };
        let score = score_life(&Forecaster::new(), &specimen, 12, 0.5);
        assert!(score.0 <= 2, "{specimen:?}: {score:?}");
    }
}

#[test]
fn part_that_accelerates_more_than_its_fleet_contradicts_it() {
    let [centre, edge, _] = make_specimens();
    let score = score_life(&Forecaster::new().fleet(make_fleet(&centre, 1.0, 1.0)), &edge, 8, 0.7);
    assert!(score.0 <= 2, "{score:?}");
}

#[test]
fn known_geometry_gives_an_accurate_life() {
    for specimen in make_specimens() {
        let forecaster = Forecaster::new().geometry(specimen.geometry);
        let (late_count, earliest, expected) = score_life(&forecaster, &specimen, 12, 0.9);
        assert!(late_count <= 1 && earliest > 0.55, "{specimen:?}: {late_count} {earliest}");
        assert_close(expected, 1.0, 0.06);
        let estimate = forecaster.forecast(&specimen.inspect(12, 0.9, 0)).unwrap().estimate.unwrap();
        assert_close(estimate.exponent.unwrap()[1], 3.0, 0.12);
    }
    let narrow = Forecaster::new().geometry(Geometry::Edge { width: 5.0 });
    assert_matches!(
        narrow.forecast(&make_lengths(list_times(6), |t| 1.0 + t)),
        Err(Error::ExceedsWidth { .. })
    );
}

#[test]
fn earliest_allows_for_a_retarded_crack_to_resume() {
    // From time 6 to time 12, Paris's law runs at a tenth of its rate. It would reach 20 at time 20.
    let get_length =
        |t: f64| 5.0 / (1.0 - (t - 0.9 * (t.clamp(6.0, 12.0) - 6.0)) / 40.0).powi(2) + 0.02 * (t * t).sin();
    let prognosis =
        Forecaster::new().critical_length(20.0).forecast(&make_lengths(list_times(12), get_length)).unwrap();
    assert!((14.0..25.4).contains(&prognosis.critical.earliest.unwrap()), "{:?}", prognosis.critical);
    assert!(prognosis.cautions.contains(&Caution::Retarded));
}

#[test]
fn fleet_makes_two_inspections_suffice() {
    let [specimen, ..] = make_specimens();
    let score = score_life(&Forecaster::new().fleet(make_fleet(&specimen, 1.0, 1.0)), &specimen, 2, 0.3);
    assert!(score.0 <= 1 && score.1 > 0.75, "{score:?}");
    assert_close(score.2, 1.0, 0.05);
    let incomplete = score_life(&Forecaster::new().fleet(make_fleet(&specimen, 0.7, 1.0)), &specimen, 2, 0.3);
    assert!(incomplete.0 <= 1 && incomplete.1 > 0.55, "{incomplete:?}");
}

#[test]
fn part_that_contradicts_its_fleet_is_trusted() {
    let [specimen, ..] = make_specimens();
    for time_scale in [2.0, 0.5] {
        let forecaster = Forecaster::new().fleet(make_fleet(&specimen, 1.0, time_scale));
        let score = score_life(&forecaster, &specimen, 6, 0.5);
        assert!(score.0 <= 1 && (score.2 - 1.0).abs() < 0.15, "{time_scale}: {score:?}");
        let cautions = forecaster.forecast(&specimen.inspect(6, 0.5, 0)).unwrap().cautions;
        assert_matches!(cautions[0], Caution::ContradictsFleet { rate_ratio } if (rate_ratio / time_scale - 1.0).abs() < 0.15);
    }
}

#[test]
fn sparsely_inspected_fleet_does_not_make_earliest_late() {
    for specimen in make_specimens() {
        for (reading_count, end_time) in [(2, 0.4), (2, 0.8), (4, 0.4), (4, 0.8)] {
            let members = Vec::from_fn(10, |seed| specimen.inspect(reading_count, 1.0, 100 + seed as u64));
            let forecaster = Forecaster::new().fleet(Fleet::new(&members).unwrap());
            let score = score_life(&forecaster, &specimen, 4, end_time);
            assert!(score.0 <= 2 && score.1 > 0.5, "{specimen:?}, {reading_count} to {end_time}: {score:?}");
        }
    }
}

#[test]
fn contradicted_fleet_cannot_extend_the_life() {
    let [centre, edge, _] = make_specimens();
    let alone = Forecaster::new().critical_length(edge.lengths[1]).horizon(Horizon::At(vec![0.61]));
    let with_fleet = alone.clone().fleet(make_fleet(&centre, 1.0, 0.5));
    let part = edge.inspect(7, 0.6, 0);
    let [standalone, combined] = [&alone, &with_fleet].map(|forecaster| forecaster.forecast(&part).unwrap());
    assert_matches!(combined.cautions[0], Caution::ContradictsFleet { .. });
    assert!(combined.critical.earliest.unwrap() <= standalone.critical.earliest.unwrap());
    let short = with_fleet.forecast(&edge.inspect(3, 0.6, 0)).unwrap();
    assert_eq!(
        (short.verdict, short.critical.reason),
        (Verdict::CannotAssess, Some(Reason::ContradictsFleet))
    );
}

#[test]
fn defect_is_not_its_own_fleet() {
    let defect = make_lengths(list_times(9), |t| 2.0 + t);
    let forecaster = Forecaster::new().fleet(Fleet::new(std::slice::from_ref(&defect)).unwrap());
    assert!(forecaster.forecast(&defect.first(3)).unwrap().cautions.contains(&Caution::FleetUnused));
}

#[test]
fn stress_range_scales_the_rate_by_the_paris_exponent() {
    // Paris's law with exponent 3, whose stress range doubles from time 4 to time 6.
    let get_length = |t: f64| 5.0 / (1.0 - (t + 7.0 * (t.clamp(4.0, 6.0) - 4.0)) / 100.0).powi(2);
    let mut defect = make_lengths(list_times(11), get_length);
    let forecaster = Forecaster::new().geometry(Geometry::Infinite).critical_length(20.0);
    assert_eq!(forecaster.clone().stress_range(100.0).forecast(&defect), Err(Error::NoPastStress));
    defect.stress_ranges = vec![[0.0, 50.0], [4.0, 100.0], [6.0, 50.0]];
    for (stress_range, factor) in [(None, 1.0), (Some(100.0), 8.0)] {
        let prognosis = forecaster.clone().stress_range(stress_range).forecast(&defect).unwrap();
        assert_close(prognosis.critical.expected.unwrap() - 10.0, 26.0 / factor, 0.04);
        assert_close(prognosis.estimate.unwrap().rate, factor * 0.1 / 0.76_f64.powi(3), 0.04);
    }
}

#[test]
fn dormant_defect_is_not_cleared_for_a_higher_stress() {
    let mut defect = make_lengths(list_times(10), |_| 5.0);
    defect.stress_ranges = vec![[0.0, 50.0]];
    let forecast = |stress_range: f64| {
        Forecaster::new().critical_length(25.0).stress_range(stress_range).forecast(&defect).unwrap()
    };
    assert_eq!(forecast(50.0).verdict, Verdict::NoAlarm);
    assert_eq!(forecast(60.0).critical.reason, Some(Reason::UntestedStress));
}

#[test]
fn growing_depth_needs_a_criterion() {
    let mut defect = make_lengths(list_times(6), |t| 10.0 + 0.01 * t);
    let forecast = |defect: &Defect, depth: Option<f64>| {
        Forecaster::new()
            .critical_length(25.0)
            .critical_depth(depth)
            .horizon(Horizon::Steps(2))
            .forecast(defect)
            .unwrap()
    };
    assert_eq!(
        forecast(&defect, Some(9.0)).critical.reason,
        Some(Reason::TooFewDepths { needed: 4, found: 0 })
    );
    defect.depths = list_times(6).map(|t| [t, 2.0 + 0.01 * (t * t).sin()]).collect();
    assert_eq!(forecast(&defect, None).verdict, Verdict::NoAlarm);
    defect.depths[5][1] = 3.0;
    assert_eq!(forecast(&defect, None).verdict, Verdict::CannotAssess, "one step in depth");
    defect.depths = list_times(6).map(|t| [t, 1.0 + t]).collect();
    let verdicts = [None, Some(5.0), Some(7.5), Some(30.0)].map(|depth| forecast(&defect, depth).verdict);
    assert_eq!(verdicts, [Verdict::CannotAssess, Verdict::Alarm, Verdict::Alarm, Verdict::NoAlarm]);
    let prognosis = forecast(&defect, Some(12.0));
    assert!(prognosis.depth.unwrap().is_governing);
    assert_close(prognosis.critical.expected.unwrap(), 11.0, 0.01);
    assert_close(prognosis.forecasts[1].depth.unwrap()[1], 8.0, 0.01);

    // The simulated pit is 1 deep at first, and gains 0.08 a step.
    let pit = simulate::pit(10, 300, 0.002, 1);
    assert_eq!(forecast(&pit, None).critical.reason, Some(Reason::NoCriticalDepth));
    assert_close(forecast(&pit, Some(2.2)).critical.expected.unwrap(), 15.0, 0.03);
}

#[test]
fn next_inspection_is_halfway_to_earliest() {
    let mut defect = make_lengths(list_times(8), |t| 1.0 + t);
    defect.critical_length = Some(20.0);
    let prognosis = Forecaster::new().critical_length(3.0).forecast(&defect).unwrap();
    assert_eq!((prognosis.critical_length, prognosis.critical.status), (Some(20.0), Status::Forecast));
    assert_close(
        prognosis.next_inspection.unwrap(),
        prognosis.critical.earliest.unwrap().midpoint(7.0),
        1e-12,
    );
}

#[test]
fn backtest_counts_late_earliest_times() {
    let count_late = |get_length: fn(f64) -> f64| {
        let backtest = Backtest::new(Forecaster::new()).methods(&[Method::Default]);
        let score =
            LifeScore::new(&backtest.run(&make_lengths(list_times(15), get_length)).unwrap().life_trials)
                .unwrap();
        (score.late_count, score.forecasts)
    };
    assert_eq!(count_late(|t| 1.0 + t), (0, 5));
    assert_eq!(count_late(|t| if t < 14.0 { 1.0 + t } else { 60.0 }), (5, 5));
}
