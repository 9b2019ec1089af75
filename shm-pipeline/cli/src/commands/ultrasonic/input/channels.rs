//! Resolves `--channel` and `--sheet` to the channels that are read from every file.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use shm_pipeline::ultrasonic::TrainedModel;

use crate::input::{Format, Inputs, Table, to_name_key};

/// Separates a sheet from a column in a channel's name, as in a spreadsheet formula.
const SHEET_SEPARATOR: char = '!';

/// What the command line and the model ask for.
#[derive(Clone, Copy)]
pub struct ChannelRequest<'a> {
    pub channels: Option<&'a str>,
    pub sheets: Option<&'a str>,
    pub model: Option<&'a TrainedModel>,
}

/// The channels in one sheet, or in a file without sheets.
#[derive(Clone, Default)]
pub struct ChannelGroup {
    pub sheet: Option<String>,
    /// Empty for the only signal.
    pub columns: Vec<String>,
}

#[derive(Clone, Default)]
pub struct ChannelSelection(pub Vec<ChannelGroup>);

impl ChannelSelection {
    /// Returns a name for each channel, or nothing for a file's only signal.
    pub fn list_names(&self) -> Vec<String> {
        let list_group = |ChannelGroup { sheet, columns }: &ChannelGroup| match sheet {
            Some(sheet) if columns.is_empty() => vec![format!("{sheet}{SHEET_SEPARATOR}")],
            Some(sheet) => columns.iter().map(|column| format!("{sheet}{SHEET_SEPARATOR}{column}")).collect(),
            None => columns.clone(),
        };
        self.0.iter().flat_map(list_group).collect()
    }

    /// Inverts [`list_names`](Self::list_names).
    fn from_names(names: &[String], is_workbook: bool) -> Self {
        let mut groups: Vec<ChannelGroup> = Vec::new();
        for name in names {
            let parts = name.split_once(SHEET_SEPARATOR).filter(|_| is_workbook);
            let (sheet, column) =
                parts.map_or((None, &name[..]), |(sheet, column)| (Some(sheet.to_owned()), column));
            if groups.last().is_none_or(|group| group.sheet != sheet) {
                groups.push(ChannelGroup { sheet, columns: Vec::new() });
            }
            let last = groups.len() - 1;
            groups[last].columns.extend((!column.is_empty()).then(|| column.to_owned()));
        }
        Self(groups)
    }
}

impl ChannelRequest<'_> {
    /// Opens `path` to find out whether it is an index. A workbook is opened at the first requested sheet that it has.
    pub fn open_table<'a>(&self, inputs: &'a Inputs, path: &Path) -> Result<Table<'a>> {
        let remembered = ChannelSelection::from_names(self.get_remembered(), true).0.into_iter().next();
        let sheet = match self
            .sheets
            .filter(|_| Format::detect(path).is_ok_and(|format| format == Format::Workbook))
        {
            Some(sheets) => expand_list(sheets, "--sheet", &|| inputs.list_sheets(path))?.into_iter().next(),
            None => remembered.and_then(|group| group.sheet),
        };
        let table = inputs.open_table_in_sheet(path, sheet.as_deref());
        // The sheet may be meant for the records that an index lists.
        table.or_else(|error| sheet.and_then(|_| inputs.open_table_in_sheet(path, None).ok()).ok_or(error))
    }

    /// Resolves the request on the first record's file. `open_table` is that file, if it cannot be opened again.
    pub fn resolve(
        &self,
        inputs: &Inputs,
        path: &Path,
        open_table: Option<&Table>,
    ) -> Result<ChannelSelection> {
        let is_workbook = Format::detect(path)? == Format::Workbook;
        let remembered = ChannelSelection::from_names(self.get_remembered(), is_workbook);
        let has_several = self.get_remembered().len() > 1;
        let requested_sheets = self.sheets.filter(|sheets| is_workbook && !(has_several && is_all(sheets)));
        let sheets: Vec<Option<String>> = match requested_sheets {
            Some(sheets) => {
                // A number selects a sheet of this file. The other files are matched by that sheet's name.
                let get_name = |sheet: String| {
                    Ok(inputs.open_table_in_sheet(path, Some(&sheet))?.sheet_name().map(str::to_owned))
                };
                expand_list(sheets, "--sheet", &|| inputs.list_sheets(path))?
                    .into_iter()
                    .map(get_name)
                    .collect::<Result<_>>()?
            }
            None if remembered.0.is_empty() => vec![None],
            None => remembered.0.iter().map(|group| group.sheet.clone()).collect(),
        };
        let resolve_group = |sheet: Option<String>| {
            let list_channels = || match open_table {
                Some(table) => Ok(table.list_channels()),
                None if is_workbook => {
                    Ok(inputs.open_table_in_sheet(path, sheet.as_deref())?.list_channels())
                }
                None => inputs.list_channels(path),
            };
            let group = remembered.0.iter().find(|group| group.sheet == sheet).or(remembered.0.first());
            let known = group.map_or(&[][..], |group| &group.columns);
            let mut columns = match self.channels.filter(|channels| !(has_several && is_all(channels))) {
                Some(channels) => expand_list(channels, "--channel", &list_channels)?,
                None if has_several || known.is_empty() => known.to_vec(),
                // A model of one channel also takes a file whose only signal has another name.
                None => list_channels()?
                    .into_iter()
                    .filter(|name| to_name_key(name) == to_name_key(&known[0]))
                    .take(1)
                    .collect(),
            };
            for column in &mut columns {
                let spelling = known
                    .iter()
                    .find(|name| *name == column)
                    .or(known.iter().find(|name| to_name_key(name) == to_name_key(column)));
                if let Some(spelling) = spelling.filter(|_| has_several) {
                    column.clone_from(spelling);
                }
            }
            anyhow::Ok(ChannelGroup { sheet, columns })
        };
        let selection = ChannelSelection(sheets.into_iter().map(resolve_group).collect::<Result<_>>()?);
        let names = selection.list_names();
        let repeated = names
            .iter()
            .enumerate()
            .find(|&(index, name)| names[..index].iter().any(|other| other.eq_ignore_ascii_case(name)));
        repeated.map_or(Ok(selection), |(_, name)| {
            Err(anyhow::anyhow!("the channel \"{name}\" is selected twice"))
        })
    }

    fn get_remembered(&self) -> &[String] {
        self.model.map_or(&[], |trained| match trained.model.channels() {
            [] => trained.acquisition.channel.as_slice(),
            names => names,
        })
    }
}

fn is_all(list: &str) -> bool {
    list.trim().eq_ignore_ascii_case("all")
}

/// Expands `all`, or splits `list` at its commas, unless it is itself one of the available names.
fn expand_list(
    list: &str,
    flag: &str,
    list_available: &dyn Fn() -> Result<Vec<String>>,
) -> Result<Vec<String>> {
    if !is_all(list) && !list.contains(',') {
        return Ok(vec![list.to_owned()]);
    }
    let available = list_available().with_context(|| format!("{flag} {list}"))?;
    if available.iter().any(|name| name.eq_ignore_ascii_case(list.trim())) {
        return Ok(vec![list.to_owned()]);
    }
    if is_all(list) {
        return Ok(available);
    }
    let names: Vec<String> = list.split(',').map(|name| name.trim().to_owned()).collect();
    ensure!(names.iter().all(|name| !name.is_empty()), "{flag} {list} has an empty name");
    Ok(names)
}
