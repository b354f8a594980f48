"""From measured contours to syllable types (Lachlan et al. 2018): arrays in and out, with no files."""
