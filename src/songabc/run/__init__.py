"""The steps of a fit, and the order in which they are due."""
