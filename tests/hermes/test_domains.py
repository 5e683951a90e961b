"""One domain between two profiles, and between two gateways."""

import pytest

import wl_sync
from support.hermes import Hermes, eventually
from support.model import recall, remember

pytestmark = pytest.mark.hermes

PRIVATE, PERSONAL, NOZZLE, BED = (
    "Takes lithium daily",
    "Keeps seven hens",
    "The nozzle is brass",
    "The bed is glass",
)


def test_two_profiles_share_a_domain(tmp_path, local):
    """A second profile, in its own process, starts with nothing; then proposes, recalls, and is revoked."""
    with (
        Hermes(tmp_path / "hermes", local) as owner,
        Hermes(owner.path / "profiles" / "coder", local) as coder,
    ):
        coder.settings(db_path=str(owner.folder / "memories.db"))
        owner.add(PRIVATE)
        owner.add(PERSONAL, tier="shared")
        owner.cli("add", "--domain", "projects/3d", "shared", NOZZLE)
        chat = coder.chat(local)
        chat.say("Hello", recall("nozzle"))
        assert not local.heard(NOZZLE)

        owner.cli("grant", "profile:coder", "projects/3d", "rw")
        chat.say("Note this", remember(BED, domain="projects/3d"))
        assert owner.facts()["projects/3d/S2"] == ("pending", BED)
        coder.slash("approve projects/3d/S2")
        coder.chat(local).say("Hello")
        assert NOZZLE in local.last
        assert BED not in local.last

        owner.cli("approve", "projects/3d/S2")
        chat = coder.chat(local)
        chat.say("Hello")
        assert BED in local.last

        owner.cli("revoke", "profile:coder")
        chat.say("Again", recall("nozzle"))

    assert NOZZLE not in local.last
    assert BED not in local.last
    assert not local.heard(PRIVATE)
    assert not local.heard(PERSONAL)


def test_two_homes_share_a_sealed_team_domain(hermes, local, tmp_path):
    """Each takes its key from Hermes' secrets. The one with the read key never writes, and `personal` stays home."""
    key = wl_sync.generate_key()
    writer, reader = hermes.profile(), hermes.profile()
    for home, own_key in ((writer, key), (reader, key.read)):
        home.settings(domains={"team": {"sync": {"repo": str(tmp_path), "key_secret": "TEAM_KEY"}}})
        home.secrets(TEAM_KEY=own_key.encode())
    writer.add(PERSONAL, tier="shared")

    writer.slash(f"add --domain team shared {NOZZLE}")
    writer.slash("sync")
    (file,) = tmp_path.rglob("*.json")
    sealed = file.read_bytes()
    chat = reader.chat(local)
    chat.say("This starts a sync")
    eventually(reader.facts)
    chat.say("Hello")
    refusal = reader.slash(f"add --domain team shared {BED}")
    reader.slash("sync")

    assert NOZZLE in local.last
    assert reader.facts() == {"team/S1": ("active", NOZZLE)}
    assert "read" in refusal
    assert file.read_bytes() == sealed
    assert b"nozzle" not in sealed
