//! One self-contained HTML page: the summary, its evidence and its provenance.

mod axis;
mod downsample;
mod page;
mod plot;
mod section;
mod svg;

pub use axis::Axis;
pub use page::Page;
pub use plot::{MAX_BAR_COUNT, Plot, SeriesColour};
pub use section::Sections;
