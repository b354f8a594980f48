"""Approximate Bayesian computation for models of bird-song learning."""
