//! Infers each column's role from its name, its unit and its first values.
//!
//! A misclassified gauge is not monitored, so a word that could also name a location on the
//! structure counts only where the rest of the name, or the values, confirm it.

use std::collections::HashSet;

use shm_pipeline::strain::Role;

use crate::input::{Column, Kind, TimeContext, get_seconds_per_unit, is_time_name};

const GAUGE_WORDS: &str = "strain microstrain gauge gage sg dms eps dehnung";
/// These wrap around, so they cannot order the rows.
const CALENDAR_WORDS: &str = "year month week day doy hour minute min second sec ms";
const COUNTER_WORDS: &str = "record index idx id fileid step stage cycle cycles kcycles count counter sample scan \
    row seq sequence frame reading number no nr unnamed run";
const LOAD_WORDS: &str =
    "load force torque moment pressure weight kraft last belastung carga charge actuator";
/// With one of these, a name says where a gauge is: `load side`, `last span`.
const LOCATION_WORDS: &str = "side span point zone end path";
const LOAD_SYMBOLS: &str = "p f fx fy fz lc lc1 lc2";
const TEMPERATURE_WORDS: &str = "tmp thermocouple thermistor rtd ambient amb";
const NON_GAUGE_WORDS: &str = "battery batt battv vbat vbatt supply excitation rssi humidity rh \
    stroke crosshead acc accel acceleration status comment comments note notes label";
/// These name a gauge, except beside one of `NON_GAUGE_WORDS` in a table that has other gauges.
const DISPLACEMENT_WORDS: &str = "displacement disp deflection lvdt tilt inclination inclinometer";
/// Not a gauge if the name has no other word: `crack length`, but `crack tip`.
const STANDALONE_NON_GAUGE_WORDS: &str =
    "crack cracked damage length size wind speed direction dir event flag state position mm";
/// Names that loggers give to channels of every kind.
const GENERIC_CHANNEL_WORDS: &str = "ch chan channel ai input column";

const STRAIN_UNITS: &str = "ue uε ε mε um/m mm/m mm/mm m/m in/in uin/in ustr ust mv/v";
/// The units of length and angle, in which displacement, tilt and crack-width gauges report.
const DISPLACEMENT_UNITS: &str = "um mm cm m in inch mil deg ° rad mrad urad arcsec arcmin";
const LOAD_UNITS: &str = "n dan kn mn lb lbs lbf kip kips kg kgf tonnes nm knm pa kpa mpa bar psi";
/// The subset of `LOAD_UNITS` in which a gauge may report stress.
const STRESS_UNITS: &str = "pa kpa mpa psi";
/// The units that are no other word, at the end of a name such as `F_kN`.
const LOAD_SUFFIXES: &str = "kn knm lbf lbs kip kips kgf";
const TEMPERATURE_UNITS: &str = "°c c degc celsius ℃ °f degf k";

/// With more strictly increasing columns than this, they are gauges under a rising load.
const MAX_CLOCK_COUNT: usize = 3;

pub fn infer_roles(columns: &[Column]) -> Vec<Role> {
    let all_features: Vec<ColumnFeatures> = columns.iter().map(ColumnFeatures::new).collect();
    let has_letter_names =
        all_features.iter().any(|features| features.is_letter() && !features.has_only_words("t n p f"));
    let increasing_count = all_features.iter().filter(|features| features.is_strictly_increasing()).count();
    let strain_stems: HashSet<&String> = all_features
        .iter()
        .filter(|features| features.is_strain())
        .filter_map(ColumnFeatures::stem)
        .collect();
    let has_strain = all_features.iter().any(ColumnFeatures::is_strain);
    let used_column_count =
        columns.iter().rposition(|column| column.kind != Kind::Empty).map_or(0, |last| last + 1);
    let infer_role = |(index, features): (usize, &ColumnFeatures)| {
        let role = features
            .infer_role_from_name(has_letter_names)
            .unwrap_or_else(|| features.infer_role_from_values(index == 0, increasing_count));
        // A gauge that reads only `OVER` must be rejected, not ignored.
        let is_sibling = |other: &ColumnFeatures| {
            other.column.kind == Kind::Number
                && other.stem() == features.stem()
                && other.infer_role_from_name(has_letter_names).is_none_or(|role| role == Role::Gauge)
        };
        if features.column.kind == Kind::Text
            && features.words.len() == 2
            && features.stem().is_some()
            && all_features.iter().any(is_sibling)
        {
            return Role::Gauge;
        }
        if role != Role::Gauge || features.is_strain() {
            return role;
        }
        // Empty columns after the data hold a logger's settings, unless they are named as the gauges are.
        let is_setting = index >= used_column_count
            && all_features[..used_column_count]
                .iter()
                .all(|other| other.words.first() != features.words.first());
        // Volts can be a gauge's output, but beside columns of strain only under a name like theirs.
        let has_other_unit = has_strain
            && !features.unit.is_empty()
            && !list_contains(DISPLACEMENT_UNITS, &features.unit)
            && !features.has_any_word(DISPLACEMENT_WORDS)
            && !features.stem().is_some_and(|stem| strain_stems.contains(stem));
        if is_setting || has_other_unit { Role::Unused } else { role }
    };
    let mut roles: Vec<Role> = all_features.iter().enumerate().map(infer_role).collect();
    restore_gauges(&all_features, &mut roles);
    roles
}

