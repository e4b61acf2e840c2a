//! What `sp track` does by default with doubtful input.
