"""Decisions, as functions of values: no clock, disk or network. Whatever is unknown counts as Shared."""

__all__: list[str] = []
