"""The word check. The pairs are model-labelled and made up; each reads `old | new`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whos_listening.policy.duplicates import plainly_differ, repeats


def pairs(text):
    return [tuple(part.strip() for part in line.split("|")) for line in text.strip().splitlines()]


REPEATS = pairs("""
    I just bought an Ibis Ripmo mountain bike | I own an Ibis Ripmo
    Likes jazz | likes JAZZ.
    Likes jazz | Really loves ‘jazz’
    The user likes spicy food | Enjoys spicy food
    Likes spicy Thai food | Likes spicy food
    Likes spicy food, particularly Thai curries | Likes spicy food
    Has two ferrets | Owns 2 ferrets
    Has a ferret and two hens | Has two hens and a ferret
    Has 3 ferrets | Has ferrets
    Has a sister named Dana | Has a sister
    Enjoys kayaking | Likes to go kayaking
    Likes to knit and sew | Likes sewing
    Favourite fruit is mango | Mango is my favorite fruit
    Favourite fruit is mango | Likes mango
    Works as a nurse at a hospice | Works at a hospice
    Is vegetarian | Is a vegetarian
    Works as a nurse | Is a nurse
    Doesn't eat pork | Does not eat pork
    Has no siblings | Doesn't have any siblings
    My mum is a primary teacher | My mother is a teacher
    Lives in Porto and works at a bank | Works at a bank
    Lives in Paris, Texas | Lives in Paris Texas
    Is a rock-climber | Is a rock climber
    Is 41 years old | I'm 41
    Blood type A+ | blood type a+.
    Wohnt in Köln | wohnt in KÖLN.
    喜欢喝茶 | 喜欢喝茶。
""")

# Neither of these may be skipped after the other.
DIFFERENT = pairs("""
    Drinks coffee | No longer drinks coffee
    Drinks coffee | Doesn't drink coffee
    Drinks coffee | Never drinks coffee
    Drinks coffee | Rarely drinks coffee
    Drinks coffee | Stopped drinking coffee
    Drinks coffee | Gave up coffee
    Drinks coffee | Drinks no coffee
    Is a smoker | Is a non-smoker
    Likes coffee with sugar | Likes coffee without sugar
    Likes dogs | Likes cats and hates dogs
    Has children | Has 0 children
    Eats gluten | Eats gluten-free
    Does not eat meat | Does not eat red meat
    Is allergic to apples | Is allergic to raw apples
    Is sensitive to eggs | Is sensitive to raw eggs
    Has a reaction to eggs | Has a reaction to raw eggs
    Avoids dairy | Avoids unpasteurised dairy
    Gets migraines from wine | Gets migraines from red wine
    Has not smoked | Has not smoked since I was 20
    Runs 5 km | Runs 15 km
    Runs 5 km | Runs 5 miles
    Runs 1.5 km | Runs 15 km
    Runs 5 km a day | Runs 5 km a week
    Runs 5 km | Runs 5 km a week
    Runs 5 km in 30 minutes | Runs 30 km in 5 minutes
    Takes 5 mg of warfarin | Takes 5 mcg of warfarin
    Takes .5 mg of clonazepam | Takes 5 mg of clonazepam
    Is 5' tall | Is 5" tall
    Is 5 feet tall | Is tall
    Has 2 cats and 3 dogs | Has 3 cats and 2 dogs
    Has twenty one hens | Has one hen
    Has twenty one hens | Has twenty hens
    Has two hundred books | Has two books
    Has a cat | Has cats
    Has a sister | Has sisters
    Rent is $40 | Rent is €40
    Keeps the freezer at -18 | Keeps the freezer at 18
    Lives on 10² acres | Lives on 102 acres
    Blood type A+ | Blood type A-
    Has blood type A | Has blood type A+
    Has blood type A | Has blood type AB
    Has blood type O | Has blood type O negative
    Takes vitamin A | Takes vitamin D
    Has type I diabetes | Has type II diabetes
    Writes C++ | Writes C#
    Writes C++ | Writes C
    Has a 🐈 | Has a 🐕
    Lives in Lisbon | Lived in Lisbon
    Lives in Lisbon | Used to live in Lisbon
    Lives in Lisbon | Will live in Lisbon
    Lives in Lisbon | Wants to live in Lisbon
    Lives in Lisbon | Lives in Lisbon until May
    Lives in Paris | Lives in Paris in summer
    Lives in Paris | Lives in Paris for half the year
    Lives in Paris | Lives in Paris for now
    Lives in Paris | Lives mostly in Paris
    Lives in Rome | Lives in Rome during term
    Works from home | Works from home on Fridays
    Takes insulin | Takes insulin in emergencies
    Takes aspirin | Takes aspirin as needed
    Has cancer | Has cancer in remission
    Has diabetes | Has diabetes on my father's side
    Has diabetes | Has gestational diabetes
    Has a baby | Has a baby on the way
    Has a job | Has a temporary job
    Is blind | Is blind in my left eye
    Is a nurse | Is a nurse in training
    Is a doctor | Is a doctor of philosophy
    Is a father | Is a father to be
    Drinks beer | Drinks ginger beer
    Lives in Spain | Wants to retire and live in Spain
    Is a teacher | Was a teacher
    Is a teacher | Is a former teacher
    Is a teacher | Is a retired teacher
    Is a nurse | Is studying to be a nurse
    Is a nurse | Is nursing
    Has asthma | Had asthma
    Has asthma | May have asthma
    Has a dog | Has a cat and wants a dog
    Has a car | Has sold a car
    Has lived in Rome for 5 years | Lived in Rome for 5 years
    Moved from Oslo to Rome | Moved from Rome to Oslo
    Flies to Oslo | Flies from Oslo
    Prefers tea to coffee | Prefers coffee to tea
    Likes tea more than coffee | Likes coffee more than tea
    Owes Sam $40 | Sam owes me $40
    Reports to Dana | Dana reports to me
    Is from Kenya | Is in Kenya
    Works | Works out
    Lives in Seattle | Brother Sam lives in Seattle
    Lives in Seattle | Sam lives in Seattle
    Lives in Seattle | Has a brother who lives in Seattle
    Lives in Seattle | My wife is a nurse and lives in Seattle
    Is vegetarian | Sister Dana is vegetarian
    Has diabetes | My mother has diabetes
    Has diabetes | Has a mother with diabetes
    Has diabetes | Has diabetes in the family
    Has cancer | Has beaten cancer
    Is a smoker | Is a past smoker
    Works at a bank | Works at a bank from January
    Runs daily | Runs twice daily
    Drinks milk | Drinks oat milk
    Has a boat | Has a friend who owns a boat
    Is a doctor | Is seeing a doctor
    Is a doctor | Is married to a doctor
    Drives a van | Drives my wife's van
    Louis likes jazz | Louise likes jazz
    Has a son named Andre | Has a son named Andres
    He likes jazz | She likes jazz
    Has a sister | Has a sister-in-law
    Has a wife | Has an ex-wife
    Has a cat | Has a cat allergy
    Has a white cat | Has a black and white cat
    Has a Tesla | Has a Tesla charger
    Lives in York | Lives in New York
    Lives in Kansas | Lives in Kansas City
    Works in Paris | Works at a bank and lives in Paris
    Plays piano | Plays guitar and teaches piano
    Likes fish | Likes fishing
    Likes dogs | Likes hot dogs
    Likes watching football | Likes playing football
    Has hypertension | Has hypotension
    Prefers window seats on long flights | Prefers aisle seats on short flights
    Is getrouwd | Is niet getrouwd
    Hij is zwanger | Hij is misschien zwanger
    Likes coffee | Likes не coffee
    Trinkt Kaffee | Trinkt keinen Kaffee
    Il boit du café | Il ne boit pas de café
    Mon cousin habite à Lyon | Mon cousine habite à Lyon
    Tiene gato | Tiene gatos
    Llama a Juan | Llama Juan
    Пьёт кофе | Не пьёт кофе
    喜欢咖啡 | 不喜欢咖啡
    コーヒーが好き | コーヒーが好きじゃない
    ชอบข้าว | ชอบข่าว
    उसे दाल पसंद है | उसे दिल पसंद है
    Likes café | Likes café nicht
    !!! | ???
