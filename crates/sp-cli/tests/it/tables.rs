//! What `sp classify` makes of tables as R, pandas and spreadsheets write them.
