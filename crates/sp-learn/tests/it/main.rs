//! The learners on a model small enough to enumerate.

mod perceptron;
mod select;
mod ssvm;
mod toy;
