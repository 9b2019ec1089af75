use std::ops::Range;

use serde_json::{Value, json};
use shm_pipeline::strain::simulate::{Layout, Record, Scenario};

use super::{assert_warns, list_events};
use crate::support::TestDirectory;

pub const RUN: &str = "strain detect --model m.json --state s";

/// Three gauges, logged every 10 minutes from 1 March. The first 1,000 rows train `m.json`.
pub struct Logger {
    pub directory: TestDirectory,
    record: Record,
    has_times: bool,
}

impl Logger {
    /// G2 reads 250 higher in `stepped_rows`.
    pub fn new(stepped_rows: Range<usize>, has_times: bool) -> Self {
        let mut record = Scenario::new(Layout::Line(3)).rows(4000).drift(2.0).temperature_swing(0.0).run(3);
        record.gauges[1][stepped_rows].iter_mut().for_each(|value| *value += 250.0);
        let logger = Self { directory: TestDirectory::new(), record, has_times };
        logger.write_rows("healthy.csv", 0..1000);
        logger.directory.run_text("strain train healthy.csv --model m.json");
        logger
    }

    pub fn format_rows(&self, rows: Range<usize>) -> String {
        let format_row = |row: usize| {
            let time = format!("2026-03-{:02} {:02}:{}0,", 1 + row / 144, row / 6 % 24, row % 6);
            let gauges: String =
                self.record.gauges.iter().map(|gauge| format!(",{:.2}", gauge[row])).collect();
            format!("{}{:.2}{gauges}\n", if self.has_times { &time } else { "" }, self.record.load[row])
        };
        let header = format!("{}load [kN],G1,G2,G3\n", if self.has_times { "time," } else { "" });
        header + &rows.map(format_row).collect::<String>()
    }

    pub fn write_rows(&self, name: &str, rows: Range<usize>) {
        self.directory.write(name, self.format_rows(rows));
    }

    /// Writes `rows` to a file of their own, and runs on it with the state.
    pub fn run_rows(&self, rows: Range<usize>) -> Value {
        let name = format!("log/{}.csv", rows.start);
        self.write_rows(&name, rows);
        self.directory.run_json(&format!("{RUN} {name}"))
    }

    /// Returns the result of one run over one file of `rows`.
    pub fn run_whole(&self, rows: Range<usize>, options: &str) -> Value {
        self.write_rows("whole.csv", rows);
        strip_run_details(self.directory.run_json(&format!("strain detect whole.csv {options}")))
    }
}

pub fn strip_run_details(mut result: Value) -> Value {
    result.as_object_mut().unwrap().retain(|key, _| key != "warnings" && key != "state");
    result
}

#[test]
fn directory_with_overlaps_repeats_and_an_empty_file_equals_one_file() {
    let logger = Logger::new(1500..4000, true);
    for (name, rows) in [
        ("1", 0..700),
        ("2", 699..1200),
        ("9", 1000..1600),
        ("9 copy", 1000..1600),
        ("10", 1600..2000),
        ("11", 0..0),
    ] {
        logger.write_rows(&format!("log/{name}.csv"), rows);
    }
    let result = logger.directory.run_json("strain detect log --baseline 1000");
    assert_warns(&result, "1 row of log/2.csv, 200 rows of log/9");
    assert_warns(&result, "no rows: log/11.csv");
    assert_eq!(result["gauges"][1]["state"], "alarm");
    assert_eq!(strip_run_details(result), logger.run_whole(0..2000, "--baseline 1000"));

    logger.directory.run_text("strain train log/2.csv log/1.csv --baseline 1000 --model joined.json");
    assert_eq!(logger.directory.read("joined.json"), logger.directory.read("m.json"));
}

#[test]
fn files_are_matched_by_column_name_and_ordered_by_date() {
    let logger = Logger::new(0..0, true);
    logger.write_rows("log/jan.csv", 1000..1200);
    let swap_columns = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        [0, 4, 3, 2, 1].map(|index| cells[index]).join(";") + "\r\n"
    };
    logger
        .directory
        .write("log/feb.csv", logger.format_rows(1200..1400).lines().map(swap_columns).collect::<String>());
    let result = logger.directory.run_json("strain detect log --model m.json");
    assert_eq!(strip_run_details(result), logger.run_whole(1000..1400, "--model m.json"));

    logger.write_rows("log/mar.csv", 1500..1600);
    let result = logger.directory.run_json("strain detect log --model m.json");
    assert_warns(&result, "gap from 2026-03-10 17:10 to 2026-03-11 10:00 (before log/mar.csv)");
    logger.directory.write("log/mar.csv", logger.format_rows(1500..1600).replace("[kN]", "[N]"));
    logger.directory.assert_refused("strain detect log --model m.json", &["mar.csv", "is in N", "kN"]);
    logger.directory.write("log/mar.csv", logger.format_rows(1500..1600).replace("G3", "G4"));
    logger.directory.assert_refused("strain detect log --model m.json", &["mar.csv lacks", "\"G3\""]);
}

