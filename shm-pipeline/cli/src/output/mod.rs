//! Writers that the workflows share: terminal text, JSON, HTML and files.

mod atomic_file;
pub mod html;
mod json;
mod model;
mod number_format;
mod overwrite;
mod summary;
mod table;
mod terminal;

pub use atomic_file::write_file;
pub use json::{print_json, print_json_line};
pub use model::{load_model, save_model};
pub use number_format::{
    format_count, format_label, format_list, format_number, format_optional_number, format_percent,
    format_quantity, format_range, format_time,
};
pub use overwrite::{EXPORT_MARKER, check_distinct_paths};
pub use summary::{PAPER_ACTION, Summary};
pub use table::TextTable;
pub use terminal::{TerminalText, format_verdict};
