//! The warnings about a forecast, and the reasons for having none. The `Error` derive supplies `Display`.
#![expect(missing_docs, reason = "each message documents its variant's fields")]

fn pluralise(count: &usize, noun: &str) -> String {
    format!("{count} {noun}{}", if *count == 1 { "" } else { "s" })
}

/// Why a defect cannot be cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    #[error("no critical length was given")]
    NoCriticalLength,
    #[error("too few inspections show the defect: {found}, where at least {needed} are needed")]
    TooFew { needed: usize, found: usize },
    #[error("the defect gets shorter with time; check the times and the scale")]
    Shrinking,
    #[error("the readings seem to be of several defects, and the longest may hide a faster one")]
    UnlikeRepeats,
    #[error("one hull holds several parts, and may hide the growth of one")]
    SeveralParts,
    #[error("the method gives no interval, so it cannot rule the critical length out")]
    NoInterval,
    #[error(
        "the defect touches the image's border at the last inspection, so its length is only a lower bound"
    )]
    TouchesBorder,
    #[error("the masks have shifted between inspections, and could not be aligned")]
    Unaligned,
    #[error("the depth grows or has appeared, and no critical depth was given")]
    NoCriticalDepth,
    #[error("too few inspections give a depth: {found}, where at least {needed} are needed")]
    TooFewDepths { needed: usize, found: usize },
    #[error("the defect has not grown so far, but the future stress range is above any in its history")]
    UntestedStress,
    #[error("the part contradicts its fleet, and has too few inspections for a forecast of its own")]
    ContradictsFleet,
}

/// Something that was excluded from a forecast, or that limits it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Caution {
    #[error("left out {} showing no defect, {later} of them after it was first seen", pluralise(.inspections, "inspection"))]
    NothingSeen { inspections: usize, later: usize },
    #[error("merged {} into another at the same time, keeping the larger extent", pluralise(.inspections, "inspection"))]
    SharedTimes { inspections: usize },
    #[error("at {times} times there are lengths so unlike that they seem to be of several defects")]
    UnlikeRepeats { times: usize },
    /// [`History::specks`](super::History::specks) lists the points.
    #[error("left out {} in {}", pluralise(.points, "stray point"), pluralise(.inspections, "inspection"))]
    Specks { points: usize, inspections: usize },
    #[error("with the stray points that were left out, the defect has reached the critical length")]
    SpecksAreCritical,
    #[error("the last inspection shows {parts} separate parts, which are taken as one defect")]
    SeveralParts { parts: usize },
    #[error("the alignment of {} did not converge", pluralise(.inspections, "inspection"))]
    Unaligned { inspections: usize },
    #[error("the mask shifted after {}, so the masks were aligned with the last", pluralise(.inspections, "inspection"))]
    Shifted { inspections: usize },
    #[error("the defect touches the image's border in {}, where its length is a lower bound", pluralise(.inspections, "inspection"))]
    TouchesBorder { inspections: usize },
    #[error("with {} the forecast is only a straight line; an interval takes {needed}", pluralise(.found, "inspection"))]
    FewInspections { found: usize, needed: usize },
    #[error(
        "the forecast reaches {ratio:.1} times as far ahead as the history reaches back, so it depends on the prior"
    )]
    BeyondHistory { ratio: f64 },
    #[error("the growth has just changed direction, and the new one rests on {}", pluralise(.since, "inspection"))]
    Turned { since: usize },
    #[error("the growth has surged far above its earlier trend; inspect again soon")]
    Surged,
    #[error("the growth has been retarded, as after an overload; the earliest time allows for it to resume")]
    Retarded,
    #[error(
        "the last inspection found the defect far shorter than the one before; check it, since a short reading makes the forecast late"
    )]
    Dropped,
    #[error("left {} out of the fit, as far out of line with both neighbours", pluralise(.inspections, "inspection"))]
    Wild { inspections: usize },
    #[error("the outlines jitter, so the forecast shape stays near no change, with {:.0}% of the trend's growth; intervals and critical times allow for all of it", 100.0 * .kept)]
    Noisy { kept: f64 },
    #[error(
        "the growth may run away within the horizon; lengths and their bounds are capped, and the true ones may be larger"
    )]
    Runaway,
    #[error(
        "the part contradicts its fleet in its rate, which is {rate_ratio:.2} times theirs, or in how that changes with size; the fleet can therefore only shorten the life that the part's own readings give"
    )]
    ContradictsFleet { rate_ratio: f64 },
    #[error("no other member of the fleet grows, so the fleet was not used")]
    FleetUnused,
    #[error("the last stress range is 0, so no growth is forecast from then on")]
    ZeroLoad,
    #[error(
        "the next inspection is due before the last row, which has no reading; if that time has passed, inspect now"
    )]
    InspectionOverdue,
    #[error("the published method uses no geometry, fleet, load or depth")]
    InputsUnused,
    #[error(
        "the hulls have so many vertices or inspections that the published methods were tried from fewer origins, or not at all"
    )]
    FewerTrials,
    #[error("the intervals between inspections are uneven, which the published method ignores")]
    UnevenIntervals,
    #[error("the published method gives no interval, and is not safe for deciding on service")]
    NoInterval,
    #[error(
        "HQIC is undefined for {series} series on {rows} rows, so VAR uses lag 1 and the minimum-norm fit"
    )]
    MinimumNorm { series: usize, rows: usize },
    #[error("the fitted model diverges, and its forecast means nothing")]
    Diverged,
}
