"""Numbers from a finished fit, or from a table: arrays in and out."""
