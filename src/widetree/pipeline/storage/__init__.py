"""The saved result, and its earlier versions."""
