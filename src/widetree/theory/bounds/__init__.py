"""Guarantees at a finite dimension."""
