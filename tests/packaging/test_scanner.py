"""Later Hermes scans the repository at install: it asks about a high finding, and refuses a critical one.

It softens some findings by where they stand. These are the raw ratings, which are stricter.
"""

import pytest

from support.repository import ROOT, file_names

pytestmark = pytest.mark.hermes


def obstacles(root, names):
    from tools.skills_guard import scan_file

    return [
        f"{name}:{finding.line}: {finding.severity} {finding.pattern_id}"
        for name in names
        for finding in scan_file(root / name, name)
        if finding.severity == "critical" or (finding.severity == "high" and not name.startswith("tests/"))
    ]


def test_nothing_stands_in_the_way_of_an_install():
    """Nothing is critical, and nothing outside the tests is high."""
    names = file_names()

    assert "whos_listening/policy/screen.py" in names
    assert obstacles(ROOT, names) == []


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("docs/page.md", "zero\u200bwidth", ["docs/page.md:1: high invisible_unicode"]),
        ("tests/data.md", "zero\u200bwidth", []),
        ("tests/data.md", "ghp_" + "a" * 36, ["tests/data.md:1: critical github_token_leaked"]),
    ],
    ids=["high", "high in tests", "critical in tests"],
)
def test_a_planted_finding_is_caught(tmp_path, name, text, expected):
    """The check can fail, at each of its two bars."""
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_text(text, encoding="utf-8")

    assert obstacles(tmp_path, [name]) == expected
