"""Outside calls other than sync: Venice, and the local embedding model."""

__all__: list[str] = []
