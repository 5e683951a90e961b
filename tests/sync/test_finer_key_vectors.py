"""The finer key and marked uids, by wl_sync and by a second reader that follows only docs/sync-format.md."""

import hashlib
import json
import re
import unicodedata
from pathlib import Path

import pytest

from wl_sync.text import finer_key, fingerprint, is_portable, uid_fits

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "sync-format.md").read_text(encoding="utf-8")
PATTERN = re.search(r"from left to right: `(.*)`", PAGE)[1]
DROPPED = {chr(int(code, 16)) for code in re.search(r"these code points:\s+`(.*)`", PAGE)[1].split()}
CASES = json.loads((ROOT / "tests" / "vectors" / "finer_keys.json").read_bytes())


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def folded(form, text):
    return re.sub("[\u2018\u2019\u02bc\u2032`]", "'", unicodedata.normalize(form, text).casefold())


def fingerprint_by_the_page(text):
    runs = (run.strip("'") for run in re.findall(r"[\w']+", folded("NFKC", text)))
    return sha256("wl1:" + " ".join(filter(None, runs)))


def finer_key_by_the_page(text):
    narrow = re.sub("[\uff00-\uffef]+", lambda run: unicodedata.normalize("NFKC", run[0]), text)
    matches = [match for match in re.findall(PATTERN, folded("NFC", narrow)) if match not in DROPPED]
    return sha256(f"wl-finer1:{fingerprint_by_the_page(text)}:{' '.join(matches)}")


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_both_readers_give_the_vectors(case):
    """These hashes are in people's uids, so they can never change."""
    text, key, uid = case["text"], case["finer_key"], case["uid"]

    assert fingerprint(text) == fingerprint_by_the_page(text) == case["fingerprint"]
    assert finer_key(text) == finer_key_by_the_page(text) == key
    assert uid_fits(uid, key)
    assert (uid[12:16], uid[26:]) == ("8f1e", sha256(f"wl-uid1:{uid[:26]}:{key}")[:6])


def test_the_page_treats_every_mark_and_symbol_as_wl_sync_does():
    """Between words and between digits, for all the punctuation and symbols of the Basic Plane."""
    marks = [char for char in map(chr, range(0x10000)) if unicodedata.category(char)[0] in "PS"]
    texts = [f"a{mark}b 1{mark}2 {mark}3" for mark in marks]

    assert [text for text in texts if finer_key(text) != finer_key_by_the_page(text)] == []


def test_the_emoji_blocks_are_portable():
    """The page promises this of the whole range, assigned or not."""
    assert is_portable("".join(map(chr, range(0x1F300, 0x1FB00))))
