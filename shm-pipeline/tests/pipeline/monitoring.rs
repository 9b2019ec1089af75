//! Joining files, recognising seen input, and the journal.

use std::assert_matches;
use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shm_pipeline::Verdict;
use shm_pipeline::monitoring::{
    EntryKind, Error, Finding, History, HistoryPoint, Join, Journal, RecordFile, SeenRecords, SeenRows,
    Status, TimeRules,
};
use shm_pipeline::strain::simulate::{Layout, Scenario};
use shm_pipeline::strain::{Detector, Readings};

const SECONDS: TimeRules = TimeRules { has_times: true, seconds_per_unit: Some(1.0), ignores_order: false };
const UNTIMED: TimeRules = TimeRules { has_times: false, ..SECONDS };

type Columns = Vec<Vec<f64>>;

/// Stores `$value` as JSON and reads it back, where the `serde` feature allows that.
macro_rules! round_trip {
    ($value:expr) => {
        cfg_select! {
            feature = "serde" => serde_json::from_str(&serde_json::to_string(&$value).unwrap()).unwrap(),
            _ => $value.clone(),
        }
    };
}

/// Returns a gauge that reads the index of each of `rows`, and their times.
fn create_rows(rows: Range<usize>, get_time: impl Fn(usize) -> usize) -> Columns {
    vec![rows.clone().map(|row| row as f64).collect(), rows.map(|row| get_time(row) as f64).collect()]
}

fn slice_rows(columns: &Columns, rows: Range<usize>) -> Columns {
    columns.iter().map(|column| column[rows.clone()].to_vec()).collect()
}

/// Passes a file through `seen` in the smallest batches, of at least 7 rows, and returns its join and its new rows.
fn take_file(
    seen: &mut SeenRows,
    name: &str,
    columns: &Columns,
    rules: TimeRules,
    is_cut_short: bool,
) -> Result<(Join, Columns), Error> {
    let (row_count, mut end) = (columns[0].len(), 0);
    while end < row_count && seen.needs_more_rows(&slice_rows(columns, 0..end), rules) {
        end = row_count.min(end + 7);
    }
    let mut file = seen.open_file(name, &slice_rows(columns, 0..end), rules);
    let (mut start, mut new_rows) = (0, vec![Vec::new(); columns.len()]);
    while start < row_count {
        let mut batch = slice_rows(columns, start..end);
        seen.remove_seen(&mut file, &mut batch, is_cut_short && end == row_count)?;
        new_rows.iter_mut().zip(batch).for_each(|(column, values)| column.extend(values));
        (start, end) = (end, row_count.min(end + 7));
    }
    seen.close_file(&file).map(|()| (file.join, new_rows))
}

/// Returns the join and the number of new rows of each of `files`.
fn take_files(files: &[Columns], rules: TimeRules) -> Vec<Result<(Join, usize), Error>> {
    let mut seen = SeenRows::default();
    let take = |(index, columns): (usize, &Columns)| {
        take_file(&mut seen, &index.to_string(), columns, rules, false)
            .map(|(join, rows)| (join, rows[0].len()))
    };
    files.iter().enumerate().map(take).collect()
}

/// How the next run's file comes about.
#[derive(Clone, Copy, Debug)]
enum Arrival {
    /// A new file, which repeats this many rows.
    New(usize),
    Grown,
    /// As `Grown`, with the last value cut short, and then again whole.
    Cut,
    /// The file at this index, modulo their number, once more.
    Rerun(usize),
}

