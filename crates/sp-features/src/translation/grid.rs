//! One number per pair of words, in rows padded for vector instructions.

pub(super) const LANES: usize = 16;

/// One number per pair of words. The padding at the end of each row is zero.
#[derive(Debug, Clone, Default)]
pub struct Grid {
    values: Vec<f32>,
    rows: usize,
    columns: usize,
    stride: usize,
}

impl Grid {
    /// Takes this shape, with zeros.
    #[inline]
    pub fn reset(&mut self, rows: usize, columns: usize) {
        (self.rows, self.columns, self.stride) = (rows, columns, columns.next_multiple_of(LANES));
        self.values.clear();
        self.values.resize(rows * self.stride, 0.0);
    }

    /// How many rows it has.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The length of a row without its padding.
    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The length of a row with its padding.
    pub(super) fn stride(&self) -> usize {
        self.stride
    }

    /// With its padding.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.stride..][..self.stride]
    }

    /// With its padding.
    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.stride..][..self.stride]
    }

    /// One value.
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> f32 {
        self.values[row * self.stride + column]
    }

    /// The value so many rows and columns away; zero outside the grid.
    #[inline(always)]
    pub fn near(&self, row: usize, column: usize, (down, right): (isize, isize)) -> f32 {
        let (row, column) = (row.wrapping_add_signed(down), column.wrapping_add_signed(right));
        if row < self.rows && column < self.columns { self.get(row, column) } else { 0.0 }
    }

    /// Becomes the transpose of `other`, in the memory that it has.
    pub fn transpose_of(&mut self, other: &Self) {
        self.reset(other.columns, other.rows);
        for (row, values) in self.values.chunks_exact_mut(self.stride).enumerate() {
            let column = other.values[row..].iter().step_by(other.stride);
            values.iter_mut().zip(column).for_each(|(value, &other)| *value = other);
        }
    }

    /// Folds each row, and each column.
    pub fn margins(&self, combine: impl Fn(f32, f32) -> f32) -> [Vec<f32>; 2] {
        let mut columns = vec![0.0; self.columns];
        let rows = (0..self.rows).map(|row| {
            let row = &self.row(row)[..self.columns];
            columns.iter_mut().zip(row).for_each(|(sum, &value)| *sum = combine(*sum, value));
            row.iter().fold(0.0, |sum, &value| combine(sum, value))
        });
        [rows.collect(), columns]
    }
}
