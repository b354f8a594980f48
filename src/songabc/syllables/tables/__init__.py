"""Reading contours and dissimilarities, and writing types."""