/// Returns the names of the numeric columns that are unused in `roles` because of their unit alone.
pub fn list_unit_exclusions(columns: &[Column], roles: &[Role]) -> Vec<String> {
    let is_excluded = |(column, role): &(&Column, &Role)| {
        **role == Role::Unused
            && column.kind == Kind::Number
            && ColumnFeatures::new(column).infer_role_from_name(false).is_none_or(|role| role == Role::Gauge)
    };
    columns.iter().zip(roles).filter(is_excluded).map(|(column, _)| column.name.clone()).collect()
}

/// Gives the gauge role to the columns that only a misleading word or unit excluded.
fn restore_gauges(all_features: &[ColumnFeatures], roles: &mut [Role]) {
    let gauges =
        || all_features.iter().zip(&*roles).filter(|(_, role)| **role == Role::Gauge).map(|(gauge, _)| gauge);
    let has_gauges = gauges().next().is_some();
    let gauge_stems: HashSet<&String> = gauges().filter_map(ColumnFeatures::stem).collect();
    let stems_with_units: HashSet<&String> =
        gauges().filter(|gauge| gauge.unit.len() > 1).filter_map(ColumnFeatures::stem).collect();
    for (features, role) in
        all_features.iter().zip(roles).filter(|(features, _)| features.column.kind == Kind::Number)
    {
        let sibling_stem = features.stem().filter(|stem| gauge_stems.contains(stem));
        // Among gauges without units, the letter in `G3 (N)` is a direction or a rosette's leg.
        let is_sibling = sibling_stem.is_some_and(|stem| {
            list_contains(STRESS_UNITS, &features.unit)
                || (features.unit.len() == 1 && !stems_with_units.contains(stem))
        }) && !features.has_any_word(LOAD_WORDS)
            && !features.names_temperature();
        if is_sibling || (!has_gauges && *role == Role::Unused && features.has_any_word(DISPLACEMENT_WORDS)) {
            *role = Role::Gauge;
        }
    }
}

/// In a table with a row for each gauge and time, the column that says which gauge.
pub fn find_gauge_label_column<'a>(columns: &'a [Column], roles: &[Role]) -> Option<&'a Column> {
    let mut times = columns.iter().zip(roles).filter(|(_, role)| **role == Role::Time).peekable();
    let is_untimed = times.peek().is_none();
    let has_repeated_times = times.any(|(time, _)| time.preview.windows(2).any(|pair| pair[0] == pair[1]));
    columns.iter().find(|column| {
        let features = ColumnFeatures::new(column);
        features.has_any_word("gauge gage sensor channel")
            && features.has_only_words("gauge gage sensor channel name id no")
            && if column.kind == Kind::Text {
                has_repeated_times || is_untimed
            } else {
                has_repeated_times && features.is_integer()
            }
    })
}

struct ColumnFeatures<'a> {
    column: &'a Column,
    words: Vec<String>,
    unit: String,
    values: Vec<f64>,
    differences: Vec<f64>,
}

