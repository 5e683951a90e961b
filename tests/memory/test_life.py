"""Any sequence of the owner's, the assistant's and sync's actions keeps the invariants."""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from support.home import CLOUD, NO, YES, Home, Model
from whos_listening.policy.status import LIVE, Status
from whos_listening.policy.terms import Tier

# Those in SECRETS are never offered for sharing, so they must never be seen in the file.
SECRETS = ("Has asthma", "Takes statins")
TEXTS = ("Keeps hens", "Keeps brown hens", "Blood type A+", "Blood type A-", "Mail goes to a@example.org")

sides = st.sampled_from([0, 0, 0, 1])
picks = st.integers(0, 7)


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        (self.root / "remote").mkdir()
        remote = {"repo": str(self.root / "remote")}
        self.homes = [Home(self.root / str(n), seed=n, sync=remote | {"name": f"g{n}"}) for n in range(2)]
        self.shared_once = set()

    def teardown(self):
        for home in self.homes:
            home.close()
        shutil.rmtree(self.root)

    def act(self, home, action, undo):
        """Do it; and if it changed something and `undo` is set, check that an undo puts all of it back."""
        home.wait(seconds=1)
        home.do("sync")
        before = home.facts()
        action()
        home.close()
        self.shared_once |= {
            f.text for f in home.facts() if f.tier is Tier.SHARED and f.status is Status.ACTIVE
        }
        if undo and home.facts() != before:
            home.do("undo")
            home.close()
            after = home.facts()
            assert [replace(f, note="") for f in after[: len(before)]] == [
                replace(f, note="") for f in before
            ]
            assert {fact.status for fact in after[len(before) :]} <= {Status.WITHDRAWN}

    @staticmethod
    def pick(home, number, *, sharing=False):
        ids = [fact.id for fact in home.facts() if not (sharing and fact.text in SECRETS)]
        return ids[number % len(ids)] if ids else "P1"

    @rule(side=sides, text=st.sampled_from(TEXTS + SECRETS), shared=st.booleans(), undo=st.booleans())
    def add(self, side, text, shared, undo):
        home, tier = self.homes[side], "shared" if shared and text in TEXTS else "private"
        self.act(home, lambda: home.command(f"add {tier} '{text}'"), undo)

    @rule(
        side=sides,
        text=st.sampled_from(TEXTS + SECRETS),
        check=st.sampled_from([None, YES, NO, "nonsense"]),
        outside=st.booleans(),
        replaces=st.none() | picks,
        undo=st.booleans(),
    )
    def remember(self, side, text, check, outside, replaces, undo):
        home, public = self.homes[side], text in TEXTS
        tier = "shared" if check and public else "private"
        turn = home.turn(ask=Model(check) if tier == "shared" else None, after_outside_content=outside)
        old = None if replaces is None else str(self.pick(home, replaces))
        self.act(home, lambda: home.tool("remember", turn, text=text, tier=tier, replaces=old), undo)

    @rule(
        side=sides,
        verb=st.sampled_from(
            ["approve", "reject", "forget", "restore", "share", "unshare", "keep", "keep both", "pin"]
        ),
        number=picks,
        undo=st.booleans(),
    )
    def decide(self, side, verb, number, undo):
        home = self.homes[side]
        id = self.pick(home, number, sharing=verb == "share")
        if verb != "share" or any(fact.text in TEXTS for fact in home.facts()):
            self.act(home, lambda: home.command(f"{verb} {id}"), undo)

    @rule(side=sides, number=picks, outside=st.booleans(), undo=st.booleans())
    def assistant_forgets(self, side, number, outside, undo):
        home = self.homes[side]
        turn, id = home.turn(after_outside_content=outside), str(self.pick(home, number))
        self.act(home, lambda: home.tool("forget", turn, id=id), undo)

    @rule(side=sides, number=picks, text=st.sampled_from(TEXTS), undo=st.booleans())
    def correct(self, side, number, text, undo):
        home = self.homes[side]
        self.act(home, lambda: home.command(f"replace {self.pick(home, number)} '{text}'"), undo)

    @rule(side=sides)
    def undo(self, side):
        self.act(self.homes[side], lambda: self.homes[side].command("undo"), undo=False)

    @invariant()
    def only_active_memories_are_recalled(self):
        for home in self.homes:
            active = [fact for fact in home.facts() if fact.status is Status.ACTIVE]
            assert set(home.recalled()) <= {str(fact.id) for fact in active}
            assert set(home.recalled(CLOUD)) <= {str(fact.id) for fact in active if fact.tier is Tier.SHARED}
            assert len(home.recalled()) == min(len(active), 10)

    @invariant()
    def only_what_was_shared_is_synced(self):
        for file in (self.root / "remote").rglob("shared.json"):
            texts = {
                record["text"]
                for record in json.loads(file.read_text())["memories"].values()
                if "text" in record
            }
            assert texts <= self.shared_once - set(SECRETS)

    @invariant()
    def no_two_live_memories_of_a_tier_have_the_same_words(self):
        for home in self.homes:
            live = [(fact.tier, fact.key) for fact in home.facts() if fact.status in LIVE]
            assert len(live) == len(set(live))


TestLife = Life.TestCase
TestLife.settings = settings(
    max_examples=40,
    stateful_step_count=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
