import json
import random
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wl_sync import limits
from wl_sync.document import InvalidDocument, digest_of, parse, render
from wl_sync.records import Record
from wl_sync.schemas import load_schema

VECTORS = Path(__file__).parents[1] / "vectors" / "sync"
VALID = (VECTORS / "valid_v2.json").read_bytes()
ACCEPTED = {uid: digest_of(entry) for uid, entry in parse(VALID).entries.items()}
INVALID = json.loads((VECTORS / "invalid_index.json").read_bytes())
HENS = "6b86b273ff34fce19d6b804eff5a3f57"
REWRITES = [
    ("valid_v2.json", "valid_v2.json"),
    ("empty_v2.json", "empty_v2.json"),
    *((f"{name}_v1.json", f"{name}_v1.as_v2.json") for name in ("valid", "lenient")),
    *(
        (f"accepted/{path.name.split('.')[0]}.json", f"accepted/{path.name}")
        for path in VECTORS.glob("accepted/*.rewritten.json")
    ),
]


def faults(data, **options):
    with pytest.raises(InvalidDocument) as refusal:
        parse(data, **options)
    return refusal.value.faults


def canonical(value):
    return (json.dumps(value, ensure_ascii=False, indent=1, sort_keys=True) + "\n").encode()


def with_hens(top=(), **fields):
    value = json.loads(VALID) | dict(top)
    value["memories"][HENS] |= fields
    return canonical(value)


@pytest.mark.parametrize("accepted", [None, ACCEPTED], ids=["whole", "changes"])
@pytest.mark.parametrize(("name", "expected"), sorted(REWRITES))
def test_accepted_vectors_are_rewritten_byte_for_byte(name, expected, accepted):
    """Each accepted file renders as the earlier plugin would write it, and knows that size."""
    document = parse((VECTORS / name).read_bytes(), accepted=accepted)
    assert document.render() == (VECTORS / expected).read_bytes()
    assert document.size == len(document.render())


@pytest.mark.parametrize("accepted", [None, ACCEPTED], ids=["whole", "changes"])
@pytest.mark.parametrize("path", sorted(VECTORS.glob("invalid/*")), ids=lambda path: path.stem)
def test_invalid_vectors_are_refused_for_the_right_part(path, accepted):
    """Each invalid file is refused whole, naming the faulty part and no text."""
    found = faults(path.read_bytes(), accepted=accepted)
    assert {fault.field for fault in found} == {INVALID[path.name]}
    assert "hens" not in str(InvalidDocument(found))


def test_every_fault_is_listed_with_its_uid_field_and_line():
    """A file with several faults needs only one round of corrections."""
    data = with_hens(order="007", text="Keeps four hens").replace(b'"withdrawn"', b'"gone"')
    lines = data.decode().splitlines()
    found = faults(data)
    assert [(fault.uid, fault.field) for fault in found][-2:] == [(HENS, "order"), (HENS, "fingerprint")]
    assert found[0].field == "status"
    assert '"gone"' in lines[found[0].line - 1]
    assert '"007"' in lines[found[-2].line - 1]


def test_a_bad_uid_is_not_quoted():
    """A key could be anybody's text."""
    found = faults(with_hens({"memories": {HENS: {}, **{f"Has diabetes {n}": 1 for n in range(500)}}}))
    assert sum(fault.field == "uid" for fault in found) == 500
    assert not any("diabetes" in str(fault) for fault in found)


def test_a_bom_and_crlf_give_the_same_records():
    """A file saved by a Windows editor reads as the clean one, with nothing to merge."""
    edited = b"\xef\xbb\xbf" + VALID.replace(b"\n", b"\r\n")
    assert parse(edited).records == parse(VALID).records
    assert parse(edited, accepted=ACCEPTED).records == {}


def test_merge_markers_are_named_with_their_line():
    """A botched Git merge is refused as what it is."""
    lines = VALID.splitlines(keepends=True)
    (fault,) = faults(b"".join([*lines[:11], b"<<<<<<< HEAD\n", *lines[11:]]))
    assert (fault.line, fault.message) == (12, "it holds Git's merge markers")