#[test]
fn runs_on_a_growing_directory_equal_one_run() {
    for (has_times, options, first_row) in
        [(true, "--model m.json", 1000), (false, "--model m.json", 1000), (true, "--baseline 1000", 0)]
    {
        let logger = Logger::new(1400..4000, has_times);
        let run = || logger.directory.run_json(&format!("strain detect log {options} --state log/s"));
        for start in (first_row..1800).step_by(200) {
            logger.write_rows(&format!("log/{start}.csv"), start..start + 200);
            assert_eq!(run()["state"]["new_count"], 200);
        }
        let (state, result) = (logger.directory.read("log/s"), run());
        assert_warns(&result, "that the state has already seen");
        assert!(state == logger.directory.read("log/s"));
        assert_eq!(result["verdict"], "alarm");
        assert_eq!(strip_run_details(result), logger.run_whole(first_row..1800, options));
    }
}

#[test]
fn file_that_grows_is_continued_wherever_it_was_cut() {
    for has_times in [true, false] {
        let logger = Logger::new(0..0, has_times);
        logger.run_rows(1000..1200);
        let text = logger.format_rows(1200..1300);
        for length in (0..130).chain((130..text.len()).step_by(97)).chain([text.len() - 1, text.len()]) {
            logger.directory.write("log/1200.csv", &text[..length]);
            let verdict = logger.directory.run_json(&format!("{RUN} log"))["verdict"].take();
            // In a file's first row, no previous row shows that the last number is cut short.
            let is_first_row = text[..length].lines().count() == 2;
            assert!(verdict == "no_alarm" || (is_first_row && verdict == "cannot_assess"), "{length}");
        }
        let result = logger.directory.run_json(&format!("{RUN} log"));
        assert_eq!(strip_run_details(result), logger.run_whole(1000..1300, "--model m.json"));
    }
}

#[test]
fn large_file_is_continued_without_reading_its_middle() {
    let logger = Logger::new(0..0, true);
    let write_padded = |rows: Range<usize>, edit: &dyn Fn(String) -> String| {
        let padding = format!("{}\n", " ".repeat(1000));
        logger.directory.write("long.csv", edit(logger.format_rows(rows)).replace('\n', &padding));
    };
    write_padded(1000..3000, &|text| text);
    logger.directory.run_text(&format!("{RUN} long.csv"));
    let corrupt_middle = |text: String| text.replace("2026-03-15 00:00", "not a valid date");
    write_padded(1000..3500, &corrupt_middle);
    let result = logger.directory.run_json(&format!("{RUN} long.csv"));
    assert_eq!(strip_run_details(result), logger.run_whole(1000..3500, "--model m.json"));
    write_padded(1000..4000, &|text| corrupt_middle(text) + "2026-03-29 00:00,1,2,oops,4\n");
    logger.directory.assert_refused(&format!("{RUN} long.csv"), &["line 3002", "oops"]);
}

#[test]
fn last_row_without_a_line_break_counts_once() {
    let logger = Logger::new(0..0, true);
    for start in [1000, 1100, 1200] {
        logger
            .directory
            .write(&format!("log/{start}.csv"), logger.format_rows(start..start + 100).trim_end());
        let result = logger.directory.run_json(&format!("{RUN} log"));
        assert_eq!(strip_run_details(result), logger.run_whole(1000..start + 100, "--model m.json"));
    }
}

