"""Annotations of the samples, and their join to the data."""
