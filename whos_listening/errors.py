"""Failures raised on purpose, split by whose fault they are. No message holds a memory's text."""

__all__ = ["WhosListeningError"]


class WhosListeningError(Exception):
    """Says what happened and what to do. Nothing was changed."""

    exit_status = 1


class Refusal(WhosListeningError):
    """What was asked cannot be done, or may not be."""


class UsageError(Refusal):
    """The words of a command do not fit it."""

    exit_status = 2


class StoreError(WhosListeningError):
    """The database cannot be used: foreign, newer, damaged, read-only or full."""


class StoreBusy(StoreError):
    """Another process held the database for longer than we wait."""


class NoAnswer(WhosListeningError):
    """A model or judge timed out, failed or made no sense. The message is fixed words, fit for a log."""