fn generate_arrivals() -> impl Strategy<Value = Vec<(Arrival, usize, bool)>> {
    let arrival = prop_oneof![
        3 => Just(Arrival::New(0)),
        2 => prop_oneof![1..8_usize, 8..400_usize].prop_map(Arrival::New),
        2 => Just(Arrival::Grown),
        2 => Just(Arrival::Cut),
        2 => (0..50_usize).prop_map(Arrival::Rerun),
    ];
    prop::collection::vec((arrival, prop_oneof![1..4_usize, 1..200_usize], any::<bool>()), 1..25)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(21), failure_persistence: None, ..ProptestConfig::with_cases(150) })]

    #[test]
    fn any_division_into_files_and_runs_equals_one_run(arrivals in generate_arrivals(), has_times: bool, seed in 0..100_u64) {
        const BASELINE_COUNT: usize = 300;
        let row_count = BASELINE_COUNT + arrivals.iter().map(|arrival| arrival.1).sum::<usize>();
        let record = Scenario::new(Layout::Line(2)).rows(row_count).gain_change(1, 0.2, 500).run(seed);
        let mut columns = vec![record.gauges[0].clone(), record.gauges[1].clone(), record.load.clone()];
        columns.extend(has_times.then(|| Vec::from_fn(row_count, |row| 30.0 * (row + row / 400 * 50) as f64)));
        fn to_readings(columns: &Columns) -> Readings<'_> {
            let readings = Readings::new([&columns[0][..], &columns[1]]).load(&columns[2]);
            columns.get(3).into_iter().fold(readings, |readings, times| readings.time(times))
        }
        let model = Detector::new().fit(&to_readings(&slice_rows(&columns, 0..BASELINE_COUNT))).unwrap();
        let rules = TimeRules { has_times, ..SECONDS };

        let (mut seen, mut monitor, mut files) = (SeenRows::default(), model.monitor().unwrap(), Vec::<Range<usize>>::new());
        let mut end = BASELINE_COUNT;
        for (arrival, length, lacks_line_break) in arrivals {
            let last = files.len().wrapping_sub(1);
            let index = match arrival {
                Arrival::Rerun(index) if !files.is_empty() => index % files.len(),
                Arrival::Grown | Arrival::Cut if !files.is_empty() => {
                    files[last].end += length;
                    last
                }
                _ => {
                    let overlap = if let Arrival::New(overlap) = arrival { overlap.min(end - BASELINE_COUNT) } else { 0 };
                    // Without times, an overlap is known only if it is neither too short nor too long.
                    files.push(end - if has_times || (5..100).contains(&overlap) { overlap } else { 0 }..end + length);
                    files.len() - 1
                }
            };
            end = end.max(files[index].end);
            let whole = slice_rows(&columns, files[index].clone());
            let mut versions = vec![(whole.clone(), lacks_line_break)];
            if let Arrival::Cut = arrival {
                versions.insert(0, (whole, true));
                *versions[0].0[1].last_mut().unwrap() = 1.0;
            }
            for (rows, is_cut_short) in versions {
                let (_, new_rows) = take_file(&mut seen, &index.to_string(), &rows, rules, is_cut_short).unwrap();
                monitor.push(&to_readings(&new_rows)).unwrap();
                seen = round_trip!(seen);
            }
            monitor = round_trip!(monitor);
        }
        if let Some(row) = seen.get_provisional_row() {
            monitor.push(&to_readings(&row)).unwrap();
        }
        let mut whole = model.monitor().unwrap();
        whole.push(&to_readings(&slice_rows(&columns, BASELINE_COUNT..end))).unwrap();
        prop_assert_eq!(monitor.rows(), whole.rows());
        let [actual, expected] = [monitor, whole].map(|monitor| format!("{:?}", monitor.assess(None)));
        prop_assert!(actual == expected);
    }
}

#[test]
fn late_file_is_refused_and_another_division_of_seen_rows_is_skipped() {
    let files = [1000..1300, 1600..1900, 1300..1600, 700..1000, 1100..1200, 1800..2000];
    let older = Err(Error::OlderInput { last_time: Some(1899.0 * 600.0) });
    assert_eq!(
        take_files(&files.map(|rows| create_rows(rows, |row| 600 * row)), SECONDS),
        [
            Ok((Join::Next, 300)),
            Ok((Join::Gap([1299.0 * 600.0, 1600.0 * 600.0]), 300)),
            older.clone(),
            older,
            Ok((Join::Overlap, 0)),
            Ok((Join::Overlap, 100))
        ]
    );
}

