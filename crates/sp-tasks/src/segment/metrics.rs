//! Accuracy and intersection over union, with the pixels of all pictures pooled.

use super::format::AS_THEY_ARE;
use super::{Mask, VOID};
use crate::{Error, Result};

/// Counts of pixels. Those whose gold label is [`VOID`] are left out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scores {
    /// For each label: the pixels that have it in both masks, in the gold, and in the prediction.
    counts: Vec<[u64; 3]>,
    /// The pixels whose predicted label is the gold one less 1, and plus 1.
    shifted: [u64; 2],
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
            self.shifted[0] += u64::from(gold.checked_sub(1) == Some(predicted));
            self.shifted[1] += u64::from(predicted == gold + 1);
        }
    }

    pub(super) fn merged(mut self, other: &Self) -> Self {
        self.counts.resize(256, [0; 3]);
        let counts = self.counts.as_flattened_mut().iter_mut();
        counts.zip(other.counts.as_flattened()).for_each(|(own, other)| *own += other);
        self.shifted = [0, 1].map(|side| self.shifted[side] + other.shifted[side]);
        self
    }

    /// Fails if one side seems to number its classes from 0 and the other from 1: the gold's first
    /// or last class is never predicted, and shifting that way more than doubles the right pixels.
    pub fn check_numbering(&self) -> Result<()> {
        let classes = || self.counts.iter().take(VOID.into());
        let gold = Vec::from_iter(classes().filter(|counts| counts[1] > 0));
        let right: u64 = classes().map(|counts| counts[0]).sum();
        // One class everywhere is a poor prediction, and no sign of a shift.
        let is_varied = classes().filter(|counts| counts[2] > 0).count() > 1;
        for (side, (end, way)) in
            [(gold.last(), "lower"), (gold.first(), "higher")].into_iter().enumerate()
        {
            if is_varied
                && end.is_some_and(|counts| counts[2] == 0)
                && self.shifted[side] > 2 * right
            {
                return Err(Error::new(format!(
                    "the predicted class numbers seem to be 1 {way} than the gold ones"
                ))
                .with_help(format!("count both from 0, or both from 1; {AS_THEY_ARE}")));
            }
        }
        Ok(())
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
