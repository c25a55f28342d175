"""Files and frames to typed columns; columns to conditions."""
