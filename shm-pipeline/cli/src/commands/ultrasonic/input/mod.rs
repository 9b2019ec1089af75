//! Reads RECORDS into one source of records per specimen.

mod channels;
mod context;
mod continuation;
mod index;
mod labelled;
mod record_file;
mod record_reader;
mod source;

pub use context::ReadContext;
pub use index::{LabelPolicy, resolve_sources};
pub use labelled::LabelledSpecimens;
pub use source::SpecimenSource;
