//! Every accepted container gives the same tree, and names round-trip.

use std::sync::{Arc, Mutex};

use hclust::{Error, Method, Metric, Observations, Tree, distances, linkage, ordered_linkage, silhouette};

use crate::oracle::METHODS;

const ROWS: [[f64; 2]; 4] = [[0.0, 1.0], [7.0, 2.0], [1.0, 3.0], [9.0, 9.0]];

fn link<K>(points: &(impl Observations<K> + ?Sized)) -> hclust::Result<Tree> {
    linkage(points, 2, Method::Average, Metric::Euclidean)
}

#[test]
fn flat_containers_need_no_type_annotation() {
    fn link_generic<T: Copy + Into<f64>>(points: &[T]) -> hclust::Result<Tree> {
        link(points)
    }
    let flat = ROWS.as_flattened().to_vec();
    let expected = Ok(link(flat.as_slice()).unwrap());
    assert_eq!(link(&[0.0, 1.0, 7.0, 2.0, 1.0, 3.0, 9.0, 9.0]), expected);
    assert_eq!(link(&[0, 1, 7, 2, 1, 3, 9, 9]), expected);
    assert_eq!(link(&flat), expected);
    assert_eq!(link(&flat.iter().map(|&value| value as f32).collect::<Vec<_>>()), expected);
    assert_eq!(link(&Arc::new(flat.clone())), expected);
    assert_eq!(link(&Mutex::new(flat.clone()).lock().unwrap()), expected);
    assert_eq!(link_generic(&flat), expected);
    assert!(matches!(linkage::<f64>(&[], 2, Method::Single, Metric::Euclidean), Err(Error::TooFew { .. })));
}

#[test]
fn rows_give_the_same_results_as_a_flat_slice() {
    let (flat, nested) = (ROWS.as_flattened(), ROWS.map(Vec::from).to_vec());
    let expected = Ok(link(flat).unwrap());
    assert_eq!(link(&ROWS), expected);
    assert_eq!(link(&ROWS[..]), expected);
    assert_eq!(link(&[[0, 1], [7, 2], [1, 3], [9, 9]]), expected);
    assert_eq!(link(&nested), expected);
    assert_eq!(link(&ROWS.map(|[x, y]| (x, y))), expected);
    assert_eq!(link(&flat.chunks(2).collect::<Vec<_>>()), expected);
    let (metric, labels) = (Metric::Euclidean, [0, 1, 0, 1]);
    assert_eq!(distances(&nested, 2, metric), distances(flat, 2, metric));
    assert_eq!(silhouette(&nested, 2, metric, &labels), silhouette(flat, 2, metric, &labels));
    assert_eq!(
        ordered_linkage(&ROWS, 2, Method::Ward, metric),
        ordered_linkage(flat, 2, Method::Ward, metric)
    );
    assert_eq!(distances(&[[true, false], [true, true]], 2, Metric::Jaccard).unwrap(), [0.5]);
}

#[test]
fn rows_of_another_length_are_rejected() {
    assert_eq!(link(&[[1.0; 4]; 2]), Err(Error::RowLength { row: 0, expected: 2, found: 4 }));
    let ragged = [vec![1.0, 2.0], vec![3.0], vec![4.0, 5.0, 6.0]];
    assert_eq!(link(&ragged), Err(Error::RowLength { row: 1, expected: 2, found: 1 }));
    assert!(matches!(link(&Vec::<Vec<f64>>::new()), Err(Error::TooFew { .. })));
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_is_read_by_rows_in_any_memory_order() {
    let (array, expected) = (ndarray::arr2(&ROWS), Ok(link(&ROWS).unwrap()));
    let column_major = array.t().as_standard_layout().into_owned().reversed_axes();
    assert!(!column_major.is_standard_layout());
    assert_eq!(link(&array), expected);
    assert_eq!(link(&column_major.view()), expected);
    assert_eq!(link(&array.rows().into_iter().collect::<Vec<_>>()), expected);
    assert_eq!(link(&array.t()), Err(Error::RowLength { row: 0, expected: 2, found: 4 }));
}

#[cfg(feature = "nalgebra")]
#[test]
fn nalgebra_is_read_by_rows() {
    let (matrix, expected) =
        (nalgebra::DMatrix::from_row_slice(4, 2, ROWS.as_flattened()), Ok(link(&ROWS).unwrap()));
    assert_eq!(link(&matrix), expected);
    assert_eq!(link(&nalgebra::Matrix4x2::from_row_slice(ROWS.as_flattened())), expected);
    assert_eq!(link(&ROWS.map(nalgebra::Point2::from)), expected);
    assert_eq!(link(&ROWS.map(nalgebra::Vector2::from)), expected);
    assert_eq!(link(&matrix.transpose()), Err(Error::RowLength { row: 0, expected: 2, found: 4 }));
}

#[test]
fn names_round_trip_and_unknown_names_are_rejected() {
    for method in METHODS {
        assert_eq!(method.to_string().parse(), Ok(method));
    }
    use Metric::*;
    for metric in [
        Euclidean,
        Manhattan,
        Chebyshev,
        Minkowski(2.5),
        Minkowski(f64::INFINITY),
        Cosine,
        Correlation,
        Hamming,
        Jaccard,
    ] {
        assert_eq!(metric.to_string().parse(), Ok(metric));
    }
    assert_eq!(" ward.D2".parse(), Ok(Method::Ward));
    let message = "ward.D".parse::<Method>().unwrap_err().to_string();
    assert!(message.starts_with("unknown method \"ward.D\", expected single"), "{message}");
    for name in ["", "minkowski", "minkowski(0)", "minkowski(nan)"] {
        assert!(matches!(name.parse::<Metric>(), Err(Error::UnknownName { .. })));
    }
}
