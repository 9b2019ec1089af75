//! A disjoint-set forest.

/// Disjoint sets, with union by size.
pub(crate) struct UnionFind {
    /// The parent of each member or, for a root, the negated size of its set.
    pub(super) parents: Vec<i32>,
}

impl UnionFind {
    pub fn new(count: usize) -> Self {
        Self { parents: vec![-1; count] }
    }

    #[inline]
    pub fn find(&mut self, member: usize) -> usize {
        let mut root = member;
        while self.parents[root] >= 0 {
            root = self.parents[root] as usize;
        }
        if root != member {
            self.parents[member] = root as i32;
        }
        root
    }

    /// Returns the label of each member's set, counting from 0.
    pub fn into_labels(mut self) -> Vec<u32> {
        let mut root_count = 0;
        let count_root = |&parent: &i32| {
            root_count += u32::from(parent < 0);
            root_count.wrapping_sub(1)
        };
        let mut labels: Vec<u32> = self.parents.iter().map(count_root).collect();
        for member in 0..labels.len() {
            labels[member] = labels[self.find(member)];
        }
        labels
    }

    /// Joins the sets of the roots `first` and `second`, and returns the new root and its size.
    #[inline]
    pub fn union(&mut self, first: usize, second: usize) -> (usize, usize) {
        let sizes = [-self.parents[first], -self.parents[second]];
        let (root, child) =
            std::hint::select_unpredictable(sizes[0] >= sizes[1], (first, second), (second, first));
        self.parents[child] = root as i32;
        self.parents[root] = -(sizes[0] + sizes[1]);
        (root, (sizes[0] + sizes[1]) as usize)
    }
}
