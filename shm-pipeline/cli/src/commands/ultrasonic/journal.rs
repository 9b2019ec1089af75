//! Connects `shm ultrasonic detect` to its state file.

use anyhow::Result;
use shm_pipeline::monitoring::{Finding, HistoryPoint, Status};
use shm_pipeline::ultrasonic::{Doubt, Judgement, Monitor, Summary};

use super::args::DetectArgs;
use super::input::{ReadContext, SpecimenSource};
use super::output::descriptions;
use crate::output::format_list;
use crate::state::{StateFile, hash_model};

/// Checks that the state was started with the same `args`, and makes each of `sources` continue from it.
///
/// The state's other specimens are added to `sources`, since their alarms stay raised.
pub fn continue_sources<'a>(
    file: &mut StateFile,
    sources: &mut Vec<SpecimenSource<'a>>,
    context: &ReadContext<'a>,
    args: &DetectArgs,
) -> Result<()> {
    let channels = context.selection.list_names();
    file.check_options(vec![
        ("--model", args.model.as_deref().map(hash_model).transpose()?),
        ("--baseline", args.records.baseline.map(|count| count.to_string())),
        ("--window", args.records.window.map(|length| length.to_string())),
        ("--channel", (!channels.is_empty()).then(|| channels.join(",").to_lowercase())),
    ])?;
    file.check_time_axis(sources[0].time.as_ref())?;
    // A name that comes from a path changes from run to run, unless it selects one of the model's baselines.
    let baselines = context.request.model.map_or_default(|trained| trained.model.baselines());
    if let [source] = &mut sources[..]
        && !source.is_named
        && !(baselines.len() > 1 && baselines.contains(&&source.name[..]))
    {
        match &file.state.specimens[..] {
            [only] => source.name.clone_from(&only.name),
            [] => source.name = source.find_directory_name().unwrap_or(source.name.clone()),
            specimens => anyhow::ensure!(
                specimens.iter().any(|specimen| specimen.name == source.name),
                "{} holds several specimens; give an index whose column \"specimen\" says which these records are of",
                file.path.display()
            ),
        }
    }
    for stored in &file.state.specimens {
        if stored.monitor.is_some() && sources.iter().all(|source| source.name != stored.name) {
            let mut source =
                SpecimenSource::new(stored.name.clone(), Vec::new(), sources[0].time.clone(), None);
            source.channels.clone_from(&channels);
            sources.push(source);
        }
    }
    for source in sources {
        let stored = file.state.specimens.iter().find(|stored| stored.name == source.name);
        source.continue_from(stored.cloned(), context, !args.ignore_order)?;
    }
    Ok(())
}

/// Adds the score of `judgement`, at `index` in `source`, to the specimen's history.
pub fn record_score(
    file: &mut StateFile,
    source: &SpecimenSource,
    index: usize,
    judgement: &Judgement,
    threshold: f64,
) {
    let point = HistoryPoint {
        index: source.count_earlier_records() + index,
        time: source.get_label(index).time,
        range: [(judgement.score.unwrap_or(f64::NAN) / threshold) as f32; 2],
    };
    file.state.journal.get_or_add_subject(&source.name).history.push(point);
}

/// Stores `monitor` and the progress through `source` in the state, in memory.
pub fn record_progress(file: &mut StateFile, source: &SpecimenSource, monitor: &Monitor) {
    let summary = monitor.summary();
    let mut indices: Vec<usize> = summary.flaws.iter().map(|flaw| flaw.first).collect();
    indices.extend(summary.first_alarm.as_ref().map(|alarm| alarm.0));
    indices.extend(monitor.exhibit().map(|exhibit| exhibit.index));
    // The latest record, and those of an incomplete baseline.
    indices.extend(summary.records.saturating_sub(1)..source.record_count());
    let Some(progress) = source.save_progress(monitor.state(), &indices) else { return };
    let specimens = &mut file.state.specimens;
    let stored = specimens.iter_mut().find(|stored| stored.name == source.name);
    file.new_count += progress.record_count - stored.as_ref().map_or(0, |stored| stored.record_count);
    match stored {
        Some(stored) => *stored = progress,
        None => specimens.push(progress),
    }
}

/// Brings the specimen's status in `file` up to `summary`.
pub fn record_summary(file: &mut StateFile, source: &SpecimenSource, summary: &Summary) {
    let create_finding = |index: usize, text: String| Finding {
        index: Some(source.count_earlier_records() + index),
        time: source.get_label(index).time,
        text: format!("{text}, in {}", source.format_origin(index)),
    };
    let alarm = (summary.first_alarm.as_ref())
        .map(|(index, cause)| create_finding(*index, descriptions::describe_cause(source, cause)));
    let dead: Vec<&str> =
        summary.dead_channels.iter().filter_map(|&channel| source.get_channel_name(channel)).collect();
    let fault = match summary.doubt {
        Some(Doubt::Frozen) => Some("the records repeat exactly".to_owned()),
        Some(Doubt::LatestUnusable) => Some("no usable signal".to_owned()),
        _ => (!dead.is_empty()).then(|| format!("no usable signal on {}", format_list(&dead))),
    };
    // A fault is dated by the first record that showed it.
    let standing = file
        .state
        .journal
        .get_or_add_subject(&source.name)
        .status
        .as_ref()
        .and_then(|status| status.fault.clone());
    let fault =
        fault.map(|text| standing.unwrap_or_else(|| create_finding(summary.records.saturating_sub(1), text)));
    file.state.method = summary.method.name().to_owned();
    let reason = summary.doubt.map(|doubt| doubt.to_string());
    file.update_status(&source.name, Status { verdict: summary.verdict, reason, alarm, fault });
}
