import base64
import json
import random
import zlib
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.seals import FIRST, SECOND, THIRD, edited, seal_raw
from wl_sync import limits
from wl_sync.errors import SyncError
from wl_sync.keys import BadKey, WriteKey
from wl_sync.sealing import (
    BadEnvelope,
    BadSeal,
    Forged,
    KeyRetired,
    WrongDomain,
    WrongKey,
    read_envelope,
    retire,
    seal,
    unseal,
    verify,
)

PAYLOAD = b"Keeps three hens"
NOTICE = retire(FIRST, SECOND, domain="personal", serial=8)


def sealed(payload=PAYLOAD, key=FIRST, domain="personal", serial=7, retired=()):
    return seal(payload, key, domain=domain, serial=serial, retired=retired)


@given(st.binary(max_size=20_000))
@settings(derandomize=True, max_examples=30, deadline=None)
def test_any_payload_comes_back(payload):
    """The write key and the read key both open what was sealed."""
    envelope = read_envelope(sealed(payload))

    assert unseal(envelope, FIRST, "personal") == unseal(envelope, FIRST.read) == payload


def test_the_host_sees_no_payload_and_no_repeat():
    """The ciphertext holds the payload in no form, and sealing again uses a new nonce."""
    one, two = read_envelope(sealed()), read_envelope(sealed())

    assert PAYLOAD not in one.ciphertext
    assert zlib.compress(PAYLOAD, 1)[:12] not in one.ciphertext
    assert one.nonce != two.nonce


def test_sizes_fall_into_buckets():
    """A hundred payload sizes give few file sizes, at a small cost."""
    noise = random.Random(0).randbytes(200_000)
    sizes = {n: len(read_envelope(sealed(noise[:n])).ciphertext) for n in range(100_000, 200_000, 1000)}

    assert len(set(sizes.values())) <= 9
    assert all(size < n * 1.13 for n, size in sizes.items())
    assert len(sealed(b"")) == len(sealed(noise[:3000]))


def test_a_verify_key_checks_but_cannot_read():
    """CI can accept a file that it cannot open."""
    envelope = read_envelope(sealed())
    verify(envelope, FIRST.verify, "personal")

    with pytest.raises(BadKey, match="not read it"):
        unseal(envelope, FIRST.verify)


def test_no_changed_byte_goes_unnoticed():
    """Flipping one bit in any byte of the file is refused, notices and ciphertext included."""
    data = sealed(key=SECOND, serial=8, retired=[NOTICE])
    for at in [*range(800), *range(800, len(data), 97), *range(len(data) - 12, len(data))]:
        with pytest.raises(BadSeal):
            verify(read_envelope(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]), SECOND.verify)


@pytest.mark.parametrize("change", [{"serial": 9}, {"domain": "family"}, {"retired": []}], ids=str)
def test_the_header_is_signed(change):
    """The host can neither raise the serial, relabel the domain nor strip a notice."""
    data = edited(sealed(key=SECOND, serial=8, retired=[NOTICE]), **change)

    with pytest.raises(Forged):
        unseal(read_envelope(data), SECOND)


def test_a_reader_cannot_forge():
    """A file made with the read key's cipher but another signer is refused before decryption."""
    envelope = read_envelope(seal_raw(zlib.compress(b"Planted"), SECOND, cipher=FIRST.read.cipher))

    with pytest.raises(Forged):
        unseal(replace(envelope, key_id=FIRST.key_id), FIRST)


def test_a_swapped_file_is_named():
    """Another domain's file, or one under another key, is refused as what it is."""
    with pytest.raises(WrongDomain, match="family, not personal"):
        unseal(read_envelope(sealed(domain="family")), FIRST, "personal")
    with pytest.raises(WrongKey, match=SECOND.key_id):
        unseal(read_envelope(sealed(key=SECOND)), FIRST, "personal")


@pytest.mark.parametrize("old", [FIRST, FIRST.read, FIRST.verify], ids=["write", "read", "verify"])
def test_the_old_key_learns_of_its_retirement(old):
    """Every form of an old key finds its notice, even two rekeys later."""
    notices = [NOTICE, retire(SECOND, THIRD, domain="personal", serial=9)]
    envelope = read_envelope(sealed(key=THIRD, serial=9, retired=notices))

    with pytest.raises(KeyRetired) as refusal:
        verify(envelope, old, "personal")
    assert refusal.value.notice == NOTICE
    assert unseal(envelope, THIRD) == PAYLOAD


@pytest.mark.parametrize(
    "notice",
    [
        replace(retire(THIRD, SECOND, domain="personal", serial=8), key_id=FIRST.key_id),
        replace(NOTICE, successor=THIRD.key_id),
        replace(NOTICE, serial=9),
        retire(FIRST, SECOND, domain="family", serial=8),
    ],
    ids=["other signer", "other successor", "other serial", "other domain"],
)
def test_the_host_cannot_retire_a_key(notice):
    """A notice that the key did not sign for this domain retires nothing."""
    with pytest.raises(WrongKey):
        verify(read_envelope(sealed(key=SECOND, retired=[notice])), FIRST, "personal")


def test_a_key_cannot_succeed_itself():
    """Rekeying to the same key would lock everyone out, so it is refused."""
    with pytest.raises(BadKey, match="same"):
        retire(FIRST, FIRST.verify, domain="personal", serial=2)


def test_the_oldest_notices_make_room():
    """A file can be rekeyed without end: it keeps the newest notices."""
    keys = [WriteKey(bytes([n]) * 32) for n in range(limits.MAX_RETIREMENTS + 2)]
    notices = [retire(key, FIRST, domain="personal", serial=2) for key in keys]

    assert read_envelope(sealed(retired=notices)).retired == tuple(notices[2:])


@pytest.mark.parametrize(
    ("plaintext", "problem"),
    [
        (b"not zlib", "does not inflate"),
        (zlib.compress(PAYLOAD)[:-2], "cut short"),
        (zlib.compress(PAYLOAD) + b"\0\0hidden\0", "wrongly padded"),
    ],
    ids=["garbage", "cut", "padding"],
)
def test_a_signed_but_malformed_payload_is_refused(plaintext, problem):
    """A faulty writer's file raises our own error."""
    with pytest.raises(BadEnvelope, match=problem):
        unseal(read_envelope(seal_raw(plaintext)), FIRST)


def test_a_signed_file_under_another_cipher_is_refused():
    """A valid signature does not excuse a failed decryption."""
    with pytest.raises(BadEnvelope, match="does not decrypt"):
        unseal(read_envelope(seal_raw(zlib.compress(PAYLOAD), cipher=bytes(32))), FIRST)


@pytest.mark.parametrize(
    "arguments", [{"domain": "Two words"}, {"serial": 0}, {"serial": limits.MAX_SERIAL + 1}], ids=str
)
def test_we_never_write_what_we_would_refuse(arguments):
    """A domain or serial that no reader accepts stops the write."""
    with pytest.raises(SyncError):
        sealed(**arguments)


def test_base64_has_one_spelling():
    """Spare bits in the last digit give the same bytes, and are refused all the same."""
    data = sealed()
    signature = json.loads(data)["signature"]
    respelled = signature[:-3] + chr(ord(signature[-3]) + 1) + "=="
    assert base64.b64decode(respelled) == base64.b64decode(signature)

    with pytest.raises(BadEnvelope, match="signature must be base64"):
        read_envelope(edited(data, signature=respelled))
