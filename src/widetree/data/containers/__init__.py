"""Data frames, AnnData and arrays as a Dataset."""
