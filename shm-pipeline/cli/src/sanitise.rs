//! Escaping of users' text, so that no terminal, browser or spreadsheet interprets it.

/// Whether `character` is a bidirectional embedding, override or isolate, which reorders the text that follows it.
fn is_direction_control(character: char) -> bool {
    matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether `character` can start an escape sequence, break a line or reorder text.
pub fn is_control_character(character: char) -> bool {
    character.is_control() || is_direction_control(character) || matches!(character, '\u{2028}' | '\u{2029}')
}

/// Replaces each direction control with U+FFFD, and each other [control character](is_control_character) with a space.
pub fn replace_control_characters(text: &str) -> String {
    let replace = |character| match character {
        _ if is_direction_control(character) => char::REPLACEMENT_CHARACTER,
        _ if is_control_character(character) => ' ',
        _ => character,
    };
    text.chars().map(replace).collect()
}

/// Returns `text` as a CSV cell that a spreadsheet does not evaluate as a formula.
pub fn escape_spreadsheet_cell(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text.to_owned() }
}