#[test]
fn alarm_stays_raised_until_it_is_acknowledged() {
    let logger = Logger::new(1300..1600, true);
    let directory = &logger.directory;
    let verdicts =
        [1000..1300, 1300..1600, 1600..1900, 1900..2200].map(|rows| logger.run_rows(rows)["verdict"].clone());
    assert_eq!(verdicts, ["no_alarm", "alarm", "alarm", "alarm"]);
    directory.create_command("state show s --check").assert().code(1);
    let state = directory.run_json("state show s");
    assert_eq!(state["log"][0]["subjects"], json!(["G2"]));
    assert!(state["log"][0]["time"].as_str().unwrap().starts_with("2026-03-10"));

    assert_eq!(
        directory.run_json("state acknowledge s --note '<b>cable</b> refitted'")["verdict"],
        "cannot_assess"
    );
    let text = directory.run_text(&format!("{RUN} log --report idle.html"));
    assert!(text.lines().next().unwrap().contains("no row has arrived since"), "{text}");
    let result = logger.run_rows(2200..2500);
    assert_eq!(
        [&result["verdict"], &result["first_row"], &result["rows"]],
        [&json!("no_alarm"), &json!(1200), &json!(1500)]
    );
    assert_eq!(list_events(directory), ["alarm", "acknowledgement"]);
    assert!(directory.run_text("state show s --check --report s.html").contains("<b>cable</b> refitted"));
    let page = directory.read("s.html");
    assert!(page.contains("&lt;b&gt;cable") && page.matches("<svg").count() == 3);
    directory.run_text("strain detect log --model m.json --report dated.html");
    assert!(directory.read("dated.html").contains("> 2026-03-"), "no date on a time axis");
}

#[test]
fn change_that_persists_alarms_again_until_a_new_baseline_takes_it_in() {
    let logger = Logger::new(1300..4000, true);
    let directory = &logger.directory;
    logger.run_rows(1000..1600);
    directory.run_text("state acknowledge s --note seen");
    assert_eq!(logger.run_rows(1600..1900)["state"]["new_entries"][0]["event"], "alarm");

    logger.write_rows("log/1900.csv", 1900..3000);
    logger.write_rows("repaired.csv", 2000..3000);
    directory.run_text("strain train repaired.csv --model m.json");
    directory.assert_refused(&format!("{RUN} log"), &["another model", "shm state rebaseline s"]);
    directory.assert_refused("state rebaseline s --note plated", &["G2", "shm state acknowledge s"]);
    directory.run_text("state acknowledge s --note seen");
    directory.run_text("state rebaseline s --note plated");
    let result = directory.run_json(&format!("{RUN} log"));
    assert_warns(&result, "the first 1100 rows");
    assert_eq!(result["verdict"], "cannot_assess");
    assert_eq!(logger.run_rows(3000..3300)["verdict"], "no_alarm");
    assert_eq!(
        list_events(directory),
        ["alarm", "acknowledgement", "alarm", "acknowledgement", "new_baseline"]
    );

    directory.assert_refused(&format!("{RUN} log --gauges G1,G2"), &["without --gauges"]);
    directory.run_text("state rebaseline s --note 'G3 removed'");
    logger.write_rows("log/3000.csv", 3000..3600);
    let result = directory.run_json(&format!("{RUN} log --gauges G1,G2"));
    assert_eq!([&result["verdict"], &result["state"]["new_count"]], [&json!("no_alarm"), &json!(300)]);
}

#[test]
fn refused_input_leaves_the_state_as_it_was() {
    let logger = Logger::new(0..0, true);
    let directory = &logger.directory;
    logger.run_rows(1000..1300);
    logger.run_rows(1600..1900);
    let state = directory.read("s");
    logger.write_rows("late.csv", 1300..1600);
    logger.write_rows("next.csv", 1900..2000);
    directory.write("wrong.csv", logger.format_rows(2000..2300) + "2026-03-20 00:00,1,2,oops,4\n");
    directory.write("untimed.csv", "load [kN],G1,G2,G3\n1,2,3,4\n");
    for (arguments, expected) in [
        ("late.csv", &["late.csv", "older than the state", "without --state"][..]),
        ("next.csv wrong.csv", &["wrong.csv, line 302", "oops"]),
        ("untimed.csv", &["no times", "dates"]),
        ("next.csv --report missing/page.html", &["page.html"]),
    ] {
        directory.assert_refused(&format!("{RUN} {arguments}"), expected);
        assert!(directory.read("s") == state, "{arguments}");
    }
    directory
        .assert_refused("strain detect next.csv --baseline 10 --method paper --state s", &["--method paper"]);
    assert_eq!(directory.run_json(&format!("{RUN} late.csv --ignore-order"))["rows"], 900);
}
