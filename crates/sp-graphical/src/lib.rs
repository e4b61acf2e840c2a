//! Bayes nets and Markov nets over discrete variables.
//!
//! A [`Net`] is either kind. It is read from and written to BIF, UAI or a model file.

mod formats;
mod net;

pub use net::{Net, Variable};
pub use sp_io::{Error, Result};
pub use {sp_core, sp_io, sp_oracles};
