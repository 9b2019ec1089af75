//! Several channels under one verdict.

use shm_pipeline::Verdict;
use shm_pipeline::ultrasonic::{Detector, Doubt, Error, Label, Method, Specimen};

use super::{Echo, simulate_echoes};

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// Returns 40 records of four channels. From record 30, each channel has a new echo of its amplitude in `echoes`.
fn simulate_ring(echoes: [f64; 4]) -> Vec<Vec<f64>> {
    let channels = Vec::from_fn(4, |channel| {
        simulate_echoes(40, channel as u64, |index| {
            vec![
                Echo::new(200.0, 1.0),
                Echo::new(750.0, 0.5),
                Echo::new(480.0, if index < 30 { 0.0 } else { echoes[channel] }),
            ]
        })
    });
    Vec::from_fn(40, |index| channels.iter().flat_map(|records| records[index].clone()).collect())
}

fn create_detector() -> Detector {
    Detector::new().channels(NAMES).baseline(20)
}

#[test]
fn echo_in_one_channel_is_found_and_attributed() {
    assert_eq!(create_detector().detect(&simulate_ring([0.0; 4])).unwrap().summary.verdict, Verdict::NoAlarm);
    let summary = create_detector().detect(&simulate_ring([0.0, 0.0, 0.05, 0.0])).unwrap().summary;
    assert_eq!(summary.first_alarm.map(|(index, cause)| (index, cause.channel)), Some((32, 2)));
    let [indication] = &summary.indications[..] else { panic!("{:?}", summary.indications) };
    assert!(indication.samples.contains(&480));
    assert_eq!((&indication.channels[..], indication.first_record), (&[2][..], 30));
}

#[test]
fn channels_together_find_an_echo_that_none_finds_alone() {
    let records = simulate_ring([0.006; 4]);
    assert_eq!(create_detector().detect(&records).unwrap().summary.verdict, Verdict::Alarm);
    let first_channel: Vec<&[f64]> = records.iter().map(|record| &record[..1000]).collect();
    assert_eq!(Detector::new().baseline(20).detect(&first_channel).unwrap().summary.alarms, 0);
}

#[test]
fn dead_channel_is_named_and_does_not_hide_a_defect() {
    let noise = simulate_echoes(40, 9, |_| Vec::new());
    for is_flat in [true, false] {
        let detect = |echo: f64, first_dead: usize| {
            let mut records = simulate_ring([echo, 0.0, 0.0, 0.0]);
            for (record, noise) in records.iter_mut().zip(&noise).skip(first_dead) {
                record[1000..2000].copy_from_slice(if is_flat { &[0.0; 1000] } else { noise });
            }
            create_detector().detect(&records).unwrap().summary
        };
        let (unused, died) = (detect(0.0, 0), detect(0.0, 25));
        assert_eq!((unused.verdict, unused.unused_channels), (Verdict::NoAlarm, vec![1]));
        assert_eq!((died.doubt, died.dead_channels), (Some(Doubt::DeadChannel { channel: 1 }), vec![1]));
        for first_dead in [0, 25] {
            assert_eq!(detect(0.05, first_dead).first_alarm.map(|(index, _)| index), Some(32));
        }
    }
}

#[test]
fn model_remembers_its_channels_and_can_be_narrowed() {
    let records = simulate_ring([0.05, 0.0, 0.0, 0.0]);
    let healthy =
        Specimen { name: "ring".into(), records: records[..20].to_vec(), labels: vec![Label::default(); 20] };
    let model = Detector::new().channels(NAMES).train(&[healthy]).unwrap();
    let detector = Detector::new().model(model.clone());
    assert_eq!(detector.detect(&records[20..]).unwrap().summary.verdict, Verdict::Alarm);

    let narrowed: Vec<_> =
        records[20..].iter().map(|record| [&record[3000..], &record[1000..2000]].concat()).collect();
    let expected = detector.clone().channels(["d", "b"]).detect(&narrowed).unwrap();
    assert_eq!(expected.summary.verdict, Verdict::NoAlarm);
    assert_eq!(
        Detector::new().model(model.select_channels(&["d", "b"]).unwrap()).detect(&narrowed).unwrap(),
        expected
    );
    assert!(matches!(detector.channels(["e"]).detect(&narrowed), Err(Error::UnknownChannel { .. })));
}

#[test]
fn indivisible_record_and_the_papers_method_are_rejected() {
    assert!(
        create_detector().detect(&[vec![0.0; 4001]]).unwrap_err().to_string().contains("number of channels")
    );
    assert!(create_detector().method(Method::Paper).monitor("").is_err());
}
