"""What can be done with memories, and by whom."""

__all__: list[str] = []
