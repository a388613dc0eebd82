//! Making confidence mean something, and measuring whether it does.

use crate::parser::Calibration;

/// A confidence, and whether the parse was right.
pub type Guess = (f32, bool);

/// Fewer say too little about a curve.
const ENOUGH: usize = 100;
const BINS: usize = 10;

/// Logistic regression on the log odds, by gradient descent.
pub fn fit(guesses: &[Guess]) -> Calibration {
    let mut fitted = Calibration::default();
    if guesses.len() < ENOUGH {
        return fitted;
    }
    for _ in 0..3000 {
        let (mut slope, mut intercept) = (0.0, 0.0);
        for &(confidence, right) in guesses {
            let error = fitted.apply(confidence) - f32::from(right);
            (slope, intercept) = (slope + error * Calibration::log_odds(confidence), intercept + error);
        }
        // A slope above zero keeps the readings in order.
        fitted.slope = (fitted.slope - 0.05 * slope / guesses.len() as f32).max(0.05);
        fitted.intercept -= 0.5 * intercept / guesses.len() as f32;
    }
    fitted
}

/// Expected calibration error, over ten bins of equal width.
pub fn error(guesses: &[Guess]) -> f32 {
    let mut gaps = [0.0; BINS];
    for &(confidence, right) in guesses {
        gaps[((confidence * BINS as f32) as usize).min(BINS - 1)] += confidence - f32::from(right);
    }
    gaps.iter().map(|gap: &f32| gap.abs()).sum::<f32>() / guesses.len().max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fitting_mends_overconfidence() {
        let guesses: Vec<Guess> = (0..100).flat_map(|at| [(0.99, at < 80), (0.6, at < 30)]).collect();
        assert!((error(&guesses) - 0.245).abs() < 1e-3);
        let fitted = fit(&guesses);
        assert!((fitted.apply(0.99) - 0.8).abs() < 0.01 && (fitted.apply(0.6) - 0.3).abs() < 0.01, "{fitted:?}");
    }
}
