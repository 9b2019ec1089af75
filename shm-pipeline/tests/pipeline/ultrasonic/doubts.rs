//! Records that can be neither cleared nor alarmed.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use shm_pipeline::Verdict;
use shm_pipeline::ultrasonic::simulate::{FatigueTest, Rig};
use shm_pipeline::ultrasonic::{Detector, Doubt, Flaw};

use super::{detect, map_samples, simulate_healthy};

#[test]
fn what_cannot_be_known_is_not_called_safe() {
    let records = simulate_healthy(Rig::ThroughTransmission);
    let doubt = |baseline, records: &[Vec<f64>]| {
        let summary = Detector::new().baseline(baseline).detect(records).unwrap().summary;
        assert_eq!(summary.verdict, Verdict::CannotAssess);
        summary.doubt.unwrap()
    };
    assert_eq!(doubt(3, &records), Doubt::ShortBaseline { needed: 8, found: 3 });
    assert_eq!(doubt(60, &records), Doubt::NothingJudged);
    assert_eq!(doubt(100, &records), Doubt::NothingJudged);
    assert_eq!(doubt(10, &[]), Doubt::NothingJudged);
    assert_eq!(doubt(10, &map_samples(&records, |_| 1.0)), Doubt::ShortBaseline { needed: 8, found: 0 });
    let ending = |last: Vec<f64>| [&records[..], &[last]].concat();
    assert_eq!(doubt(15, &ending(vec![0.0; 1000])), Doubt::LatestUnusable);
    let halved = records[59].iter().map(|sample| sample / 2.0).collect();
    assert_eq!(doubt(15, &ending(halved)), Doubt::Unconfirmed { above: 1, needed: 3 });
}

#[test]
fn a_breathing_crack_or_a_broken_rig_is_not_called_safe() {
    let records = simulate_healthy(Rig::ThroughTransmission);
    let doubt = |change: &dyn Fn(usize, &[f64]) -> Vec<f64>| {
        let changed: Vec<_> =
            records.iter().enumerate().map(|(index, record)| change(index, record)).collect();
        detect(&changed).summary.doubt
    };
    let scaled = |record: &[f64], gain: f64| record.iter().map(|sample| gain * sample).collect();
    let noise = |index: usize| (0..1000).map(|at| ((index * 1000 + at) as f64).powi(3).sin()).collect();

    let breathing =
        doubt(&|index, record| scaled(record, if index > 39 && index % 2 == 0 { 0.5 } else { 1.0 }));
    std::assert_matches!(breathing, Some(Doubt::Intermittent { above: 10 | 11, among: 32 }));
    assert_eq!(doubt(&|index, record| scaled(record, if index == 50 { 0.5 } else { 1.0 })), None);
    assert_eq!(doubt(&|index, _| records[index.min(40)].clone()), Some(Doubt::Frozen));
    assert_eq!(doubt(&|index, _| noise(index)), Some(Doubt::NoSignal));
    let dropouts = doubt(&|index, record| scaled(record, if (5..8).contains(&index) { 0.01 } else { 1.0 }));
    assert!(matches!(dropouts, Some(Doubt::UnsteadyBaseline { .. })), "{dropouts:?}");
}

#[test]
fn flawed_records_are_named() {
    let mut records = simulate_healthy(Rig::ThroughTransmission);
    records[3].fill(0.5);
    records[20].iter_mut().for_each(|sample| *sample = sample.clamp(-0.3, 0.3));
    records[22].truncate(700);
    records[24][700..].fill(f64::NAN);
    records[26][100] = f64::NAN;
    records[28][100..300].fill(f64::NAN);
    records[30].extend([0.1; 200]);
    records[32].pop();
    let found = detect(&records);
    let flawed: Vec<_> = (found.records.iter().enumerate())
        .filter_map(|(index, record)| Some((index, record.flaw?, record.score.is_some())))
        .collect();
    let expected = [
        (3, Flaw::Flat, false),
        (20, Flaw::Clipped, true),
        (22, Flaw::Truncated, false),
        (24, Flaw::Truncated, false),
        (26, Flaw::Gaps, true),
        (28, Flaw::Gaps, false),
        (30, Flaw::TooLong, false),
        (32, Flaw::Truncated, true),
    ];
    assert_eq!(flawed, expected);
    assert_eq!(found.summary.verdict, Verdict::NoAlarm);
}

