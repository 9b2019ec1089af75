/// The nearest other cluster: its identifier, and the key to it.
#[derive(Clone, Copy)]
pub(crate) struct Neighbour {
    pub id: usize,
    pub key: f64,
}
