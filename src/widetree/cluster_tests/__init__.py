"""Which clusters are significant."""
