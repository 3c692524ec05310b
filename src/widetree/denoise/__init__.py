"""Distances that correct for unequal noise."""
