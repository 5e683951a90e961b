"""Fixed keys, and sealed files that only a faulty holder of the write key could make."""

import json
from dataclasses import replace

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from wl_sync.envelope import Envelope
from wl_sync.keys import WriteKey

FIRST = WriteKey(bytes(range(32)))
SECOND = WriteKey(bytes(range(32, 64)))
THIRD = WriteKey(bytes(range(64, 96)))


def seal_raw(plaintext, key=FIRST, cipher=None):
    """A well signed file around exactly these bytes, neither compressed nor padded."""
    envelope = Envelope("personal", key.key_id, 1, (), bytes(12))
    ciphertext = AESGCM(cipher or key.read.cipher).encrypt(envelope.nonce, plaintext, envelope.header())
    envelope = replace(envelope, ciphertext=ciphertext)
    return replace(envelope, signature=key.sign(envelope.signed_bytes())).render()


def edited(data, **fields):
    """The file as a host without the key can change it."""
    return (json.dumps(json.loads(data) | fields, indent=1) + "\n").encode()
