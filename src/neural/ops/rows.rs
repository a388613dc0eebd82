//! Looking up the rows of a table.

use std::sync::Arc;

use candle_core::{Result, Tensor, bail};

use super::simd::{add_scaled, wide};
use super::{Pass, Route, cuda};

fn checked(table: &Tensor, rows: impl IntoIterator<Item = usize>) -> Result<Arc<[u32]>> {
    let (rows, count): (Arc<[u32]>, _) = (rows.into_iter().map(|row| row as u32).collect(), table.dim(0)?);
    if rows.iter().any(|&row| row as usize >= count) {
        bail!("a table of {count} rows was asked for a later one");
    }
    Ok(rows)
}

/// The gradient of a table of this size, from that of some of its rows.
fn scatter(dy: &[f32], rows: &[u32], (count, width): (usize, usize)) -> Vec<f32> {
    let mut sums = vec![0.0; count * width];
    wide(
        #[inline(always)]
        || {
            for (dy, &row) in dy.chunks(width).zip(rows) {
                add_scaled(&mut sums[row as usize * width..][..width], 1.0, dy);
            }
        },
    );
    sums
}

impl Pass {
    /// These rows of a matrix, in this order.
    pub fn rows(&self, table: &Tensor, rows: impl IntoIterator<Item = usize>) -> Result<Tensor> {
        let rows = checked(table, rows)?;
        match self.route {
            Route::Plain => return table.index_select(&Tensor::new(&*rows, &self.device)?, 0),
            Route::Cuda => return cuda::rows(table, Tensor::new(&*rows, &self.device)?),
            Route::Fused => {}
        }
        // A run of rows needs no copy, but Candle is slow to take the gradient of such a view.
        if let Some(&first) = rows.first().filter(|_| !table.track_op())
            && rows.iter().zip(first..).all(|(&row, next)| row == next)
        {
            return table.narrow(0, first as usize, rows.len());
        }
        let (size @ (_, width), again) = (table.dims2()?, rows.clone());
        self.fuse(
            [table],
            (rows.len(), width),
            |[table]| Vec::from_iter(rows.iter().map(|&row| &table[row as usize * width..][..width])).concat(),
            move |_, _, dy| [scatter(&dy, &again, size)],
        )
    }

    /// `x` with one of these rows added to each of its own.
    pub fn add_rows(&self, x: &Tensor, table: &Tensor, rows: impl IntoIterator<Item = usize>) -> Result<Tensor> {
        if !self.is_fused() {
            return x + self.rows(table, rows)?;
        }
        let (rows, size @ (_, width)) = (checked(table, rows)?, table.dims2()?);
        let again = rows.clone();
        let forward = |[x, table]: [&[f32]; 2]| {
            let mut sums = Vec::with_capacity(x.len());
            wide(
                #[inline(always)]
                || {
                    for (own, &row) in x.chunks(width).zip(rows.iter()) {
                        sums.extend(own.iter().zip(&table[row as usize * width..]).map(|(own, added)| own + added));
                    }
                },
            );
            sums
        };
        self.fuse([x, table], x.dims2()?, forward, move |_, _, dy| {
            let dtable = scatter(&dy, &again, size);
            [dy, dtable]
        })
    }
}
