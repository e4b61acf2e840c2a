//! What `sp bn`, `sp mrf` and `sp infer` do by default with doubtful input.
