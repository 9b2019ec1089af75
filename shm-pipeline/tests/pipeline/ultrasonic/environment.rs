//! Temperature, noise and interference, and the stated sensitivity.

use std::assert_matches;
use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use shm_pipeline::Verdict;
use shm_pipeline::ultrasonic::simulate::Rig;
use shm_pipeline::ultrasonic::{Detector, Doubt, Feature, Summary};

use super::{Echo, simulate_echoes, simulate_healthy};

/// Returns the echoes of a steel part at `kelvin` above the baseline's mean, with an excitation pulse of 100.
fn list_echoes(kelvin: f64) -> Vec<Echo> {
    let delay = |time: f64| 100.0 + time * (1.0 + 1.1e-4 * kelvin);
    vec![
        Echo::new(100.0, 100.0),
        Echo::new(delay(410.0), 1.0 - 0.002 * kelvin),
        Echo::new(delay(820.0), 0.45),
    ]
}

/// Returns a cycle of 5 K, plus a ramp to `rise` over records 20 to 50.
fn get_kelvin(index: usize, rise: f64) -> f64 {
    5.0 * (index as f64).sin() + rise * (index.saturating_sub(20) as f64 / 30.0)
}

fn summarise(records: &[Vec<f64>]) -> Summary {
    Detector::new().baseline(20).detect(records).unwrap().summary
}

#[test]
fn limit_widens_beyond_the_baseline_and_ends_in_cannot_assess() {
    for is_logged in [false, true] {
        let detect = |rise: f64| {
            let records = simulate_echoes(50, 1, |index| list_echoes(get_kelvin(index, rise)));
            let temperatures = Vec::from_fn(50, |index| is_logged.then(|| get_kelvin(index, rise)));
            Detector::new().baseline(20).detect_with_temperatures(&records, &temperatures).unwrap().summary
        };
        let [within, beyond, far] = [0.0, 25.0, 120.0].map(detect);
        assert_eq!([within.verdict, beyond.verdict], [Verdict::NoAlarm; 2]);
        assert!(beyond.sensitivity.unwrap().amplitude_db > within.sensitivity.unwrap().amplitude_db);
        assert_matches!(far.doubt, Some(Doubt::BeyondBaseline { .. }));
    }
}

#[test]
fn logged_temperature_separates_wall_loss_from_cooling() {
    let records =
        simulate_echoes(30, 2, |index| list_echoes(if index < 25 { get_kelvin(index, 0.0) } else { -60.0 }));
    let temperatures = Vec::from_fn(30, |index| Some(get_kelvin(index, 0.0)));
    let summary =
        Detector::new().baseline(20).detect_with_temperatures(&records, &temperatures).unwrap().summary;
    assert_eq!(summary.first_alarm.map(|(index, cause)| (index, cause.feature)), Some((27, Feature::Delay)));
    assert_eq!(summarise(&records).verdict, Verdict::CannotAssess);
}

#[test]
fn new_noise_tones_and_spikes_raise_no_alarm() {
    let noise = simulate_echoes(50, 8, |_| Vec::new());
    let disturbances: [&dyn Fn(usize, usize) -> f64; 3] = [
        &|record, index| 5.0 * noise[record][index],
        &|record, index| 0.03 * (TAU * 0.093 * index as f64 + (record * record) as f64).sin(),
        &|record, index| f64::from(index == 200 + record * 317 % 700),
    ];
    for (case, disturb) in disturbances.iter().enumerate() {
        let mut records = simulate_echoes(50, 3, |index| list_echoes(get_kelvin(index, 0.0)));
        for (record, samples) in records.iter_mut().enumerate().skip(25) {
            samples.iter_mut().enumerate().for_each(|(index, sample)| *sample += disturb(record, index));
        }
        assert_eq!(summarise(&records).first_alarm, None, "case {case}");
    }
}

#[test]
fn new_noise_in_vibration_raises_no_alarm() {
    let mut records = simulate_healthy(Rig::Vibration);
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    records[30..]
        .iter_mut()
        .flatten()
        .for_each(|sample| *sample += 0.06 * rng.sample::<f64, _>(StandardNormal));
    assert_eq!(summarise(&records).first_alarm, None);
}

#[test]
fn trigger_slip_of_any_size_raises_no_alarm() {
    let records =
        simulate_echoes(26, 7, |_| vec![Echo::new(200.0, 5.0), Echo::new(360.0, 0.1), Echo::new(700.0, 1.0)]);
    for slip in [2, 3, 15, 30, 36, 45, 60, 150] {
        let mut slipped = records.clone();
        slipped[20..].iter_mut().for_each(|record| record.rotate_right(slip));
        assert_eq!(summarise(&slipped).first_alarm, None, "slip {slip}");
    }
}

