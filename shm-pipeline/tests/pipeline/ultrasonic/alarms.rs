//! What raises an alarm, and what must not.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use shm_pipeline::Verdict;
use shm_pipeline::ultrasonic::simulate::{CRACK_ECHO_AT, FatigueTest, Rig};
use shm_pipeline::ultrasonic::{Detector, Doubt, Feature};

use super::{Echo, RIGS, detect, get_scores, map_samples, simulate_echoes, simulate_specimen};

#[test]
fn each_rig_alarms_on_its_own_feature_once_a_crack_exists() {
    for (rig, features) in RIGS.into_iter().zip([
        &[Feature::AmplitudeDrop, Feature::Residual][..],
        &[Feature::Residual],
        &[Feature::Resonance],
    ]) {
        let specimen = simulate_specimen(FatigueTest::new(rig));
        let summary = detect(&specimen.records).summary;
        let (index, cause) = summary.first_alarm.unwrap();
        let length = specimen.labels[index].crack_length.unwrap();
        assert!(length > 0.0 && length < 1.2, "{rig:?} alarmed at {length} mm");
        assert!(features.contains(&cause.feature), "{rig:?}: {cause:?}");
        assert_eq!(summary.synchronised, Some(rig != Rig::Vibration));
        assert_eq!(cause.frequencies.is_some(), rig == Rig::Vibration);
        if rig == Rig::PulseEcho {
            assert!(cause.samples.contains(&((CRACK_ECHO_AT * 1000.0) as usize)), "{cause:?}");
        }
    }
}

#[test]
fn healthy_lives_keep_the_false_alarm_rate_while_the_temperature_drifts() {
    for rig in RIGS {
        let (mut above, mut judged) = (0, 0);
        for specimen in FatigueTest::new(rig).healthy().temperature_drift(25.0).records(70).specimens(6, 2) {
            let found = detect(&specimen.records);
            assert_eq!(found.summary.alarms, 0, "{rig:?}");
            assert!(!matches!(found.summary.doubt, Some(Doubt::BeyondBaseline { .. })), "{rig:?}");
            above += get_scores(&found)[15..].iter().filter(|&&score| score > 1.0).count();
            judged += found.summary.judged;
        }
        assert!(above * 100 <= judged, "{rig:?}: {above} of {judged}");
    }
}

#[test]
fn a_loose_trigger_and_a_coarse_digitiser_hide_no_crack_and_make_none() {
    for (test, verdict) in [
        (FatigueTest::new(Rig::ThroughTransmission), Verdict::Alarm),
        (FatigueTest::new(Rig::ThroughTransmission).healthy(), Verdict::NoAlarm),
    ] {
        let mut records =
            map_samples(&simulate_specimen(test.noise(0.002)).records, |sample| (sample * 60.0).round());
        records.iter_mut().enumerate().for_each(|(index, record)| record.rotate_left(index * 37 % 120));
        let summary = detect(&records).summary;
        assert_eq!((summary.verdict, summary.synchronised), (verdict, Some(true)));
    }
}

#[test]
fn a_glitch_in_the_baseline_does_not_blind_the_limit() {
    let mut specimen = simulate_specimen(FatigueTest::new(Rig::PulseEcho));
    let clean = detect(&specimen.records).summary;
    specimen.records[4].reverse();
    let glitched = detect(&specimen.records).summary;
    assert_eq!((clean.baseline_outliers, glitched.baseline_outliers), (0, 1));
    let (index, _) = glitched.first_alarm.unwrap();
    assert!(specimen.labels[index].crack_length.unwrap() < 1.0);
}

/// Two echoes that drift with temperature, and from record 40 a weak third, under whatever `background` adds.
fn echoes(period: f64, cycles: f64, background: impl Fn(f64, f64) -> f64) -> Vec<Vec<f64>> {
    let sample = |record: f64, time: f64| {
        let burst = |at: f64| {
            let phase = (time - at * (1.0 + 1e-4 * record)) / period;
            (-0.5 * (phase / cycles).powi(2)).exp() * (std::f64::consts::TAU * phase).sin()
        };
        let noise = 0.005 * (record * 2000.0 + time).powi(2).sin();
        let crack = if record >= 40.0 { 0.1 * burst(950.0) } else { 0.0 };
        burst(350.0) + 0.5 * burst(1550.0) + crack + noise + background(record, time)
    };
    (0..50).map(|record| (0..2000).map(|time| sample(record.into(), time.into())).collect()).collect()
}

