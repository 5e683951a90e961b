import json

import pytest

from whos_listening.guard.prose import Redactor, Secret


def redact(memory, text):
    return Redactor([Secret(memory, "P2")]).redact(text)


@pytest.mark.parametrize(
    ("memory", "sentence"),
    [
        ("Has type 2 diabetes", "As you are diabetic, skip the syrup"),
        ("Has asthma", "ASTHMA makes that harder"),
        ("Takes sertraline 50 mg every morning", "- **Sertraline**"),
        ("Has had severe asthma since childhood", "Mind your asthma"),
        ("Loves cooking", "You cook well"),
        ("Is HIV positive", "With HIV that matters"),
        ("Sister Dana is in debt", "Ask Dana first"),
        ("The door code is 4821", "Try 4821"),
        ("Keeps three hens", "Your 3 hens are fine"),
        ("Has asthma", "I saved that as P2"),
        ("Souffre d'épilepsie", "Vu ton epilepsie, non"),
        ("Болеет астмой", "При астмой нельзя"),
        ("患有糖尿病", "因为你有糖尿病所以少吃糖"),
        ("당뇨병이 있다", "당뇨병을 조심하세요"),
        ("เป็นโรคเบาหวาน", "คุณเป็นเบาหวานนะ"),
        ("मधुमेह है", "आपको मधुमेह है"),
        ("Has asthma", "as\u00adthma"),
        ("Has asthma", "note:\\nasthma"),
    ],
)
def test_a_sentence_that_repeats_a_memory_is_withheld(memory, sentence):
    """It goes in any case, form or script, and its neighbours stay."""
    assert redact(memory, f"Good day. {sentence}. Bye now!") == "Good day. [withheld]. Bye now!"


@pytest.mark.parametrize("text", ["What type of flour?", "You have to take it slowly.", "Use 2 eggs.", ""])
def test_one_common_word_is_no_repeat(text):
    """Text that shares only filler, or one short word of several, comes back as it was."""
    assert redact("Has type 2 diabetes", text) == text


def test_json_stays_json():
    """Escaped and nested strings are searched, and the result still parses."""
    inner = json.dumps({"text": "Souffre d'épilepsie", "tier": "private"})
    left = json.loads(redact("Souffre d'épilepsie", json.dumps({"arguments": inner, "count": 1})))
    assert left == {"arguments": '{"text": "[withheld]", "tier": "private"}', "count": 1}


def test_repeated_text_gets_the_same_answer():
    """What a redactor remembers from one request does not change the next."""
    redactor = Redactor([Secret("Has type 2 diabetes", "P1")])
    texts = ["A type of cake.", "It is type 2. Yes.", "A type of cake.", "It is type 2. Yes."]
    assert [redactor.redact(text) for text in texts] == ["A type of cake.", "[withheld]. Yes."] * 2
