//! Conversions from other crates' arrays, and the `Display` summaries.

use stsa::{DMarkov, Roc, StochasticMatrix, TransferEntropy};

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_arrays_convert_in_logical_order() {
    use stsa::{Samples, Windows};

    let signal = crate::autoregression(120, 0.5, 1);
    let array = ndarray::Array2::from_shape_vec((40, 3), signal.clone()).unwrap();
    let columns = Vec::from_fn(3, |column| array.column(column).to_vec());
    let machine = DMarkov::new(3).fit(&Samples::from(&array.column(1))).unwrap();
    assert_eq!(machine, DMarkov::new(3).fit(&columns[1]).unwrap());
    assert_eq!(
        machine.features_of_windows(&Windows::from(&array.t())),
        machine.features_of_windows(&columns)
    );
    assert_eq!(Windows::from(&array).concat(), signal);

    let morph = machine.features(&signal).unwrap().morph;
    let converted = ndarray::Array2::from(&morph);
    assert_eq!(converted[[0, 2]], morph[(0, 2)]);
    assert_eq!(StochasticMatrix::try_from(&converted), Ok(morph));
    assert!(StochasticMatrix::try_from(&array).is_err());
}

#[cfg(feature = "nalgebra")]
#[test]
fn nalgebra_matrices_convert_by_row() {
    use stsa::{Samples, Windows};

    let signal = crate::autoregression(120, 0.5, 1);
    let matrix = nalgebra::DMatrix::from_row_slice(3, 40, &signal);
    assert_eq!(Windows::from(&matrix).concat(), signal);
    let machine = DMarkov::new(3).fit(&Samples::from(&nalgebra::DVector::from_vec(signal.clone()))).unwrap();
    assert_eq!(machine, DMarkov::new(3).fit(&signal).unwrap());

    let morph = machine.features(&signal).unwrap().morph;
    let converted = nalgebra::DMatrix::from(&morph);
    assert_eq!(converted[(0, 2)], morph[(0, 2)]);
    assert_eq!(StochasticMatrix::try_from(&converted), Ok(morph));
}

#[test]
fn summaries_state_the_results() {
    let machine = DMarkov::new(2).with_edges(&[0.25]).unwrap();
    assert_eq!(
        machine.to_string(),
        "D-Markov machine: 2 symbols, depth 1, 2 states\nPartition MaxEntropy, normalisation Window, edges 0.25"
    );
    assert_eq!(
        format!("{:.2}", machine.features(&[1, 2, 3]).unwrap()),
        "Mean 2, standard deviation 1, morph matrix 2 x 2\n0.50 0.50\n0.50 0.50"
    );
    assert_eq!(StochasticMatrix::new(500, 1, vec![1.0; 500]).unwrap().to_string().lines().count(), 17);
    assert!(
        Roc::new(&[1.0, 2.0], &[false, true]).unwrap().to_string().contains("area 1, best threshold 1.5")
    );
    let transfer = TransferEntropy::new().between((&[0, 1, 1], 2), (&[0, 0, 1], 2)).unwrap();
    assert_eq!(transfer.to_string(), "Transfer entropy 0.69315 nats over 2 transitions, df = 1");
}
