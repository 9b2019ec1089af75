//! Clouds, meshes and masks whose interpretation could be mistaken.

use std::num::NonZeroUsize;
use std::path::Path;

use shm_cli::input::{Inputs, Points, ReadOptions};

use super::{assert_rejected, get_fixture_path};
use crate::support::TestDirectory;

const POINTS: [[f64; 3]; 3] = [[0.5, 0.0, 1.0], [2.0, 0.25, 1.5], [1.0, 3.0, -1.0]];

fn read_pixels(path: &Path, options: ReadOptions) -> anyhow::Result<Vec<[f64; 2]>> {
    match Inputs::new(options).read_points(path)? {
        Points::Pixels { points, .. } => Ok(points),
        other => panic!("{path:?} is not a mask: {other:?}"),
    }
}

fn list_rectangle_pixels() -> Vec<[f64; 2]> {
    (4..8).flat_map(|y| (5..35).map(move |x| [f64::from(x), f64::from(y)])).collect()
}

#[test]
fn meshes_arrays_and_compressed_clouds_give_the_same_points() {
    for name in ["withheld.las", "withheld.laz", "binary.stl", "text.stl", "cloud.npy", "cloud.mat"] {
        assert_eq!(
            Inputs::default().read_points(&get_fixture_path(name)).unwrap(),
            Points::Solid(POINTS.to_vec()),
            "{name}"
        );
    }
}

#[test]
fn oversized_laz_chunk_table_is_rejected() {
    let mut content = std::fs::read(get_fixture_path("withheld.laz")).unwrap();
    let read_offset = |offset: usize| u32::from_le_bytes(*content[offset..].first_chunk().unwrap()) as usize;
    let table_offset = read_offset(read_offset(96));
    content[table_offset + 7] = 0x7f;
    assert_rejected(
        Inputs::default().read_points(&TestDirectory::new().write("a.laz", content)),
        "chunk table declares",
    );
}

#[test]
fn ply_may_have_nan_lists_and_any_property_name() {
    let header = "ply\r\nformat ascii 1.0\nelement vertex 4\nproperty float scalar_Mean_(0.5)\n\
                  property list uchar int links\nproperty float x\nproperty float y\nproperty float z\nend_header\n";
    let text = format!("{header}nan 0 .5 0 1\n1 2 7 8 2 0.25 1.5\n1 0 nan nan nan\ninf 1 7 1 3 -1\n");
    let (directory, inputs) = (TestDirectory::new(), Inputs::default());
    assert_eq!(inputs.read_points(&directory.write("a.ply", &text)).unwrap(), Points::Solid(POINTS.to_vec()));
    assert!(inputs.warnings()[0].contains("1 points lack a coordinate"));
    assert_rejected(inputs.read_points(&directory.write("b.ply", text.replace("0.25", "x"))), "line 11");
}

#[test]
fn point_numbers_are_not_coordinates() {
    let directory = TestDirectory::new();
    let path = directory.write("a.csv", "11,0.5,0,1\n12,2,0.25,1.5\n15,1,3,-1\n");
    assert_rejected(Inputs::default().read_points(&path), "--column-names");
    let column_names = ["id", "x", "y", "z"].map(str::to_owned).to_vec();
    let inputs = Inputs::new(ReadOptions { column_names, ..ReadOptions::default() });
    assert_eq!(inputs.read_points(&path).unwrap(), Points::Solid(POINTS.to_vec()));
    let with_normals =
        directory.write("b.xyz", "0.5 0 1 0.6 0.8 0\n2 0.25 1.5 0 0.6 0.8\n1 3 -1 0.8 0 0.6\n");
    assert_eq!(Inputs::default().read_points(&with_normals).unwrap(), Points::Solid(POINTS.to_vec()));
}

#[test]
fn tiff_variants_and_arrays_give_the_same_pixels() {
    let expected = [[1.0, 1.0], [2.0, 1.0], [4.0, 2.0]];
    for name in ["palette.tif", "bilevel.tif", "float.tif", "planar.tif", "mask.npy"] {
        assert_eq!(read_pixels(&get_fixture_path(name), ReadOptions::default()).unwrap(), expected, "{name}");
    }
    let pages = get_fixture_path("pages.tif");
    assert_rejected(read_pixels(&pages, ReadOptions::default()), "2 pages; choose one of 1 to 2 with --page");
    let options = ReadOptions { page: NonZeroUsize::new(2), ..ReadOptions::default() };
    assert_eq!(read_pixels(&pages, options).unwrap(), expected);
}

#[test]
fn labels_margins_and_anti_aliasing_give_the_whole_defect() {
    for name in ["numbered.png", "margin.png", "smooth.png"] {
        assert_eq!(
            read_pixels(&get_fixture_path(name), ReadOptions::default()).unwrap(),
            list_rectangle_pixels(),
            "{name}"
        );
    }
    let fading = get_fixture_path("fading.png");
    assert_rejected(read_pixels(&fading, ReadOptions::default()), "--mask-threshold");
    let options = ReadOptions { mask_threshold: Some(0.0), ..ReadOptions::default() };
    assert_eq!(read_pixels(&fading, options).unwrap(), list_rectangle_pixels());
}

#[test]
fn matrix_of_labels_is_a_mask_and_matrix_of_measurements_needs_a_threshold() {
    let directory = TestDirectory::new();
    let write_matrix = |width: usize, get_value: &dyn Fn(bool, f64) -> f64| {
        let format_row = |y: usize| {
            let is_defect = |x| (4..8).contains(&y) && (5..35).contains(&x);
            let cells = (0..width)
                .map(|x| get_value(is_defect(x), ((x * 7 + y * 13) % 19) as f64 / 128.0).to_string());
            cells.collect::<Vec<_>>().join(" ") + "\n"
        };
        directory.write("matrix.txt", (0..12).map(format_row).collect::<String>())
    };
    let labels = write_matrix(40, &|is_defect, _| f64::from(is_defect));
    assert_eq!(read_pixels(&labels, ReadOptions::default()).unwrap(), list_rectangle_pixels());
    for width in [8, 40] {
        let thickness = write_matrix(width, &|is_defect, noise| noise + if is_defect { 5.0 } else { 9.0 });
        assert_rejected(Inputs::default().read_points(&thickness), "--mask-threshold");
    }
    let options = ReadOptions { mask_threshold: Some(7.0), ..ReadOptions::default() };
    assert_eq!(read_pixels(&directory.path("matrix.txt"), options).unwrap(), list_rectangle_pixels());
}

#[test]
fn large_defect_is_reduced_to_its_boundary() {
    let pixels = read_pixels(&get_fixture_path("large.png"), ReadOptions::default()).unwrap();
    assert_eq!(pixels.len(), 2 * (1100 + 1000) - 4);
    assert!(pixels.iter().all(|[x, y]| [50.0, 1149.0].contains(x) || [20.0, 1019.0].contains(y)));
}
