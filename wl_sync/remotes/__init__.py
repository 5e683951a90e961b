"""Places where the file can live."""
