//! What a decoder keeps of the steps that it has taken.

use candle_core::{Result, Tensor};

use super::StepInput;
use super::ops::Chain;

/// Tables with a row for each step. A decoder asks for them in the same order at every call.
#[derive(Default)]
pub struct Cache {
    tables: Vec<Tensor>,
    next: usize,
}

impl Cache {
    pub(super) fn rewind(&mut self) {
        self.next = 0;
    }

    /// The next table, with these rows added.
    pub(super) fn extend(&mut self, rows: Tensor) -> Result<Tensor> {
        match self.tables.get_mut(self.next) {
            Some(table) => *table = Tensor::cat(&[&*table, &rows], 0)?,
            None => self.tables.push(rows),
        }
        self.next += 1;
        Ok(self.tables[self.next - 1].clone())
    }

    /// The states of a recurrence along each step's path, which starts from its turn's row of `start`, or its only one.
    pub(super) fn recur(
        &mut self,
        steps: &[StepInput],
        start: &Tensor,
        run: impl FnOnce(&Tensor, &Chain) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let initial = match self.tables.get(self.next) {
            Some(taken) => Tensor::cat(&[start, taken], 0)?,
            None => start.clone(),
        };
        let starts = start.dim(0)?;
        let before = |step: &StepInput| step.path.iter().nth_back(1).map(|row| row + starts);
        let previous = steps.iter().map(|step| before(step).unwrap_or(step.turn.min(starts - 1)));
        let states = run(&initial, &Chain::new(initial.dim(0)?, previous))?;
        self.extend(states.clone())?;
        Ok(states)
    }
}
