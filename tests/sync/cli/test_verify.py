import json
import sys
from dataclasses import replace

import pytest

from support.seals import FIRST, SECOND, edited
from support.sync_files import HENS, KAYAK, VECTORS, plain, record, removed, saved, sealed
from wl_sync.sealing import retire, seal
from wl_sync.text import fingerprint

GONE = removed(HENS)


def faults(run):
    return [(one["uid"], one["field"]) for file in run.json["files"] for one in file["faults"]]


def line_named(data, fault):
    return data.splitlines()[fault["line"] - 1].decode()


def test_every_vector_gets_its_verdict(wl_sync):
    """All the valid and accepted files pass together, and each invalid one fails."""
    good = [*VECTORS.glob("sync/*_v[12].json"), *VECTORS.glob("sync/accepted/*.json")]
    bad = list(VECTORS.glob("sync/invalid/*.json"))

    assert wl_sync("verify", *good).status == 0
    run = wl_sync("verify", *bad, *good, "--json")
    assert run.status == 1
    assert [file["ok"] for file in run.json["files"]] == [False] * len(bad) + [True] * len(good)


def test_every_fault_is_listed_without_its_text(wl_sync):
    """Each fault has a uid, a field and that field's line, and the file is neither quoted nor changed."""
    data = plain(replace(HENS, order=-1, updated_at="soon"), replace(KAYAK, fingerprint="0" * 64))
    path = saved("bad.json", data)

    run, told = wl_sync("verify", path, "--json"), wl_sync("verify", path)

    assert set(faults(run)) == {(HENS.uid, "order"), (HENS.uid, "updated_at"), (KAYAK.uid, "fingerprint")}
    for fault in run.json["files"][0]["faults"]:
        assert f'"{fault["field"]}":' in line_named(data, fault)
        assert f"bad.json:{fault['line']}: error: {fault['uid']} [{fault['field']}]" in told.out
    assert "kayak" not in run.out + told.out
    assert (told.status, path.read_bytes()) == (1, data)


def test_however_many_faults_there_are_each_is_listed(wl_sync):
    """Other commands give the first and a count."""
    path = saved("bad.json", plain(*(replace(record(f"Fact {n}"), order=-1) for n in range(300))))

    assert wl_sync("verify", path).out.count("[order]") == 300
    assert "and 299 more)" in wl_sync("show", path).err


def test_merge_markers_are_named_with_their_line(wl_sync):
    """A conflict left in the file is refused where it starts."""
    path = saved("m.json", plain(HENS).replace(b'   "order"', b'<<<<<<< HEAD\n   "order"'))

    assert "m.json:7: error: [json] it holds Git's merge markers" in wl_sync("verify", path).out


def test_skipped_version_1_records_are_warnings(wl_sync):
    """The file passes, as it would sync, but the user hears what the upgrade will drop."""
    run = wl_sync("verify", VECTORS / "sync" / "lenient_v1.json")

    assert run.status == 0
    assert "a sync drops this record" in run.out


@pytest.mark.parametrize(
    ("data", "key", "field"),
    [
        (b"\xef\xbb\xbf" + plain(HENS), "", "json"),
        (plain(HENS) + b" " * 900_000, "", "size"),
        (plain(record("Writes \U00031350")), "", "text"),
        (sealed(HENS), FIRST.verify, "version"),
    ],
    ids=["bom", "size", "new character", "sealed"],
)
def test_strict_fails_what_the_earlier_plugin_refuses(wl_sync, data, key, field):
    """These files are fine for us, and only --strict fails them."""
    path = saved("file.json", data)

    assert wl_sync("verify", path, key=key).status == 0
    assert [name for _, name in faults(wl_sync("verify", path, "--strict", "--json", key=key))] == [field]


def test_strict_passes_crlf_and_the_exact_size(wl_sync):
    """What the earlier plugin reads is not failed."""
    path = saved("file.json", plain(HENS).replace(b"\n", b"\r\n").ljust(900_000))

    assert wl_sync("verify", path, "--strict").status == 0


def test_a_verify_key_checks_the_seal_and_says_what_it_cannot(wl_sync):
    """The public key passes a file whose records only the read key can fault."""
    path = saved("s.json", seal(plain(replace(HENS, order=-1)), FIRST, domain="personal", serial=1))

    run = wl_sync("verify", path, "--verify-key", FIRST.verify.encode())
    assert (run.status, "cannot check the records" in run.out) == (0, True)
    (fault,) = wl_sync("verify", path, "--json", key=FIRST.read).json["files"][0]["faults"]
    assert (fault["uid"], fault["field"], fault["line"]) == (HENS.uid, "order", None)