@pytest.mark.parametrize("accepted", [None, ACCEPTED], ids=["whole", "changes"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"version": 2', b'"version": 1,\n "version": 2'),
        (b'"text": "Keeps', b'"text": "Other",\n   "text": "Keeps'),
        (b'"origin": "vps"', b'"origin": {"a": 1, "a": 2}'),
        (b"4e07408562bedb8b60ce05c1decfe3ad", b"4b227777d4dd1fc61c6f884f48641d02"),
        (b'"origin": "vps"', b'"origin": NaN'),
        (b'"origin": "vps"', b'"origin": 1e999'),
        (b'"origin": "vps"', b'"origin": ' + b"9" * 5000),
        (b"Keeps three hens", b"Keeps three hens\\ud800"),
    ],
    ids=["top", "field", "nested", "uid", "NaN", "infinite", "long number", "surrogate"],
)
def test_what_json_readers_disagree_on_is_refused(old, new, accepted):
    """Repeated keys, odd numbers and broken characters never get through."""
    assert faults(VALID.replace(old, new), accepted=accepted)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b" " * (limits.MAX_FILE_BYTES + 1), "larger than"),
        (lambda: b"[" * 100_000, "nests"),
        (lambda: b'"%b"' % (b"x" * 3_000_000), "string"),
        (lambda: b"[" + b"0," * limits.MAX_JSON_VALUES + b"0]", "values"),
        (lambda: b'{"memories":{' + b'"a":{},' * (limits.MAX_RECORDS + 1) + b'"b":0}}', "records"),
    ],
)
def test_input_past_a_limit_is_refused(make, words):
    """Size, nesting and counts are measured before anything is built."""
    (fault,) = faults(make())
    assert fault.field == "size"
    assert words in fault.message


def test_brackets_and_quotes_inside_text_count_against_no_limit():
    """Only the file's structure is measured."""
    now, chance = datetime(2026, 3, 14, tzinfo=UTC), random.Random(0)
    records = [
        Record.new(text, origin="a", now=now, random=chance) for text in ('\\"' + "[" * 99, "{" * 99 + "\\")
    ]
    assert set(parse(render(records)).records.values()) == set(records)


def test_accepted_entries_are_not_read_again():
    """Only the record that changed is parsed, and the rest are still written."""
    changed = with_hens(order="63909077214000000")
    document = parse(changed, accepted=ACCEPTED)
    assert list(document.records) == [HENS]
    assert document.render() == changed


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.integers(0, len(VALID)),
    st.integers(0, 400),
    st.sampled_from([b"", b" ", b"1", b'"', b"}", VALID[58:370]]),
)
def test_the_short_way_agrees_with_the_long_way(start, length, insert):
    """Whatever is done to the bytes, skipping accepted entries changes neither verdict nor contents."""
    data = VALID[:start] + insert + VALID[start + length % 7 * (length // 7) :]

    def outcome(**options):
        try:
            return parse(data, **options).entries
        except InvalidDocument as refusal:
            return refusal.faults

    assert outcome(accepted=ACCEPTED) == outcome()


def test_a_payload_keeps_unknown_fields_that_a_plain_file_drops():
    """A newer program's fields survive in a sealed file, in canonical form."""
    top = {"alpha": [1], "requires": ["moods"], "zeta": {"memories": 0}}
    data = with_hens(top, pinned=True, until="2026-05-12", mood={"a": [1.5, None]})
    document = parse(data, payload=True)
    assert (document.render(), document.size, document.requires) == (data, len(data), ("moods",))
    assert document.records[HENS].extra["pinned"] is True
    assert parse(data).render() == VALID
    assert render([replace(document.records[HENS], extra={})]) == render([document.records[HENS]])


@pytest.mark.parametrize(
    ("field", "value"), [("pinned", 1), ("until", "2026-02-30"), ("until", "soon"), ("replaces", "S3")]
)
def test_a_payloads_own_fields_are_checked(field, value):
    """A pin, a last day or a predecessor of the wrong shape refuses the payload."""
    assert [fault.field for fault in faults(with_hens(**{field: value}), payload=True)] == [field]


def test_a_newer_pythons_fingerprint_does_not_stop_sync():
    """A hash that this Python cannot repeat is taken as it is."""
    assert HENS in parse(with_hens(text="Keeps three hens \U00031350x")).records


def test_version_1_says_what_it_skipped():
    """Records that an upgrade would drop can be reported."""
    skipped = parse((VECTORS / "lenient_v1.json").read_bytes()).skipped
    assert [fault.field for fault in skipped] == ["updated_at", "status", "uid"]


@pytest.mark.parametrize("version", [1, 2])
def test_the_schemas_work_on_their_own(version):
    """Any 2020-12 validator accepts a good file of that version, and refuses the other version's."""
    schema = load_schema(version)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid(json.loads((VECTORS / f"valid_v{version}.json").read_bytes()))
    assert not validator.is_valid(json.loads((VECTORS / f"valid_v{3 - version}.json").read_bytes()))
    assert not validator.is_valid(json.loads(with_hens({"version": version}, status="pending")))


def test_progress_is_told_of_each_record():
    """So that a long check can draw a bar."""
    told = []
    parse(VALID, progress=lambda *counts: told.append(counts))
    assert told == [(done, 7) for done in range(7)]
