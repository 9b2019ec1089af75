//! Column name normalisation, and physical units.

const UNIT_SYMBOLS: [&str; 20] = [
    "m", "s", "g", "N", "V", "A", "Hz", "Pa", "K", "C", "F", "W", "J", "Ω", "ε", "h", "in", "Nm", "Sa", "eps",
];
/// Symbols that count as units only with a prefix, as in µe. Alone, they are usually column names.
const PREFIX_ONLY_SYMBOLS: [&str; 4] = ["e", "E", "S", "t"];
const UNIT_NAMES: [&str; 41] = [
    "-", "d", "%", "‰", "°", "1", "a.u.", "amp", "ampere", "bar", "celsius", "count", "cycle", "day", "db",
    "deg", "degc", "degf", "hour", "hr", "inch", "kn", "ksi", "lb", "lbf", "meter", "metre", "min", "minute",
    "newton", "ohm", "pixel", "psi", "px", "rn", "sec", "second", "sequence", "strain", "ts", "volt",
];
const PREFIXES: [&str; 14] = ["", "p", "n", "u", "µ", "μ", "m", "c", "k", "M", "G", "°", "micro", "milli"];

/// Returns the comparison key of `name`: its lower-case letters and digits, without a bracketed unit.
pub fn to_name_key(name: &str) -> String {
    to_alphanumeric(&split_unit(name).0)
}

pub fn to_alphanumeric(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Splits `load [kN]` into name and unit. `SG(1)` and `Response (Trigger)` have no unit.
pub fn split_unit(heading: &str) -> (String, Option<String>) {
    let heading = heading.split_whitespace().collect::<Vec<_>>().join(" ");
    let parts = [('[', ']'), ('(', ')'), ('{', '}')].into_iter().find_map(|(open, close)| {
        let (name, unit) = heading.strip_suffix(close)?.rsplit_once(open)?;
        let is_index = unit.parse::<u32>().is_ok();
        (!name.is_empty() && !is_index && (open == '[' || is_unit(unit)))
            .then_some((name.trim(), unit.trim()))
    });
    // `C1 in V`, or only `in s`. Any other single capital after "in" is more likely a location.
    let parts = parts.or_else(|| {
        let (name, unit) =
            heading.strip_prefix("in ").map(|unit| ("", unit)).or_else(|| heading.rsplit_once(" in "))?;
        let is_location = unit != "V" && unit.len() == 1 && unit.starts_with(char::is_uppercase);
        (is_unit(unit) && !is_location && unit.starts_with(char::is_alphabetic)).then_some((name, unit))
    });
    parts.map_or((heading.clone(), None), |(name, unit)| (name.to_owned(), parse_unit(unit)))
}

/// Splits `depth_mm` or `stress range MPa` into name and unit, if that is a unit of length, stress or time.
pub fn split_unit_suffix(name: &str) -> Option<(&str, &str)> {
    const SUFFIXES: [&str; 14] =
        ["um", "µm", "μm", "mm", "cm", "m", "in", "inch", "px", "pa", "kpa", "mpa", "psi", "ksi"];
    let (stem, unit) = name.rsplit_once(['_', ' '])?;
    // A single capital is a label, as in `length_M`.
    let is_label = unit.len() == 1 && unit.starts_with(char::is_uppercase);
    let is_time = get_seconds_per_unit(unit).is_some() && stem.eq_ignore_ascii_case("time");
    let is_unit = is_time || (!is_label && SUFFIXES.contains(&unit.to_lowercase().as_str()));
    (is_unit && !stem.is_empty()).then_some((stem, unit))
}

/// Returns `cell` without brackets, or `None` if it is empty or `-`.
pub fn parse_unit(cell: &str) -> Option<String> {
    let unit = cell.trim_matches(['(', ')', '[', ']', ' ']);
    (!["", "-"].contains(&unit)).then(|| unit.to_owned())
}

pub fn is_unit(cell: &str) -> bool {
    let is_factor = |factor: &str| {
        let base = factor.trim().trim_end_matches(['²', '³']).split('^').next().unwrap_or_default();
        PREFIXES.iter().filter_map(|prefix| base.strip_prefix(prefix)).any(|rest| {
            let word = rest.to_lowercase().replace(' ', "");
            UNIT_SYMBOLS.contains(&rest)
                || (PREFIX_ONLY_SYMBOLS.contains(&rest) && rest != base)
                || UNIT_NAMES.contains(&word.as_str())
                || UNIT_NAMES.contains(&word.trim_end_matches('s'))
        })
    };
    let is_bracketed = cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    is_bracketed || cell.split(['/', '*', '·']).all(is_factor)
}

/// Returns the length of `unit` in seconds, if it is a unit of time.
pub fn get_seconds_per_unit(unit: &str) -> Option<f64> {
    Some(match unit.to_lowercase().as_str() {
        "ps" => 1e-12,
        "ns" => 1e-9,
        "us" | "µs" | "μs" | "microseconds" => 1e-6,
        "ms" | "milliseconds" => 1e-3,
        "s" | "sec" | "second" | "seconds" => 1.0,
        "min" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => 86_400.0,
        _ => return None,
    })
}