#[test]
fn coarse_sampling_long_bursts_and_hum_neither_hide_an_echo_nor_make_one() {
    let hum = |record: f64, time: f64| 0.3 * (time / 200.0 + record * record).sin() + (-time / 300.0).exp();
    let new_hum =
        |record: f64, time: f64| if record < 20.0 { 0.0 } else { 0.2 * (time / 900.0 + record).sin() };
    for (case, records) in [
        echoes(4.0, 1.5, |_, _| 0.0),
        echoes(10.0, 8.0, |_, _| 0.0),
        echoes(10.0, 1.5, hum),
        echoes(10.0, 1.5, new_hum),
    ]
    .iter()
    .enumerate()
    {
        let above: Vec<bool> = get_scores(&detect(records))[15..].iter().map(|&score| score > 1.0).collect();
        assert_eq!(above, (15..50).map(|record| record >= 40).collect::<Vec<_>>(), "case {case}");
    }
}

#[test]
fn one_echo_that_fades_alarms_however_narrow_the_band_and_faint_the_noise() {
    for (width, noise) in [(60.0, 0.01), (120.0, 0.01), (200.0, 0.01), (120.0, 0.001)] {
        let mut rng = Pcg64Mcg::seed_from_u64(1);
        let mut sample = |record: usize, time: f64| {
            let burst = |at: f64| (-((time - at) / width).powi(2)).exp() * ((time - at) * 0.31).sin();
            let second = if record < 40 { 0.5 } else { 0.3 };
            burst(600.0)
                + second * burst(1100.0)
                + 0.3 * burst(1440.0)
                + noise * rng.sample::<f64, _>(StandardNormal)
        };
        let records: Vec<Vec<f64>> =
            (0..45).map(|record| (0..2000).map(|time| sample(record, time.into())).collect()).collect();
        let summary = Detector::new().baseline(30).detect(&records).unwrap().summary;
        assert_eq!(summary.first_alarm.map(|(index, _)| index), Some(42), "width {width}, noise {noise}");
    }
}

#[test]
fn residual_map_is_bounded_and_shows_where_and_when_an_echo_appeared() {
    let mut records = simulate_echoes(301, 1, |index| {
        vec![Echo::new(200.0, 1.0), Echo::new(750.0, 0.5), Echo::new(480.0, 0.1 * f64::from(index >= 200))]
    });
    records[100..104].iter_mut().for_each(|record| record.fill(0.0));
    let mut monitor = Detector::new().baseline(20).monitor("").unwrap();
    monitor.push(&records).unwrap();
    let rows = monitor.residual_map().list_rows();
    assert_eq!((rows.len(), &rows[75].0), (76, &(300..301)));
    for (indices, ratios) in rows {
        assert_eq!(ratios.is_empty(), indices == (100..104));
        let columns = (0..ratios.len()).filter(|&column| ratios[column] > 1.0);
        let samples: Vec<usize> = columns.map(|column| column * 1000 / ratios.len()).collect();
        assert_eq!(samples.is_empty(), indices.start < 200, "{indices:?}");
        assert!(samples.iter().all(|sample| (420..540).contains(sample)), "{samples:?}");
    }
}

#[test]
fn dead_probe_is_named_and_gives_no_indication() {
    let summary = detect(&simulate_echoes(25, 1, |index| {
        if index < 20 { vec![Echo::new(100.0, 5.0), Echo::new(750.0, 0.5)] } else { Vec::new() }
    }))
    .summary;
    assert_ne!(summary.verdict, Verdict::NoAlarm);
    assert_eq!((summary.dead_channels, summary.indications), (vec![0], Vec::new()));
}
