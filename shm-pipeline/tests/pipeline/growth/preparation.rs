//! Specks, separate defects and alignment.

use shm_pipeline::Verdict;
use shm_pipeline::growth::simulate::Crack;
use shm_pipeline::growth::{Caution, Defect, Forecaster, Observations, Reason, Status};

use super::{assert_close, get_clouds, get_outline, list_times};

fn make_crack(seed: u64) -> Defect {
    Crack { inspections: 12, last_length: 6.0, ..Crack::default() }.pixels(seed)
}

#[test]
fn specks_are_left_out_and_listed() {
    let mut dirty = make_crack(1);
    get_clouds(&mut dirty)[11].extend([[3.0, 1.0], [3.01, 1.0], [-6.0, 0.0]]);
    let forecaster = Forecaster::new().critical_length(11.0);
    let prognosis = forecaster.forecast(&dirty).unwrap();
    assert_eq!(prognosis.forecasts, forecaster.forecast(&make_crack(1)).unwrap().forecasts);
    assert_eq!(prognosis.history.specks()[0].points, [[3.0, 1.0, 0.0], [3.01, 1.0, 0.0], [-6.0, 0.0, 0.0]]);
    assert!(prognosis.cautions.contains(&Caution::Specks { points: 3, inspections: 1 }));
    assert!(prognosis.cautions.contains(&Caution::SpecksAreCritical));
    assert!(forecaster.keep_specks(true).forecast(&dirty).unwrap().history.lengths()[11] > 11.0);
}

#[test]
fn tip_that_the_image_breaks_off_is_kept() {
    let mut broken = make_crack(2);
    let whole = Forecaster::new().forecast(&broken).unwrap().history.lengths()[11];
    get_clouds(&mut broken)[11].retain(|point| !(whole - 0.3..whole - 0.1).contains(&point[0]));
    let history = Forecaster::new().forecast(&broken).unwrap().history;
    assert_eq!((history.lengths()[11], history.specks().len()), (whole, 0));
}

#[test]
fn lone_point_is_a_tip_if_it_advances_and_dirt_if_it_stays() {
    let last_length = |speed: f64| {
        let teardrop = |t: f64| {
            list_times(60)
                .map(|k| [-(k / 19.0).sin(), (k / 19.0).cos()])
                .chain([[9.0 + speed * t, 0.0]])
                .collect()
        };
        let defect =
            Defect::new(list_times(6).collect(), Observations::Flat(list_times(6).map(teardrop).collect()));
        Forecaster::new().forecast(&defect).unwrap().history.lengths()[5]
    };
    assert_close(last_length(0.2), 11.0, 1e-3);
    assert_close(last_length(0.0), 2.0, 1e-3);
}

#[test]
fn cracks_on_both_sides_of_a_notch_are_followed_apart() {
    let (mut left, mut right) = (make_crack(3), make_crack(4));
    get_clouds(&mut left).iter_mut().flatten().for_each(|point| point[0] = -2.0 - point[0]);
    get_clouds(&mut left)[0].clear();
    let mut both = left.clone();
    get_clouds(&mut both)
        .iter_mut()
        .zip(get_clouds(&mut right))
        .for_each(|(cloud, right)| cloud.extend(&*right));
    assert!(
        Forecaster::new().forecast(&both).unwrap().cautions.contains(&Caution::SeveralParts { parts: 2 })
    );
    assert_eq!(both.separate(None).unwrap(), [left, right]);
    assert_eq!(both.separate(Some(3.0)).unwrap(), [both]);
}

