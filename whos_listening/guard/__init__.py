"""Pure rewriting of model requests and replies."""

__all__: list[str] = []
