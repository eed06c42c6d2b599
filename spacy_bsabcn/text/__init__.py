"""Plain Python and NumPy: folding, windows, tags and spans."""
