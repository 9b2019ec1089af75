//! Numbers, quantities and lists formatted for people.

use crate::input::TimeAxis;

/// Formats `value` to four significant digits, keeping all integer digits below 10^10. NaN is a dash.
pub fn format_number(value: f64) -> String {
    let magnitude = value.abs();
    let trim_zeros = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_suffix('.') } else { text }.to_owned()
    };
    if value.is_nan() {
        "-".to_owned()
    } else if magnitude == 0.0 {
        "0".to_owned()
    } else if (1e-4..1e10).contains(&magnitude) {
        let decimals = (3 - magnitude.log10().floor() as i32).max(0) as usize;
        trim_zeros(&format!("{value:.decimals$}"))
    } else {
        let text = format!("{value:.3e}");
        text.split_once('e')
            .map_or(text.clone(), |(mantissa, exponent)| format!("{}e{exponent}", trim_zeros(mantissa)))
    }
}

/// As [`format_number`], with a dash for `None`.
pub fn format_optional_number(value: Option<f64>) -> String {
    format_number(value.unwrap_or(f64::NAN))
}

/// As [`format_number`], followed by `unit` if there is one.
pub fn format_quantity(value: f64, unit: Option<&str>) -> String {
    unit.map_or_else(|| format_number(value), |unit| format!("{} {unit}", format_number(value)))
}

/// Formats `low to high unit`.
pub fn format_range([low, high]: [f64; 2], unit: Option<&str>) -> String {
    format!("{} to {}", format_number(low), format_quantity(high, unit))
}

/// Formats a measured `time` for a sentence: `2026-03-23 21:20`, `18500 cycles`, `12.5 h` or `step 3`.
pub fn format_time(axis: &TimeAxis, time: f64) -> String {
    match axis.format_timestamp(time) {
        Some(timestamp) if axis.is_date() => timestamp.replace('T', " ").trim_suffix(":00").to_owned(),
        Some(timestamp) => timestamp,
        None if axis.unit.is_some() => format_quantity(time, axis.unit.as_deref()),
        None if axis.name.ends_with(['s', 'S']) => format_quantity(time, Some(&axis.name)),
        None => format!("{} {}", axis.name, format_number(time)),
    }
}

/// Formats an axis label: `name [unit]`, or `name` without a unit.
pub fn format_label(name: &str, unit: Option<&str>) -> String {
    unit.map_or_else(|| name.to_owned(), |unit| format!("{name} [{unit}]"))
}

/// Formats `fraction` as a percentage. NaN is a dash.
pub fn format_percent(fraction: f64) -> String {
    match 100.0 * fraction {
        value if value.is_nan() => "-".to_owned(),
        value if value != 0.0 && value.abs() < 0.1 => format!("{}%", format_number(value)),
        value => format!("{}%", format!("{value:.1}").trim_suffix(".0")),
    }
}

/// Formats `count` with the singular or plural of `noun`: `1 record`, `2 records`.
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Joins the first eight `items` with commas, and counts the rest.
pub fn format_list<T: ToString>(items: &[T]) -> String {
    const MAX_ITEM_COUNT: usize = 8;
    let listed = items.iter().take(MAX_ITEM_COUNT).map(T::to_string).collect::<Vec<_>>().join(", ");
    match items.len() {
        0 => "none".to_owned(),
        1..=MAX_ITEM_COUNT => listed,
        count => format!("{listed} and {} more", count - MAX_ITEM_COUNT),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn precision_depends_on_magnitude() {
        let values = [0.0, 1.0, -0.012_345_6, 12.345_6, 123_456.7, 1000.0, 2.5e-7, 1e12, f64::NAN];
        assert_eq!(
            values.map(format_number),
            ["0", "1", "-0.01235", "12.35", "123457", "1000", "2.5e-7", "1e12", "-"]
        );
        assert_eq!([1.0, 0.1234, 0.0005, 0.0].map(format_percent), ["100%", "12.3%", "0.05%", "0%"]);
    }
}