impl<'a> ColumnFeatures<'a> {
    fn new(column: &'a Column) -> Self {
        let values: Vec<f64> = column.preview.iter().copied().filter(|value| !value.is_nan()).collect();
        Self {
            column,
            words: if column.is_named { split_words(&column.name) } else { Vec::new() },
            unit: normalise_unit(column.unit.as_deref().unwrap_or_default()),
            differences: values.windows(2).map(|pair| pair[1] - pair[0]).collect(),
            values,
        }
    }

    /// Returns the role that the name and unit imply. `has_letter_names` means that gauges are named A, B, C.
    fn infer_role_from_name(&self, has_letter_names: bool) -> Option<Role> {
        let suffix = normalise_unit(self.column.name.rsplit(['_', ' ', '/']).next().unwrap_or_default());
        let is_location_phrase =
            |pair: &[String]| list_contains("at near under", &pair[0]) && list_contains(LOAD_WORDS, &pair[1]);
        let names_load = self.has_any_word(LOAD_WORDS)
            && !self.has_any_word(LOCATION_WORDS)
            && !self.words.windows(2).any(is_location_phrase);
        let has_load_unit = list_contains(LOAD_UNITS, &self.unit) || list_contains(LOAD_SUFFIXES, &suffix);
        let names_temperature = self.names_temperature();
        let is_temperature = names_temperature || list_contains(TEMPERATURE_UNITS, &self.unit);
        let has_time_unit = get_seconds_per_unit(&self.unit).is_some();
        let has_monotonic_time_name = !self.words.is_empty()
            && self.words.iter().all(|word| is_time_name(word, TimeContext::MonotonicLog));
        let is_t = self.words.first().is_some_and(|first| first == "t");
        let is_monotonic = self.is_monotonic();
        // Numbers with words among them are a damaged gauge column, which the reader will refuse.
        let is_damaged = 4 * self.values.len() >= self.column.preview.len()
            || (!self.values.is_empty() && self.has_any_word(GAUGE_WORDS))
            || self.is_strain();
        Some(match self.column.kind {
            Kind::Date | Kind::Clock => Role::Time,
            Kind::Text if !is_damaged => Role::Unused,
            Kind::Empty if !self.column.is_named || is_temperature || names_load || has_load_unit => {
                Role::Unused
            }
            _ if self.is_strain() && !names_load => Role::Gauge,
            _ if self.words.iter().any(|word| is_time_name(word, TimeContext::Log))
                || self.words.starts_with(&["x".to_owned(), "value".to_owned()]) =>
            {
                Role::Time
            }
            // In `SG3 (N)` the letter is a side, not a unit.
            _ if self.has_any_word(GAUGE_WORDS)
                && !names_load
                && !names_temperature
                && !self.has_any_word(NON_GAUGE_WORDS) =>
            {
                Role::Gauge
            }
            _ if has_time_unit && (is_monotonic || self.stem().is_none()) => Role::Time,
            _ if is_temperature => Role::Temperature,
            _ if self.is_monotonic_time() && has_monotonic_time_name => Role::Time,
            _ if is_t && is_monotonic && self.words.len() == 2 && get_seconds_per_unit(&suffix).is_some() => {
                Role::Time
            }
            _ if is_t && self.has_only_words("t c air") => Role::Temperature,
            _ if has_load_unit => Role::Load,
            _ if (self.has_only_words(COUNTER_WORDS) || self.has_only_words(CALENDAR_WORDS))
                && (is_monotonic || self.is_integer()) =>
            {
                Role::Counter
            }
            _ if (self.has_only_words("n nf") && is_monotonic)
                || (self.has_any_word(COUNTER_WORDS) && self.is_evenly_spaced()) =>
            {
                Role::Counter
            }
            _ if names_load => Role::Load,
            _ if self.unit.is_empty()
                && !has_letter_names
                && list_contains(LOAD_SYMBOLS, &normalise_unit(&self.column.name)) =>
            {
                Role::Load
            }
            _ if self.has_any_word(NON_GAUGE_WORDS) || self.has_only_words(STANDALONE_NON_GAUGE_WORDS) => {
                Role::Unused
            }
            _ if self.has_any_word(DISPLACEMENT_WORDS) => Role::Gauge,
            _ => return None,
        })
    }

