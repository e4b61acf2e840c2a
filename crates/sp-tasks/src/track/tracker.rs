//! A trained tracker.

use std::borrow::Cow;

use sp_core::{Progress, Silent};
use sp_io::visible;
use sp_learn::Summary;

use super::calibrate::Settings;
use super::features::{Scene, names};
use super::model::{link_detections, link_tracklets};
use super::survey::{ScoreScale, Setup, Survey};
use super::{Detection, TrackBox, smooth};
use crate::training::Record;
use crate::{Error, Result};

/// A stream's scores and steps are judged by its first window, within these many frames and
/// detections.
const SURVEYED_FRAMES: [u32; 2] = [20, 1000];
const SURVEYED_DETECTIONS: usize = 100_000;

/// Links detections into tracks. It holds all that it needs, and threads can share it.
#[derive(Debug, Clone)]
pub struct Tracker {
    pub(super) settings: Settings,
    /// Of the flow over detections, and of that over tracklets.
    pub(super) weights: [Vec<f64>; 2],
    pub(super) record: Record,
    pub(super) window: Option<u32>,
    pub(super) frame_step: Option<u32>,
    pub(super) score_scale: Option<ScoreScale>,
}

impl Tracker {
    pub(super) fn new(settings: Settings, weights: [Vec<f64>; 2], record: Record) -> Self {
        Self { settings, weights, record, window: None, frame_step: None, score_scale: None }
    }

    /// The tracks of one video, by frame and then by id. The detections may be in any order.
    pub fn track(&self, detections: &[Detection]) -> Result<Vec<TrackBox>> {
        self.track_whole(detections, &|_| {}, &Silent)
    }

    /// The same, with notes of what it assumed. They and errors call the video `name`.
    pub fn track_video(
        &self,
        name: &str,
        detections: &[Detection],
        progress: &dyn Progress,
    ) -> Result<Vec<TrackBox>> {
        let boxes = self.track_whole(detections, &notes_of(name, progress), progress);
        boxes.map_err(|error| blame(name, error))
    }

    pub(super) fn track_whole(
        &self,
        detections: &[Detection],
        note: &dyn Fn(&str),
        progress: &dyn Progress,
    ) -> Result<Vec<TrackBox>> {
        detections.iter().try_for_each(|found| found.check(self.settings.appearance))?;
        let mut order = Vec::from_iter(detections.iter().enumerate());
        order.sort_by_key(|found| found.1.frame);
        let (mut survey, mut boxes) = (Survey::default(), Vec::new());
        order.iter().for_each(|found| survey.add(found.1));
        let source = order.into_iter().map(|(place, found)| Ok((place, Cow::Borrowed(found))));
        self.in_windows(&self.set_up(survey, note)?, source, progress, |found| {
            boxes.push(found);
            Ok(())
        })?;
        Ok(boxes)
    }

    /// The same in bounded memory, for detections that come in the order of their frames. `emit`
    /// gets the boxes a few windows later.
    pub fn track_stream(
        &self,
        detections: impl IntoIterator<Item = Result<Detection>>,
        emit: impl FnMut(TrackBox) -> Result<()>,
    ) -> Result<()> {
        self.track_in_order(None, detections.into_iter(), &|_| {}, &Silent, emit)
    }

    /// Without a survey of all the detections, it takes one of the first.
    pub(super) fn track_in_order(
        &self,
        survey: Option<Survey>,
        detections: impl Iterator<Item = Result<Detection>>,
        note: &dyn Fn(&str),
        progress: &dyn Progress,
        emit: impl FnMut(TrackBox) -> Result<()>,
    ) -> Result<()> {
        let mut detections = detections
            .map(|found| {
                found.and_then(|found| found.check(self.settings.appearance).map(|()| found))
            })
            .fuse();
        let window = self.window.unwrap_or(u32::MAX).clamp(SURVEYED_FRAMES[0], SURVEYED_FRAMES[1]);
        let (mut first, mut frames) = (Vec::<Detection>::new(), 0);
        while survey.is_none() && frames < window && first.len() < SURVEYED_DETECTIONS {
            let Some(found) = detections.next().transpose()? else { break };
            frames += u32::from(first.last().is_none_or(|last| last.frame != found.frame));
            first.push(found);
        }
        let mut survey = survey.unwrap_or_default();
        first.iter().for_each(|found| survey.add(found));
        let all = first.into_iter().map(Ok).chain(detections).enumerate();
        let source = all.map(|(place, found)| Ok((place, Cow::Owned(found?))));
        self.in_windows(&self.set_up(survey, note)?, source, progress, emit)
    }

