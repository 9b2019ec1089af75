//! Number formatting for the `Display` summaries.

/// The number of significant digits that every `f64` has.
const MAX_DIGITS: f64 = 15.0;

/// Formats `value` with four decimals, with none if it is large, or in scientific notation if it is small or
/// very large.
pub(crate) fn format_number(value: f64) -> String {
    format_estimate(value, f64::INFINITY)
}

/// As [`format_number`], with more digits if they are needed to resolve two digits of `std_error`.
pub(crate) fn format_estimate(value: f64, std_error: f64) -> String {
    let exponent = value.abs().log10().floor();
    let digit_count = match value != 0.0 && value.is_finite() && std_error > 0.0 {
        true => (exponent - std_error.log10().floor() + 2.0).min(MAX_DIGITS),
        false => f64::NEG_INFINITY,
    };
    if value == 0.0 || (1e-2..1e11).contains(&value.abs()) {
        let min_decimals = if value.abs() < 1e7 { 4.0 } else { 0.0 };
        format!("{value:.*}", (digit_count - exponent - 1.0).max(min_decimals) as usize)
    } else {
        format!("{value:.*e}", (digit_count - 1.0).max(3.0) as usize)
    }
}

/// Formats `values` as right-aligned table cells of 12 characters, each after a space.
pub(crate) fn format_cells(values: &[f64]) -> String {
    values.iter().map(|&value| format!(" {:>12}", format_number(value))).collect()
}

/// Formats `names` as the headings of the cells of [`format_cells`].
pub(crate) fn format_headings(names: &[&str]) -> String {
    names.iter().map(|name| format!(" {name:>12}")).collect()
}
