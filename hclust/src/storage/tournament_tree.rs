//! A tournament tree: a priority queue over fixed indices, with eight keys per cache line.

use crate::storage::simd::{LANES, Lanes};

pub(crate) struct TournamentTree {
    /// The keys, then the minimum of each group of eight, and so on up to a single block.
    levels: Vec<Vec<Lanes>>,
    minimum: f64,
}

impl TournamentTree {
    pub fn new(mut keys: Vec<f64>) -> Self {
        let mut levels = Vec::new();
        loop {
            let mut level = vec![Lanes::INFINITY; keys.len().div_ceil(LANES)];
            for (lanes, keys) in level.iter_mut().zip(keys.chunks(LANES)) {
                lanes.0[..keys.len()].copy_from_slice(keys);
            }
            keys = level.iter().map(Lanes::reduce_min).collect();
            levels.push(level);
            if keys.len() <= 1 {
                return Self { levels, minimum: keys[0] };
            }
        }
    }

    /// Returns the lowest index of the minimum key, and that key.
    pub fn find_minimum(&self) -> (usize, f64) {
        let key = self.minimum;
        let index = self.levels.iter().rev().fold(0, |block, level| {
            let equal =
                level[block].0.iter().rev().fold(0u32, |bits, &value| bits << 1 | u32::from(value == key));
            block * LANES + equal.trailing_zeros() as usize
        });
        (index, key)
    }

    pub fn set(&mut self, mut index: usize, mut key: f64) {
        for level in &mut self.levels {
            let (keys, lane) = (&mut level[index / LANES].0, index % LANES);
            // The other lanes are read first, one by one, so that no load waits for this store.
            let min = |a: f64, b: f64| if a < b { a } else { b };
            let get_other = |distance: usize| keys[lane ^ distance];
            let near = min(get_other(1), min(get_other(2), get_other(3)));
            let far = min(min(get_other(4), get_other(5)), min(get_other(6), get_other(7)));
            if std::mem::replace(&mut keys[lane], key) == key {
                return;
            }
            (index, key) = (index / LANES, min(key, min(near, far)));
        }
        self.minimum = key;
    }
}
