//! The command-line options of the readers.

use clap::Args;
use encoding_rs::Encoding;

use super::array::SampleType;
use super::text::dates::DateOrder;
use super::text::number::Decimal;

/// Options that resolve an ambiguous file.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading files")]
pub struct ReadOptions {
    /// Sheet of a workbook, by name or by number from 1
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// Variables, structs or groups that form the table in a MAT, HDF5 or TDMS file
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub variables: Vec<String>,
    /// Names of the first columns of a table that has no header, such as id,x,y,z
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub column_names: Vec<String>,
    /// Encoding of text without a byte-order mark, such as windows-1250 or shift_jis [default: UTF-8, or else Latin-1]
    #[arg(long, value_name = "NAME", value_parser = parse_encoding)]
    pub encoding: Option<&'static Encoding>,
    /// Decimal mark, where a number such as 1,234 could be read two ways
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Decimal>,
    /// Order of day and month, where a date such as 03/04/2024 could be read two ways
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,
    /// An additional number that marks a missing value
    #[arg(long, value_name = "NUMBER", allow_negative_numbers = true)]
    pub no_value: Vec<f64>,
    /// Lines to skip at the top of each table
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    pub skip_lines: usize,
    /// Sample type of raw binary waveforms: i8, u8, i16, u16, i32, u32, i64, f32 or f64, with "be" added for big-endian
    #[arg(long, value_name = "TYPE")]
    pub raw: Option<SampleType>,
    /// Page of a TIFF mask that has several, from 1
    #[arg(long, value_name = "N")]
    pub page: Option<std::num::NonZeroUsize>,
    /// Level that separates defect from background, in a grey image or a matrix of measurements
    #[arg(long, value_name = "LEVEL", allow_negative_numbers = true)]
    pub mask_threshold: Option<f64>,
}

fn parse_encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected the label of a WHATWG encoding, such as windows-1252")
}
