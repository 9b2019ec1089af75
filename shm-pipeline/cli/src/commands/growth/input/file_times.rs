//! The time of each inspection in a directory, from its file's name.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use crate::input::{DateOrder, Kind, TimeAxis, dates};

/// Reads a date from every name, or else the one number in which the names differ.
pub fn parse_file_times(files: &[PathBuf], order: Option<DateOrder>) -> Result<(Vec<f64>, TimeAxis)> {
    let names: Vec<String> = files.iter().map(|file| get_stem(file)).collect();
    let date_texts: Vec<Option<String>> = names.iter().map(|name| find_date(name)).collect();
    if date_texts.iter().all(Option::is_some) {
        let make_ambiguity_error = |text| anyhow!("the date {text} in a file's name {}", dates::AMBIGUOUS);
        let order = order
            .map_or_else(|| dates::infer_order(date_texts.iter().flatten()), Ok)
            .map_err(make_ambiguity_error)?;
        let parse_date = |(text, file): (&String, &PathBuf)| {
            dates::parse(text, order).ok_or_else(|| make_missing_time_error(file))
        };
        let times = date_texts.iter().flatten().zip(files).map(parse_date).collect::<Result<_>>()?;
        return Ok((times, TimeAxis::new("date", Kind::Date)));
    }

    let numbers: Vec<Vec<(f64, &str)>> = names.iter().map(|name| find_numbers(name)).collect();
    let expected_count = numbers[numbers.len() / 2].len().max(1);
    if let Some(mismatch) = numbers.iter().position(|numbers| numbers.len() != expected_count) {
        return Err(make_missing_time_error(&files[mismatch]));
    }
    let varies = |&position: &usize| numbers.iter().any(|name| name[position].0 != numbers[0][position].0);
    let position = match (0..expected_count).filter(varies).collect::<Vec<_>>()[..] {
        [] => expected_count - 1,
        [position] => position,
        _ => bail!(
            "{}: several numbers in the files' names could be the time; list the files in a table with columns time and file",
            files[0].display()
        ),
    };
    // 500 beside 1k, or 12h beside 1d, are not on one scale.
    let get_unit = |file: usize| numbers[file][position].1.trim_end_matches('s').to_lowercase();
    if let Some(mismatch) = (0..files.len()).find(|&file| get_unit(file) != get_unit(files.len() / 2)) {
        return Err(make_missing_time_error(&files[mismatch]));
    }
    if names.iter().zip(&numbers).all(|(name, numbers)| could_be_date(numbers[position].0, name)) {
        bail!(
            "{}: the numbers in the files' names could be dates; name the files like 2031-05-17.png, or list them in a table with columns time and file",
            files[0].display()
        );
    }
    Ok((numbers.iter().map(|name| name[position].0).collect(), TimeAxis::new("time", Kind::Number)))
}

/// Whether `number` is written in `name` as a date could be: `210315`, `150321`, `202103`, `2021.03` or `03.2021`.
fn could_be_date(number: f64, name: &str) -> bool {
    let [is_day, is_month, is_year] =
        [1..32, 1..13, 1950..2100].map(|range| move |value: u32| range.contains(&value));
    let whole = number as u32;
    if number.fract() == 0.0 {
        let [first, middle, last] = [whole / 10_000, whole / 100 % 100, whole % 100];
        let has_day = is_month(middle) && (is_day(first) || is_day(last));
        return (10_000..1_000_000).contains(&whole)
            && name.contains(&format!("{whole:06}"))
            && (has_day || (is_year(whole / 100) && is_month(last)));
    }
    let get_fraction = |scale: f64| (number.fract() * scale).round() as u32;
    (is_year(whole) && is_month(get_fraction(1e2)) && name.contains(&format!("{number:.2}")))
        || (is_month(whole) && is_year(get_fraction(1e4)) && name.contains(&format!("{number:.4}")))
}

