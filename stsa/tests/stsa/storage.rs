//! Serde round trips preserve models, and corrupt input cannot cause a panic.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use stsa::{
    Counts, DMarkov, Distance, Features, Machine, Normalisation, Partition, Sliding, Smoothing,
    StochasticMatrix, Stream, VariableDepth,
};

use crate::autoregression;

/// Every way to replace one number, or drop one item, in `value`.
fn generate_mutations(value: &Value) -> Vec<Value> {
    let mut all = Vec::new();
    match value {
        Value::Number(_) => all.extend([
            json!(0),
            json!(1),
            json!(3),
            json!(-1),
            json!(1e308),
            json!(u32::MAX),
            json!(u64::MAX),
        ]),
        Value::Array(items) => {
            all.extend(items.split_last().map(|(_, rest)| json!(rest)));
            for (index, item) in items.iter().enumerate() {
                all.extend(
                    generate_mutations(item).into_iter().map(|item| replace_entry(value, index, item)),
                );
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                all.extend(
                    generate_mutations(field)
                        .into_iter()
                        .chain([Value::Null])
                        .map(|field| replace_entry(value, name, field)),
                );
            }
        }
        _ => {}
    }
    all
}

fn replace_entry(value: &Value, index: impl serde_json::value::Index, part: Value) -> Value {
    let mut value = value.clone();
    value[index] = part;
    value
}

fn assert_round_trip_and_mutations<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(
    original: &T,
    exercise: impl Fn(T),
) {
    let text = serde_json::to_string(original).unwrap();
    assert_eq!(&serde_json::from_str::<T>(&text).unwrap(), original);
    let variants = generate_mutations(&serde_json::from_str(&text).unwrap());
    let total = variants.len();
    let accepted =
        variants.into_iter().filter_map(|value| serde_json::from_value(value).ok()).map(exercise).count();
    assert!(accepted < total);
}

#[test]
fn machine_deserialises_from_stable_format() {
    let stored = json!({
        "options": {"symbols": 2, "depth": 1, "partition": "uniform", "normalisation": "baseline", "smoothing": {"additive": 0.25}},
        "edges": [0.0],
        "baseline": {"mean": 2.0, "std_dev": 2.0},
    });
    let options = DMarkov::new(2).partition(Partition::Uniform).normalisation(Normalisation::Baseline);
    let machine = options.smoothing(Smoothing::Additive(0.25)).fit(&[0, 2, 4]).unwrap();
    let read: Machine = serde_json::from_value(stored).unwrap();
    assert_eq!(read.features(&[1, 3, 2, 0]).unwrap(), machine.features(&[1, 3, 2, 0]).unwrap());
    assert_eq!(read.options(), machine.options());
}

#[test]
fn only_a_transition_matrix_may_be_larger_than_a_machine() {
    let morph = Counts::from_symbols(&[0; 20], 2, 13).unwrap().morph(Smoothing::Laplace).unwrap();
    let transitions = morph.transition_matrix().unwrap();
    assert_eq!(serde_json::from_value::<StochasticMatrix>(json!(transitions)).unwrap(), transitions);
    let oversized =
        json!({"rows": 1 << 24, "columns": 1 << 24, "values": [], "sparse": {"rows": [], "columns": []}});
    assert!(serde_json::from_value::<StochasticMatrix>(oversized).is_err());
}

#[test]
fn mutated_json_is_rejected_or_gives_finite_results() {
    let signal = autoregression(12, 0.5, 1);
    for options in [DMarkov::new(3).normalisation(Normalisation::Baseline), DMarkov::new(8).depth(3)] {
        let machine = options.fit(&signal).unwrap();
        assert_round_trip_and_mutations(&machine, |machine: Machine| {
            assert!(machine.features(&signal).unwrap().morph.iter().all(f64::is_finite))
        });
        let features = machine.features(&signal).unwrap();
        assert_round_trip_and_mutations(&features, |read: Features| {
            assert!(read.morph.row(read.morph.rows() - 1).all(f64::is_finite));
            assert!(!Distance::Angle.between(&read.morph, &features.morph).is_ok_and(f64::is_nan));
            assert!(!read.rho(&features).is_ok_and(f64::is_nan));
        });
    }
    assert_round_trip_and_mutations(&Counts::from_symbols(&[0, 1, 1], 2, 1).unwrap(), |counts: Counts| {
        assert!(counts.morph(Smoothing::None).unwrap().iter().all(f64::is_finite));
    });
    let states = VariableDepth::new(2, vec![vec![vec![0, 0], vec![1]], vec![vec![1, 0]]]).unwrap();
    assert_round_trip_and_mutations(&states, |states: VariableDepth| {
        assert!(states.state(&[0, 1, 0]).unwrap() < states.states())
    });
}

#[test]
fn streams_resume_from_stable_format_and_survive_mutations() {
    let signal: Vec<i16> = (0..4200).map(|index| [1, 1, -1, -1][index % 4]).collect();
    let machine = DMarkov::new(2).normalisation(Normalisation::None).fit(&signal).unwrap();
    let stream = json!({
        "machine": machine, "absorbed_count": 4096, "moments": [0.0, 1.0], "counts": [1024, 1023, 1024, 1024],
        "history": [-1], "pending": [1, 1],
    });
    let sliding = json!({
        "machine": machine, "window": 20, "hop": 4, "sample_count": 25, "pending": signal[8..25],
        "older_moments": [[0.0, 1.0], [0.0, 1.0], [0.0, 1.0]], "newer_moments": [[0.0, 1.0]],
    });
    let resume_stream = |stored| {
        let mut stream: Stream<i16> = serde_json::from_value(stored).ok()?;
        stream.push(&signal[4098..]).unwrap();
        stream.features().ok()
    };
    let resume_sliding =
        |stored| serde_json::from_value::<Sliding<i16>>(stored).ok()?.push(&signal[25..60]).ok();
    assert_eq!(resume_stream(stream.clone()), machine.features(&signal).ok());
    assert_eq!(
        resume_sliding(sliding.clone()).unwrap(),
        machine.sliding(20, 4).unwrap().push(&signal[..60]).unwrap()[2..]
    );

    let streams = generate_mutations(&stream).into_iter().filter_map(resume_stream);
    for features in
        streams.chain(generate_mutations(&sliding).into_iter().filter_map(resume_sliding).flatten())
    {
        assert!(features.mean.is_finite() && features.morph.iter().all(f64::is_finite));
    }
}