#[test]
fn other_values_at_seen_times_are_refused_unless_the_order_is_ignored() {
    let files = [create_rows(1000..1300, |row| 600 * row), create_rows(2000..2300, |row| 600 * (row - 1000))];
    assert_matches!(take_files(&files, SECONDS)[1], Err(Error::OlderInput { .. }));
    assert_matches!(
        take_files(&files, TimeRules { ignores_order: true, ..SECONDS })[1],
        Ok((Join::ClockChange(_), 300))
    );
}

#[test]
fn rows_after_a_clock_reset_are_not_taken_for_repeats() {
    for row_count in [1000, 20_000] {
        let log = create_rows(0..row_count, |row| 600 * (row + 5));
        // The clock goes back into an evaluated period, onto its sampling times or between them.
        for offset in [0, 7] {
            let reset = create_rows(row_count..row_count + 144, |row| 600 * (row - row_count + 50) + offset);
            let files = [log.clone(), slice_rows(&log, 100..244), reset];
            let results = take_files(&files, SECONDS);
            assert_eq!(results[1], Ok((Join::Overlap, 0)));
            assert_matches!(results[2], Err(Error::OlderInput { .. }));
        }
        // A file that runs on past the latest time is refused too.
        let reset = create_rows(row_count..row_count + 144, |row| 600 * (row - 100));
        assert_matches!(take_files(&[log, reset], SECONDS)[1], Err(Error::OlderInput { .. }));
    }
}

#[test]
fn end_of_daylight_saving_time_loses_no_row() {
    for interval in [1, 600, 3600] {
        let get_time = |row: usize| 1_000_000 + interval * row - if row >= 8000 { 3600 } else { 0 };
        let count_new = |files: &[Range<usize>]| {
            let files = Vec::from_iter(files.iter().map(|rows| create_rows(rows.clone(), get_time)));
            Vec::from_iter(take_files(&files, SECONDS).into_iter().map(|result| result.unwrap().1))
        };
        assert_eq!(count_new(&[0..8000, 8000..8002, 8002..12_000, 8000..8002]), [8000, 2, 3998, 0]);
        assert_eq!(count_new(&[0..7999, 0..8001, 0..8003, 0..12_000]), [7999, 2, 2, 3997]);
    }
}

#[test]
fn files_that_each_count_from_zero_follow_each_other() {
    let files = [0..100, 100..150, 0..100, 100..170].map(|rows| create_rows(rows, |row| row % 100));
    assert_eq!(
        take_files(&files, SECONDS),
        [Ok((Join::Next, 100)), Ok((Join::Restart, 50)), Ok((Join::Overlap, 0)), Ok((Join::Overlap, 20))]
    );
}

#[test]
fn without_times_equal_constant_files_are_new_and_an_edited_file_is_refused() {
    let constant = vec![vec![0.0; 50]];
    assert_eq!(
        take_files(&[constant.clone(), constant], UNTIMED),
        [Ok((Join::Next, 50)), Ok((Join::Next, 50))]
    );
    let mut files = [0..50, 0..60].map(|rows| create_rows(rows, |_| 0));
    files[1][0].remove(30);
    files[1][1].remove(30);
    assert_eq!(take_files(&files, UNTIMED)[1], Err(Error::ChangedFile { row_count: 50 }));
}

#[cfg(feature = "serde")]
#[test]
fn seen_input_has_a_bounded_size() {
    use shm_pipeline::monitoring::MAX_FILE_COUNT;

    let (mut rows, mut records, mut sizes) = (SeenRows::default(), SeenRecords::default(), Vec::new());
    for index in 100_000..100_000 + 2 * MAX_FILE_COUNT {
        let mut columns = create_rows(4 * index..4 * index + 3, |row| row);
        take_file(&mut rows, "log", &columns, SECONDS, false).unwrap();
        records.remove_seen(&mut RecordFile::new("record", None), &mut columns, true).unwrap();
        sizes.extend(
            (index + 1)
                .is_multiple_of(MAX_FILE_COUNT)
                .then(|| serde_json::to_string(&(&rows, &records)).unwrap().len()),
        );
    }
    assert!(sizes[1] < sizes[0] + sizes[0] / 100, "{sizes:?}");
}

