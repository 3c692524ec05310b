"""Arrays of every kind as one checked matrix, with the names of its samples."""
