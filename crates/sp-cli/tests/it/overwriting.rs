//! Which files a model may replace.