    fn set_up(&self, survey: Survey, note: &dyn Fn(&str)) -> Result<Setup> {
        survey.setup(self).inspect(|setup| setup.notes.iter().for_each(|text| note(text)))
    }

    /// Takes frames that lie so far apart as consecutive. By default the step is measured.
    #[must_use]
    pub fn frame_step(self, frames: u32) -> Self {
        Self { frame_step: Some(frames.max(1)), ..self }
    }

    /// By default scores are ranked among the model's, and those on another scale are refused.
    #[must_use]
    pub fn score_scale(self, scale: ScoreScale) -> Self {
        Self { score_scale: Some(scale), ..self }
    }

    /// Solves a long video in windows of so many frames, and their margins. The default is 1,000,
    /// or more if gaps may be very long.
    #[must_use]
    pub fn with_window(self, frames: u32) -> Self {
        Self { window: Some(frames.max(1)), ..self }
    }

    /// Each track's boxes in one window.
    pub(super) fn solve<'a>(
        &self,
        settings: &'a Settings,
        detections: impl Iterator<Item = (usize, &'a Detection)>,
    ) -> Result<Vec<Vec<TrackBox>>> {
        let scene = Scene::new(detections, settings)?.surveyed();
        let tracklets = link_detections(&scene, &self.weights[0])?;
        let tracks = link_tracklets(&scene, &tracklets, &self.weights[1])?;
        Ok(tracks.iter().map(|track| smooth::boxes(&scene, track)).collect())
    }

    /// The weights of both flows, with names for people to read. A cost is minus a weight.
    pub fn named_weights(&self) -> Vec<(String, f64)> {
        let flows = ["detections", "tracklets"].into_iter().zip(&self.weights);
        flows
            .flat_map(|(flow, weights)| {
                names().map(move |name| format!("{flow}, {name}")).zip(weights.iter().copied())
            })
            .collect()
    }

    /// How training went, summed over both flows. `seconds` is not kept in a model file.
    pub fn summary(&self) -> &Summary {
        self.record.summary()
    }

    /// The tracker's settings, as names and values for people to read.
    pub fn describe(&self) -> Vec<(String, String)> {
        let Settings { appearance, max_gap, fill, smoothing: [centre, size], .. } = self.settings;
        let own = [
            ("gaps", format!("linked up to {max_gap} frames, filled up to {fill}")),
            ("smoothing", format!("centres over {centre} frames, sizes over {size}")),
            (
                "appearance",
                if appearance == 0 { "none".into() } else { format!("{appearance} values") },
            ),
        ];
        self.record
            .describe()
            .into_iter()
            .chain(own.map(|(name, value)| (name.to_owned(), value)))
            .collect()
    }
}

/// Passes notes on, under a video's name.
pub(super) fn notes_of<'a>(name: &'a str, progress: &'a dyn Progress) -> impl Fn(&str) + 'a {
    move |text| progress.warn(&format!("{}: {text}", visible(name)))
}

/// Names the video at fault, unless the error has a file already or is an interruption.
pub(super) fn blame(name: impl AsRef<std::path::Path>, error: Error) -> Error {
    let is_stop = matches!(error.as_core(), Some(sp_core::Error::Interrupted));
    if error.file().is_some() || is_stop { error } else { error.in_file(name) }
}
