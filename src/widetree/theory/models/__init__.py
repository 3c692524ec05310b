"""Mixtures of groups, as the papers define them."""
