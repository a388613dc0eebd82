//! Looking up the rows of a table.

use candle_core::{Result, Tensor, bail};

use super::fuse::lend;
use super::simd::wide;
use super::{Pass, Route, cuda};

fn checked(table: &Tensor, rows: impl IntoIterator<Item = usize>) -> Result<Vec<u32>> {
    let (rows, count): (Vec<u32>, _) = (rows.into_iter().map(|row| row as u32).collect(), table.dim(0)?);
    if rows.iter().any(|&row| row as usize >= count) {
        bail!("a table of {count} rows was asked for a later one");
    }
    Ok(rows)
}

impl Pass {
    /// These rows of a matrix, in this order.
    pub fn rows(&self, table: &Tensor, rows: impl IntoIterator<Item = usize>) -> Result<Tensor> {
        let rows = checked(table, rows)?;
        // A run of rows needs no copy, but the gradient of such a view is as large as the table.
        if let Some(&first) = rows.first().filter(|_| self.is_fused() && !table.track_op())
            && rows.iter().zip(first..).all(|(&row, next)| row == next)
        {
            return table.narrow(0, first as usize, rows.len());
        }
        let rows = Tensor::new(rows, &self.device)?;
        if self.route == Route::Cuda { cuda::rows(table, rows) } else { table.index_select(&rows, 0) }
    }

    /// `x` with one of these rows added to each of its own.
    pub fn add_rows(&self, x: &Tensor, table: &Tensor, rows: impl IntoIterator<Item = usize>) -> Result<Tensor> {
        if !self.is_fused() || x.track_op() || table.track_op() {
            return x + self.rows(table, rows)?;
        }
        let (rows, width) = (checked(table, rows)?, table.dim(1)?);
        let sums = lend([x, table], |[x, table]| {
            let mut sums = Vec::with_capacity(x.len());
            wide(
                #[inline(always)]
                || {
                    for (own, &row) in x.chunks(width).zip(&rows) {
                        sums.extend(own.iter().zip(&table[row as usize * width..]).map(|(own, added)| own + added));
                    }
                },
            );
            sums
        })?;
        Tensor::from_vec(sums, x.shape(), &self.device)
    }
}
