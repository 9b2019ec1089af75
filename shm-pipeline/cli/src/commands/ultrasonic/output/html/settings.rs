//! The method settings that both pages list.

use shm_pipeline::ultrasonic::{Method, Settings};

use crate::output::html::Page;

pub fn add_settings(page: &mut Page, method: Method, settings: &Settings) {
    page.add_setting("Method", &method)
        .add_setting("Symbols", &settings.symbols)
        .add_setting("Depth", &settings.depth);
    match method {
        Method::Default => page
            .add_setting("False-alarm rate", &settings.false_alarm_rate)
            .add_setting("Consecutive scores for an alarm", &settings.run)
            .add_setting("Gain drift", &format!("{} dB", settings.gain_drift)),
        Method::Paper => page.add_setting("Records per window", &settings.records_per_window),
    };
}
