"""Hermes' way in, both as a general plugin and as a MemoryProvider (Hermes looks for that word here).

Hermes does not put a plugin's folder on `sys.path`, and loads this file twice under names of its own.
The finder gives our two packages their real names, so that both loads share one copy.
"""

import sys
from importlib.machinery import PathFinder
from pathlib import Path


class _OurPackages:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in ("whos_listening", "wl_sync"):
            return PathFinder.find_spec(name, [str(Path(__file__).resolve().parent)])
        return None


def register(ctx):
    if "whos_listening" not in sys.modules:
        sys.meta_path.insert(0, _OurPackages)
    from whos_listening import hermes

    hermes.register(ctx)
