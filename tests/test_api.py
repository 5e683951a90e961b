import subprocess
import sys

import pytest

import whos_listening
from whos_listening import Entry, Memory, WhosListeningError


def test_the_public_names():
    """Whatever is added here is kept for ever."""
    assert whos_listening.__all__ == ["Entry", "Memory", "Proposal", "WhosListeningError"]


def test_add_search_and_forget(tmp_path):
    """What is added outlives the handle."""
    with Memory.open(tmp_path) as memory:
        hens = memory.add("Keeps three hens", tier="shared")
        assert memory.add("Has asthma").tier == "private"
    assert hens == Entry("S1", "Keeps three hens", "shared", "active", "personal")
    with Memory.open(str(tmp_path)) as memory:
        assert memory.search("hen", limit=5) == [hens]
        memory.forget(hens.id)
        assert memory.search("hen") == []


def test_propose_runs_the_checks(tmp_path):
    """It gives each outcome, and never shares by itself."""
    with Memory.open(tmp_path) as memory:
        kayak = memory.propose("Has a red kayak", tier="shared")
        assert (kayak.outcome, kayak.entry.tier) == ("saved", "private")
        assert memory.propose("Has a kayak").outcome == "duplicate"
        assert memory.propose("Mail goes to ada@example.org").outcome == "held"
        memory.forget(kayak.entry.id)
        assert memory.propose("Has a red kayak").outcome == "blocked"


@pytest.mark.parametrize("arguments", [("",), ("x" * 501,), ("Rows", "public"), (None,)])
def test_bad_input_raises_our_own_error(tmp_path, arguments):
    """Nothing is saved."""
    with Memory.open(tmp_path) as memory:
        for method in (memory.add, memory.propose):
            with pytest.raises(WhosListeningError):
                method(*arguments)
        assert memory.search("") == []


def test_it_works_on_the_standard_library_alone(tmp_path):
    """Hermes installs none of our dependencies."""
    script = (
        "import sys; from whos_listening import Memory\n"
        "with Memory.open(sys.argv[1]) as memory:\n"
        "    memory.propose('Keeps three hens'); print(memory.search('hens')[0].id)"
    )
    root = whos_listening.__path__[0] + "/.."
    done = subprocess.run(
        [sys.executable, "-S", "-c", script, tmp_path], cwd=root, capture_output=True, check=True
    )
    assert done.stdout.strip() == b"P1"