#[test]
fn registration_undoes_a_camera_that_moves() {
    let mut shifted = make_crack(5);
    for (i, cloud) in get_clouds(&mut shifted)[..11].iter_mut().enumerate() {
        let i = i as f64;
        let (sin, cos) = (0.05 * (2.0 * i).sin()).sin_cos();
        cloud.iter_mut().for_each(|p| {
            *p = [cos * p[0] - sin * p[1] + 0.2 * i.cos(), sin * p[0] + cos * p[1] + 0.3 * i.sin()]
        });
    }
    let steady = Forecaster::new().forecast(&make_crack(5)).unwrap();
    let iou = |register| {
        get_outline(&Forecaster::new().register(register).forecast(&shifted).unwrap())
            .iou(get_outline(&steady))
    };
    assert!(iou(true) > 0.93 && iou(false) < 0.8, "{} {}", iou(true), iou(false));
    let aligned = Forecaster::new().register(true).forecast(&shifted).unwrap();
    assert_close(aligned.forecasts[4].length, steady.forecasts[4].length, 0.01);
}

#[test]
fn trail_of_spots_is_part_of_the_crack_and_a_blot_is_not() {
    let length_with = |strays: Vec<[f64; 2]>| {
        let mouth = list_times(400).map(|k| [(k / 20.0).floor() / 19.0 - 0.5, (k % 20.0) / 19.0 - 0.5]);
        let defect = Defect::new(vec![0.0], Observations::Flat(vec![mouth.chain(strays).collect()]));
        Forecaster::new().forecast(&defect).unwrap().history.lengths()[0]
    };
    let trail = list_times(6).map(|k| [2.0 + k, 0.05 * k.sin()]).chain([[0.0, 30.0]]).collect();
    assert_close(length_with(trail), 7.5, 0.01);
    let blot = list_times(6).map(|k| [7.0 + 0.05 * (k % 3.0), 0.05 * (k % 2.0)]).collect();
    assert_close(length_with(blot), 2_f64.sqrt(), 1e-9);
}

#[test]
fn part_that_grows_within_the_hull_of_others_is_not_called_safe() {
    let bar = |from: f64, length: f64, y: f64| {
        list_times(3 * length as u32).map(move |k| [from + (k / 3.0).floor(), y + k % 3.0])
    };
    let image = |t: f64| bar(0.0, 50.0 + 10.0 * t, 0.0).chain(bar(120.0, 70.0, 40.0)).collect();
    let defect = Defect::new(list_times(6).collect(), Observations::Flat(list_times(6).map(image).collect()));
    let prognosis = Forecaster::new().critical_length(230.0).forecast(&defect).unwrap();
    assert_eq!(prognosis.critical.reason, Some(Reason::SeveralParts));
}

#[test]
fn slowly_growing_hull_does_not_hide_a_fast_part() {
    let make_bar =
        |length: f64, y: f64| list_times(3 * length as u32).map(move |k| [(k / 3.0).floor(), y + k % 3.0]);
    let make_image =
        |t: f64| make_bar(300.0 + 2.0 * t, 0.0).chain(make_bar(20.0 * 1.4_f64.powf(t), 20.0)).collect();
    let defect =
        Defect::new(list_times(6).collect(), Observations::Flat(list_times(6).map(make_image).collect()));
    for keep_specks in [false, true] {
        let prognosis =
            Forecaster::new().critical_length(400.0).keep_specks(keep_specks).forecast(&defect).unwrap();
        assert_eq!(prognosis.critical.reason, Some(Reason::SeveralParts));
    }
}

/// Returns masks of 240 by 100 pixels, each with a bar 4 pixels high whose `[x, y, length]` is given by `get_bar`.
fn make_masks(get_bar: impl Fn(i32) -> [i32; 3]) -> Defect {
    let make_mask = |[x, y, length]: [i32; 3]| {
        (x..240.min(x + length)).flat_map(|x| (y..y + 4).map(move |y| [x, y].map(f64::from))).collect()
    };
    let mut defect = Defect::new(
        list_times(10).collect(),
        Observations::Flat((0..10).map(get_bar).map(make_mask).collect()),
    );
    defect.image_bounds = vec![[[0.0, 0.0], [239.0, 99.0]]; 10];
    defect
}

