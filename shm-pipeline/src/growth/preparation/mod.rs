//! The first stage: inspections are sorted, merged, cleaned of stray points and aligned.

mod clouds;
mod registration;
mod separation;

use super::caution::{Caution, Reason};
use super::error::Result;
use super::history::{History, Series, select};
use super::input::{Defect, Fleet, Observations};
use super::options::Forecaster;
use super::parameters::MAX_REPEAT_DIFFERENCE;
use crate::parallel::try_each;

impl Fleet {
    /// Prepares the histories of `members`. A member that holds the forecast defect's own readings is skipped in that
    /// forecast, so a defect may be part of its fleet.
    ///
    /// # Errors
    /// If a member is invalid, as for [`Forecaster::forecast`].
    pub fn new(members: &[Defect]) -> Result<Self> {
        let histories =
            try_each(members, |member| prepare_history(member, &Forecaster::new()).map(|pair| pair.0))?;
        Ok(Self { members: histories.into() })
    }
}

pub(super) fn prepare_history(defect: &Defect, options: &Forecaster) -> Result<(History, Vec<Caution>)> {
    options.validate()?;
    defect.validate()?;
    let Defect { times, observations, .. } = defect;
    let mut order = Vec::from_iter(0..times.len());
    order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    let end_time = times.iter().copied().chain(defect.end_time).fold(f64::NEG_INFINITY, f64::max);
    // A cloud of coincident points has no size to grow from.
    let has_size = |&index: &usize| match observations.get_coordinates(index) {
        (length, 1) => !length.is_empty(),
        (coordinates, dimension) => {
            coordinates.chunks(dimension).any(|point| point != &coordinates[..dimension])
        }
    };
    let leading_count = order.iter().take_while(|index| !has_size(index)).count();
    order.retain(has_size);
    let visits: Vec<&[usize]> = order.chunk_by(|&a, &b| times[a] == times[b]).collect();

    let (empty_count, merged_count) = (times.len() - order.len(), order.len() - visits.len());
    let mut cautions = Vec::new();
    let later = empty_count - leading_count;
    cautions.extend((empty_count > 0).then_some(Caution::NothingSeen { inspections: empty_count, later }));
    cautions.extend((merged_count > 0).then_some(Caution::SharedTimes { inspections: merged_count }));
    let mut history = History { end_time, critical_length: defect.critical_length, ..History::default() };
    history.lengths.times = visits.iter().map(|visit| times[visit[0]]).collect();
    if let Observations::Lengths(lengths) = observations {
        let find_range = |visit: &&[usize]| {
            select(lengths, visit).into_iter().fold([f64::MAX, 0.0], |[min, max], x| [min.min(x), x.max(max)])
        };
        let ranges: Vec<[f64; 2]> = visits.iter().map(find_range).collect();
        history.lengths.values = ranges.iter().map(|range| range[1]).collect();
        let max_difference = MAX_REPEAT_DIFFERENCE * history.lengths.find_max();
        history
            .suspect_indices
            .extend((0..ranges.len()).filter(|&i| ranges[i][1] - ranges[i][0] > max_difference));
        let times = history.suspect_indices.len();
        if times > 1 {
            cautions.push(Caution::UnlikeRepeats { times });
            history.inconsistency = Some(Reason::UnlikeRepeats);
        }
    } else {
        cautions.extend(clouds::add_outlines(&mut history, defect, &visits, options)?);
    }

    let mut depths = defect.depths.clone();
    if depths.is_empty() {
        let solids = history.times().iter().zip(&history.outlines).filter(|pair| pair.1.dimension() == 3);
        depths.extend(solids.map(|(&time, outline)| [time, outline.extent([0.0, 0.0, 1.0])]));
    }
    let depths = merge_rows(depths);
    let first_time = history.times().first().copied().unwrap_or(f64::INFINITY);
    let mut since_detection = depths.iter().filter(|row| row[0] >= first_time).map(|row| row[1]);
    history.has_depth_onset = since_detection.next() == Some(0.0) && since_detection.any(|depth| depth > 0.0);
    let depths = depths.into_iter().filter(|row| row[1] > 0.0);
    let (times, values) = depths.map(|[time, depth]| (time, depth)).unzip();
    history.depths = Series { times, values };
    history.stress_ranges = merge_rows(defect.stress_ranges.clone());
    history.stress_ranges.dedup_by_key(|row| row[1]);
    Ok((history, cautions))
}

/// Sorts `[time, value]` rows by time, and keeps the largest value at each time.
fn merge_rows(mut rows: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    rows.sort_by(|a, b| (a[0] + 0.0).total_cmp(&(b[0] + 0.0)).then(b[1].total_cmp(&a[1])));
    rows.dedup_by_key(|row| row[0]);
    rows
}
