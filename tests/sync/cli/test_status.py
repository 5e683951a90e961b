import time
from datetime import UTC, datetime, timedelta

import pytest

from support.seals import FIRST, edited
from support.sync_files import HENS, KAYAK, THEN, plain, record, removed, saved, sealed


@pytest.fixture
def hosted(wl_sync, github):
    """Runs status against the simulated GitHub, which holds one memory."""
    github.put(plain(HENS))
    return lambda *words: wl_sync(
        "status", "github:ada/sync", "--api-url", github.api_url, *words, token=github.token
    )


def test_a_plain_file_is_described(wl_sync):
    """Counts go by status and gateway, with the last change and the room left, and no text."""
    data = plain(
        HENS, removed(KAYAK, now=THEN + timedelta(days=1)), removed(record("Drinks tea"), "withdrawn")
    )
    saved("sync/whos-listening/shared.json", data)

    found, told = wl_sync("status", "sync", "--json").json, wl_sync("status", "sync")

    assert (found["version"], found["seal"], found["bytes"]) == (2, None, len(data))
    assert found["counts"] == {"active": 1, "withdrawn": 1, "forgotten": 1}
    assert found["gateways"]["server"] == {"active": 0, "withdrawn": 0, "forgotten": 1}
    assert found["last_change"] == "2026-03-15T09:26:53+00:00"
    assert found["room"] == {
        "records": 99_997,
        "bytes": 2**26 - len(data),
        "compatible_bytes": 900_000 - len(data),
    }
    assert (told.status, "hens" in told.out) == (0, False)
    assert "laptop: 1 active, 1 withdrawn, 0 forgotten" in told.out


@pytest.mark.parametrize(
    ("key", "verified", "readable"),
    [("", False, False), (FIRST.verify, True, False), (FIRST.read, True, True)],
    ids=["no key", "verify", "read"],
)
def test_a_sealed_file_shows_what_the_key_allows(wl_sync, key, verified, readable):
    """The envelope is always shown, and is marked unless it verified."""
    path = saved("s.json", sealed(HENS, serial=7))

    found = wl_sync("status", path, "--json", key=key).json

    assert (found["version"], found["seal"]["serial"], found["seal"]["verified"]) == (3, 7, verified)
    assert (found["counts"] is not None) == readable
    assert ("Nothing above is verified" in wl_sync("status", path, key=key).out) != verified


@pytest.mark.parametrize("data", [plain(HENS), edited(sealed(HENS), serial=9), b"{"], ids=range(3))
def test_a_file_that_gateways_refuse_is_a_problem(wl_sync, data):
    """With a key set, a plain, forged or broken file gives status 1."""
    run = wl_sync("status", saved("s.json", data), "--json", key=FIRST)

    assert (run.status, run.json["ok"]) == (1, False)


def test_an_empty_folder_is_fine(wl_sync, tmp_path):
    """Before the first sync there is no file, and status creates none."""
    run = wl_sync("status", tmp_path)

    assert (run.status, "none yet" in run.out, list(tmp_path.iterdir())) == (0, True, [])


def test_a_future_change_and_a_full_file_are_warned_of(wl_sync):
    """Both are warnings, since sync still works."""
    many = [record(f"{n} " + "hen " * 120) for n in range(1050)]
    path = saved("s.json", plain(*many, record("Early", now=datetime(9999, 12, 31, tzinfo=UTC))))

    run = wl_sync("status", path, "--json")

    assert run.status == 0
    future, full = run.json["warnings"]
    assert "future" in future
    assert "sync.large" in full


def test_the_host_is_described(hosted, github):
    """Privacy, skew, rate limit and token expiry come from GitHub, and nothing is written."""
    expiry = (datetime.now(UTC) + timedelta(days=3)).replace(microsecond=0)
    github.token_expires = f"{expiry:%Y-%m-%d %H:%M:%S} UTC"
    github.clock = lambda: time.time() - 86_400

    run = hosted("--json")

    assert (run.status, run.json["public"], run.json["token_expires"]) == (0, False, expiry.isoformat())
    assert run.json["clock_skew_seconds"] == pytest.approx(86_400, abs=60)
    assert 4990 < run.json["requests_left"] < 5000
    assert ["clock" in one or "token" in one for one in run.json["warnings"]] == [True, True]
    assert "Repository   private" in hosted().out
    assert {verb for verb, _ in github.log()} == {"GET"}


def test_a_public_repository_is_a_problem(hosted, github):
    """Status names it, with the fix."""
    github.private = False

    run = hosted()

    assert (run.status, "Make it private" in run.out) == (1, True)


@pytest.mark.parametrize(("answer", "status"), [(401, 1), (503, 3)])
def test_a_refusal_and_an_outage_have_their_own_status(hosted, github, answer, status):
    """Each is one line on standard error, without the token."""
    github.inject(answer, "No", times=9)

    run = hosted()

    assert (run.status, run.out, run.err.count("\n")) == (status, "", 1)
    assert github.token not in run.err


def test_a_plain_file_is_not_simply_offered_for_sealing(wl_sync):
    """It may be a downgrade, and `seal` would sign the forgery."""
    run = wl_sync("status", saved("s.json", plain(HENS)), key=FIRST)

    assert (run.status, "If it was once sealed" in run.out) == (1, True)