#[test]
fn records_are_known_by_name_time_and_content() {
    let mut seen = SeenRecords::default();
    let mut count_new = |name, time, values: Range<usize>| {
        let mut records = Vec::from_iter(values.map(|value| vec![value as f64; 8]));
        seen.remove_seen(&mut RecordFile::new(name, Some(time)), &mut records, true).map(|_| records.len())
    };
    assert_eq!(count_new("a", 1.0, 0..3), Ok(3));
    assert_eq!(count_new("a", 1.0, 0..5), Ok(2));
    assert_eq!(count_new("copy", 2.0, 0..5), Ok(5));
    assert_eq!(count_new("copy", 2.0, 7..8), Ok(1));
    assert_eq!(count_new("a", 1.0, 0..5), Ok(0));
    assert_eq!(count_new("late", 1.5, 9..10), Err(Error::OlderInput { last_time: Some(2.0) }));
}

fn create_status(alarm_row: Option<usize>) -> Status {
    let alarm = alarm_row.map(|row| Finding { index: Some(row), ..Finding::default() });
    Status {
        verdict: if alarm.is_some() { Verdict::Alarm } else { Verdict::NoAlarm },
        reason: None,
        alarm,
        fault: None,
    }
}

#[test]
fn journal_logs_each_change_once_and_survives_a_new_baseline() {
    let mut journal = Journal::default();
    for (now, alarm_row) in [(1.0, None), (2.0, Some(40)), (3.0, Some(48))] {
        journal.update_status("G1", create_status(alarm_row), now);
        journal.update_status("G2", create_status(None), now);
    }
    assert_eq!(
        journal.replace_baseline("too early", 4.0),
        Err(Error::UnacknowledgedAlarm { subject: "G1".to_owned() })
    );
    assert_eq!(journal.acknowledge("inspected", 5.0), ["G1"]);
    assert_eq!(journal.verdict(), Verdict::CannotAssess);
    journal.update_status("G1", create_status(Some(90)), 6.0);
    journal.update_status("G1", create_status(None), 7.0);
    journal.replace_baseline("repaired", 8.0).unwrap();
    journal.update_status("G2", create_status(None), 9.0);
    assert_eq!(journal.verdict(), Verdict::NoAlarm);
    assert_eq!(
        Vec::from_iter(journal.entries.iter().map(|entry| (
            entry.kind,
            entry.logged_at,
            entry.finding.index
        ))),
        [
            (EntryKind::Alarm, 2.0, Some(48)),
            (EntryKind::Acknowledgement, 5.0, None),
            (EntryKind::Alarm, 6.0, Some(90)),
            (EntryKind::AlarmWithdrawn, 7.0, Some(90)),
            (EntryKind::NewBaseline, 8.0, None)
        ]
    );
}

#[test]
fn full_log_keeps_notes_and_history_keeps_extremes() {
    let (mut journal, mut history) = (Journal::default(), History::default());
    journal.acknowledge("first note", 0.0);
    for index in 0..10_100 {
        journal.update_status("G1", create_status((index % 2 == 0).then_some(index)), 1.0);
        history.push(HistoryPoint { index, time: None, range: [if index == 777 { 9.0 } else { 0.5 }; 2] });
    }
    assert_eq!((journal.entries.len(), journal.dropped_entry_count), (10_000, 101));
    assert_eq!(journal.entries[0].finding.text, "first note");
    let peaks = Vec::from_iter(
        history
            .points()
            .iter()
            .filter(|point| point.range != [0.5; 2])
            .map(|point| (point.index, point.range)),
    );
    assert_eq!((history.points().len(), peaks), (158, vec![(831, [0.5, 9.0])]));
}
