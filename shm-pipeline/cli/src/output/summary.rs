//! The answer of a run, which opens both the terminal text and the report.

use shm_pipeline::Verdict;

/// The recommended action after any published method.
pub const PAPER_ACTION: &str =
    "Do not decide on service by the published method. Repeat the analysis without --method.";

/// What was inspected and found, where, with what confidence, and what to do. An empty field is omitted.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// An evaluation has none.
    pub verdict: Option<Verdict>,
    /// A sentence that follows the verdict and a colon.
    pub finding: String,
    /// The subjects, the amount of data and the period.
    pub scope: String,
    /// Where the finding is.
    pub location: String,
    /// The strength of the evidence.
    pub confidence: String,
    /// What to do, and by when.
    pub action: String,
}

impl Summary {
    /// Returns the label and text of each field after the finding.
    pub(super) fn list_fields(&self) -> Vec<(&'static str, String)> {
        let scope_label = if self.verdict.is_some() { "Inspected" } else { "Evaluated" };
        let mut fields = vec![
            (scope_label, self.scope.clone()),
            ("Location", self.location.clone()),
            ("Confidence", self.confidence.clone()),
            ("Action", self.action.clone()),
        ];
        fields.retain(|(_, text)| !text.is_empty());
        fields
    }
}
