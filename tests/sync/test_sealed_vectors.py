"""The version 3 vectors, read by wl_sync and by a second reader that follows only docs/sync-format.md."""

import base64
import hashlib
import hmac
import json
import re
import struct
import zlib
from pathlib import Path

import pytest
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from wl_sync import sealing
from wl_sync.document import parse
from wl_sync.keys import parse_key

ROOT = Path(__file__).parents[2]
VECTORS = ROOT / "tests" / "vectors" / "sealed"
KEYS = json.loads((VECTORS / "keys.json").read_bytes())
PAYLOAD = (VECTORS / "payload.json").read_bytes()
every_case = pytest.mark.parametrize(
    "case", json.loads((VECTORS / "index.json").read_bytes()), ids=lambda c: f"{c['file']}-{c['opener']}"
)

C = b"whos-listening-sync/3/"
FIELDS = {"format", "version", "domain", "key_id", "serial", "retired", "nonce", "ciphertext", "signature"}
binary = base64.b64decode


def derive(seed):
    extracted = hmac.digest(bytes(32), seed, "sha256")
    cipher, signer = (hmac.digest(extracted, C + use + b"\x01", "sha256") for use in (b"encrypt", b"sign"))
    public = Ed25519PrivateKey.from_private_bytes(signer).public_key().public_bytes_raw()
    return cipher, public, hashlib.sha256(C + b"key-id" + public).digest()[:16].hex()


def key_line(prefix, body):
    checksum = hashlib.sha256(prefix.encode() + body).digest()[:4]
    return prefix + base64.b32encode(body + checksum).decode().lower().replace("=", "")


def frame(*parts):
    parts = [part if isinstance(part, bytes) else f"{part}".encode("ascii") for part in parts]
    return b"".join(struct.pack(">I", len(part)) + part for part in parts)


def header_of(file):
    each = (frame(n["key_id"], n["successor"], n["serial"], binary(n["signature"])) for n in file["retired"])
    return frame(
        C + b"file", 3, file["key_id"], file["domain"], file["serial"], frame(*each), binary(file["nonce"])
    )


def notice_of(file, notice):
    return frame(C + b"retirement", file["domain"], notice["key_id"], notice["successor"], notice["serial"])


def signed(public, message, holder):
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(binary(holder["signature"]), message)
    except InvalidSignature:
        return False
    return True


def second_reader(data, seed):
    """The payload, or the name of the step that fails."""
    cipher, public, key_id = derive(seed)
    file = json.loads(data)
    if set(file) != FIELDS:
        return "shape"
    if file["domain"] != "personal":
        return "domain"
    if any(n["key_id"] == key_id and signed(public, notice_of(file, n), n) for n in file["retired"]):
        return "retired"
    if file["key_id"] != key_id:
        return "key"
    if not signed(public, header_of(file) + frame(binary(file["ciphertext"])), file):
        return "signature"
    stream = zlib.decompressobj()
    payload = stream.decompress(
        AESGCM(cipher).decrypt(binary(file["nonce"]), binary(file["ciphertext"]), header_of(file))
    )
    return payload if stream.eof and not any(stream.unused_data) else "payload"


@pytest.mark.parametrize("name", KEYS)
def test_keys_derive_as_documented(name):
    """Both implementations get the vector's values and lines from its seed."""
    vector = KEYS[name]
    seed = bytes.fromhex(vector["seed"])
    cipher, public, key_id = derive(seed)
    ours = parse_key(vector["write"])
    lines = [vector[kind] for kind in ("write", "read", "verify")]

    assert (cipher.hex(), public.hex(), key_id) == (vector["cipher"], vector["public"], vector["id"])
    assert [*map(key_line, ("wl_write_", "wl_read_", "wl_verify_"), (seed, cipher + public, public))] == lines
    assert [ours.encode(), ours.read.encode(), ours.verify.encode(), ours.key_id] == [*lines, key_id]


@every_case
def test_the_second_reader_gives_each_result(case):
    """The page's rules alone open or refuse each vector."""
    result = second_reader((VECTORS / case["file"]).read_bytes(), bytes.fromhex(KEYS[case["opener"]]["seed"]))

    assert result == (PAYLOAD if case["result"] == "opens" else case["result"])


@every_case
def test_wl_sync_gives_each_result(case):
    """Files already written stay readable, and each refusal comes from the documented step."""
    refusals = {
        "shape": (sealing.BadEnvelope, "unknown field"),
        "domain": (sealing.WrongDomain, None),
        "retired": (sealing.KeyRetired, None),
        "key": (sealing.WrongKey, None),
        "signature": (sealing.Forged, None),
        "payload": (sealing.BadEnvelope, "payload"),
    }

    def read():
        envelope = sealing.read_envelope((VECTORS / case["file"]).read_bytes())
        return sealing.unseal(envelope, parse_key(KEYS[case["opener"]]["read"]), "personal")

    if case["result"] == "opens":
        assert parse(read(), payload=True).render() == PAYLOAD
    else:
        kind, words = refusals[case["result"]]
        with pytest.raises(kind, match=words):
            read()


def test_the_signed_bytes_are_as_published():
    """The intermediate values, which an implementer debugs against, are right."""
    first, second = (json.loads((VECTORS / name).read_bytes()) for name in ("sealed.json", "rekeyed.json"))

    assert json.loads((VECTORS / "signed_bytes.json").read_bytes()) == {
        "sealed.json header": header_of(first).hex(),
        "rekeyed.json header": header_of(second).hex(),
        "rekeyed.json notice": notice_of(second, second["retired"][0]).hex(),
    }


def test_the_second_reader_opens_what_we_write_today():
    """The writer still follows the page, padding included."""
    payload = hashlib.shake_128(b"hens").digest(70_000)
    data = sealing.seal(payload, parse_key(KEYS["first"]["write"]), domain="personal", serial=1)

    assert second_reader(data, bytes.fromhex(KEYS["first"]["seed"])) == payload
    assert len(binary(json.loads(data)["ciphertext"])) == 9 * 2**13 + 16


def test_the_pages_example_is_canonical():
    """The version 2 file on the page is valid, and is exactly what a writer gives."""
    page = (ROOT / "docs" / "sync-format.md").read_text(encoding="utf-8")
    example = re.search(r"```json\n(.*?)```", page, re.DOTALL)[1].encode()

    assert parse(example).render() == example
