//! The defects of one input, and messages in its terms.

use std::collections::HashSet;
use std::mem::discriminant;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use shm_pipeline::growth::{Caution, Defect, Error, Observations, Prognosis};

use super::file_times::get_stem;
use crate::commands::growth::args::{PixelSize, normalise_length_unit};
use crate::input::TimeAxis;
use crate::output::{format_list, format_number, format_quantity};

const SECONDS_PER_DAY: f64 = 86_400.0;

/// Every defect in the input.
pub struct Inspections {
    pub names: Vec<String>,
    pub defects: Vec<Defect>,
    pub axis: TimeAxis,
    /// The unit of length, where the input names it.
    pub unit: Option<String>,
    /// The unit of a depth column, if there is such a column. Other depths are in the unit of length.
    pub depth_unit: Option<Option<String>>,
    pub stress_unit: Option<String>,
    /// The unit that a column of critical lengths declares.
    pub critical_length_unit: Option<String>,
    /// The name and role of each column of a table.
    pub columns: Vec<(String, &'static str)>,
    /// Whether y counts down from the top of an image.
    pub is_from_masks: bool,
    pub warnings: Vec<String>,
}

impl Inspections {
    pub(super) fn new(axis: TimeAxis, unit: Option<String>) -> Self {
        let (names, defects, columns, warnings) = Default::default();
        Self {
            names,
            defects,
            axis,
            unit,
            depth_unit: None,
            stress_unit: None,
            critical_length_unit: None,
            columns,
            is_from_masks: false,
            warnings,
        }
    }

    pub(super) fn add_defect(&mut self, name: String, defect: Defect) {
        if !defect.image_bounds.is_empty() {
            (self.is_from_masks, self.unit) = (true, Some("px".to_owned()));
        }
        self.names.push(name);
        self.defects.push(defect);
    }

    pub fn get_depth_unit(&self) -> Option<&str> {
        self.depth_unit.as_ref().unwrap_or(&self.unit).as_deref()
    }

    pub fn format_depth_heading(&self) -> String {
        self.get_depth_unit().map_or("depth".to_owned(), |unit| format!("depth [{unit}]"))
    }

    /// Returns the unit in which spans are printed, and its size on the time axis.
    pub fn get_span_unit(&self) -> (Option<&str>, f64) {
        let name = Some(&self.axis.name[..]).filter(|name| name.ends_with(['s', 'S']));
        if self.axis.is_date() {
            (Some("days"), SECONDS_PER_DAY)
        } else {
            (self.axis.duration_unit().or(name), 1.0)
        }
    }

    /// Formats a difference between two times with its unit.
    pub fn format_span(&self, span: f64) -> String {
        match self.get_span_unit() {
            (Some(unit), _) if !self.axis.is_date() => format!("{} {unit}", self.axis.format_rounded(span)),
            (Some(unit), size) => format!("{} {unit}", format_number(span / size)),
            (None, _) => self.axis.format_rounded(span),
        }
    }

    /// Formats `length` with its unit.
    pub fn format_length(&self, length: f64) -> String {
        format_quantity(length, self.unit.as_deref())
    }

    /// Formats the heading of the quantity `name`, whose unit is the length unit with the superscript `power`.
    pub fn format_heading(&self, name: &str, power: &str) -> String {
        self.unit.as_ref().map_or_else(|| name.to_owned(), |unit| format!("{name} [{unit}{power}]"))
    }

    /// Returns the input's warnings, then `cautions`, each with its defect's index. A variant that occurs more
    /// than three times is reported once, with the names of the other defects.
    pub fn collect_warnings(&self, cautions: Vec<(usize, &Caution)>, prognoses: &[Prognosis]) -> Vec<String> {
        let mut groups: Vec<Vec<(usize, &Caution)>> = Vec::new();
        for (defect, caution) in cautions {
            match groups.iter_mut().find(|group| discriminant(group[0].1) == discriminant(caution)) {
                Some(group) => group.push((defect, caution)),
                None => groups.push(vec![(defect, caution)]),
            }
        }
        let describe = |&(defect, caution): &(usize, &Caution)| {
            self.prefix_defect_name(defect, &self.describe_caution(defect, prognoses.get(defect), caution))
        };
        let mut warnings = self.warnings.clone();
        for group in groups {
            if group.len() <= 3 {
                warnings.extend(group.iter().map(describe));
            } else {
                let others = Vec::from_iter(group[1..].iter().map(|&(defect, _)| &self.names[defect]));
                warnings.push(format!("{}; likewise {}", describe(&group[0]), format_list(&others)));
            }
        }
        warnings
    }

    /// Formats `caution` with the inspections of `defect` that it is about, and the option that addresses it.
    pub fn describe_caution(
        &self,
        defect: usize,
        prognosis: Option<&Prognosis>,
        caution: &Caution,
    ) -> String {
        let times = prognosis
            .map_or_default(|prognosis| list_caution_times(&self.defects[defect], prognosis, caution));
        let times = Vec::from_iter(times.into_iter().map(|time| self.axis.format_with_unit(time)));
        let position =
            if times.is_empty() { String::new() } else { format!(" (at {})", format_list(&times)) };
        format!("{caution}{position}{}", get_advice(caution))
    }

    /// Prefixes `text` with the name of `defect`, if the input has several defects.
    pub fn prefix_defect_name(&self, defect: usize, text: &str) -> String {
        if self.names.len() > 1 { format!("{}: {text}", self.names[defect]) } else { text.to_owned() }
    }

