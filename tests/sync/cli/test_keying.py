import pytest

from support.seals import FIRST, SECOND, THIRD, edited
from support.sync_files import HENS, KAYAK, plain, removed, saved, sealed
from wl_sync.keys import parse_key
from wl_sync.sealing import read_envelope


def test_keygen_prints_three_keys_that_belong_together(wl_sync):
    """The read and verify keys are the write key's, and each run gives new ones."""
    keys = wl_sync("keygen", "--json").json
    write = parse_key(keys["write"])
    lines = [line for line in wl_sync("keygen").out.splitlines() if line.startswith("wl_")]

    assert keys == {"write": write.encode(), "read": write.read.encode(), "verify": write.verify.encode()}
    assert len({parse_key(line).key_id for line in lines} - {write.key_id}) == 1
    assert len(lines) == 3


def test_seal_shows_what_it_signs_and_keeps_every_record(wl_sync):
    """The text leaves the file, forgets stay in it, and a dry run changes nothing."""
    data = plain(HENS, removed(KAYAK))
    path, before = saved("sync/whos-listening/shared.json", data), saved("before.json", data)

    assert wl_sync("seal", "sync", "--dry-run", "--json", key=FIRST).json["written"] is False
    assert path.read_bytes() == data
    run = wl_sync("seal", "sync", "--domain", "family", key=FIRST)

    assert (run.status, HENS.text in run.out, b"hens" in path.read_bytes()) == (0, True, False)
    assert wl_sync("verify", "sync", "--domain", "family", key=FIRST.verify).status == 0
    assert wl_sync("diff", before, path, "--exit-code", key=FIRST.read).status == 0


@pytest.mark.parametrize(
    ("data", "key"),
    [
        (plain(HENS), ""),
        (plain(HENS), FIRST.read),
        (plain(HENS)[:-9], FIRST),
        (sealed(HENS), FIRST),
        (sealed(HENS), SECOND),
        (edited(sealed(HENS), serial=2), FIRST),
    ],
    ids=["no key", "read key", "broken", "already sealed", "another key", "forged"],
)
def test_a_refused_seal_leaves_the_file(wl_sync, data, key):
    """Above all, a file that cannot be read is never replaced."""
    path = saved("s.json", data)

    assert wl_sync("seal", path, "--yes", key=key).status == 1
    assert path.read_bytes() == data


def test_a_domain_is_read_as_the_plugin_reads_it(wl_sync):
    """Letter case does not matter, and a dry run refuses a name that the seal would."""
    path = saved("s.json", plain(HENS))

    assert wl_sync("seal", path, "--dry-run", "--domain", "Two words", key=FIRST).status == 2
    assert wl_sync("seal", path, "--domain", "Family", key=FIRST).status == 0
    assert read_envelope(path.read_bytes()).domain == "family"
    assert wl_sync("verify", path, "--domain", "FAMILY ", key=FIRST).status == 0


def test_seal_says_when_there_is_no_file(wl_sync):
    """A mistyped --path must not look as if the real file had been sealed."""
    saved("sync/whos-listening/shared.json", plain(HENS))

    run = wl_sync("seal", "sync", "--path", "shard.json", key=FIRST)

    assert ("There is no file at" in run.out, "plain versions" in run.out) == (True, False)


def test_seal_never_signs_what_it_did_not_show(wl_sync, github):
    """A record planted between the listing and the write stops the seal."""
    github.put(plain(HENS))
    github.before("PUT", lambda: github.put(plain(HENS, KAYAK)))

    run = wl_sync("seal", "ada/sync", "--api-url", github.api_url, key=FIRST, token=github.token)

    assert (run.status, "changed since it was shown" in run.err) == (1, True)
    assert github.file() == plain(HENS, KAYAK)


def test_rekey_continues_the_serial_and_retires_the_old_key(wl_sync):
    """After two rekeys the records are the same, and the first key is told what became of it."""
    path = saved("s.json", sealed(HENS, serial=5, domain="family"))

    assert wl_sync("rekey", path, "--json", key=FIRST, new_key=SECOND).json["key_id"] == SECOND.key_id
    assert wl_sync("rekey", path, key=SECOND, new_key=THIRD).status == 0

    envelope = read_envelope(path.read_bytes())
    assert (envelope.serial, envelope.domain) == (7, "family")
    assert HENS.text in wl_sync("show", path, key=THIRD.read).out
    assert "was retired at serial 6" in wl_sync("show", path, key=FIRST).err
    assert wl_sync("rekey", path, key=THIRD, new_key=FIRST).status == 1


@pytest.mark.parametrize(
    ("data", "key", "new_key"),
    [
        (sealed(HENS), FIRST, ""),
        (sealed(HENS), FIRST, FIRST),
        (sealed(HENS), FIRST, SECOND.read),
        (sealed(HENS), FIRST, SECOND.encode()[:-1]),
        (sealed(HENS), THIRD, SECOND),
        (edited(sealed(HENS), domain="family"), FIRST, SECOND),
        (plain(HENS), FIRST, SECOND),
    ],
    ids=["no new key", "same key", "read key", "cut key", "wrong key", "forged", "plain"],
)
def test_a_refused_rekey_leaves_the_file(wl_sync, data, key, new_key):
    """Nothing is written, and no key is printed."""
    path = saved("s.json", data)

    run = wl_sync("rekey", path, key=key, new_key=new_key)

    assert (run.status, path.read_bytes()) == (1, data)
    assert "wl_write_" not in run.out + run.err