    /// `increasing_count` is the number of strictly increasing columns: under a rising load, gauges increase too.
    fn infer_role_from_values(&self, is_first: bool, increasing_count: usize) -> Role {
        let is_numbered = self.column.is_named && self.column.name.ends_with(char::is_numeric);
        if self.is_evenly_spaced() && self.differences[0] == 1.0 && self.is_integer() {
            Role::Counter
        } else if is_first
            && !is_numbered
            && (self.is_evenly_spaced() || (self.is_strictly_increasing() && increasing_count == 1))
        {
            Role::Time
        } else if !is_numbered
            && self.is_strictly_increasing()
            && self.is_evenly_spaced()
            && increasing_count <= MAX_CLOCK_COUNT
        {
            Role::Counter
        } else {
            Role::Gauge
        }
    }

    fn has_any_word(&self, list: &str) -> bool {
        self.words.iter().any(|word| list_contains(list, word))
    }

    /// `Sample 3` may be a gauge; `Sample no.` is not.
    fn has_only_words(&self, list: &str) -> bool {
        !self.words.is_empty() && self.words.iter().all(|word| list_contains(list, word))
    }

    fn is_letter(&self) -> bool {
        self.column.name.len() == 1 && self.column.name.starts_with(char::is_alphabetic)
    }

    /// The `g` of `G3`, which the gauges of one set share.
    fn stem(&self) -> Option<&String> {
        let [stem, number, ..] = &self.words[..] else { return None };
        (number.starts_with(char::is_numeric) && !list_contains(GENERIC_CHANNEL_WORDS, stem)).then_some(stem)
    }

    fn names_temperature(&self) -> bool {
        let is_temperature_word =
            |word: &String| word.starts_with("temper") || word.ends_with("temp") || word == "tempc";
        let is_sensor = list_contains("degc pt100 pt1000", &normalise_unit(&self.column.name));
        (self.words.iter().any(is_temperature_word) || self.has_any_word(TEMPERATURE_WORDS) || is_sensor)
            && !self.has_any_word("comp compensated corrected")
    }

    fn is_strain(&self) -> bool {
        list_contains(STRAIN_UNITS, &self.unit) || self.unit.contains("strain")
    }

    fn is_integer(&self) -> bool {
        self.values.iter().all(|value| value.fract() == 0.0)
    }

    fn is_monotonic(&self) -> bool {
        self.differences.iter().all(|&difference| difference >= 0.0)
            || self.differences.iter().all(|&difference| difference <= 0.0)
    }

    /// A lone `T` may be a temperature, which can also drift monotonically, but then repeats its values.
    fn is_monotonic_time(&self) -> bool {
        self.is_monotonic() && (self.column.name != "T" || !self.differences.contains(&0.0))
    }

    /// Whether at least 30 consecutive values increase, which is unlikely for noise.
    fn is_strictly_increasing(&self) -> bool {
        self.differences.len() >= 30 && self.differences.iter().all(|&difference| difference > 0.0)
    }

    fn is_evenly_spaced(&self) -> bool {
        self.differences.len() >= 3
            && self.differences[0] > 0.0
            && self.differences.iter().all(|difference| (difference / self.differences[0] - 1.0).abs() < 0.01)
    }
}

fn list_contains(list: &str, word: &str) -> bool {
    // The substring search is much faster, and rejects most words.
    list.contains(word) && list.as_bytes().split(|&byte| byte == b' ').any(|entry| entry == word.as_bytes())
}

/// Splits `name` into lower-case words: at punctuation, between letters and digits, and before a capital in `camelCase`.
fn split_words(name: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for character in name.chars() {
        if character.is_numeric() != last.is_numeric() || (character.is_uppercase() && last.is_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphanumeric() { character } else { ' ' });
        last = character;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn normalise_unit(unit: &str) -> String {
    unit.to_lowercase().replace(['µ', 'μ'], "u").replace("micro", "u").replace([' ', '·', '*', '-'], "")
}

pub fn is_same_unit(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(normalise_unit);
    a == b || [a, b].iter().all(|unit| list_contains("ue uε um/m ustrain ustrains ustr uin/in", unit))
}
