"""Choosing between models, from the simulations of their own fits."""
