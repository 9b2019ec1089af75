//! Degenerate and ill-conditioned inputs of the kinds reported as bugs in other libraries.

use hull::{Error, concave_hull, concave_hull_with, convex_hull, convex_hull_3d, nearest};

use crate::concave::is_simple;
use crate::convex_3d::assert_exact_hull;
use crate::generators::assert_close;

#[test]
fn mixed_magnitudes_give_a_convex_ring() {
    let points = [[0.0, 0.0], [-2.0, 2f64.powi(55)], [40.0, 0.0], [0.0, 3.0]];
    assert_eq!(convex_hull(&points).unwrap().indices(), [1, 0, 2]);
}

#[test]
fn collinear_points_give_a_segment() {
    let planar = convex_hull(&[[1.0, 2.0], [4.0, 8.0], [2.0, 4.0]]).unwrap();
    assert_eq!((planar.indices(), planar.area(), planar.width()), (&[0, 1][..], 0.0, 0.0));
    assert_eq!(planar.centroid(), [2.5, 5.0]);
    let spatial = convex_hull_3d(&[0, 1, 2, 3, 4].map(|i| [i, 2 * i, 3 * i])).unwrap();
    assert_eq!((spatial.indices(), spatial.dimension(), spatial.volume()), (&[0, 4][..], 1, 0.0));
    assert_eq!(spatial.centroid(), [2.0, 4.0, 6.0]);
}

#[test]
fn duplicate_points_give_one_vertex() {
    assert_eq!(convex_hull(&[[3.0, 3.0]; 4]).unwrap().indices(), [0]);
    assert_eq!(convex_hull_3d(&[[3.0; 3]; 4]).unwrap().indices(), [0]);
    assert_eq!(concave_hull(&[[3.0, 3.0]; 4]).unwrap().indices(), [0]);
}

#[test]
fn a_nan_is_an_error() {
    let points = [[0.0, 0.0], [1.0, 0.0], [f64::NAN, 1.0], [1.0, 1.0], [0.0, 1.0]];
    assert_eq!(convex_hull(&points), Err(Error::NonFinite { what: "point", index: 2 }));
}

#[test]
fn points_within_an_edge_are_not_vertices() {
    let points = [[1, 2], [0, 0], [2, 0], [0, 1], [2, 2], [0, 2], [4, 1], [1, 0], [-2, 1]];
    assert_eq!(convex_hull(&points).unwrap().indices(), [8, 1, 2, 6, 4, 5]);
}

#[test]
fn signed_zeros_on_an_edge_do_not_matter_in_any_order() {
    let points = [
        [-3.0, -1.0],
        [0.0, -1.0],
        [3.0, -1.0],
        [-0.0, -1.0],
        [-3.0, 2.0],
        [0.0, 2.0],
        [3.0, 2.0],
        [-0.0, 2.0],
    ];
    for mut code in 0..40_320 {
        let mut order = [0, 1, 2, 3, 4, 5, 6, 7];
        for k in 1..8 {
            order.swap(k, code % (k + 1));
            code /= k + 1;
        }
        let hull = convex_hull(&order.map(|i| points[i])).unwrap();
        assert!(hull.indices().iter().map(|&k| order[k]).eq([0, 2, 6, 4]));
    }
}

#[test]
fn distant_origin_does_not_reduce_precision() {
    let make_points = |shift: f64| {
        [(0.0, 0.0), (3.0, 0.0), (3.0, 2.0), (0.0, 2.0), (1.0, 1.0)]
            .map(|(a, b)| [612_345.0 + (a + shift) / 1024.0, 5_412_345.0 + (b + shift) / 1024.0])
    };
    let [hull, moved] = [0.0, 1.0].map(|shift| convex_hull(&make_points(shift)).unwrap());
    let unit = 2f64.powi(-20);
    assert_eq!((hull.indices(), hull.area()), (&[0, 1, 2, 3][..], 6.0 * unit));
    assert_eq!((hull.intersection_area(&moved), hull.iou(&moved)), (2.0 * unit, 0.2));
    assert_eq!(hull.intersection(&moved).unwrap().area(), 2.0 * unit);

    let [outline, moved] = [0.0, 1.0].map(|shift| concave_hull_with(&make_points(shift), 1.0).unwrap());
    assert_eq!(outline.iou(&moved), 0.2);
    let [prism, moved] = [0.0, 1.0].map(|shift| {
        let layers = [900.0, 900.001].map(|z| make_points(shift).map(|[x, y]| [x, y, z]));
        convex_hull_3d(layers.as_flattened()).unwrap()
    });
    assert_close(prism.iou(&moved), 0.2, 1e-14);
}

#[test]
fn a_lattice_gives_a_cube() {
    let points: Vec<[f64; 3]> = (0..27).map(|k| [k / 9, k / 3 % 3, k % 3].map(f64::from)).collect();
    let cube = convex_hull_3d(&points).unwrap();
    assert_eq!((cube.indices(), cube.faces().len()), (&[0, 2, 6, 8, 18, 20, 24, 26][..], 12));
    assert_eq!((cube.volume(), cube.surface_area(), cube.normals().len()), (8.0, 24.0, 6));
    assert_exact_hull(&points);
}

#[test]
fn a_flat_cloud_gives_a_polygon() {
    let points: Vec<[i32; 3]> = (0..9).map(|k| [k / 3, k % 3, k / 3 + 2 * (k % 3)]).collect();
    let planar = convex_hull_3d(&points).unwrap();
    assert_eq!((planar.indices().len(), planar.dimension(), planar.volume()), (4, 2, 0.0));
    assert_close(planar.surface_area(), 4.0 * 6f64.sqrt(), 1e-15);
    assert_close(planar.centroid()[2], 3.0, 1e-15);
}

#[test]
fn concave_hull_of_u_shape_is_simple_and_tight() {
    let lattice = (0..49).map(|k| [k % 7, k / 7]).filter(|&[x, y]| !((2..=4).contains(&x) && y >= 2));
    let points: Vec<[f64; 2]> = lattice.map(|p| p.map(f64::from)).collect();
    assert_eq!(points.len(), 34);
    for max_edge in [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 9.0] {
        let outline = concave_hull_with(&points, max_edge).unwrap();
        assert!(is_simple(outline.vertices()) && points.iter().all(|&p| outline.contains(p)));
    }
    assert_eq!(concave_hull_with(&points, 1.5).unwrap().area(), 17.0);
    assert!(concave_hull(&points).unwrap().area() <= 20.0);
}

#[test]
fn nearest_handles_lattices_and_duplicates() {
    let lattice: Vec<[f64; 2]> = (0..316 * 316).map(|k| [k / 316, k % 316].map(f64::from)).collect();
    assert_eq!(nearest(&[[10.25, 20.25], [10.5, 20.5]], &lattice).unwrap(), [10 * 316 + 20; 2]);
    for duplicate_count in [33, 100, 100_000] {
        assert_eq!(nearest(&[[7.0, -2.0], [1.0, 1.0]], &vec![[1.0, 1.0]; duplicate_count]).unwrap(), [0, 0]);
    }
}