#[test]
fn length_at_image_border_is_a_lower_bound() {
    let forecast =
        |defect: &Defect, limit: f64| Forecaster::new().critical_length(limit).forecast(defect).unwrap();
    let clipped = make_masks(|step| [20, 48, 100 + 20 * step]);
    let near = forecast(&clipped, 370.0);
    assert_eq!((near.verdict, near.next_inspection), (Verdict::Alarm, None));
    assert_close(near.critical.expected.unwrap(), 13.55, 0.02);
    assert_eq!(forecast(&clipped, 5000.0).critical.reason, Some(Reason::TouchesBorder));

    let mut edge_crack = make_masks(|step| [0, 48, 100 + 2 * step]);
    assert_eq!(forecast(&edge_crack, 200.0).critical.status, Status::CannotAssess);
    edge_crack.image_bounds.iter_mut().for_each(|bounds| bounds[0][0] = f64::NEG_INFINITY);
    assert_eq!(forecast(&edge_crack, 200.0).verdict, Verdict::NoAlarm);
}

#[test]
fn backtest_skips_lengths_at_the_image_border() {
    let clipped = make_masks(|step| [20, 48, 100 + 15 * step]);
    let backtest = shm_pipeline::growth::Backtest::new(Forecaster::new()).steps(&[1]);
    let trials = backtest.methods(&[shm_pipeline::growth::Method::Drift]).run(&clipped).unwrap().trials;
    assert_eq!(trials.iter().map(|trial| trial.time).collect::<Vec<_>>(), [6.0, 7.0]);
}

#[test]
fn shifted_masks_are_registered_without_being_asked() {
    let forecast = |defect: Defect| Forecaster::new().forecast(&defect).unwrap();
    let steady = forecast(make_masks(|step| [20, 65, 100 + 5 * step]));
    let shifted = forecast(make_masks(|step| [20, 20 + 15 * (step / 3), 100 + 5 * step]));
    assert_eq!(
        (&steady.cautions[..], &shifted.cautions[..]),
        (&[][..], &[Caution::Shifted { inspections: 3 }][..])
    );
    assert_eq!(shifted.list_caution_times(&shifted.cautions[0]), [2.0, 5.0, 8.0]);
    assert!(get_outline(&shifted).iou(get_outline(&steady)) > 0.9);
}

#[test]
fn only_a_thin_curved_crack_has_a_path() {
    let forecast_arc = |get_arc: fn(f64) -> [f64; 2]| {
        let make_arc = |time: f64| {
            let [radius, angle] = get_arc(time);
            list_times(400)
                .map(|k| (angle * k / 399.0).sin_cos())
                .map(|(sin, cos)| [radius * cos, radius * sin])
                .collect()
        };
        let defect =
            Defect::new(list_times(8).collect(), Observations::Flat(list_times(8).map(make_arc).collect()));
        Forecaster::new().forecast(&defect).unwrap().forecasts.remove(1)
    };
    let forecast = forecast_arc(|time| [10.0, 1.3 + 0.1 * time]);
    let [path, outer_path] = forecast.paths.unwrap();
    assert!(path.iter().all(|[x, y]| (x.hypot(*y) - 10.0).abs() < 0.5), "{path:?}");
    let angles = path.iter().map(|[x, y]| y.atan2(*x));
    assert!(angles.clone().fold(f64::MAX, f64::min) > -0.01);
    assert_close(angles.fold(0.0, f64::max), 2.2, 0.03);
    assert_close(
        hull::convex_hull(&outer_path).unwrap().diameter(),
        forecast.length_interval.unwrap()[1],
        1e-3,
    );

    assert_eq!(forecast_arc(|time| [10.0 + time, 3.0]).paths, None, "a crack front");
    assert_eq!(
        Forecaster::new().forecast(&make_crack(1)).unwrap().forecasts[0].paths,
        None,
        "a straight crack"
    );
}
