//! Tests of the public interface.

mod lines;
mod model_file;
mod output;
mod table;
