//! A table's cells, from the figures of several runs.

/// Student's t at 97.5%, for 1 to 10 degrees of freedom. With more the last is used, which is a little too wide.
const STUDENT: [f32; 10] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

/// The mean and the sample standard deviation.
fn moments(values: &[f32]) -> (f32, f32) {
    let (count, total) = (values.len() as f32, values.iter().sum::<f32>());
    let squares: f32 = values.iter().map(|value| (value - total / count).powi(2)).sum();
    (total / count, (squares / (count - 1.0)).sqrt())
}

/// The mean, and of several values their standard deviation.
pub fn spread<'a>(values: impl Iterator<Item = &'a f32>) -> String {
    let values: Vec<f32> = values.copied().collect();
    match (values.len(), moments(&values)) {
        (0, _) => String::new(),
        (1, (only, _)) => format!("{only:.1}"),
        (_, (mean, deviation)) => format!("{mean:.1} ± {deviation:.1}"),
    }
}

/// The mean of paired differences, and of several its 95% confidence interval.
pub fn interval(differences: &[f32]) -> String {
    match (differences.len(), moments(differences)) {
        (0, _) => String::new(),
        (1, (only, _)) => format!("{only:+.1}"),
        (count, (mean, deviation)) => {
            let reach = STUDENT[(count - 1).min(STUDENT.len()) - 1] * deviation / (count as f32).sqrt();
            format!("{mean:+.1} ({:+.1} to {:+.1})", mean - reach, mean + reach)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_is_students() {
        assert_eq!(interval(&[1.0, 2.0, 3.0]), "+2.0 (-0.5 to +4.5)");
        assert_eq!([interval(&[]), interval(&[-1.0]), spread([1.0, 3.0].iter())], ["", "-1.0", "2.0 ± 1.4"]);
    }
}
