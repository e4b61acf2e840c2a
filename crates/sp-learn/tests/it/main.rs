//! The learners on a model small enough to enumerate.

mod crf;
mod perceptron;
mod reference;
mod select;
mod ssvm;
mod toy;
mod training_loop;