""")

ADDS_A_DETAIL = pairs("""
    Likes spicy food | Likes spicy Thai food
    Likes spicy food | Likes spicy food, particularly Thai curries
    Has a bike | Just bought a bike
    Has children | Has two daughters
    Likes mango | Favourite fruit is mango
    Has a peanut allergy | Allergic to peanuts
""")


@pytest.mark.parametrize(("old", "new"), REPEATS)
def test_rewording_or_saying_less_is_a_repeat(old, new):
    """A save that adds nothing to an older memory repeats it."""
    assert repeats(new, old)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_different_facts_are_never_repeats(one, other):
    """Negation, number, unit, tense, direction, person and sign all keep two memories apart."""
    assert not repeats(one, other)
    assert not repeats(other, one)


@pytest.mark.parametrize(("old", "new"), ADDS_A_DETAIL)
def test_a_new_detail_is_saved(old, new):
    """A save that says more, or in other words, is not the word check's to skip."""
    assert not repeats(new, old)


WORDS = st.sampled_from(sorted({word for pair in REPEATS + DIFFERENT for word in " ".join(pair).split()}))
TEXTS = st.one_of(st.text(max_size=30), st.lists(WORDS, max_size=7).map(" ".join))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS, TEXTS)
def test_any_text_repeats_itself_and_nothing_with_a_new_number(text, other):
    """No input breaks the check, and an added number is always news."""
    assert repeats(text, text)
    assert not repeats(f"{text} 987654", other)
    assert not plainly_differ(text, text)


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("Brother Sam lives in Seattle", "Lives in Seattle", "whom they are about"),
        ("Sam lives in Seattle", "Lives in Seattle", "whom they are about"),
        ("Sam's home is in Seattle", "Dana's home is in Seattle", "whom they are about"),
        ("Runs 5 km", "Jogs 15 km", "a number"),
        ("Drinks coffee", "No longer drinks coffee", "negation"),
        ("Has a peanut allergy", "Allergic to peanuts", ""),
        ("Mum is a doctor", "My mother practises medicine", ""),
    ],
)
def test_differences_that_overrule_a_judge(old, new, difference):
    """A judge's match does not count across people, numbers or a negation."""
    assert plainly_differ(new, old) == difference
