//! Sums and draws over a few alternatives, given by their scores.

/// The exponential of less than this vanishes beside 1.
const NEGLIGIBLE: f64 = -50.0;

/// Turns scores into probabilities, and returns the log of the sum of their exponentials. If all
/// are −∞, so is the result, and the probabilities are zero.
pub(crate) fn softmax(scores: &mut [f64]) -> f64 {
    let top = greatest(scores);
    if top == f64::NEG_INFINITY {
        scores.fill(0.0);
        return top;
    }
    scores.iter_mut().for_each(|score| *score = (*score - top).exp());
    let sum: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|weight| *weight /= sum);
    top + sum.ln()
}

/// The result of [`softmax`] alone.
pub(crate) fn log_sum_exp(scores: &[f64]) -> f64 {
    let top = greatest(scores);
    let gaps = scores.iter().map(|score| score - top).filter(|&gap| gap > NEGLIGIBLE);
    top + gaps.map(f64::exp).sum::<f64>().ln()
}

/// The highest score, or −∞ if there is none.
pub(crate) fn greatest(scores: &[f64]) -> f64 {
    scores.iter().fold(f64::NEG_INFINITY, |top, &score| if score > top { score } else { top })
}

/// The alternative on which `uniform`, from 0 up to 1, falls. It is never an impossible one.
pub(crate) fn draw(probabilities: &[f64], mut uniform: f64) -> usize {
    let mut drawn = 0;
    for (index, probability) in probabilities.iter().enumerate().filter(|(_, p)| **p > 0.0) {
        drawn = index;
        uniform -= probability;
        if uniform < 0.0 {
            break;
        }
    }
    drawn
}
