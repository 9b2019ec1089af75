//! The commands that the demo runs on one workflow's simulated inputs.

/// What a workflow simulated, and the commands that analyse it.
pub struct DemoPlan {
    /// What was simulated, such as "a fatigue test of six specimens".
    pub subject: String,
    /// The title of its reports.
    pub title: &'static str,
    pub steps: Vec<DemoStep>,
}

pub struct DemoStep {
    /// The arguments after `shm`. The path after `--report` is listed at the end of the demo.
    pub arguments: Vec<String>,
    /// The simulation's ground truth, printed below the command's output.
    pub ground_truth: Option<String>,
}
