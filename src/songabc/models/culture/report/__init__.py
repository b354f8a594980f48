"""The song models' sections of the pages."""
