import json
import random
import subprocess
import sys
import unicodedata
import uuid
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wl_sync.text import BadText, clean_text, finer_key, fingerprint, is_portable, new_uid, uid_fits

VECTORS = Path(__file__).parents[1] / "vectors" / "sync"


def cleaned(text):
    try:
        return clean_text(text)
    except BadText:
        return None


def test_cleaning_vectors():
    """Each input is cleaned to the vector's text, or refused."""
    cases = json.loads((VECTORS / "cleaning.json").read_bytes())
    assert [cleaned(case["input"]) for case in cases] == [case["cleaned"] for case in cases]


def test_fingerprint_vectors():
    """Fingerprints match the vectors, before and after cleaning."""
    for case in json.loads((VECTORS / "fingerprints.json").read_bytes())["cases"]:
        stored = cleaned(case["input"])
        assert fingerprint(case["input"]) == case["fingerprint"], case["normalised"]
        assert (stored and fingerprint(stored)) == case["stored_fingerprint"], case["normalised"]


def test_half_a_surrogate_pair_is_refused():
    """Text that could not be written as UTF-8 is refused without being quoted."""
    with pytest.raises(BadText, match="broken character") as refusal:
        clean_text("Keeps hens \ud83d")
    assert "hens" not in str(refusal.value)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Blood type A+", "Blood type A-"),
        ("Codes in C++", "Codes in C#"),
        ("Owes $40", "Owes €40"),
        ("Has a 🐈", "Has a 🐕"),
        ("Freezer at -18", "Freezer at 18"),
        ("Runs 1.500 km", "Runs 1,500 km"),
        ("Takes .5 mg", "Takes 5 mg"),
        ("Counts 10² sheep", "Counts 102 sheep"),
        ("ชอบกินข้าว", "ชอบกินข่าว"),
        ("मुझे दाल पसंद है", "मुझे दिल पसंद है"),
    ],
)
def test_the_finer_key_tells_colliding_facts_apart(one, other):
    """Facts that share a fingerprint have different finer keys."""
    assert fingerprint(one) == fingerprint(other)
    assert finer_key(one) != finer_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Keeps three hens", "keeps  THREE hens!"),
        ("Keeps three hens", "«Keeps» (three), hens…"),
        ("Doesn't eat okra", "Doesn’t eat okra."),
        ("Blood type A+", "blood type a +."),
        ("Has 3", "Has 3."),
        ("Drinks café", "Drinks cafe\u0301"),
        ("喜欢，喝茶。", "喜欢 喝茶"),
        ("Ｋｅｅｐｓ hens", "Keeps hens"),
    ],
)
def test_the_finer_key_ignores_case_spacing_and_sentence_punctuation(one, other):
    """The same words, typed another way, have the same finer key."""
    assert finer_key(one) == finer_key(other)


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1), st.randoms(use_true_random=False))
def test_a_uid_knows_its_own_text_and_is_never_a_uuid4(text, chance):
    """Our uid fits its text's finer key, and cannot be taken for the earlier plugin's."""
    uid = new_uid(text, chance)
    assert uid_fits(uid, finer_key(text)) is True
    assert uuid.UUID(uid).hex == uid
    assert uid[12] != "4"


def test_a_uid_denies_a_colliding_text_and_a_foreign_one_says_nothing():
    """Only our own uids can tell which text they were made for."""
    assert uid_fits(new_uid("Blood type A+", random.Random(1)), finer_key("Blood type A-")) is False
    assert uid_fits(uuid.uuid4().hex, finer_key("Blood type A-")) is None


def test_only_letters_newer_than_unicode_14_are_unportable():
    """A new letter is hashed differently by different Pythons; a new emoji is not."""
    assert not is_portable("Likes \U00031350")
    assert is_portable("Likes \U0001fa77, 乌龙茶 and café")


@pytest.mark.skipif(
    unicodedata.unidata_version != "14.0.0", reason="needs the Python that the table describes"
)
def test_the_table_is_unicode_14():
    """Outside the emoji blocks, portable means assigned in Unicode 14."""
    for code in (*range(0x1F300), *range(0x1FB00, 0x32000), *range(0xE0000, 0xE0200)):
        assert is_portable(chr(code)) == (unicodedata.category(chr(code)) != "Cn"), hex(code)


def test_importing_text_loads_no_engine_and_no_package():
    """The save path stays on the standard library."""
    code = "import sys, wl_sync.text; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"wl_sync.engine", "jsonschema", "cryptography", "github"} & set(loaded.split())
