"""Which columns of a table are measurements."""
