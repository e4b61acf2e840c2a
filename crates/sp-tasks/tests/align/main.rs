//! Tests of word alignment.

mod aligner;
mod drawings;
mod encoder;
mod links;
mod mix_ups;
mod pairs;
mod scores;

use std::sync::Mutex;

use sp_tasks::sp_core::Progress;

#[derive(Default)]
struct Warnings(Mutex<Vec<String>>);

impl Progress for Warnings {
    fn warn(&self, text: &str) {
        self.0.lock().unwrap().push(text.to_owned());
    }
}
