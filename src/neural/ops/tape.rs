//! A short cut for the gradients of weights.
//!
//! Candle adds every gradient to a tensor of zeros that it makes for the purpose, which for the weights takes a tenth of a
//! step. So a fused layer shows Candle only its input, and leaves its weights' gradients here.

use std::sync::{Arc, Mutex};

use candle_core::backprop::GradStore;
use candle_core::{Result, Tensor, bail};

use super::Pass;

#[derive(Debug, Clone, Default)]
pub struct Tape(Arc<Mutex<GradStore>>);

impl Tape {
    pub(super) fn add(&self, gradients: GradStore) -> Result<()> {
        let Ok(mut all) = self.0.lock() else { bail!("the weights' gradients were lost") };
        all.extend(gradients)
    }
}

impl Pass {
    /// The gradients of the loss that `work` gives, with whatever else it gives.
    pub fn differentiate<R>(
        self,
        work: impl FnOnce(&mut Self) -> anyhow::Result<(R, Tensor)>,
    ) -> anyhow::Result<(R, GradStore)> {
        let tape = Tape::default();
        let (result, loss) = work(&mut Self { tape: self.is_fused().then(|| tape.clone()), ..self })?;
        tape.add(loss.backward()?)?;
        let Ok(mut gradients) = tape.0.lock() else { anyhow::bail!("the weights' gradients were lost") };
        Ok((result, std::mem::take(&mut gradients)))
    }

    /// `None` unless the backward pass will reach `x`, and end at each of the weights.
    pub(super) fn tape_for(&self, x: &Tensor, weights: &[&Tensor]) -> Option<&Tape> {
        self.tape.as_ref().filter(|_| x.track_op() && weights.iter().all(|weight| weight.is_variable()))
    }
}
