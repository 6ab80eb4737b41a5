"""`python -m gpurtc.track`: the tracker on Parquet, Arrow, ROOT and NumPy files."""
