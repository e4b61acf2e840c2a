//! What `sp segment` does by default with doubtful input.
