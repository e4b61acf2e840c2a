//! Bayes nets and Markov nets over discrete variables.
//!
//! A [`Net`] is either kind. It is read from and written to BIF, UAI or a model file, and
//! answers a [`Query`].

pub mod bayes_net;
mod data;
pub mod draw;
mod formats;
pub mod markov_net;
mod net;
mod query;
pub mod rows;

pub use data::{Data, MAX_STATES, Source};
pub use net::{Net, Variable};
pub use query::{Answer, Explanation, Fallback, Method, Query};
pub use sp_io::{Error, Result};
pub use {sp_core, sp_io, sp_oracles};

/// The bytes that exact inference may take unless told otherwise.
pub const DEFAULT_MAX_MEMORY: u64 = 2_000_000_000;
