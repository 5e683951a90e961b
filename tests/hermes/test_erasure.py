"""What is left behind: after a purge, or a chat that ends at once."""

import time

import pytest

from support.model import call, recall, remember, review
from support.side_calls import verdict

pytestmark = pytest.mark.hermes

TEXT = "Fears the xylophagous quokka"


def our_files_holding(home, word):
    files = (file for file in home.folder.rglob("*") if file.is_file())
    return [file.name for file in files if word.encode() in file.read_bytes().lower()]


def test_a_purge_erases_while_hermes_has_the_chat_open(home, local, cloud):
    """The words were saved, searched for and listed in it. Afterwards no file of ours has them, and no model."""
    chat = home.chat(local)
    chat.say("Note my fear", remember(TEXT))
    chat.say("What do I fear?", recall("xylophagous quokka"), review("all"))
    assert "quokka" in local.last
    home.slash("forget P1")
    assert our_files_holding(home, "quokka")

    home.cli("purge", "P1")

    assert our_files_holding(home, "quokka") == our_files_holding(home, "xylophag") == []
    chat.say("Hello again")
    chat.switch(cloud)
    chat.say("And again")
    assert "quokka" not in local.last
    assert "quokka" not in cloud.last
    assert our_files_holding(home, "quokka") == home.files_holding("quokka") == []


def test_auto_review_outlives_a_one_shot_chat(own_hermes, local, tmp_path):
    """Its verdict comes after the chat has ended."""
    (page := tmp_path / "page.txt").write_text("A recipe for soup.")

    def slow_yes(request):
        time.sleep(3)
        return verdict("yes")(request)

    local.on_side_call = slow_yes
    local.will(call("read_file", path=str(page)), remember("Keeps seven hens"))

    own_hermes.process.command("-t", "memory,file", "-z", "Read this. I keep seven hens.")

    assert own_hermes.facts() == {"P1": ("active", "Keeps seven hens")}
    assert "approved (auto-review)" in own_hermes.cli("show", "P1")
