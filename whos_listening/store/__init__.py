"""The only SQL."""

__all__: list[str] = []
