"""Input past each limit: how soon `wl-sync verify` refuses it, in a process capped at 512 MB (Linux).

The time is the whole process's CPU time, Python's start included.
"""

import json
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from bench.measure import Report, data_folder
from wl_sync.cli.environment import KEY
from wl_sync.envelope import Envelope
from wl_sync.keys import WriteKey
from wl_sync.limits import MAX_FILE_BYTES, MAX_JSON_VALUES, MAX_NESTING, MAX_RECORDS
from wl_sync.sealing import seal

WRITER = WriteKey(bytes(32))
CAP = 512 * 2**20
ROOM = MAX_FILE_BYTES - 1000
PLAIN = b'{"format": "whos-listening-sync", "version": 2, "memories": {%b}, "other": %b}'
SEALED = b'{"format": "whos-listening-sync", "version": 3, "retired": %b}'
RECORD = {"status": "forgotten", "order": "1", "updated_at": "2026-03-14", "fingerprint": "0" * 64}


@dataclass(frozen=True)
class Case:
    name: str
    make: Callable[[], bytes]
    refusal: str


def records(count: int, fields: dict[str, str]) -> bytes:
    body = json.dumps(fields, indent=1).encode()
    return PLAIN % (b",".join(b'"%032x": %b' % (n, body) for n in range(count)), b"0")


def one_text(text: bytes) -> bytes:
    return records(1, RECORD | {"status": "active", "text": "@"}).replace(b"@", text)


def filled(unit: bytes, frame: bytes = PLAIN % (b"", b"%b"), count: int = ROOM) -> bytes:
    return frame % (b"[" + unit * min(count, ROOM // len(unit)) + b"0]")


def bomb() -> bytes:
    """A well signed megabyte that inflates to a gigabyte."""
    packer = zlib.compressobj()
    block = packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH)
    envelope = Envelope("personal", WRITER.key_id, 1, (), bytes(12))
    sealed = AESGCM(WRITER.read.cipher).encrypt(envelope.nonce, block + block[2:] * 1023, envelope.header())
    envelope = replace(envelope, ciphertext=sealed)
    return replace(envelope, signature=WRITER.sign(envelope.signed_bytes())).render()


def forgery() -> bytes:
    return Envelope("personal", WRITER.key_id, 1, (), bytes(12), bytes(ROOM // 4 * 3), bytes(64)).render()


CASES = [
    Case("one byte over the size", lambda: b" " * (MAX_FILE_BYTES + 1), "over the limit"),
    Case("one record too many", lambda: records(MAX_RECORDS + 1, RECORD | {"origin": "x" * 400}), "records"),
    Case("1.5 million empty records", lambda: records(1_500_000, {}), "more than"),
    Case("one level too deep", lambda: PLAIN % (b"", b"[" * MAX_NESTING + b"]" * MAX_NESTING), "nests"),
    Case("64 MB of opening brackets", lambda: filled(b"["), "more than"),
    Case("64 MB of empty lists", lambda: filled(b"[],"), "values"),
    Case("64 MB of empty strings", lambda: filled(b'"",'), "values"),
    Case("one value too many", lambda: filled(b"0,", count=MAX_JSON_VALUES), "values"),
    Case("a text of 64 MB", lambda: one_text(b"a " * (ROOM // 2)), "string of over"),
    Case(
        "a text of 64 MB with an emoji",
        lambda: one_text("\U0001f414".encode() + b"a" * ROOM),
        "string of over",
    ),
    Case("sealed: 64 MB of opening brackets", lambda: filled(b"[", SEALED), "more values"),
    Case("sealed: a forgery of 64 MB", forgery, "signature"),
    Case("sealed: inflates to 1 GB", bomb, "inflates past"),
    Case(
        "sealed: one record too many",
        lambda: seal(records(MAX_RECORDS + 1, RECORD), WRITER, domain="personal", serial=1),
        "records",
    ),
]

_CAPPED = f"""
import resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, ({CAP}, {CAP}))
from wl_sync.cli import main
status = main(["verify", sys.argv[1]])
print(time.process_time(), file=sys.stderr)
sys.exit(status)
"""


def run(case: Case, folder: Path) -> tuple[bool, float]:
    """Whether it was refused for the right reason, and the CPU seconds."""
    path = folder / "input.json"
    path.write_bytes(case.make())
    command = [sys.executable, "-c", _CAPPED, path]
    done = subprocess.run(command, env={KEY: WRITER.encode()}, capture_output=True, text=True, check=False)
    path.unlink()
    return done.returncode == 1 and case.refusal in done.stdout, float(done.stderr.split()[-1])


def main() -> int:
    data_folder(__doc__, required=False)
    report = Report("Refusing input past the limits, in seconds, under a 512 MB cap")
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            refused, seconds = run(case, Path(folder))
            detail = "" if refused else "not refused for its reason"
            report.at_most(case.name, seconds if refused else float("inf"), 2, detail)
    return report.status


if __name__ == "__main__":
    raise SystemExit(main())
