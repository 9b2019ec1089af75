//! What every report and summary has: the title block, the five answers, units, and users' text as text.

use crate::support::TestDirectory;

/// Twelve monthly lengths of each of `defects`, which are names with their growth per month.
fn format_lengths(defects: &[(&str, f64)]) -> String {
    let mut text = "defect,date,length [mm]\n".to_owned();
    for (name, rate) in defects {
        text.extend(
            (1..=12).map(|month| format!("{name},2025-{month:02}-01,{}\n", 10.0 + rate * f64::from(month))),
        );
    }
    text
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no {part} in order in {text}")).1
    });
}

#[test]
fn report_opens_with_title_block_and_summary() {
    let directory = TestDirectory::new();
    directory.write("a.csv", format_lengths(&[("slow", 0.1), ("fast", 1.0)]));
    let text = directory.run_text(
        "growth forecast a.csv --critical-length 25 --report r.html --title 'Pier 4' --meta 'client = A&B' --meta rule=a=b",
    );
    let answers = [
        "fast may reach the critical length of 25 mm",
        "Inspected",
        "Location",
        "Confidence",
        "Action",
        "Inspect fast again by ",
    ];
    assert_in_order(&text, &answers);
    let page = directory.read("r.html");
    let title_block =
        ["<title>Pier 4<", "<bdi>Pier 4<", "<dt>client</dt><dd>A&amp;B<", "<dt>rule</dt><dd>a=b<"];
    let evidence =
        ["Defects by urgency", "Defect: fast", " 2025-07 ", "Defect: slow", "Appendix", "growth laws"];
    assert_in_order(&page, &[&title_block[..], &answers, &evidence].concat());
}

#[test]
fn title_block_needs_a_report_and_a_key() {
    let directory = TestDirectory::new();
    for command in [
        "ultrasonic detect a --baseline 9",
        "ultrasonic evaluate a",
        "strain detect a --baseline 9",
        "growth forecast a",
        "growth evaluate a",
        "state show a",
    ] {
        for (options, cause) in
            [("--title T", "--report"), ("--report r.html --meta =x", "expected KEY=VALUE")]
        {
            let output = directory
                .create_command(&format!("{command} {options}"))
                .assert()
                .code(2)
                .get_output()
                .clone();
            assert!(String::from_utf8(output.stderr).unwrap().contains(cause), "{command} {options}");
        }
    }
}

#[test]
fn markup_and_control_characters_stay_text() {
    let (directory, name) = (TestDirectory::new(), "<b>pit\u{202e}1\u{2066}\u{9b}2");
    let has_control = |text: &str| text.contains(['\u{202e}', '\u{2066}', '\u{9b}', '\u{1b}']);
    directory.write("a.csv", format_lengths(&[(name, 1.0), ("other", 0.5)]));
    let line = format!(
        "growth forecast a.csv --critical-length 25 --report r.html --title '\"}}</style>{name}\u{1b}' --meta '{name}={name}'"
    );
    let (text, page) = (directory.run_text(&line), directory.read("r.html"));
    assert!(text.contains("<b>pit\u{fffd}1\u{fffd} 2") && !has_control(&text), "{text}");
    assert!(!has_control(&page) && !page.contains("<b>") && page.matches("</style>").count() == 1);
    assert!(!has_control(&directory.run_text("growth forecast a.csv --json")));
    assert_eq!(directory.run_json("growth forecast a.csv")["defects"][0]["name"], name);
    for line in [format!("growth forecast '{name}.csv'"), format!("growth forecast a.csv '{name}'")] {
        let output = directory.create_command(&line).assert().code(2).get_output().clone();
        assert!(!has_control(&String::from_utf8(output.stderr).unwrap()), "{line}");
    }
}

#[test]
fn pixel_size_gives_lengths_their_unit() {
    let directory = TestDirectory::new();
    let pixels = format_lengths(&[("pit", 1.0)]).replace("[mm]", "[px]");
    directory.write("px.csv", &pixels);
    for (size, expected) in
        [("0.5mm", "11 mm at"), ("'5e-1 um/px'", "11 µm at"), ("0.5", "--pixel-size 0.5 has no unit")]
    {
        let text = directory.run_text(&format!("growth forecast px.csv --pixel-size {size}"));
        assert!(text.contains(expected), "{text}");
    }
    directory.create_command("growth forecast px.csv --pixel-size 0.5kg").assert().code(2);
    directory.write("mm.csv", format_lengths(&[("pit", 1.0)]));
    directory.assert_refused("growth forecast mm.csv --pixel-size 20um", &["µm", "mm"]);
    directory
        .write("limit.csv", pixels.replace('\n', ",20\n").replacen(",20\n", ",critical_length [px]\n", 1));
    let text = directory.run_text("growth forecast limit.csv --pixel-size 0.5mm");
    assert!(text.starts_with("ALARM: the defect had reached the critical length of 10 mm"), "{text}");
}

#[test]
fn warning_names_its_defects_and_inspections() {
    let directory = TestDirectory::new();
    let repeats: String = ["A", "B", "C", "D"].map(|name| format!("{name},2025-03-01,13\n")).concat();
    directory.write("a.csv", format_lengths(&["A", "B", "C", "D"].map(|name| (name, 1.0))) + &repeats);
    let warnings = directory.run_json("growth forecast a.csv")["warnings"].to_string();
    assert_in_order(&warnings, &["A: merged 1 inspection", "(at 2025-03-01)", "; likewise B, C, D"]);
}

#[test]
fn length_plot_shows_the_fleet() {
    let directory = TestDirectory::new();
    directory.write("a.csv", format_lengths(&[("part", 1.0)]));
    directory.write("fleet.csv", format_lengths(&[("A", 1.2), ("B", 1.3), ("C", 1.1)]));
    directory.run_text("growth forecast a.csv --fleet fleet.csv --report r.html");
    assert_eq!(directory.read("r.html").matches("stroke=\"#C4C4C4\"").count(), 3);
}

#[test]
fn action_names_overdue_and_critical_defects() {
    let directory = TestDirectory::new();
    let current = format_lengths(&[("new", 0.1)]).replace("2025-", "2030-");
    directory.write("a.csv", format_lengths(&[("old", 1.0)]) + current.split_once('\n').unwrap().1);
    let text = directory.run_text("growth forecast a.csv --critical-length 25");
    assert_in_order(&text, &["Action", "Inspect old now", "overdue", "may already be critical"]);
    directory.write("b.csv", format_lengths(&[("A", 1.0), ("B", 1.5), ("C", 2.0)]));
    let text = directory.run_text("growth forecast b.csv --critical-length 20");
    assert_in_order(&text, &["Action", "Repair C", "to be repaired now: A, B."]);
}
