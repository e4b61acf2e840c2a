//! What `sp tag` makes of files as the public sets write them.
