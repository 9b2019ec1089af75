//! One row of a matrix, and sums over pairs of rows.

/// A row that stores either every column, or some columns and one value for the rest.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    /// `None` when every column is stored.
    pub columns: Option<&'a [u32]>,
    pub values: &'a [f64],
    pub fill_value: &'a f64,
}

impl<'a> Row<'a> {
    pub fn get(self, column: usize) -> &'a f64 {
        match self.columns {
            None => &self.values[column],
            Some(columns) => {
                columns.binary_search(&(column as u32)).map_or(self.fill_value, |index| &self.values[index])
            }
        }
    }

    /// Returns the column of the stored value at `index`, or `usize::MAX` past the last.
    pub fn column(self, index: usize) -> usize {
        if index < self.values.len() {
            self.columns.map_or(index, |columns| columns[index] as usize)
        } else {
            usize::MAX
        }
    }

    /// Calls `visit(column, value)` for each of the `width` columns whose value is not zero.
    pub fn for_each_positive(self, width: usize, mut visit: impl FnMut(usize, f64)) {
        let mut positive = |column, value| {
            if value > 0.0 {
                visit(column, value);
            }
        };
        if *self.fill_value == 0.0 {
            self.values.iter().enumerate().for_each(|(index, &value)| positive(self.column(index), value));
        } else {
            (0..width).for_each(|column| positive(column, *self.get(column)));
        }
    }

    /// The sum of `term(p, q)` over the `width` columns of two rows. `scratch` is a reusable buffer.
    pub fn sum_terms(self, other: Self, width: usize, term: &dyn Term, scratch: &mut Vec<f64>) -> f64 {
        match (self.columns, other.columns) {
            (None, None) => term.sum_pairs(self.values, other.values),
            (Some(_), None) => term.sum_pairs(self.expand_into(scratch, width), other.values),
            (None, Some(_)) => term.sum_pairs(self.values, other.expand_into(scratch, width)),
            (Some(_), Some(_)) => self.sum_terms_with_sparse(other, width, term),
        }
    }

    /// Writes all `width` values to `dense`, and returns them.
    fn expand_into(self, dense: &mut Vec<f64>, width: usize) -> &[f64] {
        dense.clear();
        dense.resize(width, *self.fill_value);
        self.values.iter().enumerate().for_each(|(index, &value)| dense[self.column(index)] = value);
        dense
    }

    fn sum_terms_with_sparse(self, other: Self, width: usize, term: &dyn Term) -> f64 {
        let (mut left_index, mut right_index, mut fill_count, mut sum) = (0, 0, width, 0.0);
        while left_index < self.values.len() || right_index < other.values.len() {
            let (a, b) = (self.column(left_index), other.column(right_index));
            let p = if a <= b { self.values[left_index] } else { *self.fill_value };
            let q = if b <= a { other.values[right_index] } else { *other.fill_value };
            sum += term.evaluate(p, q);
            left_index += usize::from(a <= b);
            right_index += usize::from(b <= a);
            fill_count -= 1;
        }
        if fill_count > 0 {
            sum + fill_count as f64 * term.evaluate(*self.fill_value, *other.fill_value)
        } else {
            sum
        }
    }
}

/// A function of two probabilities. It is a trait object, so that only the dense loop is compiled for each one.
pub(crate) trait Term {
    fn evaluate(&self, p: f64, q: f64) -> f64;
    /// Returns the sum of the term over `a` and `b`, which must have equal lengths.
    fn sum_pairs(&self, a: &[f64], b: &[f64]) -> f64;
}

impl<F: Fn(f64, f64) -> f64> Term for F {
    fn evaluate(&self, p: f64, q: f64) -> f64 {
        self(p, q)
    }

    fn sum_pairs(&self, a: &[f64], b: &[f64]) -> f64 {
        let ((a, a_remainder), (b, b_remainder)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
        let mut sums = [0.0; 8];
        for (a, b) in a.iter().zip(b) {
            for lane in 0..8 {
                sums[lane] += self(a[lane], b[lane]);
            }
        }
        sums.iter().sum::<f64>() + a_remainder.iter().zip(b_remainder).map(|(&p, &q)| self(p, q)).sum::<f64>()
    }
}