/// Sixty noisy records of the bursts, each `[time, period, amplitude]`, that `bursts` gives for their index.
fn simulate_bursts(bursts: impl Fn(f64) -> Vec<[f64; 3]>) -> Vec<Vec<f64>> {
    let mut rng = Pcg64Mcg::seed_from_u64(3);
    let record = |index: u32| {
        let (bursts, stretch) = (bursts(index.into()), 1.0 + 1e-3 * (f64::from(index) / 7.0).sin());
        let sample = |time: u32| {
            let burst = |&[at, period, amplitude]: &[f64; 3]| {
                let phase = (f64::from(time) - at * stretch) / period;
                amplitude * (-0.5 * (phase / 2.0).powi(2)).exp() * (std::f64::consts::TAU * phase).sin()
            };
            bursts.iter().map(burst).sum::<f64>() + 0.003 * rng.sample::<f64, _>(StandardNormal)
        };
        (0..2000).map(sample).collect()
    };
    (0..60).map(record).collect()
}

#[test]
fn an_echo_outside_the_main_band_alarms_when_it_comes_or_goes_and_not_when_the_trigger_slips() {
    // The pulse's period, then the echo's, and its amplitude before and after record 40.
    for [pulse, echo, before, after] in
        [[12.0, 6.0, 0.0, 0.05], [12.0, 24.0, 0.0, 0.03], [12.0, 24.0, 0.04, 0.005], [24.0, 6.0, 0.06, 0.0]]
    {
        let mut records = simulate_bursts(|index| {
            vec![[500.0, pulse, 1.0], [1300.0, echo, if index < 40.0 { before } else { after }]]
        });
        records[20..].iter_mut().for_each(|record| record.rotate_left(250));
        let doubt = detect(&records[..40]).summary.doubt;
        std::assert_matches!(doubt, Some(Doubt::Delayed { .. }), "periods {pulse} and {echo}");
        let (index, cause) = detect(&records[..45]).summary.first_alarm.unwrap();
        assert!(index >= 42 && cause.samples.contains(&1300), "{index}: {cause:?}");
    }
}

#[test]
fn bursts_of_interference_outside_the_band_are_no_echo() {
    let records = simulate_bursts(|index| {
        let strength = if index < 20.0 { 0.0 } else { 0.1 };
        vec![[500.0, 20.0, 1.0], [index * 733.0 % 2000.0, 4.0, strength]]
    });
    assert_eq!(detect(&records).summary.first_alarm, None);
}

#[test]
fn a_crack_that_starts_within_the_baseline_is_not_called_safe() {
    let summary = |new_echo: f64, fading: f64| {
        let records = simulate_bursts(|index| {
            let age = (index - 10.0).max(0.0);
            vec![
                [350.0, 12.0, 1.0],
                [950.0, 12.0, new_echo * age],
                [1550.0, 12.0, 0.5 * (-fading * age).exp()],
            ]
        });
        Detector::new().baseline(25).detect(&records).unwrap().summary
    };
    assert_eq!(summary(0.0, 0.0).verdict, Verdict::NoAlarm);
    for (new_echo, fading) in [(0.002, 0.0), (0.01, 0.0), (0.0, 0.01)] {
        assert_ne!(summary(new_echo, fading).verdict, Verdict::NoAlarm, "{new_echo} {fading}");
    }
}

#[test]
fn a_short_clipped_baseline_clears_nothing() {
    let model = Detector::new()
        .baseline(2)
        .train(&FatigueTest::new(Rig::ThroughTransmission).records(30).specimens(3, 9))
        .unwrap();
    let clipped =
        map_samples(&simulate_healthy(Rig::ThroughTransmission)[..4], |sample| sample.clamp(-0.3, 0.3));
    assert_eq!(
        Detector::new().model(model).detect(&clipped).unwrap().summary.doubt,
        Some(Doubt::ClippedBaseline)
    );
}
