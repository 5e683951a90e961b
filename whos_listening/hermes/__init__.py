"""The only code that imports Hermes."""

__all__: list[str] = []
