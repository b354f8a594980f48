"""The Model protocol, and one folder per family of models."""