@pytest.mark.parametrize(
    ("data", "key", "field"),
    [
        (sealed(HENS), "", "signature"),
        (edited(sealed(HENS), serial=2), FIRST.verify, "signature"),
        (edited(sealed(HENS), nonce=""), FIRST.verify, "nonce"),
        (sealed(HENS, key=SECOND), FIRST.verify, "key_id"),
        (sealed(HENS, domain="family"), FIRST.verify, "domain"),
        (plain(HENS), FIRST.verify, "version"),
    ],
    ids=["no key", "forged", "damaged", "other key", "other domain", "downgraded"],
)
def test_an_unproven_file_fails(wl_sync, data, key, field):
    """Nothing passes as sealed unless the signature was really checked."""
    run = wl_sync("verify", saved("s.json", data), "--domain", "personal", "--json", key=key)

    assert (run.status, faults(run)) == (1, [(None, field)])
    assert f'"{field}":' in line_named(data, run.json["files"][0]["faults"][0])


def compared(wl_sync, old, new, key=""):
    return wl_sync("verify", saved("new.json", new), "--base", saved("old.json", old), "--json", key=key)


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ([HENS, KAYAK], [KAYAK], "record"),
        ([GONE], [], "record"),
        ([GONE], [HENS], "order"),
        ([GONE], [replace(HENS, order=GONE.order)], "status"),
        ([HENS], [replace(HENS, text="Keeps three hens!")], "text"),
        ([GONE], [replace(GONE, fingerprint=fingerprint("Other"))], "fingerprint"),
    ],
    ids=["dropped", "dropped forget", "order", "revived on a tie", "text", "fingerprint"],
)
def test_the_base_catches_each_loss(wl_sync, old, new, field):
    """Each regression fails, in a plain file and under a seal."""
    for run in (
        compared(wl_sync, plain(*old), plain(*new)),
        compared(wl_sync, sealed(*old), sealed(*new, serial=2), FIRST.read),
    ):
        assert (run.status, faults(run)) == (1, [(HENS.uid, field)])
        assert "hens" not in run.out


NOTICE = retire(FIRST, SECOND, domain="personal", serial=6)
FIFTH = sealed(HENS, serial=5)


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        (plain(HENS), plain(GONE, KAYAK), ""),
        (plain(GONE), plain(replace(HENS, order=GONE.order + 1)), ""),
        (
            (VECTORS / "sync/valid_v1.json").read_bytes(),
            (VECTORS / "sync/valid_v1.as_v2.json").read_bytes(),
            "",
        ),
        (plain(HENS), FIFTH, FIRST.verify),
        (FIFTH, FIFTH.replace(b"\n", b"\r\n"), FIRST.verify),
        (FIFTH, sealed(HENS, key=SECOND, serial=6, retired=[NOTICE]), SECOND.verify),
    ],
    ids=["forget and save", "restore", "upgrade", "sealing", "unchanged", "rekey"],
)
def test_honest_changes_pass_the_base(wl_sync, old, new, key):
    """What a sync, a seal or a rekey does is no regression."""
    assert compared(wl_sync, old, new, key).status == 0


@pytest.mark.parametrize(
    ("new", "key", "field"),
    [
        (sealed(HENS, serial=4), FIRST.verify, "serial"),
        (sealed(KAYAK, serial=5), FIRST.verify, "serial"),
        (sealed(HENS, serial=6, domain="family"), FIRST.verify, "domain"),
        (sealed(HENS, key=SECOND, serial=4, retired=[NOTICE]), SECOND.verify, "serial"),
        (sealed(HENS, key=SECOND, serial=6), SECOND.verify, "base"),
        (plain(HENS), "", "version"),
    ],
    ids=["rollback", "fork", "swap", "rekey backwards", "no notice", "downgrade"],
)
def test_the_base_catches_a_sealed_regression_unread(wl_sync, new, key, field):
    """None of these needs the read key."""
    assert faults(compared(wl_sync, FIFTH, new, key)) == [(None, field)]


def test_across_a_rekey_the_base_says_that_no_record_was_compared(wl_sync):
    """A read key otherwise means that they were, so a bare "ok" would mislead."""
    rekeyed = compared(wl_sync, FIFTH, sealed(key=SECOND, serial=6, retired=[NOTICE]), SECOND.read)
    unchanged = compared(wl_sync, FIFTH, FIFTH, FIRST.read)

    assert [one["field"] for one in rekeyed.json["files"][0]["warnings"]] == ["base"]
    assert (rekeyed.status, unchanged.json["files"][0]["warnings"]) == (0, [])


def test_a_broken_base_is_not_a_pass(wl_sync):
    """If nothing could be compared, the check fails and says so."""
    assert faults(compared(wl_sync, b"{", plain(HENS))) == [(None, "base")]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such name")
def test_annotations_cannot_be_forged_by_a_name(wl_sync):
    """Every line is a workflow command of ours, whatever the file is called or holds."""
    content = json.loads(plain(HENS))
    content["memories"]["\n::stop-commands::x"] = {}
    bad = saved("a,b:100%\n::warning::.json", json.dumps(content, indent=1).encode())

    run = wl_sync("verify", bad, saved("##[error]good.json", plain(HENS)), "--github")

    *errors, notice = run.out.splitlines()
    assert all(
        line.startswith(r"::error file=a%2Cb%3A100%25\n%3A%3Awarning%3A%3A.json,line=13::") for line in errors
    )
    assert errors
    assert notice.startswith("::notice::")
    assert "stop-commands" not in run.out
