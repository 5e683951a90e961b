"""What Hermes' general loader is pointed at in an installed wheel.

Later Hermes searches an entry point's source for the signs of a provider, and on finding one never loads
it as a plugin, so that our commands and hooks would wait for the first chat. This module shows none.
"""

from whos_listening.hermes import register

__all__ = ["register"]
