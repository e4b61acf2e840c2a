//! Videos of which only some frames were looked at, such as 5, 10, 15 or 0, 33, 67. A *tick* counts
//! those frames alone.

use std::collections::{BTreeMap, VecDeque};

/// Fewer distances between frames than these prove nothing.
const LEAST_DISTANCES: usize = 4;
/// Fewer than these may be those of boxes that are merely rare.
const MANY_DISTANCES: usize = 9;

/// The distances between a video's frames, which come in order.
#[derive(Default)]
pub(super) struct Steps {
    last: Option<u32>,
    counts: BTreeMap<u32, usize>,
}

impl Steps {
    pub(super) fn of(frames: impl Iterator<Item = u32>) -> Self {
        let mut steps = Self::default();
        distinct(frames).into_iter().for_each(|frame| steps.add(frame));
        steps
    }

    pub(super) fn add(&mut self, frame: u32) {
        if let Some(last) = self.last.replace(frame).filter(|&last| last < frame) {
            *self.counts.entry(frame - last).or_default() += 1;
        }
    }

    pub(super) fn are_many(&self) -> bool {
        self.counts.values().sum::<usize>() >= MANY_DISTANCES
    }

    /// The step, or 1 if the distances do not tell it. A low quantile is moved neither by frames
    /// without a box nor by a stray one. A few distances must all be multiples of it.
    pub(super) fn step(&self) -> u32 {
        let (total, mut below) = (self.counts.values().sum::<usize>(), 0);
        let step = self.counts.iter().find(|(_, count)| {
            below += **count;
            10 * below > total
        });
        let is_kept = |step: &u32| self.counts.keys().all(|distance| distance % step <= step / 10);
        let is_proven = |step: &u32| self.are_many() || (total >= LEAST_DISTANCES && is_kept(step));
        step.map(|(step, _)| *step).filter(is_proven).unwrap_or(1)
    }
}

fn distinct(frames: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut frames = Vec::from_iter(frames);
    frames.sort_unstable();
    frames.dedup();
    frames
}

pub(super) struct Clock {
    step: u32,
    /// The frames that have boxes, each with its tick.
    marks: VecDeque<[u32; 2]>,
}

const FRAME: usize = 0;
const TICK: usize = 1;

impl Clock {
    pub(super) fn new(step: u32) -> Self {
        Self { step, marks: VecDeque::new() }
    }

    pub(super) fn of(step: u32, frames: impl Iterator<Item = u32>) -> Self {
        let mut clock = Self::new(step);
        distinct(frames).into_iter().for_each(|frame| _ = clock.mark(frame));
        clock
    }

    /// The tick of a frame that is no earlier than the last.
    pub(super) fn mark(&mut self, frame: u32) -> u32 {
        let tick = match self.marks.back() {
            _ if self.step == 1 => return frame,
            Some(&[last, tick]) if last == frame => return tick,
            Some(&[last, tick]) => {
                tick + ((f64::from(frame - last) / f64::from(self.step)).round() as u32).max(1)
            }
            None => frame / self.step,
        };
        self.marks.push_back([frame, tick]);
        tick
    }

    /// The frame of a tick that lies among the marks.
    pub(super) fn frame(&self, tick: u32) -> u32 {
        self.convert(tick, TICK).unwrap_or(tick)
    }

    /// The tick of a frame, if that was looked at.
    pub(super) fn tick(&self, frame: u32) -> Option<u32> {
        self.convert(frame, FRAME).filter(|&tick| self.convert(tick, TICK) == Some(frame))
    }

    /// Evenly between two marks, and in steps beyond the outer ones.
    fn convert(&self, value: u32, from: usize) -> Option<u32> {
        let after = self.marks.partition_point(|mark| mark[from] < value);
        let (mark, span) =
            match (after.checked_sub(1).map(|k| self.marks[k]), self.marks.get(after)) {
                (Some(before), Some(after)) => (before, [0, 1].map(|k| after[k] - before[k])),
                (Some(mark), None) | (None, Some(&mark)) => (mark, [self.step, 1]),
                (None, None) => ([0, 0], [self.step, 1]),
            };
        let share = (f64::from(value) - f64::from(mark[from])) / f64::from(span[from]);
        let other = f64::from(mark[1 - from]) + share * f64::from(span[1 - from]);
        u32::try_from(other.round() as i64).ok()
    }

    /// Frees what only earlier ticks need.
    pub(super) fn forget_before(&mut self, tick: i64) {
        while self.marks.get(1).is_some_and(|mark| i64::from(mark[TICK]) <= tick) {
            self.marks.pop_front();
        }
    }
}

#[test]
fn uneven_steps_and_empty_frames_keep_their_numbers() {
    let frames = [33, 67, 100, 200, 233];
    let clock = Clock::of(Steps::of(frames.into_iter()).step(), frames.into_iter());
    assert_eq!(frames.map(|frame| clock.tick(frame).unwrap()), [1, 2, 3, 6, 7]);
    assert_eq!([1, 4, 5, 7].map(|tick| clock.frame(tick)), [33, 133, 167, 233]);
    assert_eq!([0, 50, 133, 266].map(|frame| clock.tick(frame)), [Some(0), None, Some(4), Some(8)]);
}

#[test]
fn a_few_frames_come_in_steps_only_if_all_keep_them() {
    let step = |frames: &[u32]| Steps::of(frames.iter().copied()).step();
    assert_eq!(step(&[1, 3, 5, 9, 11]), 2);
    assert_eq!(step(&[1, 3, 6, 11, 15]), 1);
    assert_eq!(step(&[1, 3, 5, 7]), 1);
}
