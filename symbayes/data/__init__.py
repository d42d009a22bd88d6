"""Numbers from data files, and from NumPy and pandas."""
