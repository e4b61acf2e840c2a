//! Accuracy and intersection over union, with the pixels of all pictures pooled.

use super::{Mask, VOID};
use crate::{Error, Result};

/// Counts of pixels. Those whose gold label is [`VOID`] are left out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scores {
    /// For each label: the pixels that have it in both masks, in the gold, and in the prediction.
    counts: Vec<[u64; 3]>,
}

impl Scores {
    /// Counts one picture. Its masks must be of one size.
    pub fn add(&mut self, gold: &Mask, predicted: &Mask) -> Result<()> {
        if gold.size() != predicted.size() {
            let [found, expected] =
                [predicted, gold].map(|mask| format!("{}×{}", mask.width, mask.height));
            return Err(Error::new(format!(
                "this mask is {found}, and the gold one is {expected}"
            ))
            .with_help("predict on the pictures that the gold masks belong to"));
        }
        self.count(gold.labels.iter().copied().zip(predicted.labels.iter().copied()));
        Ok(())
    }

    pub(super) fn count(&mut self, pairs: impl Iterator<Item = (u8, u8)>) {
        self.counts.resize(256, [0; 3]);
        for (gold, predicted) in pairs.filter(|pair| pair.0 != VOID) {
            self.counts[usize::from(gold)][0] += u64::from(gold == predicted);
            self.counts[usize::from(gold)][1] += 1;
            self.counts[usize::from(predicted)][2] += 1;
        }
    }

    pub(super) fn merged(mut self, other: &Self) -> Self {
        self.counts.resize(256, [0; 3]);
        let counts = self.counts.as_flattened_mut().iter_mut();
        counts.zip(other.counts.as_flattened()).for_each(|(own, other)| *own += other);
        self
    }

    /// The share of pixels with the right label; 0 if there are none.
    pub fn accuracy(&self) -> f64 {
        let [right, all] = [0, 1].map(|k| self.counts.iter().map(|counts| counts[k]).sum::<u64>());
        right as f64 / all.max(1) as f64
    }

    /// One class's intersection over union, unless it is in neither the gold nor the prediction.
    pub fn iou(&self, class: usize) -> Option<f64> {
        let [both, gold, predicted] =
            self.counts.get(class).filter(|_| class != usize::from(VOID))?;
        (gold + predicted > 0).then(|| *both as f64 / (gold + predicted - both) as f64)
    }

    /// The share of pixels with a wrong label; 0 if there are none.
    pub(super) fn errors(&self) -> f64 {
        let is_empty = self.counts.iter().all(|counts| counts[1] == 0);
        if is_empty { 0.0 } else { 1.0 - self.accuracy() }
    }

    /// A class's gold pixels, and its precision, recall and IoU.
    pub(super) fn of_class(&self, class: usize) -> Option<(usize, [f64; 3])> {
        let (iou, [both, gold, predicted]) = (self.iou(class)?, self.counts[class]);
        let [precision, recall] = [predicted, gold].map(|all| both as f64 / all.max(1) as f64);
        Some((gold as usize, [precision, recall, iou]))
    }

    /// The mean over the classes that have an [`iou`](Self::iou); 0 if there are none.
    pub fn mean_iou(&self) -> f64 {
        let all = Vec::from_iter((0..self.counts.len()).filter_map(|class| self.iou(class)));
        all.iter().sum::<f64>() / all.len().max(1) as f64
    }
}