#[test]
fn delay_of_the_whole_trace_is_not_cleared_unless_the_baseline_jitters_as_much() {
    for (delay, jitter) in [(12.0, 0.0), (-12.0, 0.0), (60.0, 0.0), (2.0, 0.0), (12.0, 10.0)] {
        for arrival_count in [1, 3] {
            let summary = summarise(&simulate_echoes(26, 7, |index| {
                let shift = if index < 20 { jitter * (index as f64).sin() } else { delay };
                Vec::from_fn(arrival_count, |order| {
                    Echo::new(300.0 + 230.0 * order as f64 + shift, 1.0 - 0.3 * order as f64)
                })
            }));
            if jitter == 0.0 && delay.abs() > 10.0 {
                assert_matches!(summary.doubt, Some(Doubt::Delayed { samples }) if (samples - delay).abs() < 3.0, "{delay} {arrival_count}");
            } else {
                assert_eq!(summary.doubt, None, "{delay} {arrival_count}");
            }
        }
    }
}

#[test]
fn wall_loss_is_located_at_the_back_wall_and_not_at_the_excitation() {
    // The back wall's echoes arrive earlier by these numbers of samples. A delay line moves both alike.
    for advances in [[41.0, 82.0], [100.0, 200.0], [90.0, 90.0]] {
        for excitation in [2.0, 100.0] {
            let summary = summarise(&simulate_echoes(26, 2, |index| {
                let mut echoes = list_echoes(get_kelvin(index.min(20), 0.0));
                echoes[0].amplitude = excitation;
                echoes[1..]
                    .iter_mut()
                    .zip(advances)
                    .for_each(|(echo, advance)| echo.time -= advance * f64::from(index >= 20));
                echoes
            }));
            let first = summary.indications.first().map(|indication| indication.samples.clone());
            assert!(
                first.as_ref().is_some_and(|samples| samples.start > 350 && samples.end < 570),
                "{advances:?} {excitation}: {first:?} {:?}",
                summary.doubt
            );
        }
    }
}

#[test]
fn strong_excitation_hides_neither_a_new_echo_nor_a_lost_one() {
    let summarise_change = |change: &dyn Fn(usize, &mut Vec<Echo>)| {
        summarise(&simulate_echoes(60, 4, |index| {
            let mut echoes = list_echoes(get_kelvin(index, 0.0));
            change(index.saturating_sub(24), &mut echoes);
            echoes
        }))
    };
    let lost = summarise_change(&|age, echoes| echoes.truncate(if age > 0 { 1 } else { 3 }));
    assert_eq!(
        lost.first_alarm.map(|(index, cause)| (index, cause.feature)),
        Some((27, Feature::AmplitudeDrop))
    );

    // Both grow slowly. The nearer one is the weaker, and comes first.
    let grown = summarise_change(&|age, echoes| {
        echoes.extend([Echo::new(330.0, 0.002 * age as f64), Echo::new(700.0, 0.003 * age as f64)])
    });
    let [near, far] = &grown.indications[..] else { panic!("{:?}", grown.indications) };
    assert!(
        near.samples.contains(&330) && far.samples.contains(&700) && far.first_record <= near.first_record
    );
}

#[test]
fn transient_change_leaves_an_alarm_but_no_indication() {
    let summary = summarise(&simulate_echoes(100, 5, |index| {
        [list_echoes(0.0), vec![Echo::new(330.0, if (25..30).contains(&index) { 0.1 } else { 0.0 })]].concat()
    }));
    assert_eq!((summary.verdict, summary.indications), (Verdict::Alarm, Vec::new()));
}

#[test]
fn stated_sensitivity_is_true_and_not_far_too_large() {
    for (excitation, rise) in [(1.0, 0.0), (100.0, 0.0), (3.0, 20.0)] {
        let simulate = |gain: f64, new_echo: Echo| {
            simulate_echoes(28, 6, |index| {
                let mut echoes =
                    list_echoes(get_kelvin(index.min(20), 0.0) + if index < 20 { 0.0 } else { rise });
                echoes[0].amplitude = excitation;
                if index >= 24 {
                    echoes.iter_mut().for_each(|echo| echo.amplitude *= gain);
                    echoes.push(new_echo);
                }
                echoes
            })
        };
        let no_echo = Echo::new(0.0, 0.0);
        let sensitivity = summarise(&simulate(1.0, no_echo)).sensitivity.unwrap();
        let is_detected = |gain, echo| summarise(&simulate(gain, echo)).verdict == Verdict::Alarm;
        let gain = 10_f64.powf(-sensitivity.amplitude_db / 20.0);
        assert!(is_detected(gain, no_echo) && !is_detected(gain.sqrt(), no_echo), "{sensitivity:?}");

        let amplitude = excitation * 10_f64.powf(sensitivity.echo_db.unwrap() / 20.0);
        let [first, end] = sensitivity.dead_zone.unwrap_or([0, 0]);
        assert!(end - first < 200 && (first..end).contains(&100) == (excitation > 10.0), "{sensitivity:?}");
        let count_detected = |amplitude| {
            let times = (0..20).map(|step| (2 * step + 1) * (1000 - (end - first)) / 40);
            times
                .map(|time| if time < first { time } else { time + end - first })
                .filter(|&time| is_detected(1.0, Echo::new(time as f64, amplitude)))
                .count()
        };
        assert!(count_detected(amplitude) >= 18, "{sensitivity:?}: {}", count_detected(amplitude));
        assert!(count_detected(amplitude / 8.0) < 18, "{sensitivity:?}");
    }
}
