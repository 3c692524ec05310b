"""From a user's container to prepared values."""
