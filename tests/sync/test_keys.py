import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wl_sync.keys import BadKey, ReadKey, VerifyKey, WriteKey, generate_key, parse_key

WRITE = generate_key(lambda size: bytes(range(size)))
KEYS = [WRITE, WRITE.read, WRITE.verify]
every_kind = pytest.mark.parametrize("key", KEYS, ids=["write", "read", "verify"])


@given(st.binary(min_size=32, max_size=32))
@settings(derandomize=True, max_examples=30, deadline=None)
def test_every_key_survives_its_line(seed):
    """A key parsed from its own line is the same key, and all three share one id."""
    write = WriteKey(seed)
    parsed = [parse_key(key.encode()) for key in (write, write.read, write.verify)]

    assert parsed == [write, write.read, write.verify]
    assert [type(key) for key in parsed] == [WriteKey, ReadKey, VerifyKey]
    assert len({key.key_id for key in parsed}) == 1


def test_new_keys_differ():
    """Each generated key is new."""
    assert generate_key() != generate_key()


def test_the_two_secrets_are_unrelated_to_the_eye():
    """The read key holds neither the seed nor a secret that can sign."""
    assert WRITE.seed not in WRITE.read.cipher + WRITE.verify.public
    assert not WRITE.verify.has_signed(b"hens", WriteKey(WRITE.read.cipher).sign(b"hens"))
    assert WRITE.verify.has_signed(b"hens", WRITE.sign(b"hens"))


@every_kind
@pytest.mark.parametrize(
    "paste",
    [
        lambda line: f"  {line}\r\n",
        lambda line: f"\ufeff{line}\n",
        lambda line: f'"{line}"',
        lambda line: f"\u201c{line}\u201d",
        lambda line: f"{line[:40]}\n{line[40:]}",
        str.upper,
    ],
)
def test_a_pasted_key_reads_as_the_clean_one(key, paste):
    """Spaces, a BOM, quotes, wrapping and letter case change nothing."""
    assert parse_key(paste(key.encode())) == key


@every_kind
def test_every_single_typo_is_caught(key):
    """Changing, dropping or doubling any one character is refused, without quoting the key."""
    line = key.encode()
    for at, character in enumerate(line):
        for typo in ("", character * 2, "a" if character != "a" else "b"):
            with pytest.raises(BadKey) as refusal:
                parse_key(line[:at] + typo + line[at + 1 :])
            assert line[-30:-10] not in str(refusal.value)


def test_a_relabelled_key_is_refused():
    """The checksum covers the prefix, so a public key cannot be taken for a seed."""
    with pytest.raises(BadKey, match="mistyped"):
        parse_key(WRITE.verify.encode().replace("verify", "write"))


@pytest.mark.parametrize(
    "line", ["", "hunter2", "wl_write_", "wl_read_\u00e9\ud800", "wl_write_" + "a" * 10**6], ids=range(5)
)
def test_other_text_is_refused(line):
    """Whatever is not a key raises our own error."""
    with pytest.raises(BadKey):
        parse_key(line)


@every_kind
def test_a_printed_key_shows_no_secret(key):
    """A key that ends up in a log or a traceback gives away at most its id."""
    assert f"{key}".replace(f" {key.key_id}", "") == repr(key).replace(f" {key.key_id}", "")
    assert repr(key).replace(f" {key.key_id}", "") == f"<{type(key).__name__}>"
