"""From lines of text to a table of numbers, names and labels."""
