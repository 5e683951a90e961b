"""One command table behind /memories and the command line."""

__all__: list[str] = []
