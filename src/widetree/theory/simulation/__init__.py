"""Probabilities and study plans by simulation."""
