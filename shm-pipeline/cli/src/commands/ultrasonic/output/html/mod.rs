//! The HTML pages of `shm ultrasonic`.

mod detection;
mod evaluation;
mod settings;
mod specimen_plots;

pub use detection::build_detection_page;
pub use evaluation::build_evaluation_page;
