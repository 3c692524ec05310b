"""Writing files, all or none."""