    /// Adds the name of `defect` to `error`, and formats its times on the input's axis.
    pub fn convert_error(&self, defect: usize, error: Error) -> anyhow::Error {
        match error {
            Error::InvalidParameter { .. } => error.into(),
            Error::NoPastStress => {
                anyhow!("{}: {error}; --stress-range needs a column \"stress_range\"", self.names[defect])
            }
            Error::InThePast { time, last } => anyhow!(
                "cannot forecast {} for {}, which is before its last inspection at {}; --at takes times, not spans",
                self.names[defect],
                self.axis.format_with_unit(time),
                self.axis.format_with_unit(last)
            ),
            _ => anyhow!("{}: {error}", self.names[defect]),
        }
    }

    /// Converts pixels to the unit of `pixel`, or else to that of the column of critical lengths.
    pub(super) fn scale(&mut self, &PixelSize { size, unit }: &PixelSize) -> Result<()> {
        let is_limit_in_pixels = self.critical_length_unit.as_deref().is_some_and(is_pixel_unit);
        let limit_unit = self.critical_length_unit.clone().filter(|_| !is_limit_in_pixels);
        let declared_unit =
            limit_unit.as_deref().or(self.unit.as_deref()).filter(|unit| !is_pixel_unit(unit));
        if let Some((unit, declared_unit)) = unit.zip(declared_unit) {
            ensure!(
                normalise_length_unit(declared_unit) == Some(unit),
                "--pixel-size is in {unit}, but the table's sizes are in {declared_unit}; give both in one unit"
            );
        }
        self.unit = unit.map(str::to_owned).or(limit_unit);
        for defect in &mut self.defects {
            defect
                .critical_length
                .iter_mut()
                .filter(|_| is_limit_in_pixels)
                .for_each(|length| *length *= size);
            defect.image_bounds.iter_mut().flatten().flatten().for_each(|bound| *bound *= size);
            match &mut defect.observations {
                Observations::Lengths(lengths) => lengths.iter_mut().for_each(|length| *length *= size),
                Observations::Flat(clouds) => {
                    clouds.iter_mut().flatten().flatten().for_each(|value| *value *= size)
                }
                Observations::Solid(clouds) => {
                    clouds.iter_mut().flatten().flatten().for_each(|value| *value *= size)
                }
            }
        }
        Ok(())
    }

    pub(super) fn separate(&mut self, gap: Option<f64>) -> Result<()> {
        let (mut names, mut defects) = (Vec::new(), Vec::new());
        for (index, (name, defect)) in self.names.iter().zip(&self.defects).enumerate() {
            let parts = defect.separate(gap).map_err(|error| self.convert_error(index, error))?;
            if parts.len() == 1 {
                self.warnings.push(
                    self.prefix_defect_name(index, "--separate found only one defect at the last inspection"),
                );
                names.push(name.clone());
            } else {
                names.extend((1..=parts.len()).map(|part| format!("{name}-{part}")));
            }
            defects.extend(parts);
        }
        (self.names, self.defects) = (names, defects);
        Ok(())
    }
}

/// Returns the times of the inspections of `defect` that `caution` is about.
fn list_caution_times(defect: &Defect, prognosis: &Prognosis, caution: &Caution) -> Vec<f64> {
    let history = &prognosis.history;
    let times = history.times();
    match *caution {
        Caution::NothingSeen { .. } => defect
            .times
            .iter()
            .copied()
            .filter(|time| times.binary_search_by(|used| used.total_cmp(time)).is_err())
            .collect(),
        Caution::SharedTimes { .. } => {
            let (mut seen, mut repeated) = (HashSet::new(), HashSet::new());
            defect
                .times
                .iter()
                .copied()
                .filter(|time| !seen.insert(time.to_bits()) && repeated.insert(time.to_bits()))
                .collect()
        }
        Caution::Specks { .. } => history.specks().iter().map(|specks| specks.time).collect(),
        Caution::Surged | Caution::Dropped | Caution::SeveralParts { .. } => {
            Vec::from_iter(times.last().copied())
        }
        _ => prognosis.list_caution_times(caution),
    }
}

/// Returns the clause that names the option which addresses `caution`.
fn get_advice(caution: &Caution) -> &'static str {
    match caution {
        Caution::Specks { .. } | Caution::SpecksAreCritical => "; --keep-specks includes them",
        Caution::SeveralParts { .. } => "; --separate follows each",
        Caution::UnlikeRepeats { .. } => "; --defect names the column that tells them apart",
        Caution::TouchesBorder { .. } => "; --part-edge names a side that is the part's own edge",
        Caution::BeyondHistory { .. } => "; --at, --steps and the critical size set how far it reaches",
        Caution::Runaway => "; --at or --steps sets the horizon",
        Caution::FleetUnused | Caution::ContradictsFleet { .. } => "; check --fleet",
        Caution::ZeroLoad => "; --stress-range sets the future load",
        _ => "",
    }
}

pub(super) fn is_pixel_unit(unit: &str) -> bool {
    ["px", "pixel", "pixels"].contains(&unit.to_lowercase().as_str())
}

pub(super) fn derive_defect_name(path: &Path) -> String {
    let name = if path.is_dir() {
        path.file_name().unwrap_or_default().display().to_string()
    } else {
        get_stem(path)
    };
    if matches!(&name[..], "" | "-") { "defect".to_owned() } else { name }
}
