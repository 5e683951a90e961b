import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from support.seals import FIRST, SECOND, edited
from wl_sync import limits
from wl_sync.sealing import BadEnvelope, is_sealed, read_envelope, retire, seal, unseal

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "schemas" / "sync-v3.json").read_bytes())
PAYLOAD = b"Keeps three hens"
DATA = seal(
    PAYLOAD, SECOND, domain="personal", serial=2, retired=[retire(FIRST, SECOND, domain="personal", serial=2)]
)
NOTICE = json.loads(DATA)["retired"][0]


def test_what_we_write_fits_the_schema():
    """The published schema accepts our own files, and states our own limits."""
    Draft202012Validator.check_schema(SCHEMA)
    Draft202012Validator(SCHEMA).validate(json.loads(DATA))

    assert SCHEMA["properties"]["retired"]["maxItems"] == limits.MAX_RETIREMENTS
    assert SCHEMA["$defs"]["serial"]["maximum"] == limits.MAX_SERIAL


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + DATA.replace(b"\n", b"\r\n"),
        json.dumps(json.loads(DATA), sort_keys=True, separators=(",", ":")).encode(),
        json.dumps(json.loads(DATA), indent="\t").encode(),
    ],
    ids=["bom and crlf", "sorted and compact", "tabs"],
)
def test_a_reformatted_file_still_opens(data):
    """What Git, an editor or jq does to the JSON does not break the seal."""
    assert is_sealed(data)
    assert unseal(read_envelope(data), SECOND) == PAYLOAD


@pytest.mark.parametrize(
    ("field", "value", "line"),
    [
        ("format", "other", 2),
        ("version", 4, 3),
        ("domain", "Personal", 4),
        ("domain", "personal\n", 4),
        ("key_id", "A" * 32, 5),
        ("serial", 0, 6),
        ("serial", True, 6),
        ("serial", "2", 6),
        ("serial", 2**53, 6),
        ("retired", {}, 7),
        ("retired", [7], 7),
        ("retired", [NOTICE | {"note": ""}], 7),
        ("retired", [NOTICE | {"successor": None}], 7),
        ("nonce", "AAAA", 15),
        ("signature", 5, 16),
        ("ciphertext", "not base64", 17),
    ],
)
def test_a_bad_field_is_named_with_its_line(field, value, line):
    """The reader and the schema refuse the same shapes."""
    data = edited(DATA, **{field: value})

    with pytest.raises(BadEnvelope) as refusal:
        read_envelope(data)
    assert (refusal.value.field.split(".")[0], refusal.value.line) == (field, line)
    assert not Draft202012Validator(SCHEMA).is_valid(json.loads(data))


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (DATA[:-200], r"line 17\): it is cut short"),
        (
            DATA.replace(b' "serial"', b'<<<<<<< HEAD\n "serial"', 1),
            r"line 6\): it holds Git's merge markers",
        ),
        (DATA.replace(b"personal", "p\u00e9rsonal".encode()), r"line 4\): it is not ASCII"),
        (DATA.replace(b' "serial": 2,', b' "serial": 9, "serial": 2,', 1), "repeated"),
        (DATA.replace(b' "serial": 2,', b' "serial": 2.0,', 1), "whole number"),
        (DATA.replace(b' "serial": 2,', b' "serial": %b,' % (b"9" * 5000), 1), "too long"),
        (DATA.replace(b' "serial": 2,', b"", 1), "serial is missing"),
        (edited(DATA, note="Run this command"), "unknown field"),
    ],
    ids=["cut", "conflict", "not ascii", "repeat", "float", "long number", "missing", "unknown"],
)
def test_a_damaged_file_is_refused_as_a_sealed_one(data, problem):
    """Damage never makes a sealed file look plain, and the message says what is wrong."""
    assert is_sealed(data)
    with pytest.raises(BadEnvelope, match=problem):
        read_envelope(data)


def test_no_plain_file_looks_sealed():
    """Not even one with a record whose unknown field is called version."""
    plain = [path.read_bytes() for path in (ROOT / "tests" / "vectors" / "sync").rglob("*.json")]

    assert not any(map(is_sealed, [*plain, b'{"memories": {"a": {"version": 3}}, "version": 2}']))


def test_a_domain_may_be_called_memories():
    """The word that marks a plain file does so only as a field's name."""
    assert is_sealed(seal(PAYLOAD, FIRST, domain="memories", serial=1))
