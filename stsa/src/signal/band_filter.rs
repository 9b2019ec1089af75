//! A band-pass filter fitted to example windows.

use super::{compute_energy, moving_average, plan_padded_fft};
use crate::error::{Result, check_length, check_min_count, require};
use crate::fft::FftPlan;
use crate::parallel;

/// Frequencies with less than this fraction of the peak's power (-15 dB) are attenuated.
const MIN_POWER_RATIO: f64 = 0.03;

/// A zero-phase filter that passes the band of some example windows, and attenuates the noise outside it.
#[derive(Clone, Debug)]
pub struct BandFilter {
    length: usize,
    plan: FftPlan,
    /// The gain of each bin, divided by the FFT size.
    response: Vec<f64>,
    period: f64,
}

impl BandFilter {
    /// Learns the band of windows of one length: where their power is within 15 dB of the
    /// strongest octave's, and clear of the noise floor.
    ///
    /// # Errors
    /// When there is no window, they are shorter than 4, differ in length or are constant, or a sample is not finite.
    pub fn fit<W: AsRef<[f64]> + Sync>(windows: &[W]) -> Result<Self> {
        Self::fit_slices(&windows.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    }

    /// Not generic, so that it is compiled once and not in each caller's crate.
    fn fit_slices(windows: &[&[f64]]) -> Result<Self> {
        check_min_count("windows", 1, windows.len())?;
        let length = windows[0].len();
        check_min_count("samples", 4, length)?;
        // The padding absorbs the filter's ringing, which would otherwise wrap around to the other end.
        let plan = plan_padded_fft(length + length / 10);
        let powers = parallel::map(windows.len(), windows.len() * length, |index| {
            let window = windows[index];
            check_length("samples", length, window.len())
                .and(compute_energy(window))
                .map_err(|error| error.in_window(index))?;
            Ok(plan
                .create_workspace()
                .spectrum(0, &remove_mean(window))
                .iter()
                .map(|bin| bin.norm_sqr())
                .collect())
        });
        let mut power = vec![0.0; plan.size() / 2 + 1];
        for window_power in powers.into_iter().collect::<Result<Vec<Vec<f64>>>>()? {
            power.iter_mut().zip(window_power).for_each(|(sum, window_power)| *sum += window_power);
        }
        // Smoothing over ten of the window's own bins keeps that ringing to about a tenth of it.
        let half_width = 5 * plan.size() / length;
        let power = moving_average(&moving_average(&power, half_width)?, half_width)?;

        // Weighting by frequency selects the strongest octave, and not a narrow-band interference.
        let per_octave = |bin: usize| power[bin] * bin as f64;
        let peak =
            power[(1..power.len()).max_by(|&a, &b| per_octave(a).total_cmp(&per_octave(b))).unwrap_or(0)];
        require(peak.is_normal(), "the windows' greatest power", peak, "above 0")?;
        let mut sorted = power.clone();
        parallel::sort(&mut sorted);
        let threshold = MIN_POWER_RATIO * peak + (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]);
        let gains = power.iter().map(|&power| (power / power.hypot(threshold)).powi(2));

        let passed_power =
            power.iter().zip(gains.clone()).map(|(power, gain)| power / peak * gain * gain).enumerate();
        let (total, moment) = passed_power.fold((0.0, 0.0), |(total, moment), (bin, power)| {
            (total + power * bin as f64, moment + power * (bin as f64).powi(2))
        });
        let size = plan.size() as f64;
        Ok(Self {
            length,
            response: gains.map(|gain| gain / size).collect(),
            period: size * total / moment,
            plan,
        })
    }

    /// The typical period of what passes, in samples.
    pub fn period(&self) -> f64 {
        self.period
    }

    /// The part of `window` within the band, which never holds its mean.
    ///
    /// # Errors
    /// When it has another length than those fitted, or a sample is not finite.
    pub fn apply(&self, window: &[f64]) -> Result<Vec<f64>> {
        check_length("samples", self.length, window.len())?;
        compute_energy(window)?;
        let mut workspace = self.plan.create_workspace();
        workspace.filter(0, &remove_mean(window), &self.response);
        workspace.samples.truncate(self.length);
        Ok(workspace.samples)
    }
}

fn remove_mean(window: &[f64]) -> Vec<f64> {
    let (chunks, remainder) = window.as_chunks::<8>();
    let sums = chunks
        .iter()
        .fold([0.0; 8], |sums, chunk| std::array::from_fn(|lane| sums[lane] + (chunk[lane] - window[0])));
    let offset = (sums.iter().sum::<f64>() + remainder.iter().map(|sample| sample - window[0]).sum::<f64>())
        / window.len() as f64;
    window.iter().map(|sample| sample - window[0] - offset).collect()
}