/// Returns the name of `file` without its extension, and without a `.gz` after that.
pub fn get_stem(file: &Path) -> String {
    let is_compressed = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let file = if is_compressed { &file.with_extension("") } else { file };
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn make_missing_time_error(file: &Path) -> anyhow::Error {
    anyhow!(
        "{}: the file name has no time in the format of the others; name the files like 12000.png or 2031-05-17.png, or list them in a table with columns time and file",
        file.display()
    )
}

/// Returns the leftmost, longest substring of `name` that starts and ends with a digit and parses as a date.
fn find_date(name: &str) -> Option<String> {
    let is_digit = |index: usize| name.as_bytes().get(index).is_some_and(u8::is_ascii_digit);
    let starts = (0..name.len()).filter(|&index| is_digit(index) && (index == 0 || !is_digit(index - 1)));
    let ends = (1..=name.len()).rev().filter(|&index| is_digit(index - 1) && !is_digit(index));
    let mut substrings = starts
        .flat_map(|start| ends.clone().filter(move |&end| end > start).map(move |end| &name[start..end]));
    substrings.find_map(|substring| {
        // Eight digits alone are a date only in years that an inspection could have.
        let text = if substring.len() == 8 && ("1950".."2100").contains(&substring) {
            format!("{substring}T00:00")
        } else {
            substring.to_owned()
        };
        [DateOrder::DayFirst, DateOrder::MonthFirst]
            .iter()
            .any(|&order| dates::parse(&text, order).is_some())
            .then_some(text)
    })
}

/// Returns each number in `name`, with the letters that follow it.
fn find_numbers(name: &str) -> Vec<(f64, &str)> {
    if let Some(number) = name.parse().ok().filter(|number: &f64| number.is_finite()) {
        return vec![(number, "")];
    }
    let is_numeral = |c: char| c.is_ascii_digit() || c == '.' || c == ',';
    let (mut numbers, mut rest) = (Vec::new(), name);
    while let Some(start) = rest.find(is_numeral) {
        let end = rest[start..].find(|c| !is_numeral(c)).map_or(rest.len(), |length| start + length);
        let letters = rest[end..].split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        numbers
            .extend(rest[start..end].trim_matches(['.', ',']).parse().ok().map(|number| (number, letters)));
        rest = &rest[end..];
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_times(names: &[&str]) -> Result<Vec<f64>> {
        Ok(parse_file_times(&names.iter().map(PathBuf::from).collect::<Vec<_>>(), None)?.0)
    }

    #[test]
    fn file_names_parse_as_numbers_or_dates() {
        assert_eq!(parse_times(&["0.5.png", "1e3.png"]).unwrap(), [0.5, 1000.0]);
        assert_eq!(parse_times(&["5.h5.gz", "7.h5"]).unwrap(), [5.0, 7.0]);
        assert_eq!(parse_times(&["S2_n-100_v1.png", "S2_n-2500_v1.png"]).unwrap(), [100.0, 2500.0]);
        assert_eq!(
            parse_times(&["pit7 1970-01-02.ply", "pit7 1970-01-02_01-00-00 b.ply"]).unwrap(),
            [86_400.0, 90_000.0]
        );
        assert_eq!(
            parse_times(&["scan_19700102.ply", "scan_19700201.ply"]).unwrap(),
            [86_400.0, 31.0 * 86_400.0]
        );
    }

    #[test]
    fn ambiguous_file_names_are_rejected() {
        let get_error = |names| parse_times(names).unwrap_err().to_string();
        assert!(get_error(&["1.png", "2.png", "final.png"]).starts_with("final.png"));
        assert!(get_error(&["1k.png", "2k.png", "500.png"]).starts_with("500.png"));
        assert!(get_error(&["1d.png", "2d.png", "12h.png"]).starts_with("12h.png"));
        assert!(get_error(&["1_100.png", "2_300.png"]).contains("several numbers"));
        assert!(get_error(&["01-02-2024.png", "01-03-2024.png"]).contains("--date-order"));
        assert!(get_error(&["scan_210315.png", "scan_210915.png"]).contains("could be dates"));
        assert!(get_error(&["202103.png", "202109.png"]).contains("could be dates"));
        assert!(get_error(&["2021.03.png", "2021.10.png"]).contains("could be dates"));
        assert!(get_error(&["03.2020.png", "09.2021.png"]).contains("could be dates"));
        assert_eq!(parse_times(&["100000.png", "110500.png"]).unwrap(), [100_000.0, 110_500.0]);
    }
}
