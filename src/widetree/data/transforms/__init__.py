"""Transforms of counts, intensities and compositions, and the choice among them."""
